package plan

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// variable matches ${NAME}, and $${NAME}, which stands for that text itself.
var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)\}`) })

// escaper fits a value to its place, given all that comes before it.
type escaper func(before, value string) string

func verbatim(_, value string) string { return value }

// Expand replaces each ${NAME} in text with what lookup gives.
func Expand(text string, lookup func(name string) (string, error)) (string, error) {
	return expand(text, lookup, verbatim)
}

func (c *compiler) expand(text string, escape escaper) (string, error) {
	return expand(text, func(name string) (string, error) {
		value, err := c.world.Getenv(name)
		c.secrets.Learn(value)
		return value, err
	}, escape)
}

func expand(text string, lookup func(string) (string, error), escape escaper) (string, error) {
	var out strings.Builder
	done := 0
	for _, match := range variable().FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:match[0]])
		done = match[1]
		if text[match[0]+1] == '$' {
			out.WriteString(text[match[0]+1 : match[1]])
			continue
		}
		value, err := lookup(text[match[2]:match[3]])
		if err != nil {
			return "", err
		}
		out.WriteString(escape(text[:match[0]], value))
	}
	out.WriteString(text[done:])
	return out.String(), nil
}

// urlEscaper escapes values in a URL's query and user info. Elsewhere a value may be a whole origin or path.
func urlEscaper(template string) escaper {
	scheme, authority, _ := splitURL(template)
	start := 0
	if scheme != "" {
		start = len(scheme) + len("://")
	}
	userInfoEnd := start + strings.LastIndex(authority, "@")
	return func(before, value string) string {
		if strings.Contains(before, "?") || start <= len(before) && len(before) < userInfoEnd {
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		return value
	}
}

// bodyEscaper escapes values inside the strings of a JSON body, in XML and in a form.
func bodyEscaper(template string) escaper {
	skeleton := variable().ReplaceAllString(template, "0")
	switch {
	case looksLikeJSON([]byte(skeleton)):
		return func(before, value string) string {
			quotes := strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(before), `"`)
			if quotes%2 == 0 {
				return value
			}
			quoted, _ := json.Marshal(value) // a string always encodes
			return string(quoted[1 : len(quoted)-1])
		}
	case strings.HasPrefix(skeleton, "<"):
		return func(_, value string) string { return xmlEscaper.Replace(value) }
	case strings.Contains(skeleton, "=") && !strings.ContainsAny(skeleton, " \n<\""):
		return func(_, value string) string { return url.QueryEscape(value) }
	default:
		return verbatim
	}
}
