package importer

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/mask"
)

// The bounds of the values of one operation, against schemas that refer to themselves or multiply.
const (
	maxValues = 1000
	maxDepth  = 12
)

// resolve follows $ref within the document. It gives nil for one that leads elsewhere, or nowhere.
func (a *api) resolve(n *yaml.Node) *yaml.Node {
	for range maxDepth {
		ref := str(n, "$ref")
		if ref == "" {
			return n
		}
		if _, known := a.resolved[ref]; !known {
			a.resolved[ref] = a.lookUp(ref)
		}
		n = a.resolved[ref]
	}
	return nil
}

func (a *api) lookUp(ref string) *yaml.Node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		ref, _, _ = strings.Cut(ref[strings.LastIndex(ref, "@")+1:], "?") // a URL may hold a credential
		a.notef("Left out: what %s holds, since nothing outside the document is read. Bundle the document first.", ref)
		return nil
	}
	n := a.root
	for key := range strings.SplitSeq(pointer, "/") {
		if plain, err := url.PathUnescape(key); err == nil {
			key = plain
		}
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items(n)) {
			n = items(n)[i]
		} else {
			n = get(n, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
		}
	}
	if n == nil {
		a.notef("Left out: %s, which is not in the document.", ref)
	}
	return n
}

func (a *api) spend(depth, cost int) bool {
	if a.budget -= cost; a.budget >= 0 && depth < maxDepth {
		return true
	}
	a.cut = true
	return false
}

// clone copies an example without its aliases.
func (a *api) clone(n *yaml.Node, depth int) *yaml.Node {
	const bytesPerValue = 64
	if n == nil || !a.spend(depth, 1+len(n.Value)/bytesPerValue) {
		return nil
	}
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	for key, value := range members(n) {
		if a.budget < 0 {
			break
		}
		set(out, key, a.clone(value, depth+1))
	}
	for _, item := range items(n) {
		if item = a.clone(item, depth+1); item != nil {
			out.Content = append(out.Content, item)
		}
	}
	return out
}

func set(object *yaml.Node, key string, value *yaml.Node) {
	if value != nil && get(object, key) == nil {
		object.Content = append(object.Content, scalar(key), value)
	}
}

// example is what a parameter, a media type or a schema gives as one.
func (a *api) example(n *yaml.Node) *yaml.Node {
	found := cmp.Or(get(n, "example"), first(get(n, "examples")))
	for _, named := range members(get(n, "examples")) {
		found = cmp.Or(found, get(a.resolve(named), "value"))
	}
	if found == nil || found.Tag == "!!null" {
		return nil
	}
	return a.clone(found, 0)
}

// sample makes a value that fits a schema. within holds the schemas that it is a part of.
func (a *api) sample(schema *yaml.Node, within []*yaml.Node) *yaml.Node {
	if !a.spend(len(within), 1) {
		return nil
	}
	own := a.example(schema) // it may stand beside a $ref
	if schema = a.resolve(schema); own != nil || schema == nil || slices.Contains(within, schema) {
		return own
	}
	if own = a.example(schema); own != nil {
		return own
	}
	for _, given := range []*yaml.Node{get(schema, "const"), get(schema, "default"), first(get(schema, "enum"))} {
		if given != nil && given.Tag != "!!null" {
			return a.clone(given, 0)
		}
	}
	within = append(within, schema)
	parts := items(get(schema, "allOf"))
	choices := slices.Concat(items(get(schema, "oneOf")), items(get(schema, "anyOf")))
	if i := slices.IndexFunc(choices, func(c *yaml.Node) bool { return str(c, "type") != "null" }); i >= 0 {
		parts = append(parts, choices[i])
	}
	kind := typeOf(schema)
	if kind == "object" || kind == "" && parts != nil {
		return a.object(schema, parts, within)
	}
	return a.simple(schema, kind, within)
}

func typeOf(schema *yaml.Node) string {
	for _, kind := range items(get(schema, "type")) {
		if kind.Value != "null" {
			return kind.Value
		}
	}
	switch {
	case get(schema, "properties") != nil:
		return "object"
	case get(schema, "items") != nil:
		return "array"
	}
	return str(schema, "type")
}

