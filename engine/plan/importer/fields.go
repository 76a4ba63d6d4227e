package importer

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"perflab/analysis/mask"
)

type place string

const (
	inPath   place = "path segment"
	inQuery  place = "parameter"
	inHeader place = "header"
	inBody   place = "field"
)

// field is one value of a request, decoded. That of a path segment is named by the segment before it.
type field struct {
	place       place
	name, value string
	sensitive   bool
}

// rewriter gives the marker to put in place of a field, or nothing to keep it.
type rewriter func(field) string

func (r rewriter) apply(f field, raw string) string {
	if f.value != "" {
		if marker := r(f); marker != "" {
			return marker
		}
	}
	return raw
}

var authScheme = lazy(`^[A-Za-z][\w-]{1,24} +`)

// rewrite offers each field of a step to r, and leaves all other bytes as they are.
func (s *step) rewrite(r rewriter) {
	s.target = r.target(s.target)
	for i := range s.headers {
		switch h := &s.headers[i]; strings.ToLower(h.name) {
		case "referer":
			origin, target := splitURL(h.value)
			h.value = origin + r.target(target)
		case "authorization", "proxy-authorization":
			scheme := authScheme().FindString(h.value)
			h.value = scheme + r.apply(field{inHeader, h.name, h.value[len(scheme):], true}, h.value[len(scheme):])
		default:
			h.value = r.apply(field{inHeader, h.name, h.value, mask.Sensitive(h.name) && !strings.HasPrefix(strings.ToLower(h.name), "sec-")}, h.value)
		}
	}
	for i := range s.parts {
		p := &s.parts[i]
		p.value = r.apply(field{inBody, p.name, p.value, mask.Sensitive(p.name)}, p.value)
	}
	if isJSON(s.body) {
		s.body = r.json(s.body)
	} else if strings.Contains(s.body, "=") && !strings.ContainsAny(s.body, "\n<\"") {
		s.body = r.form(s.body, inBody)
	}
}

func (r rewriter) target(target string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	segments := strings.Split(path, "/")
	for i := len(segments) - 1; i > 0; i-- {
		if value, err := url.PathUnescape(segments[i]); err == nil {
			segments[i] = r.apply(field{inPath, segments[i-1], value, false}, segments[i])
		}
	}
	if path = strings.Join(segments, "/"); hasQuery {
		return path + "?" + r.form(query, inQuery)
	}
	return path
}

func (r rewriter) form(form string, where place) string {
	items := strings.Split(form, "&")
	for i, item := range items {
		if name, value, found := strings.Cut(item, "="); found {
			items[i] = name + "=" + r.apply(field{where, unescaped(name), unescaped(value), mask.Sensitive(unescaped(name))}, value)
		}
	}
	return strings.Join(items, "&")
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

func (r rewriter) json(text string) string {
	var out strings.Builder
	done := 0
	eachLeaf(text, func(path []string, name string, value gjson.Result) {
		f := field{inBody, name, textOf(value), false}
		for _, key := range path {
			f.sensitive = f.sensitive || mask.Sensitive(key) && (key == name || value.Type == gjson.String)
		}
		if marker := r.apply(f, ""); marker != "" {
			if value.Type == gjson.String {
				marker = `"` + marker + `"`
			}
			out.WriteString(text[done:value.Index] + marker)
			done = value.Index + len(value.Raw)
		}
	})
	return out.String() + text[done:]
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// eachLeaf visits the strings and numbers of a document. name is the last key of path that is no index.
func eachLeaf(document string, visit func(path []string, name string, value gjson.Result)) {
	const deepest = 20
	var walk func(path []string, name string, value gjson.Result)
	walk = func(path []string, name string, value gjson.Result) {
		if value.Type == gjson.String || value.Type == gjson.Number {
			visit(path, name, value)
		}
		if value.Type != gjson.JSON || len(path) == deepest {
			return
		}
		value.ForEach(func(key, child gjson.Result) bool {
			if key.Type == gjson.String {
				walk(append(path, key.Str), key.Str, child)
			} else {
				walk(append(path, strconv.Itoa(int(key.Num))), name, child)
			}
			return true
		})
	}
	walk(nil, "", gjson.Parse(document))
}
