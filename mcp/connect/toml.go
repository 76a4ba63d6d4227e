package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gotoml "github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// toml can spell one entry in three ways: under a header, with dotted keys, or as an inline table.
type toml struct{}

func (toml) decode(t text) (table, error) {
	content := table{}
	err := gotoml.Unmarshal([]byte(t), &content)
	if err == nil {
		return content, nil
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if placed, ok := errors.AsType[*gotoml.DecodeError](err); ok {
		line, column := placed.Position()
		message = fmt.Sprintf("line %d, column %d: %s", line, column, message)
	}
	return nil, errors.New(message)
}

// definition is a header, or a key with its value.
type definition struct {
	span
	// path is the whole key. Its first scope parts come from the header or inline tables around it.
	path   []string
	scope  int
	inline bool
	kind   unstable.Kind
	value  span
	words  []word
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

func definitions(t text) (all []definition, err error) {
	var visit func(n *unstable.Node, scope []string, inline bool) []string
	visit = func(n *unstable.Node, scope []string, inline bool) []string {
		d := definition{path: slices.Clone(scope), scope: len(scope), inline: inline, kind: n.Kind}
		for key := n.Key(); key.Next(); {
			d.path, d.span = append(d.path, string(key.Node().Data)), spanOf(key.Node())
		}
		if n.Kind != unstable.KeyValue {
			d.scope = len(d.path)
			all = append(all, d)
			return d.path
		}
		d.value = span{len(t) - len(strings.TrimLeft(string(t[d.end:]), " \t=")), spanOf(n).end}
		d.span, d.kind = spanOf(n), n.Value().Kind
		for child := n.Value().Children(); d.kind == unstable.Array && child.Next(); {
			d.words = append(d.words, word{spanOf(child.Node()), string(child.Node().Data)})
		}
		all = append(all, d)
		for child := n.Value().Children(); d.kind == unstable.InlineTable && child.Next(); {
			visit(child.Node(), d.path, true)
		}
		return scope
	}
	var parser unstable.Parser
	var header []string
	for parser.Reset([]byte(t)); parser.NextExpression(); {
		if parser.Expression().Kind != unstable.KeyValue {
			header = nil
		}
		header = visit(parser.Expression(), header, false)
	}
	return all, parser.Error()
}

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func (toml) set(t text, entry []string, s setting) (text, error) {
	all, err := definitions(t)
	if err != nil {
		return t, err
	}
	path := append(slices.Clone(entry), s.key)
	pair := func(scope int) string { return strings.Join(path[scope:], ".") + " = " + s.literal() }
	if i := slices.IndexFunc(all, func(d definition) bool { return slices.Equal(d.path, path) }); i >= 0 {
		if all[i].kind == unstable.Array && s.list != nil {
			return t.reword(all[i].words, all[i].value.end-1, s.list), nil
		}
		return t.replace(all[i].value, s.literal()), nil
	}
	// The new key follows the last definition from whose scope it can be reached.
	for _, d := range slices.Backward(all) {
		switch ours := startsWith(d.path, entry) && d.scope <= len(entry); {
		case d.kind == unstable.InlineTable && startsWith(entry, d.path):
			if strings.Trim(string(t[d.value.start:d.value.end]), "{} \t") == "" {
				return t.replace(d.value, "{ "+pair(len(d.path))+" }"), nil
			}
			return t.insert(d.value.start+1, " "+pair(len(d.path))+","), nil
		case ours && d.inline:
			return t.insert(d.end, ", "+pair(d.scope)), nil
		case ours:
			t = t.ended()
			return t.insert(d.end+strings.IndexByte(string(t[d.end:]), '\n')+1, t.indentAt(d.start)+pair(d.scope)+t.newline()), nil
		}
	}
	if t = t.ended(); t != "" {
		t += text(t.newline())
	}
	return t + text("["+strings.Join(entry, ".")+"]"+t.newline()+pair(len(entry))+t.newline()), nil
}
