package importer

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// looksLikeReference matches what a plan would expand.
var looksLikeReference = lazy(`\$\{(?:[^{}\n"]{1,200}|\w+)\}`)

// spell replaces each marker with what as gives, or else with its ${…}.
func (d *draft) spell(text string, as func(*reference) string) string {
	var out strings.Builder
	for text != "" {
		before, r, after := d.cutMarker(text)
		if out.WriteString(before); r != nil && as != nil {
			out.WriteString(as(r))
		} else if r != nil {
			out.WriteString("${" + r.text + "}")
		}
		text = after
	}
	return out.String()
}

// writer writes the first steps of a draft, and learns which references those use.
type writer struct {
	*draft
	steps []*step
	used  map[string]bool
	// constants are what the current step has to set, because a plan has no other way to say them.
	constants *yaml.Node
}

func scalar(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// A block would lose or misplace these.
	if strings.ContainsAny(text, "\r\t\u0085\u2028\u2029") || strings.Contains(text, "\n") && strings.TrimLeft(text, " \n") != text || text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func bare(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
func mapping() *yaml.Node         { return &yaml.Node{Kind: yaml.MappingNode} }
func list(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// put leaves out a value that is empty.
func put(m *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	if value.Value != "" || len(value.Content) > 0 {
		m.Content = append(m.Content, scalar(key), value)
	}
	return m
}

func (w *writer) constant(name, value string) string {
	if get(w.constants, name) == nil {
		w.constants.Content = append(w.constants.Content, scalar(name), scalar(value))
	}
	return "${" + name + "|raw}"
}

// text escapes what is literal, and spells out the references.
func (w *writer) text(text string) *yaml.Node {
	var out strings.Builder
	for text != "" {
		before, r, after := w.cutMarker(text)
		before = looksLikeReference().ReplaceAllString(before, "$$$0")
		if r != nil {
			if rest, found := strings.CutSuffix(before, "$"); found { // it would escape the reference
				before = rest + w.constant("dollar_sign", "$")
			}
			before, w.used[r.text] = before+"${"+r.text+"}", true
		}
		out.WriteString(before)
		text = after
	}
	return scalar(out.String())
}

// baseURL is the origin with the most steps.
func (w *writer) baseURL() (base string) {
	counts := map[string]int{}
	for _, s := range w.steps {
		if s.target == "" && w.isMarker(s.origin) { // it may hold a whole URL
			continue
		}
		if counts[s.origin]++; counts[s.origin] > counts[base] {
			base = s.origin
		}
	}
	return cmp.Or(w.base, base)
}

// sharedHeaders picks those that save lines at the top of the plan.
func (w *writer) sharedHeaders() (shared []header) {
	counts, present := map[header]int{}, map[string]int{}
	var order []header
	for _, s := range w.steps {
		for _, h := range s.headers {
			if present[strings.ToLower(h.name)]++; counts[h] == 0 {
				order = append(order, h)
			}
			counts[h]++
		}
	}
	slices.SortStableFunc(order, func(a, b header) int { return counts[b] - counts[a] })
	hasBasicAuth := slices.ContainsFunc(w.steps, func(s *step) bool { return s.basicAuth != "" })
	for _, h := range order {
		name := strings.ToLower(h.name)
		lacking := len(w.steps) - present[name]
		// A step that lacks the header removes it, and with it any default.
		hasDefault := name == "user-agent" || name == "accept" || name == "content-type" || name == "authorization" && hasBasicAuth
		if counts[h] > 1+2*lacking && (lacking == 0 || !hasDefault) && w.canShare(h) && (&step{headers: shared}).header(name) == nil {
			shared = append(shared, h)
		}
	}
	return shared
}

// canShare is false for a value that depends on a step.
func (w *writer) canShare(h header) bool {
	can := h.removed || h.value != "" && !strings.Contains(h.value, "$")
	w.spell(h.value, func(r *reference) string {
		can = can && (r.holds != "" || strings.HasSuffix(r.text, ")"))
		return ""
	})
	return can
}

func (w *writer) headers(all []header) *yaml.Node {
	m := mapping()
	for _, h := range all {
		value := w.text(h.value)
		if h.value == "" && !h.removed {
			value = scalar(w.constant("nothing", ""))
		}
		m.Content = append(m.Content, scalar(h.name), value)
	}
	return m
}

func (w *writer) step(s *step, base string, shared []header) *yaml.Node {
	w.constants = mapping()
	m := put(mapping(), "name", scalar(w.prose(s.name)))
	if s.method != http.MethodGet || s.body+s.bodyFile != "" || s.parts != nil {
		put(m, "method", scalar(s.method))
	}
	url := s.origin + s.target
	if rest, found := strings.CutPrefix(url, base); found && base != "" && (strings.HasPrefix(rest, "/") || rest == "" && !w.isMarker(url)) {
		url = cmp.Or(rest, "/")
	}
	put(m, "url", w.text(url))

	own := slices.DeleteFunc(slices.Clone(s.headers), func(h header) bool { return slices.Contains(shared, h) })
	for _, h := range shared {
		if s.header(h.name) == nil {
			own = append(own, header{name: h.name, removed: true})
		}
	}
	put(m, "headers", w.headers(own))
	put(m, "basic_auth", w.text(s.basicAuth))
	put(m, "body", w.text(s.body))
	put(m, "body_file", scalar(w.spell(s.bodyFile, nil)))
	put(m, "multipart", w.parts(s.parts))
	put(m, "set", w.constants)
	if s.follow {
		put(m, "follow_redirects", bare("true"))
	}
	put(m, "expect", bare(s.status))
	takes := mapping()
	for _, t := range s.takes {
		if t.firstUse < len(w.steps) {
			put(takes, t.name, t.node())
		}
	}
	if put(m, "extract", takes); s.think > 0 {
		put(m, "think", bare(s.think.String()))
	}
	return m
}

func (w *writer) parts(all []part) *yaml.Node {
	m := mapping()
	for _, p := range all {
		value := w.text(p.value)
		if p.file+p.filename+p.contentType != "" {
			value = put(put(mapping(), "value", value), "file", scalar(w.spell(p.file, nil)))
			put(put(value, "filename", scalar(w.spell(p.filename, nil))), "type", scalar(w.spell(p.contentType, nil)))
		}
		m.Content = append(m.Content, scalar(w.spell(p.name, nil)), value)
	}
	return m
}

func (w *writer) document() (string, error) {
	w.constants = mapping()
	base, shared := w.baseURL(), w.sharedHeaders()
	root := put(put(mapping(), "name", scalar(w.prose(w.name))), "base_url", w.text(base))
	for _, setting := range w.settings {
		put(root, setting.name, bare(w.spell(setting.value, nil)))
	}
	put(root, "headers", w.headers(shared))
	put(root, "load", put(mapping(), "timeout", bare(w.timeout)))
	key, items := "steps", list()
	for _, s := range w.steps {
		item := w.step(s, base, shared)
		if w.independent && len(w.steps) > 1 {
			key, item = "scenarios", put(mapping(), "steps", list(item))
		}
		items.Content = append(items.Content, item)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(put(root, key, items)), encoder.Close())
	return out.String(), err
}
