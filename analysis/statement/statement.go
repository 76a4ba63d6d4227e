// Package statement groups SQL statements without their literals, and ranks them by the time that they took.
package statement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"perflab/analysis/result"
)

const (
	longest = 2000
	// most statements are kept apart. Later ones count as one.
	most   = 5000
	others = "(other statements)"
)

var (
	lists = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\( ?\?(?: ?, ?\?)* ?\)(?: ?, ?\( ?\?(?: ?, ?\?)* ?\))*`)
	})
	// cutList is a list whose end lies beyond what is kept of a statement.
	cutList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\( ?\?[?,() ]*$`) })
	// beforeValue is where double quotes hold a text, as MySQL and SQLite allow, and not a name.
	beforeValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)([=<>]|\blike|\b(in|values) ?\(|\? ?,|\?\) ?, ?\() ?$`)
	})
	dollarQuote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$([A-Za-z_]\w*)?\$`) })
)

// Normalise puts ? in place of each literal and parameter, and (…) in place of a list of them. It drops comments and needless space.
func Normalise(sql string) string {
	out := make([]byte, 0, min(len(sql), longest))
	i, escapes := 0, backslashEscapes(sql)
	for i < len(sql) && len(out) < longest {
		rest := sql[i:]
		n, text := token(rest, len(out) > 0 && isName(out[len(out)-1]), escapes)
		if rest[0] == '"' && !strings.HasPrefix(rest[n:], ".") && beforeValue().Match(out[max(len(out)-12, 0):]) {
			n, text = quoted(rest, escapes), "?"
		}
		if text == "?" && len(out) > 1 && !isName(out[len(out)-2]) && strings.IndexByte("-NE", out[len(out)-1]) >= 0 { // -1, N'text' and E'text'
			out = out[:len(out)-1]
		}
		if i += n; text != " " || len(out) > 0 && out[len(out)-1] != ' ' {
			out = append(out, text...)
		}
	}
	text := strings.TrimRight(string(out), "; ")
	if i < len(sql) {
		text = cutList().ReplaceAllString(text, "(?)")
	}
	if strings.Contains(text, "(?") || strings.Contains(text, "( ?") {
		text = lists().ReplaceAllString(text, "(…)")
	}
	return strings.ToValidUTF8(text, "")
}

func isName(c byte) bool { return c == '_' || c-'0' < 10 || (c|0x20)-'a' < 26 || c >= 0x80 }

// token gives the length of what s starts with, and what stands for it.
func token(s string, inName, escapes bool) (int, string) {
	through := func(from int, end string) int {
		if i := strings.Index(s[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(s)
	}
	switch c := s[0]; {
	case c <= ' ':
		return 1, " "
	case strings.HasPrefix(s, "--"):
		return through(2, "\n"), " "
	case strings.HasPrefix(s, "/*"):
		return through(2, "*/"), " "
	case c == '$' && !inName && dollarQuote().MatchString(s):
		tag := dollarQuote().FindString(s)
		return through(len(tag), tag), "?"
	case c == '\'':
		return quoted(s, escapes), "?"
	case c == '"' || c == '`':
		n := through(1, s[:1])
		return n, s[:n]
	case !inName && (c-'0' < 10 || (c == '$' || c == '@') && len(s) > 1 && isName(s[1])):
		n := 1
		for n < len(s) && (isName(s[n]) || s[n] == '.') {
			n++
		}
		return n, "?"
	default:
		return 1, s[:1]
	}
}

// backslashEscapes tells MySQL's 'it\'s' from the standard's 'C:\'. Read the wrong way, a text runs into a word or never ends.
func backslashEscapes(sql string) bool {
	if !strings.Contains(sql, `\'`) {
		return true
	}
	for rest := sql + " "; strings.Contains(rest, "'"); {
		rest = rest[strings.IndexByte(rest, '\''):]
		if rest = rest[quoted(rest, true):]; rest == "" || isName(rest[0]) {
			return false
		}
	}
	return true
}

func quoted(s string, escapes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && escapes, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}

// Tally adds up statements. The zero value is ready.
type Tally struct {
	totals map[string]*result.Statement
}

// Add counts executions of sql that took ms together.
func (t *Tally) Add(sql string, executions int64, ms float64) {
	t.merge(result.Statement{Text: Normalise(sql), Count: executions, TotalMS: ms, MaxMS: ms / float64(max(executions, 1))})
}

// Merge adds all of other.
func (t *Tally) Merge(other *Tally) {
	for _, s := range other.totals {
		t.merge(*s)
	}
}

func (t *Tally) merge(s result.Statement) {
	if t.totals == nil {
		t.totals = map[string]*result.Statement{}
	}
	if len(t.totals) >= most && t.totals[s.Text] == nil {
		s.Text = others
	}
	total := t.totals[s.Text]
	if total == nil {
		total = &result.Statement{Text: s.Text}
		t.totals[s.Text] = total
	}
	total.Count, total.TotalMS, total.MaxMS = total.Count+s.Count, total.TotalMS+s.TotalMS, max(total.MaxMS, s.MaxMS)
}

// Ranked gives the statements with the most total time first.
func (t *Tally) Ranked() []result.Statement {
	ranked := make([]result.Statement, 0, len(t.totals))
	for _, s := range t.totals {
		ranked = append(ranked, result.Statement{
			Text: s.Text, Count: s.Count, TotalMS: result.Round(s.TotalMS), MeanMS: result.Round(s.TotalMS / float64(max(s.Count, 1))), MaxMS: result.Round(s.MaxMS),
		})
	}
	slices.SortFunc(ranked, func(a, b result.Statement) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(a.Text, b.Text))
	})
	return ranked
}
