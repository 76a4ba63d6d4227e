package plan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"perflab/analysis/mask"
	"perflab/analysis/names"
	"perflab/analysis/result"
)

// A request with values that change is compiled like any other, with a marker in place of each. A marker is a long
// number, which is valid in a URL, a header, a form and JSON alike. What comes out is then cut at the markers.

var (
	anyReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{[^{}\n"]{1,200}\}`) })
	call         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+)\((.*)\)$`) })
	plainName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })
)

const markerDigits = 5

// reference is one ${…} whose value changes.
type reference struct {
	value  source
	filter string
	// slot and table are -1 unless the value comes from one.
	slot, table int
	// link says that it starts a URL, and secret that it is a credential.
	link, secret bool
}

// scope is what the references of a step can see. A single URL has none.
type scope struct {
	tables []*Table
	// slots has every name that any step gives a value, and known those that have one by now.
	slots *[]string
	known map[string]bool
}

func (s *scope) has(name string) bool { return s != nil && slices.Contains(*s.slots, name) }

// marks numbers the references of one step.
type marks struct {
	prefix     string
	references []*reference
}

func newMarks() *marks {
	return &marks{prefix: strconv.FormatInt(1e12+rand.Int64N(9e12), 10)} //nolint:gosec // it only has to be absent from the request
}

func (m *marks) marker(i int) string { return fmt.Sprintf("%s%0*d", m.prefix, markerDigits, i) }

// badReferenceError keeps the text of a ${…}, by which its line is found.
type badReferenceError struct {
	text string
	// early says that some step gives the value, but none before this one.
	early bool
	cause error
}

func (e *badReferenceError) Error() string { return e.cause.Error() }
func (e *badReferenceError) Unwrap() error { return e.cause }

// causes takes apart what errors.Join has put together.
func causes(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	} else if err != nil {
		return []error{err}
	}
	return nil
}

// mark leaves ${NAME} of the environment, which is expanded later. Its error joins those of all references.
func (c *compiler) mark(m *marks, text string) (string, error) {
	var bad []error
	marked := anyReference().ReplaceAllStringFunc(text, func(whole string) string {
		inner := whole[strings.IndexByte(whole, '{')+1 : len(whole)-1]
		if whole[1] == '$' {
			if plainName().MatchString(inner) {
				return whole
			}
			return whole[1:]
		}
		r, problem := c.resolve(inner)
		if problem != nil && len(bad) < maxMistakes {
			name, _, _ := strings.Cut(inner, "|")
			bad = append(bad, &badReferenceError{whole, c.scope.has(strings.TrimSpace(name)) && !c.scope.known[strings.TrimSpace(name)], problem})
		}
		if r == nil || len(m.references) >= 1e5 {
			return whole
		}
		m.references = append(m.references, r)
		return m.marker(len(m.references) - 1)
	})
	return marked, errors.Join(bad...)
}

// fill marks a text that needs no escaping, and expands the environment in it.
func (c *compiler) fill(m *marks, text string) (string, error) {
	text, err := c.mark(m, text)
	if err != nil {
		return "", err
	}
	return c.expand(text, verbatim)
}

// resolve gives nil for what is no reference that changes.
func (c *compiler) resolve(inner string) (_ *reference, err error) {
	name, filter, _ := strings.Cut(inner, "|")
	name = strings.TrimSpace(name)
	r := &reference{filter: strings.TrimSpace(filter), slot: -1, table: -1, secret: mask.Sensitive(name)}
	table, column, isCell := strings.Cut(name, ".")
	switch parts := call().FindStringSubmatch(name); {
	case parts != nil:
		arguments := strings.FieldsFunc(parts[2], func(r rune) bool { return r == ',' })
		for i := range arguments {
			arguments[i] = strings.TrimSpace(arguments[i])
		}
		r.value, err = generator(parts[1], arguments)
	case c.scope == nil:
		return nil, nil
	case isCell:
		err = c.scope.cell(r, table, column)
	case c.scope.known[name]:
		slot := slices.Index(*c.scope.slots, name)
		r.slot, r.value = slot, func(out []byte, v *Values) ([]byte, bool) {
			return append(out, v.Slots[slot].Text...), v.Slots[slot].Bare
		}
	default:
		return nil, c.unknown(name, inner)
	}
	if err == nil && !slices.Contains([]string{"", "raw", "string", "json"}, r.filter) {
		err = result.Invalidf("there is no filter %q", result.Clip(r.filter, 40)).WithFix("The filters are raw, string and json, as in ${people.age|json}.")
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// unknown is nil for a variable of the environment.
func (c *compiler) unknown(name, inner string) error {
	if c.scope.has(name) {
		return result.Invalidf("${%s} has no value yet at this step", name).
			WithFix("Extract or set it in an earlier step of the same scenario, or in setup. A step that runs once cannot see what a per_user step took.")
	}
	_, err := c.world.Getenv(name)
	if plainName().MatchString(inner) && (err == nil || name == strings.ToUpper(name)) {
		return err
	}
	fix := "Extract or set it in an earlier step, or take it from data as ${NAME.COLUMN}. " + generatorsFix
	if near, found := closest(name, append(slices.Clone(*c.scope.slots), "uuid()", "seq()", "now()"), single); found {
		fix = "Did you mean ${" + near + "}?"
	}
	return result.Invalidf("${%s} is neither a value of the plan nor a variable that may be read", result.Clip(inner, 60)).WithFix(fix)
}

func single(name string) []string { return []string{name} }

func (s *scope) cell(r *reference, table, column string) error {
	if r.table = slices.IndexFunc(s.tables, func(t *Table) bool { return t.Name == table }); r.table < 0 {
		fix := "Name its file under data:. To use a part of a reply, extract that part."
		if near, found := closest(table, s.tables, func(t *Table) []string { return single(t.Name) }); found {
			fix = "Did you mean " + near.Name + "?"
		}
		return result.Invalidf("there is no data named %q", result.Clip(table, 60)).WithFix(fix)
	}
	t, which := s.tables[r.table], r.table
	at := slices.Index(t.columns, column)
	if alike := slices.DeleteFunc(slices.Clone(t.columns), func(c string) bool { return names.Bare(c) != names.Bare(column) }); at < 0 && len(alike) == 1 {
		at = slices.Index(t.columns, alike[0])
	}
	r.value, r.secret = func(out []byte, v *Values) ([]byte, bool) { return append(out, t.cell(v.Rows[which], at)...), false }, mask.Sensitive(column)
	switch {
	case len(t.ends) <= 1: // the file's own mistake is reported
	case at < 0:
		// The first row is not quoted, since in a file without a header it holds data.
		fix := "The first row of the file has to name the columns, with no title above it."
		if near, found := closest(column, t.columns, single); found {
			fix = "Did you mean " + result.Clip(near, 60) + "?"
		}
		return result.Invalidf("%s has no column %q", table, result.Clip(column, 60)).WithFix(fix)
	case slices.Contains(t.columns[at+1:], column):
		return result.Invalidf("%s has two columns named %q", table, column).WithFix("Rename one.")
	}
	return nil
}

// template cuts a text at its markers.
func (m *marks) template(text string, place placement) (t Template) {
	for done := 0; len(m.references) > 0; {
		at := strings.Index(text[done:], m.prefix)
		if at < 0 {
			if t != nil {
				t = append(t, piece{text: text[done:]})
			}
			break
		}
		at += done
		end := at + len(m.prefix) + markerDigits
		n, _ := strconv.Atoi(text[end-markerDigits : end])
		p, after := piece{text: text[done:at], value: m.references[n].value}, text[end:]
		p.escape = place(text[:at], m.references[n], &p.text, &after)
		t, done = append(t, p), len(text)-len(after)
	}
	return t
}

// unmark makes a message readable.
func (m *marks) unmark(text string) string {
	return regexp.MustCompile(m.prefix+`\d{0,5}`).ReplaceAllLiteralString(text, "${…}")
}
