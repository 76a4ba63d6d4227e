package mask

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// spellings lists how a secret may come back: as it was given or decoded, and
// then escaped for a URL, for JSON or for HTML.
func spellings(secret string) []string {
	if !strings.ContainsFunc(secret, needsEscape) {
		return []string{secret, strings.ToLower(secret)}
	}
	// Each decoding leaves an empty text if the secret was not encoded that way.
	fromQuery, _ := url.QueryUnescape(secret)
	fromPath, _ := url.PathUnescape(secret)
	var fromJSON string
	_ = json.Unmarshal([]byte(`"`+secret+`"`), &fromJSON)

	// A host's name is sent in lower case, and a header's value without the space around it.
	all := []string{strings.ToLower(secret)}
	for _, plain := range []string{secret, strings.TrimSpace(secret), fromQuery, fromPath, fromJSON} {
		inQuery, inPath := url.QueryEscape(plain), url.PathEscape(plain)
		all = append(all, plain, html.EscapeString(plain),
			inQuery, strings.ReplaceAll(inQuery, "+", "%20"), inPath, strings.ReplaceAll(inPath, "%2F", "/"))
		for _, quoted := range []string{inJSON(plain, true), inJSON(plain, false), inASCII(inJSON(plain, false))} {
			all = append(all, quoted, strings.ReplaceAll(quoted, "/", `\/`))
		}
	}
	return all
}

func needsEscape(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
}

func inJSON(text string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[len(`"`) : out.Len()-len("\"\n")]
}

// inASCII escapes as the JSON encoders of Python and PHP do.
func inASCII(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