// object has the required properties, or all if none is.
func (a *api) object(schema *yaml.Node, parts, within []*yaml.Node) *yaml.Node {
	out, required := mapping(), items(get(schema, "required"))
	for name, property := range members(get(schema, "properties")) {
		wanted := len(required) == 0 || slices.ContainsFunc(required, func(r *yaml.Node) bool { return r.Value == name })
		if a.budget >= 0 && wanted && str(a.resolve(property), "readOnly") != "true" {
			set(out, name, a.named(name, property, within))
		}
	}
	for _, part := range parts {
		value := a.sample(part, within)
		if value != nil && value.Kind != yaml.MappingNode && len(out.Content) == 0 && typeOf(schema) == "" {
			return value
		}
		for name, member := range members(value) {
			set(out, name, member)
		}
	}
	return out
}

// named makes a variable of a credential that would otherwise be random.
func (a *api) named(name string, schema *yaml.Node, within []*yaml.Node) *yaml.Node {
	value := a.sample(schema, within)
	if value != nil && value.Tag == "!!str" && a.refers(value.Value) && mask.Sensitive(name) {
		return scalar(a.variable(name, "the value of "+name))
	}
	return value
}

const binaryTag = "!!binary"

func (a *api) simple(schema *yaml.Node, kind string, within []*yaml.Node) *yaml.Node {
	switch kind {
	case "array":
		out := list()
		for range int(min(max(number(schema, "minItems", 1), 1), 20)) {
			if item := a.sample(get(schema, "items"), within); item != nil {
				out.Content = append(out.Content, item)
			}
		}
		return out
	case "boolean":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"}
	case "integer", "number":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: a.someNumber(schema)}
	}
	if str(schema, "format") == "binary" || get(schema, "contentMediaType") != nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: binaryTag}
	}
	return scalar(a.someText(schema))
}

func number(schema *yaml.Node, key string, otherwise float64) float64 {
	const largest = 1e15
	if n, err := strconv.ParseFloat(str(schema, key), 64); err == nil && math.Abs(n) < largest {
		return n
	}
	return otherwise
}

func (a *api) someNumber(schema *yaml.Node) string {
	// An exclusive bound is a flag in 3.0, and a number in 3.1.
	bound := func(key, exclusive string, inward float64) float64 {
		n := number(schema, key, math.NaN())
		if str(schema, exclusive) == "true" {
			return n + inward
		}
		if limit := number(schema, exclusive, math.NaN()); !math.IsNaN(limit) {
			return limit + inward
		}
		return n
	}
	low, high := bound("minimum", "exclusiveMinimum", 1e-3), bound("maximum", "exclusiveMaximum", -1e-3)
	if math.IsNaN(low) {
		if low = 1; high < 1 {
			low = high - 99
		}
	}
	if math.IsNaN(high) || high > low+99 {
		high = low + 99
	}
	if step := number(schema, "multipleOf", 0); step > 0 {
		return strconv.FormatFloat(math.Ceil(low/step)*step, 'f', -1, 64)
	}
	if math.Ceil(low) > math.Floor(high) {
		return strconv.FormatFloat((low+high)/2, 'g', 6, 64)
	}
	return a.refer(fmt.Sprintf("random(%d,%d)", int64(math.Ceil(low)), int64(math.Floor(high))), "")
}

func (a *api) someText(schema *yaml.Node) string {
	switch str(schema, "format") {
	case "uuid":
		return a.refer("uuid()", "")
	case "date-time":
		return a.refer("now()", "")
	case "date":
		return "2025-01-01"
	case "time":
		return "12:00:00Z"
	case "email":
		return a.refer("text(8)", "") + "@example.com"
	case "uri", "url":
		return "https://example.com/"
	case "hostname":
		return "example.com"
	case "ipv4":
		return "192.0.2.1"
	case "ipv6":
		return "2001:db8::1"
	}
	if get(schema, "pattern") != nil {
		a.notef("A generated text may not match its schema's pattern.")
	}
	length := min(max(8, number(schema, "minLength", 0)), number(schema, "maxLength", 4096), 4096)
	return a.refer(fmt.Sprintf("text(%d)", int(max(length, 1))), "")
}
