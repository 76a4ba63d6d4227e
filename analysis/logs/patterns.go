package logs

import (
	"cmp"
	"encoding/base32"
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"perflab/analysis/result"
)

// pattern is a group with its records summed up.
type pattern struct {
	*group
	class
	history
	id    string
	trend result.Trend
}

func idOf(key string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // a hash takes everything
	sum := mix(hash.Sum64(), 0)
	return "p" + strings.ToLower(base32.StdEncoding.EncodeToString([]byte{byte(sum), byte(sum >> 8), byte(sum >> 16), byte(sum >> 24), byte(sum >> 32)}))
}

func (d *Digest) patterns() []*pattern {
	var patterns []*pattern
	for i := range d.tables {
		for _, g := range cluster(d.tables[i].sorted()) {
			p := &pattern{group: g, class: g.members[0].class, id: idOf(g.key())}
			if len(g.members) == 1 {
				p.history = g.members[0].history
			} else {
				for _, s := range g.members {
					p.merge(&s.history)
				}
			}
			patterns = append(patterns, p)
		}
	}
	return patterns
}

const blank = "<*>"

var blankRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<\*>(?:[ ,:]+<\*>)+`) })

// template is the first record's text, with a blank wherever the records differ.
func (p *pattern) template() string {
	first := p.members[0]
	if first.text == otherText {
		return otherText
	}
	words := shaper{keep: true}
	words.shape(first.text, p.route)
	var blanks []span
	for i, value := range words.values {
		if len(p.members) > 1 || i >= 64 || first.varied&(1<<i) != 0 {
			blanks = append(blanks, value)
		}
	}
	left := slices.DeleteFunc(slices.Clone(p.words[1:]), isHole)
	for _, constant := range words.constants {
		if len(left) > 0 && unmarked(left[0]) == constant.of(first.text) {
			left = left[1:]
		} else {
			blanks = append(blanks, constant)
		}
	}
	slices.SortFunc(blanks, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	var done uint16
	for _, b := range blanks {
		out.WriteString(first.text[done:b.start] + blank)
		done = b.end
	}
	text := blankRuns().ReplaceAllString(out.String()+first.text[done:], blank)
	if status := strconv.Itoa(p.status); p.status > 0 && !strings.Contains(text, status) {
		text += " → " + status
	}
	return text
}

func (p *pattern) present(from, until Instant) result.Pattern {
	const longest, parts = 240, 48
	shownPattern := result.Pattern{
		ID: p.id, Template: shown(p.template(), longest), Level: p.level, Count: p.during.total,
		First: p.during.first.Time(), Last: p.during.last.Time(), Trend: p.trend, Series: p.during.spread(from, until, parts),
	}
	if example := shown(p.example.sentence(), longest); example != shownPattern.Template {
		shownPattern.Example = example
	}
	return shownPattern
}

// Index tells the pattern of each record that a digest has seen.
type Index struct {
	digest *Digest
	ids    map[*shape]string
	// aliases finds a pattern by the id that one of its shapes has where it stands alone, as it may in another window.
	aliases map[string]string
}

func newIndex(d *Digest, patterns []*pattern) *Index {
	x := &Index{digest: d, ids: map[*shape]string{}, aliases: map[string]string{}}
	for _, p := range patterns {
		x.aliases[p.id] = p.id
		for _, s := range p.members {
			x.ids[s], x.aliases[idOf(s.key)] = p.id, p.id
		}
	}
	return x
}

// Resolve gives the id that a pattern has in this window, or "".
func (x *Index) Resolve(id string) string { return x.aliases[strings.ToLower(strings.TrimSpace(id))] }

// PatternOf gives "" for a kind of record that the digest has not seen.
func (x *Index) PatternOf(r *Record) string {
	t := x.digest.tableFor(x.digest.keyOf(r).class)
	s := t.find(x.digest.shaper.key)
	if s == nil {
		s = t.shapes[otherKey(x.digest.shaper.key)]
	}
	return x.ids[s]
}

// Present gives a record as it may be shown, with so many characters of its message and of its detail.
func Present(r *Record, patternID string, most int) result.LogRecord {
	out := result.LogRecord{
		Origin: r.Origin.Name, Time: r.Time.Time(), Level: r.Level, Message: strings.Clone(shown(r.Message, most)), PatternID: patternID,
		Cut: r.Cut || len(r.Message) > 4*most,
	}
	if out.Line, out.Offset = r.Origin.place(r.Line, r.Offset); r.Detail != "" {
		out.Detail, out.Cause = strings.Clone(shown(r.Detail, most)), strings.Clone(shown(causeOf(r).Text, most))
	}
	return out
}
