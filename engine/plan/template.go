package plan

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Template is a text with values that are known only when a request is sent. It is nil for one without any.
type Template []piece

// piece is some fixed text, and the value after it if there is one.
type piece struct {
	text   string
	value  source
	escape escape
}

// escape appends a value in the form that its place takes.
type escape func(out, value []byte, bare bool) []byte

// Append fills the template in.
func (t Template) Append(out []byte, v *Values) []byte {
	for i := range t {
		p := &t[i]
		if out = append(out, p.text...); p.value != nil {
			v.scratch, v.bare = p.value(v.scratch[:0], v)
			out = p.escape(out, v.scratch, v.bare)
		}
	}
	return out
}

func asIs(out, value []byte, _ bool) []byte { return append(out, value...) }

// percent escapes the bytes that plain does not hold for.
func percent(plain func(c byte) bool) escape {
	const digits = "0123456789ABCDEF"
	return func(out, value []byte, _ bool) []byte {
		for _, c := range value {
			if plain(c) {
				out = append(out, c)
			} else {
				out = append(out, '%', digits[c>>4], digits[c&15])
			}
		}
		return out
	}
}

func unreserved(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.' || c == '~'
}

var (
	inQuery    = percent(unreserved)
	inHeader   = percent(func(c byte) bool { return c >= ' ' && c != 0x7f })
	inFileName = percent(func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' })
	// inTarget leaves the structure of a URL, for a value that is meant to have some.
	inTarget = percent(func(c byte) bool { return c > ' ' && c < 0x7f && c != '#' })
)

// inPath keeps a value within its segment.
func inPath(out, value []byte, _ bool) []byte {
	if len(value) <= 2 && len(bytes.Trim(value, ".")) == 0 {
		return append(out, "%2E%2E"[:3*len(value)]...)
	}
	return inQuery(out, value, false)
}

// asLink takes a whole URL or a path, such as a Location. Whatever host it names, the request goes to the plan's own.
func asLink(out, value []byte, _ bool) []byte {
	if scheme, rest, found := bytes.Cut(value, []byte("://")); found && !bytes.ContainsAny(scheme, "/?") {
		if value = nil; bytes.ContainsAny(rest, "/?") {
			value = rest[bytes.IndexAny(rest, "/?"):]
		}
	}
	value, _, _ = bytes.Cut(value, []byte("#"))
	return inTarget(out, bytes.TrimPrefix(value, []byte("/")), false)
}

func inJSONString(out, value []byte, _ bool) []byte {
	if !utf8.Valid(value) {
		value = bytes.ToValidUTF8(value, []byte("\ufffd"))
	}
	for _, c := range value {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ':
			out = strconv.AppendUint(append(out, `\u000`[:5-min(c>>4, 1)]...), uint64(c), 16)
		default:
			out = append(out, c)
		}
	}
	return out
}

// asJSONValue keeps the type of a value that has one, and makes a string of any other.
func asJSONValue(out, value []byte, bare bool) []byte {
	if bare {
		return append(out, value...)
	}
	return append(inJSONString(append(out, '"'), value, false), '"')
}

// outsideJSONString takes whatever is JSON as such, since the text has no quotes around it.
func outsideJSONString(out, value []byte, bare bool) []byte {
	return asJSONValue(out, value, bare || json.Valid(value))
}

var xmlEscaper = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", `"`, "&quot;", "'", "&apos;")

func inXML(out, value []byte, _ bool) []byte {
	return append(out, xmlEscaper.Replace(string(value))...)
}

// placement picks the escape for a value, given the fixed text before it and the piece after it. It may take the quotes around the value.
type placement func(before string, r *reference, text, after *string) escape

func anywhere(e escape) placement {
	return func(string, *reference, *string, *string) escape { return e }
}

func placeInTarget(before string, r *reference, _, _ *string) escape {
	switch {
	case r.link:
		return asLink
	case r.filter == "raw":
		return inTarget
	case strings.Contains(before, "?"):
		return inQuery
	default:
		return inPath
	}
}

// placeInJSON gives a value that is a whole string its own type if typed is set.
func placeInJSON(typed bool) placement {
	var scanned int
	var quoted, escaped bool
	opened := -1
	return func(before string, r *reference, text, after *string) escape {
		for ; scanned < len(before); scanned++ {
			if c := before[scanned]; c == '"' && !escaped {
				quoted, opened = !quoted, scanned
			}
			escaped = before[scanned] == '\\' && !escaped
		}
		whole := quoted && opened == len(before)-1 && strings.HasPrefix(*after, `"`) && !strings.HasPrefix(*after, `":`)
		switch {
		case whole && (typed && r.filter != "string" || r.filter == "json"):
			if *text, *after = (*text)[:len(*text)-1], (*after)[1:]; r.filter == "json" {
				return outsideJSONString
			}
			return asJSONValue
		case r.filter == "raw":
			return asIs
		case quoted:
			return inJSONString
		default:
			return outsideJSONString
		}
	}
}

func placeInParts(before string, _ *reference, _, _ *string) escape {
	if strings.HasPrefix(before[strings.LastIndexByte(before, '\n')+1:], "Content-Disposition:") {
		return inFileName
	}
	return asIs
}

func placeInBody(contentType string, body []byte, typed bool) placement {
	e := asIs
	switch contentType = strings.ToLower(contentType); {
	case strings.Contains(contentType, "multipart/"):
		return placeInParts
	case strings.Contains(contentType, "json") || looksLikeJSON(body):
		return placeInJSON(typed)
	case strings.Contains(contentType, "xml") || bytes.HasPrefix(body, []byte("<")):
		e = inXML
	case strings.Contains(contentType, "urlencoded") && bytes.Contains(body, []byte("=")):
		e = inQuery
	}
	return func(_ string, r *reference, _, _ *string) escape {
		if r.filter == "raw" {
			return asIs
		}
		return e
	}
}
