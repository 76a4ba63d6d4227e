package importer

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode"

	"perflab/analysis/result"
)

const (
	maxBody      = 1 << 20
	markerDigits = 6
	formType     = "application/x-www-form-urlencoded"
	jsonType     = "application/json"
)

// draft is a plan on its way to be written. Its texts are literal, but for a marker in place of each ${…}.
// A marker is a long random number: valid in a URL, a form and JSON alike, and beyond the input's power to forge.
type draft struct {
	Options
	format Format
	name   string
	// base is what the input says that its URLs start with, if it does.
	base  string
	steps []*step
	// surplus counts the requests past the most that a plan may have.
	surplus int
	// independent says that the steps are no sequence.
	independent bool
	// settings are keys at the top of the plan.
	settings []pair
	timeout  string

	prefix     string
	references []reference
	markers    map[string]string
	secrets    map[string]string // the marker of each credential
	names      map[string]int
	notes      []string
	noted      map[string]int
}

// reference is one ${…}. Only a variable of the environment holds something.
type reference struct {
	text, holds string
	// isPair says that its value is name:password.
	isPair bool
}

type pair struct{ name, value string }

func newDraft(options Options) *draft {
	prefix := strconv.FormatInt(1e12+rand.Int64N(9e12), 10) //nolint:gosec // it only has to be absent from the input
	return &draft{Options: options, prefix: prefix, markers: map[string]string{}, secrets: map[string]string{}, names: map[string]int{}, noted: map[string]int{}}
}

// refer gives the marker for ${text}.
func (d *draft) refer(text, holds string) string {
	if d.markers[text] == "" {
		d.markers[text] = fmt.Sprintf("%s%0*d", d.prefix, markerDigits, len(d.references))
		d.references = append(d.references, reference{text: text, holds: holds})
	}
	return d.markers[text]
}

// cutMarker splits text at its first marker. Without one, r is nil.
func (d *draft) cutMarker(text string) (before string, r *reference, after string) {
	before, after, _ = strings.Cut(text, d.prefix)
	if n, err := strconv.ParseUint(after[:min(len(after), markerDigits)], 10, 31); err == nil && len(after) >= markerDigits && int(n) < len(d.references) {
		return before, &d.references[n], after[markerDigits:]
	}
	return text, nil, ""
}

func (d *draft) refers(text string) bool { return strings.Contains(text, d.prefix) }

func (d *draft) isMarker(text string) bool {
	return len(text) == len(d.prefix)+markerDigits && strings.HasPrefix(text, d.prefix)
}

const variablePrefix = "PERFLAB_VAR_"

var nameWords = lazy(`[A-Z]?[a-z0-9]+|[A-Z0-9]+`)

// identifier spells any name in snake case.
func identifier(name string) string {
	words := strings.ToLower(strings.Join(nameWords().FindAllString(name[:min(len(name), 60)], -1), "_"))
	if words == "" || words[0] <= '9' {
		return strings.TrimSuffix("value_"+words, "_")
	}
	return words
}

// unique numbers a name that was given out before.
func (d *draft) unique(name string) string {
	free := name
	for d.names[free] > 0 {
		d.names[name]++
		free = fmt.Sprintf("%s_%d", name, d.names[name])
	}
	d.names[free] = 1
	return free
}

// variable gives the marker of a variable of the environment: the same one for the same name and meaning.
func (d *draft) variable(name, holds string) string {
	key := name + "\n" + holds
	if d.markers[key] == "" {
		d.markers[key] = d.newVariable(name, holds)
	}
	return d.markers[key]
}

func (d *draft) newVariable(name, holds string) string {
	return d.refer(d.unique(variablePrefix+strings.ToUpper(identifier(strings.TrimPrefix(name, variablePrefix)))), holds)
}

// notef records what is not carried over. The same note is counted, not repeated.
func (d *draft) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if d.noted[note]++; d.noted[note] == 1 {
		d.notes = append(d.notes, note)
	}
}

func (d *draft) listNotes(most int) []string {
	notes := []string{}
	for _, note := range d.notes[:min(len(d.notes), most)] {
		line := d.prose(note)
		if n := d.noted[note]; n > 1 {
			line = fmt.Sprintf("%s (%d times).", strings.TrimSuffix(line, "."), n)
		}
		notes = append(notes, line)
	}
	if len(d.notes) > most {
		notes = append(notes, fmt.Sprintf("And %d more notes.", len(d.notes)-most))
	}
	return notes
}

// prose makes text that quotes the input fit for one line of a comment.
func (d *draft) prose(text string) string {
	return result.Clip(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, d.spell(d.withoutEchoes(text), nil)), 200)
}

func (d *draft) wanted(texts ...string) bool {
	if !strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(d.Only)) {
		d.notef("Left out: a request that does not match --only.")
		return false
	}
	return true
}
