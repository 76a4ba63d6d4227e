// Package mask keeps credentials out of all that perflab stores or shows.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"perflab/analysis/result"
)

// shortest is the least length of a value whose echoes are masked. Masking
// every "1" in a reply would hide nothing and garble much.
const shortest = 4

// The patterns compile on first use, because most commands never need them.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	words = lazy(`[A-Z]?[a-z]+|[A-Z]+`)

	// references matches a value that holds nothing but ${NAME}s and what frames them: "Bearer ${T}", "id=${A}; k=${B}".
	references = lazy(`^(?:[A-Za-z]+ +|[\w.@-]+[=:])?\$\{[^{}]+\}(?:[;: ]*(?:[\w.-]+=)?\$\{[^{}]+\})*$`)

	// Each finds a name in its first group and the value in whichever later group matched.
	fieldPatterns = []func() *regexp.Regexp{
		lazy(`"([^"\\]{1,64})"\s*:\s*(?:"((?:[^"\\]|\\.)*)|(-?\d[\d.]*)|\[(\s*"[^\]]*))`),
		lazy(`\\"([\w.-]{1,64})\\"\s*:\s*\\"([^"\\]*)`),
		lazy(`'([\w.-]{1,64})'\s*:\s*'([^']*)`),
		// The first takes the value of a query or a form whole. The second stops at a "?", to find the query of a URL within a value.
		lazy(`(?:^|[?&])([\w.\[\]%-]{1,64})=([^&\s"<>#]+)`),
		lazy(`([\w.\[\]%-]{1,64})=([^&;\s"'<>#?]+)`),
		lazy(`(?i)%(?:3F|26)([\w.-]{1,64})%3D((?:[^&\s"'<>#%]|%(?:[013-9A-F][0-9A-F]|2[0-57-9A-F]))+)`), // in a URL that is itself a parameter
		lazy(`(?m)^[ \t-]*([\w.-]{1,64}):[ \t]+([^\s"{\[][^\r\n]*)`),
		lazy(`\b(\w{1,64})\s*[:=]\s*\\?"([^"\\]*)`),
		lazy(`<([\w:.-]{1,64})(?:\s[^<>]*)?>([^<]+)`),
		lazy(`name="([^"]{1,64})"\r?\n\r?\n([^\r\n]+)`),
	}
	objectStart = lazy(`"([^"\\]{1,64})"\s*:\s*\{`)
	// objectPart finds a brace, a string value in its group, or a key.
	objectPart = lazy(`[{}]|:\s*"((?:[^"\\]|\\.)*)"?|"(?:[^"\\]|\\.)*"`)
	userInfo   = lazy(`://([^/?#\s"]+)@`)
	// parameter is for a text that is a URL or a form and nothing else, where only an ampersand ends a value.
	parameter = lazy(`(?:^|[?&])([\w.\[\]%-]{1,64})=([^&\r\n]+)`)
	// choice is the one reference that has its values written in it.
	choice = lazy(`\$\{\s*pick\(([^{}]*)\)[^{}]*\}`)
)

