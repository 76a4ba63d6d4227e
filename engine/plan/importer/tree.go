package importer

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/result"
)

// A document is a tree of yaml.Node, whose aliases are followed only where they are needed. Each function here takes nil.

// crowded counts the marks that start a value, to tell before parsing that a tree would be too large.
func crowded(text []byte) bool {
	parts := 0
	for _, mark := range []string{",", "\n", "[", "{", "- "} {
		parts += bytes.Count(text, []byte(mark))
	}
	return parts > maxParts
}

func parseYAML(text []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, result.Invalidf("the document is not YAML: %s", result.Clip(strings.TrimPrefix(err.Error(), "yaml: "), 120)).WithFix("Check the indentation and the quotes there and just above.")
	}
	return first(&document), nil
}

// parseJSON is needed because the YAML parser refuses some JSON: tabs, long keys and surrogate pairs.
func parseJSON(text []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	for len(open) > 1 || open[0].Content == nil {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		n, parent := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, open[len(open)-1]
		switch token := token.(type) {
		case json.Delim:
			if token == '}' || token == ']' {
				open = open[:len(open)-1]
				continue
			}
			if n = mapping(); token == '[' {
				n = list()
			}
			open = append(open, n)
		case string:
			n.Tag, n.Value = "!!str", token
		case json.Number:
			n.Tag, n.Value = "!!float", string(token)
		case bool:
			n.Tag, n.Value = "!!bool", strconv.FormatBool(token)
		}
		parent.Content = append(parent.Content, n)
	}
	return open[0].Content[0], nil
}

func unalias(n *yaml.Node) *yaml.Node {
	if n != nil && n.Alias != nil {
		return n.Alias
	}
	return n
}

func items(n *yaml.Node) (all []*yaml.Node) {
	if n != nil && n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			all = append(all, unalias(item))
		}
	}
	return all
}

func first(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind == yaml.MappingNode || len(n.Content) == 0 {
		return nil
	}
	return unalias(n.Content[0])
}

// members gives those of a mapping, and after them those that << merges in, which may repeat a key.
func members(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	const mostMerged = 20
	return func(yield func(string, *yaml.Node) bool) {
		for queue, at := []*yaml.Node{n}, 0; at < min(len(queue), mostMerged); at++ {
			m := queue[at]
			for i := 0; m != nil && m.Kind == yaml.MappingNode && i+1 < len(m.Content); i += 2 {
				if key, value := m.Content[i], unalias(m.Content[i+1]); key.Tag == "!!merge" {
					queue = append(append(queue, value), items(value)...)
				} else if !yield(key.Value, value) {
					return
				}
			}
		}
	}
}

func get(n *yaml.Node, key string) *yaml.Node {
	for name, value := range members(n) {
		if name == key {
			return value
		}
	}
	return nil
}

func str(n *yaml.Node, key string) string {
	if value := get(n, key); value != nil && value.Tag != "!!null" {
		return value.Value
	}
	return ""
}

func quoteJSON(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// asJSON takes a tree without aliases.
func asJSON(n *yaml.Node) string {
	var parts []string
	switch {
	case n.Kind == yaml.MappingNode:
		for key, value := range members(n) {
			parts = append(parts, quoteJSON(key)+":"+asJSON(value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, asJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case n.Tag == "!!null":
		return "null"
	case n.Tag == "!!bool":
		return strings.ToLower(n.Value)
	case (n.Tag == "!!int" || n.Tag == "!!float") && json.Valid([]byte(n.Value)):
		return n.Value
	}
	return quoteJSON(n.Value)
}

// asText is a value as it stands in a URL, a header or a form.
func asText(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		return n.Value
	}
	return asJSON(n)
}
