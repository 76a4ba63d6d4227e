package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// appendJSON keeps the order of keys, and the digits of numbers.
func (m *mistakes) appendJSON(out []byte, n *yaml.Node) []byte {
	var flag bool
	switch {
	case n.Kind == yaml.MappingNode:
		out = append(out, '{')
		for _, e := range m.entries(n) {
			out = append(m.appendJSON(append(appendString(out, e[0].Value), ':'), e[1]), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case n.Kind == yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range n.Content {
			out = append(m.appendJSON(out, item), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case n.Tag == "!!null":
		return append(out, "null"...)
	case n.Tag == "!!bool" && n.Decode(&flag) == nil:
		return strconv.AppendBool(out, flag)
	case (n.Tag == "!!int" || n.Tag == "!!float") && json.Valid([]byte(n.Value)):
		return append(out, n.Value...)
	default:
		return appendString(out, n.Value)
	}
}

func appendString(out []byte, text string) []byte { return asJSONValue(out, []byte(text), false) }

// encodeForm leaves references as they are. Their values are escaped when they are known.
func encodeForm(fields pairs[string]) string {
	var encoded []string
	for _, f := range fields {
		text, done := url.QueryEscape(f.Key)+"=", 0
		for _, at := range anyReference().FindAllStringIndex(f.Value, -1) {
			text, done = text+url.QueryEscape(f.Value[done:at[0]])+f.Value[at[0]:at[1]], at[1]
		}
		encoded = append(encoded, text+url.QueryEscape(f.Value[done:]))
	}
	return strings.Join(encoded, "&")
}

// multipart gives the body and its type.
func (c *compiler) multipart(d *draft, parts pairs[partSection], fail func(line int, err error)) (body []byte, contentType string) {
	var out bytes.Buffer
	w := multipart.NewWriter(&out)
	for _, p := range parts {
		s, header := p.Value, textproto.MIMEHeader{}
		header.Set("Content-Disposition", strings.TrimSuffix(multipart.FileContentDisposition(p.Key, ""), `; filename=""`))
		var err error
		if s.Filename, err = c.fill(d.marks, s.Filename); err != nil {
			fail(p.Line, err)
		}
		if name := cmp.Or(s.Filename, s.File); name != "" {
			header.Set("Content-Disposition", multipart.FileContentDisposition(p.Key, cmp.Or(s.Filename, filepath.Base(s.File))))
			s.Type = cmp.Or(s.Type, mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
		}
		if s.Type != "" {
			header.Set("Content-Type", s.Type)
		}
		if mask.Sensitive(p.Key) && c.secrets.Value(s.Value) != s.Value {
			c.literalSecrets = true
		}
		before := len(d.references)
		text, err := c.fill(d.marks, s.Value)
		for _, r := range d.references[before:] {
			r.secret = r.secret || mask.Sensitive(p.Key)
		}
		content := []byte(text)
		switch {
		case s.File != "" && s.Value != "" || strings.ContainsAny(s.Type+s.Filename+p.Key, "\r\n"):
			err = result.Invalidf("the part %s has both a value and a file, or a line break in a name", result.Clip(p.Key, 60)).WithFix("Give it a value or a file, and names of one line.")
		case s.File != "":
			content, err = c.fileToSend(c.path(s.File))
		}
		if err != nil {
			fail(p.Line, err)
		}
		part, _ := w.CreatePart(header) // a Buffer takes everything
		_, _ = part.Write(content)
	}
	_ = w.Close()
	return out.Bytes(), w.FormDataContentType()
}