// Sensitive reports whether a header, parameter or field with this name holds a credential.
func Sensitive(name string) bool {
	if strings.EqualFold(name, "Access-Control-Allow-Credentials") { // it is "true", and masking that would hide every true in a reply
		return false
	}
	counts := false
	for _, word := range words().FindAllString(name, -1) {
		// A plural holds credentials too, unless it is counted, as in max_tokens.
		word = strings.ToLower(word)
		if counts = counts || slices.Contains([]string{"max", "min", "num", "total", "input", "output", "prompt", "completion"}, word); !counts && word != "pass" {
			word = strings.TrimSuffix(word, "s")
		}
		switch word {
		case "key", "auth", "pass", "pwd", "sig", "signature", "session", "sid", "jwt", "otp":
			return true
		}
		for _, ending := range []string{
			"authorization", "token", "secret", "password", "passwd", "passphrase", "cookie",
			"credential", "apikey", "accesskey", "secretkey", "privatekey", "sessionid", "sessid", "passcode",
		} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// Masker learns a request's credentials, and then masks their echoes. Once it
// has learnt them it is safe for concurrent use. The zero value is ready.
type Masker struct {
	secrets []string // sorted
}

// Learn registers a credential, in the spellings in which servers echo one.
func (m *Masker) Learn(secret string) {
	for _, spelling := range spellings(secret) {
		if at, known := slices.BinarySearch(m.secrets, spelling); !known && len(spelling) >= shortest {
			m.secrets = slices.Insert(m.secrets, at, spelling)
		}
	}
}

// Value returns what may be stored of a value that is known to be a
// credential, and learns it whole and in its parts.
func (m *Masker) Value(value string) string {
	if onlyRefers(value) {
		return value
	}
	m.Learn(value)
	for _, part := range parts(value) {
		// A reference is no secret, and has to stay readable wherever else it stands.
		if !onlyRefers(part) {
			m.Learn(part)
		}
	}
	return result.Mask
}

// onlyRefers reports whether value holds no credential itself.
func onlyRefers(value string) bool {
	return value == "" || value == result.Mask || references().MatchString(value) && !choice().MatchString(value)
}

// parts gives what a server may quote of a value: the token of "Bearer t", each cookie's value, each item of a list.
func parts(value string) []string {
	var found []string
	for _, match := range choice().FindAllStringSubmatch(value, -1) {
		for item := range strings.SplitSeq(match[1], ",") {
			found = append(found, strings.TrimSpace(item))
		}
	}
	for _, item := range strings.FieldsFunc(value, func(r rune) bool { return r == ';' || r == ',' }) {
		item = strings.TrimSpace(item)
		if strings.HasPrefix(item, `"`) {
			found = append(found, strings.Trim(item, `"`))
		}
		for _, separator := range []string{" ", "=", ":"} {
			if _, rest, ok := strings.Cut(item, separator); ok {
				found = append(found, strings.Trim(rest, `" `))
			}
		}
	}
	return found
}

// Fields returns what may be stored of a text, and learns the credentials in it.
func (m *Masker) Fields(text string) string { return replaceFields(text, m.fieldValue()) }

// Typed is Fields for a whole URL or body, in whose parameters a person may have left spaces and quotes unescaped.
func (m *Masker) Typed(text string) string {
	replace := m.fieldValue()
	if start, _, _ := strings.Cut(text, "="); !strings.ContainsAny(start, " \n\"'<") {
		source := text
		text = replaceGroups(source, parameter(), func(match []int) bool { return Sensitive(source[match[2]:match[3]]) }, replace)
	}
	return replaceFields(text, replace)
}

func (m *Masker) fieldValue() func(value string) string {
	// Only fields are bounded, so that a body full of them cannot crowd out a header or a variable.
	const mostLearnt = 2000
	limit := len(m.secrets) + mostLearnt
	return func(value string) string {
		if len(m.secrets) >= limit && !onlyRefers(value) {
			return result.Mask
		}
		return m.Value(value)
	}
}

// Text masks the credentials in what a server or the system said.
func (m *Masker) Text(text string) string {
	return replaceFields(m.Echoes(text), func(string) string { return result.Mask })
}

// Echoes masks the credentials that were learnt, and nothing else.
func (m *Masker) Echoes(text string) string { return hide(text, m.echoes(text)) }

// Start is Text for the start of something longer, which may end in the middle of a credential.
func (m *Masker) Start(text string) string { return m.Text(m.Cut(text)) }

// Cut is Echoes for such a start. It leaves fields alone, so that another Masker still finds its own credentials in them whole.
func (m *Masker) Cut(text string) string {
	found := m.echoes(text)
	for _, secret := range m.secrets {
		for n := min(len(secret), len(text)); n >= shortest; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				found = append(found, stretch{len(text) - n, len(text)})
				break
			}
		}
	}
	return hide(text, found)
}

type stretch struct{ start, end int }

// echoes finds all before any is masked, because masking one would disguise another that overlaps it.
func (m *Masker) echoes(text string) []stretch {
	var found []stretch
	for _, secret := range m.secrets {
		for from := 0; ; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			found = append(found, stretch{from + i, from + i + len(secret)})
			from += i + len(secret)
		}
	}
	return found
}

// hide puts one mask in place of each run of stretches that overlap.
func hide(text string, found []stretch) string {
	slices.SortFunc(found, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range found {
		if s.start >= done {
			out.WriteString(text[done:s.start] + result.Mask)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

func replaceFields(text string, replace func(value string) string) string {
	text = replaceGroups(text, userInfo(), func([]int) bool { return true }, replace)
	for _, pattern := range fieldPatterns {
		source := text
		text = replaceGroups(source, pattern(), func(match []int) bool { return Sensitive(source[match[2]:match[3]]) }, replace)
	}
	return replaceInObjects(text, replace)
}

// replaceInObjects replaces every string value of a JSON object that has a sensitive name, at any depth.
func replaceInObjects(text string, replace func(value string) string) string {
	var out strings.Builder
	done := 0
	for _, object := range objectStart().FindAllStringSubmatchIndex(text, -1) {
		if object[0] < done || !Sensitive(text[object[2]:object[3]]) {
			continue
		}
		at := object[1]
		for depth := 1; depth > 0; {
			part := objectPart().FindStringSubmatchIndex(text[at:])
			if part == nil {
				break
			}
			if depth += map[byte]int{'{': 1, '}': -1}[text[at+part[0]]]; part[2] >= 0 {
				out.WriteString(text[done:at+part[2]] + replace(text[at+part[2]:at+part[3]]))
				done = at + part[3]
			}
			at += part[1]
		}
		out.WriteString(text[done:at])
		done = at
	}
	return out.String() + text[done:]
}

// replaceGroups replaces the last group that took part in each wanted match.
func replaceGroups(text string, pattern *regexp.Regexp, wanted func(match []int) bool, replace func(string) string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if !wanted(match) {
			continue
		}
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		start, end := match[len(match)-2], match[len(match)-1]
		out.WriteString(text[done:start])
		out.WriteString(replace(text[start:end]))
		done = end
	}
	out.WriteString(text[done:])
	return out.String()
}
