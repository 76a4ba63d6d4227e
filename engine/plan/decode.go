package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/names"
	"perflab/analysis/result"
	"perflab/engine/config"
)

// The limits of a plan. Aliases count as often as they are used.
const (
	maxPlan     = 4 << 20
	maxNodes    = 200_000
	maxMistakes = 30
)

// place is where a section and its keys stand in the file.
type place struct {
	line int
	keys map[string]int
	// faulty says that a mistake in the section's own keys is reported, and explains whatever the section lacks.
	faulty bool
}

func (p *place) where() *place { return p }

// at is the line of the first of the keys that is there, or else that of the section.
func (p *place) at(keys ...string) int {
	for _, key := range keys {
		if line := p.keys[key]; line > 0 {
			return line
		}
	}
	return p.line
}

// pairs is a mapping whose keys the user chooses, in their order.
type pairs[T any] []struct {
	Key   string
	Line  int
	Value T
}

func (pairs[T]) isPairs() {}

type mapping interface{ isPairs() }

// mistakes gathers all that is wrong with a plan.
type mistakes []result.Mistake

func (m *mistakes) addf(line int, fix, format string, args ...any) {
	if mistake := (result.Mistake{Line: line, Message: fmt.Sprintf(format, args...), Fix: fix}); len(*m) < 100*maxMistakes && !slices.Contains(*m, mistake) {
		*m = append(*m, mistake)
	}
}

// decoder fills a document, and goes on past each mistake.
type decoder struct {
	*mistakes
	nodes int
}

// YAML would end a value in { } or [ ] at the brace or the comma of a ${…}, so these stand in for them while it is parsed.
var (
	hidePunctuation    = strings.NewReplacer("{", "\ufdd0", "}", "\ufdd1", ",", "\ufdd2")
	restorePunctuation = strings.NewReplacer("\ufdd0", "{", "\ufdd1", "}", "\ufdd2", ",")
)

