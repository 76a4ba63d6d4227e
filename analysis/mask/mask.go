// Package mask keeps credentials out of all that perflab stores or shows.
package mask

import (
	"cmp"
	"encoding/json"
	"net/url"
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
	references = lazy(`^(?:[A-Za-z]+ +|[\w.@-]+[=:])?\$\{\w+\}(?:[;: ]*(?:[\w.-]+=)?\$\{\w+\})*$`)

	// Each finds a name in its first group and the value in whichever later group matched.
	fieldPatterns = []func() *regexp.Regexp{
		lazy(`"([^"\\]{1,64})"\s*:\s*(?:"((?:[^"\\]|\\.)*)|(-?\d[\d.]*)|\[(\s*"[^\]]*))`),
		lazy(`\\"([\w.-]{1,64})\\"\s*:\s*\\"([^"\\]*)`),
		lazy(`'([\w.-]{1,64})'\s*:\s*'([^']*)`),
		lazy(`([\w.\[\]%-]{1,64})=([^&;\s"'<>#?]+)`),
		lazy(`\b(\w{1,64})\s*[:=]\s*\\?"([^"\\]*)`),
		lazy(`<([\w:.-]{1,64})(?:\s[^<>]*)?>([^<]+)`),
		lazy(`name="([^"]{1,64})"\r?\n\r?\n([^\r\n]+)`),
	}
	userInfo = lazy(`://([^/?#\s"']+)@`)
)

// Sensitive reports whether a header, parameter or field with this name holds a credential.
func Sensitive(name string) bool {
	for _, word := range words().FindAllString(name, -1) {
		word = strings.ToLower(word)
		switch word {
		case "key", "auth", "pass", "pwd", "sig", "signature", "session", "sid", "jwt", "otp":
			return true
		}
		for _, ending := range []string{
			"authorization", "token", "secret", "secrets", "password", "passwd", "passphrase", "cookie", "cookies",
			"credential", "credentials", "apikey", "accesskey", "secretkey", "privatekey", "sessionid",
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
	secrets []string // longest first, so that no part of one is left behind by another
}

// Learn registers a credential, in the spellings in which servers echo one.
func (m *Masker) Learn(secret string) {
	const most = 1000
	quoted, _ := json.Marshal(secret) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	decoded, _ := url.QueryUnescape(secret)
	for _, spelling := range []string{
		secret, decoded, url.QueryEscape(secret), url.PathEscape(secret), inJSON, strings.ReplaceAll(inJSON, "/", `\/`),
	} {
		if len(spelling) >= shortest && len(m.secrets) < most && !slices.Contains(m.secrets, spelling) {
			m.secrets = append(m.secrets, spelling)
		}
	}
	slices.SortStableFunc(m.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Value returns what may be stored of a value that is known to be a
// credential, and learns it whole and in its parts.
func (m *Masker) Value(value string) string {
	if value == "" || references().MatchString(value) {
		return value
	}
	m.Learn(value)
	for part := range strings.SplitSeq(value, ";") {
		if i := strings.IndexAny(strings.TrimSpace(part), " =:"); i >= 0 {
			m.Learn(strings.TrimSpace(strings.TrimSpace(part)[i+1:]))
		}
	}
	return result.Mask
}

// Fields returns what may be stored of a URL or a body, and learns the credentials in it.
func (m *Masker) Fields(text string) string { return replaceFields(text, m.Value) }

// Text masks the credentials in what a server or the system said.
func (m *Masker) Text(text string) string {
	return replaceFields(m.Echoes(text), func(string) string { return result.Mask })
}

// Echoes masks the credentials that were learnt, and nothing else.
func (m *Masker) Echoes(text string) string {
	for _, secret := range m.secrets {
		text = strings.ReplaceAll(text, secret, result.Mask)
	}
	return text
}

// Start is Text for the start of something longer, which may end in the middle of a credential.
func (m *Masker) Start(text string) string {
	text = m.Echoes(text)
	for _, secret := range m.secrets {
		for n := min(len(secret), len(text)); n >= shortest; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				text = text[:len(text)-n] + result.Mask
				break
			}
		}
	}
	return m.Text(text)
}

func replaceFields(text string, replace func(value string) string) string {
	text = replaceGroups(text, userInfo(), func([]int) bool { return true }, replace)
	for _, pattern := range fieldPatterns {
		source := text
		text = replaceGroups(source, pattern(), func(match []int) bool { return Sensitive(source[match[2]:match[3]]) }, replace)
	}
	return text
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
