package connect

import (
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// text is a settings file. It is edited in place and never printed anew, so that all else in it stays byte for byte.
type text string

// span is a part of a text.
type span struct{ start, end int }

// word is a string in a list.
type word struct {
	span
	value string
}

func (t text) replace(s span, with string) text { return t[:s.start] + text(with) + t[s.end:] }

func (t text) insert(at int, addition string) text { return t.replace(span{at, at}, addition) }

func (t text) newline() string {
	if line, _, _ := strings.Cut(string(t), "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// ended is t with its last line complete.
func (t text) ended() text {
	if t == "" || t[len(t)-1] == '\n' {
		return t
	}
	return t + text(t.newline())
}

// indentAt is the indentation of the line that holds an offset.
func (t text) indentAt(offset int) string {
	line := string(t[strings.LastIndexByte(string(t[:offset]), '\n')+1 : offset])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// contentBefore is the offset at which the white space before another begins.
func (t text) contentBefore(offset int) int {
	return len(strings.TrimRight(string(t[:offset]), " \t\r\n"))
}

func (t text) breaksLine(s span) bool { return strings.Contains(string(t[s.start:s.end]), "\n") }

// commaAfter gives the offset of the comma that follows an item, past any comments, or -1.
func (t text) commaAfter(item span, closing int) int {
	if found := regexp.MustCompile(`^(?:\s|#.*\n|//.*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*,`).FindStringIndex(string(t[item.end:closing])); found != nil {
		return item.end + found[1] - 1
	}
	return -1
}

// add puts items after the last one of a list or object, in its style. A comment beside that one stays beside it.
func (t text) add(last span, closing int, items ...string) text {
	if len(items) == 0 {
		return t
	}
	separator := " "
	if strings.TrimSpace(string(t[strings.LastIndexByte(string(t[:last.start]), '\n')+1:last.start])) == "" || t.breaksLine(span{last.end, closing}) {
		separator = t.newline() + t.indentAt(last.start)
	}
	at, addition := t.contentBefore(closing), separator+strings.Join(items, ","+separator)
	if t.commaAfter(last, closing) >= 0 {
		return t.insert(at, addition+",")
	}
	return t.insert(at, addition).insert(last.end, ",")
}

// reword makes a list hold the wanted strings, and touches only those that differ.
func (t text) reword(words []word, closing int, wanted []string) text {
	if len(words) == 0 {
		return t.insert(closing, strings.Join(quoteAll(wanted), ", "))
	}
	// Words can only be too many at the front, where a launcher's were. Edits run from the back, so that the offsets hold.
	surplus := max(len(words)-len(wanted), 0)
	t = t.add(words[len(words)-1].span, closing, quoteAll(wanted[len(words)-surplus:])...)
	for i, w := range slices.Backward(words) {
		if i < surplus {
			comma := t.commaAfter(w.span, len(t))
			t = t.replace(span{comma, comma + 1}, "").replace(w.span, "")
		} else if w.value != wanted[i-surplus] {
			t = t.replace(w.span, quote(wanted[i-surplus]))
		}
	}
	return t
}

// quote writes a string as both JSON and TOML read it.
func quote(value string) string { return string(result.JSON(value)) }

func quoteAll(values []string) (quoted []string) {
	for _, value := range values {
		quoted = append(quoted, quote(value))
	}
	return quoted
}