// fromJSON respells what JSON allows and YAML does not: tabs, an escaped slash, and a character as a pair of surrogates.
func fromJSON(text []byte) []byte {
	escapes := regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\.`)
	return escapes.ReplaceAllFunc(bytes.ReplaceAll(text, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var character string
		if string(escape) == `\/` {
			return escape[1:]
		} else if len(escape) < len(`\ud83d\ude00`) || json.Unmarshal(slices.Concat([]byte(`"`), escape, []byte(`"`)), &character) != nil {
			return escape
		}
		return fmt.Appendf(nil, `\U%08X`, []rune(character)[0])
	})
}

func decode(file []byte, m *mistakes) (doc document, ok bool) {
	text := result.Text(file)
	if line := result.UndecodedLine(file, text); line > 0 {
		m.addf(line, "Save the file as UTF-8.", "this is not UTF-8, so its letters could be those of several encodings")
		return doc, false
	}
	text = anyReference().ReplaceAllFunc(text, func(ref []byte) []byte { return []byte(hidePunctuation.Replace(string(ref))) })
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		text = fromJSON(text)
	}
	parser := yaml.NewDecoder(bytes.NewReader(text))
	var root, second yaml.Node
	if err := parser.Decode(&root); errors.Is(err, io.EOF) {
		m.addf(1, "Write at least steps: with one url.", "the plan is empty")
		return doc, false
	} else if err != nil {
		m.syntax(text, err)
		return doc, false
	}
	if err := parser.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		m.syntax(text, err)
	} else if err == nil && second.Content[0].Tag != "!!null" {
		m.addf(second.Line, "Remove the --- line between the two.", "a second YAML document starts here, which would be ignored")
	}
	d := decoder{mistakes: m}
	if d.count(&root, 0); d.nodes > maxNodes {
		m.addf(1, "Use fewer aliases, and put large bodies into files.", "the plan has more than %d values, or nests too deeply", maxNodes)
		return doc, false
	}
	d.value(root.Content[0], reflect.ValueOf(&doc).Elem(), "", "the plan")
	return doc, root.Content[0].Kind == yaml.MappingNode
}

func (m *mistakes) syntax(text []byte, err error) {
	line, said := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(said); match != nil {
		line, _ = strconv.Atoi(match[1])
		said = match[2]
	}
	fix := "Check the indentation here and just above. Put quotes around a value that holds \": \" or \" #\", or starts with *, &, @, % or >."
	if pasted := config.Pasted(text); pasted != nil {
		line, said, fix = pasted.Line, pasted.Message, pasted.Fix
	}
	m.addf(line, fix, "this is not YAML: %s", result.Clip(said, 120))
}

// count also puts the punctuation back, and replaces each alias with what it stands for.
func (d *decoder) count(n *yaml.Node, depth int) {
	const deepest = 100
	if d.nodes++; depth > deepest {
		d.nodes = maxNodes + 1
	}
	if n.Value = restorePunctuation.Replace(n.Value); n.Style == 0 && config.CurlyQuoted(n.Value) {
		d.addf(n.Line, "Write straight quotes in their place, or around them if they belong to the value.", "a value stands in curly quotes, which YAML takes for part of it")
	}
	for i := 0; i < len(n.Content) && d.nodes <= maxNodes; i++ {
		if n.Content[i].Alias != nil {
			n.Content[i] = n.Content[i].Alias
		}
		d.count(n.Content[i], depth+1)
	}
}

// entries gives a mapping's keys and values, after those that << merges in and that it does not have itself.
func (m *mistakes) entries(n *yaml.Node) (all [][2]*yaml.Node) {
	var merged [][2]*yaml.Node
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, each := range value.Content {
				merged = append(merged, m.entries(each)...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, m.entries(value)...)
		case seen[key.Value] > 0:
			m.addf(key.Line, "Keep one. A new item of a list starts with a dash.", "%s was already given on line %d", result.Clip(key.Value, 60), seen[key.Value])
		default:
			seen[key.Value], all = key.Line, append(all, [2]*yaml.Node{key, value})
		}
	}
	return append(slices.DeleteFunc(merged, func(e [2]*yaml.Node) bool {
		known := seen[e[0].Value] > 0
		seen[e[0].Value] = e[0].Line
		return known
	}), all...)
}

func (d *decoder) value(n *yaml.Node, v reflect.Value, tag reflect.StructTag, what string) {
	_, isPairs := v.Interface().(mapping)
	switch {
	case v.Type() == reflect.TypeFor[*yaml.Node]():
		v.Set(reflect.ValueOf(n))
	case n.Tag == "!!null" && v.Kind() != reflect.Struct:
	case v.Kind() == reflect.Pointer:
		before := len(*d.mistakes)
		v.Set(reflect.New(v.Type().Elem()))
		if d.value(n, v.Elem(), tag, what); len(*d.mistakes) > before {
			v.SetZero()
		}
	case v.Kind() == reflect.Struct:
		d.section(n, v, what)
	case isPairs && n.Kind != yaml.MappingNode:
		d.addf(n.Line, "Write each on a line of its own as name: value, without a dash.", "%s must be names with values", what)
	case isPairs:
		for _, e := range d.entries(n) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			pair := v.Index(v.Len() - 1)
			pair.Field(0).SetString(e[0].Value)
			pair.Field(1).SetInt(int64(e[0].Line))
			d.value(e[1], pair.Field(2), "", result.Clip(e[0].Value, 60))
		}
	case v.Kind() == reflect.Slice && n.Kind == yaml.MappingNode && tag.Get("pairs") != "":
		for _, e := range d.entries(n) {
			value := e[1].Value
			if e[1].Kind != yaml.ScalarNode {
				value = string(d.appendJSON(nil, e[1]))
			}
			v.Set(reflect.Append(v, reflect.ValueOf(e[0].Value+tag.Get("pairs")+value)))
		}
	case v.Kind() == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.value(item, v.Index(i), tag, "an item of "+what)
		}
	case n.Kind != yaml.ScalarNode && what == "body":
		d.addf(n.Line, "Write json: in place of body:, or put the body in quotes.", "body must be text")
	case n.Kind != yaml.ScalarNode:
		d.addf(n.Line, "Give one value, in quotes if it starts with { or [.", "%s must be a single value", what)
	default:
		d.scalar(n, v, tag, what)
	}
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value, tag reflect.StructTag, what string) {
	var err error
	var fix string
	switch choices := strings.Fields(tag.Get("enum")); {
	case v.Type() == reflect.TypeFor[result.Seconds]():
		var seconds result.Seconds
		seconds, err = result.ParseSeconds(n.Value)
		v.SetFloat(float64(seconds))
		fix = "Write a time such as 500ms, 30s or 2m."
	case len(choices) > 0:
		if i := slices.IndexFunc(choices, func(c string) bool { return names.Bare(c) == names.Bare(n.Value) }); i >= 0 {
			v.SetString(choices[i])
		} else {
			err, fix = errors.ErrUnsupported, "Write one of "+result.Join(choices)+"."
		}
	case v.Kind() == reflect.String:
		v.SetString(n.Value)
	default:
		bare := yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSuffix(n.Value, "/s")} // so that quotes do not matter
		if err = bare.Decode(v.Addr().Interface()); v.CanInt() && strings.Contains(n.Value, ".") {
			err = errors.ErrUnsupported
		}
		fix = cmp.Or(map[reflect.Kind]string{reflect.Bool: "Write true or false.", reflect.Float64: "Write a number."}[v.Kind()], "Write a whole number.")
	}
	if err != nil {
		d.addf(n.Line, fix, "%s cannot be %q", what, result.Clip(n.Value, 40))
	}
}

func keysOf(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("key") == "" })
}

// section takes anything but a mapping as the value of the key that is marked short.
func (d *decoder) section(n *yaml.Node, v reflect.Value, what string) {
	fields, p := keysOf(v.Type()), v.Addr().Interface().(interface{ where() *place }).where()
	p.line, p.keys = n.Line, map[string]int{}
	fill := func(f reflect.StructField, value *yaml.Node, what string) {
		before := len(*d.mistakes)
		d.value(value, v.FieldByIndex(f.Index), f.Tag, what)
		p.faulty = p.faulty || len(*d.mistakes) > before && f.Type.Kind() != reflect.Slice && f.Type.Kind() != reflect.Struct
	}
	if short := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("short") != "" }); n.Kind != yaml.MappingNode {
		if short >= 0 {
			fill(fields[short], n, what)
		} else if n.Tag != "!!null" || slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("required") != "" }) {
			d.addf(n.Line, "Its keys are "+keyNames(fields)+", each with a colon and a plain space after it.", "%s must have keys with values", what)
			p.faulty = true
		}
		return
	}
	var misspelt [][2]*yaml.Node
	for _, e := range d.entries(n) {
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return names.Bare(f.Tag.Get("key")) == names.Bare(e[0].Value) })
		switch {
		case strings.HasPrefix(e[0].Value, "x-"): // those hold anchors
		case i < 0:
			d.addf(e[0].Line, suggestKey(e[0].Value, fields), "%s cannot have the key %q", what, result.Clip(e[0].Value, 60))
			misspelt, p.faulty = append(misspelt, e), true
		case p.keys[fields[i].Tag.Get("key")] > 0:
			d.addf(e[0].Line, "Keep one.", "%s was already given on line %d", fields[i].Tag.Get("key"), p.keys[fields[i].Tag.Get("key")])
		default:
			p.keys[fields[i].Tag.Get("key")] = e[0].Line
			fill(fields[i], e[1], fields[i].Tag.Get("key"))
		}
	}
	// A misspelt key counts as the one that was meant, so that the mistakes below it show, and what it defines is not missed.
	for _, e := range misspelt {
		if f, found := closest(e[0].Value, fields, spellings); found && p.keys[f.Tag.Get("key")] == 0 && fits(e[1], f.Type) {
			p.keys[f.Tag.Get("key")] = e[0].Line
			fill(f, e[1], f.Tag.Get("key"))
		}
	}
	for _, f := range fields {
		if f.Tag.Get("required") != "" && p.keys[f.Tag.Get("key")] == 0 && len(misspelt) == 0 {
			d.addf(n.Line, "Add it: "+f.Tag.Get("about"), "%s has no %s", what, f.Tag.Get("key"))
			p.faulty = true
		}
	}
}

// fits reports whether n has the shape that t takes.
func fits(n *yaml.Node, t reflect.Type) bool {
	switch {
	case t.Kind() == reflect.Struct || t.Implements(reflect.TypeFor[mapping]()):
		return n.Kind == yaml.MappingNode
	case t.Kind() == reflect.Slice:
		return n.Kind == yaml.SequenceNode
	default:
		return t.Kind() == reflect.String && n.Kind == yaml.ScalarNode
	}
}

func spellings(f reflect.StructField) []string {
	return append(strings.Fields(f.Tag.Get("also")), f.Tag.Get("key"))
}

func keyNames(fields []reflect.StructField) string {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.Tag.Get("key"))
	}
	return result.Join(keys)
}

func suggestKey(key string, fields []reflect.StructField) string {
	if near, found := closest(key, fields, spellings); found {
		return "Did you mean " + near.Tag.Get("key") + "? " + near.Tag.Get("about")
	}
	if _, found := closest(key, keysOf(reflect.TypeFor[loadSection]()), spellings); found {
		return "Put it under load: at the top of the plan."
	}
	return "Its keys are " + keyNames(fields) + "."
}

// closest finds an item whose name differs in a few letters at most, or only in their order.
func closest[T any](name string, items []T, namesOf func(T) []string) (near T, found bool) {
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	name = names.Bare(result.Clip(name, 60))
	least := 0.41
	for _, item := range items {
		for _, known := range namesOf(item) {
			known = names.Bare(known)
			distance := names.Distance(name, known)
			if slices.Equal(letters(name), letters(known)) {
				distance /= 4
			}
			if distance < least {
				near, found, least = item, true, distance
			}
		}
	}
	return near, found
}
