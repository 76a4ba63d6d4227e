package importer

import (
	"cmp"
	"net/url"
	"path"
	"strings"
)

// file names one that the plan reads when it runs.
func (t *transfer) file(name string) string {
	if name == "-" || t.refers(name) {
		t.notef("What curl reads from standard input or from a variable's path has to be saved as body.dat, beside the plan.")
		return "body.dat"
	}
	t.notef("The file %s is read when the plan runs, from the plan's folder.", name)
	return name
}

func (t *transfer) addData(option, value string) {
	name, isFile := strings.CutPrefix(value, "@")
	strips := option == "data" || option == "data-ascii"
	switch {
	case option == "data-urlencode":
		value = t.urlEncoded(value)
	case !isFile || option == "data-raw":
	case name == "-" && t.stdin != "":
		if value = t.stdin; strips {
			value = strings.NewReplacer("\r", "", "\n", "").Replace(value)
		}
	default:
		if t.dataFile = t.file(name); strips {
			t.notef("curl's --data drops the line breaks of a file. The plan sends it byte for byte.")
		}
		value = ""
	}
	if option == "json" {
		if t.implied = append(t.implied, pair{"Accept", jsonType}); t.has("json") && len(t.data) > 0 {
			t.data[len(t.data)-1] += value
			return
		}
		t.flags = append(t.flags, "json")
	}
	if value != "" || t.dataFile == "" {
		t.data = append(t.data, value)
	}
}

// urlEncoded reads the forms of --data-urlencode.
func (t *transfer) urlEncoded(value string) string {
	name, content, found := strings.Cut(value, "=")
	switch {
	case !found && strings.Contains(value, "@"):
		t.notef("Left out: the content of a file that curl would URL-encode.")
		name, _, _ = strings.Cut(value, "@")
	case !found:
		name, content = "", value
	}
	return strings.TrimPrefix(name+"=", "=") + url.QueryEscape(content)
}

func (t *transfer) setBody(s *step) {
	if s.body = strings.Join(t.data, "&"); t.dataFile != "" {
		if s.body != "" {
			t.notef("Left out: the data beside a file, since a step has one body.")
		}
		s.body, s.bodyFile = "", t.dataFile
	}
	if t.has("json") {
		s.byDefault("Content-Type", jsonType)
	}
	if s.header("Content-Type") == nil && isJSON(s.body) {
		t.notef("A JSON body is sent with the Content-Type of a form, as curl does. The server may want application/json.")
	}
	s.byDefault("Content-Type", formType)
}

// curlTypes are all that curl knows by a file's name.
var curlTypes = []pair{
	{".gif", "image/gif"}, {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"}, {".png", "image/png"}, {".svg", "image/svg+xml"},
	{".txt", "text/plain"}, {".htm", "text/html"}, {".html", "text/html"}, {".pdf", "application/pdf"}, {".xml", "application/xml"},
}

func (t *transfer) addPart(text string, literal bool) {
	var p part
	p.name, p.value, _ = strings.Cut(text, "=")
	if literal {
		t.request.parts = append(t.request.parts, p)
		return
	}
	if strings.HasPrefix(p.value, "<") {
		t.notef("Left out: the part %s, whose text comes from a file.", p.name)
		return
	}
	rest, isFile := strings.CutPrefix(p.value, "@")
	p.value, rest = partWord(rest)
	for rest != "" {
		var word string
		if after, found := strings.CutPrefix(strings.TrimSpace(rest), "filename="); found {
			p.filename, rest = partWord(after)
		} else if word, rest = partWord(rest); strings.HasPrefix(word, "type=") {
			p.contentType = word[len("type="):]
		} else if p.contentType != "" {
			p.contentType += ";" + word
		}
	}
	if isFile {
		for _, known := range curlTypes {
			if strings.EqualFold(path.Ext(cmp.Or(p.filename, p.value)), known.name) {
				p.contentType = cmp.Or(p.contentType, known.value)
			}
		}
		p.file, p.value, p.contentType = t.file(p.value), "", cmp.Or(p.contentType, "application/octet-stream")
	}
	t.request.parts = append(t.request.parts, p)
}

var quotedWord = lazy(`(?s)^"((?:[^"\\]|\\.)*)"\s*(?:;|$)`)

// partWord cuts at the first semicolon outside quotes.
func partWord(text string) (word, rest string) {
	if match := quotedWord().FindStringSubmatch(text); match != nil {
		return withoutBackslashes(match[1], `"\`), text[len(match[0]):]
	}
	word, rest, _ = strings.Cut(text, ";")
	return strings.TrimSpace(word), rest
}
