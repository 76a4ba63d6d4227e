package connect

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// table is a decoded object. What other programs keep in it can be of any type.
type table = map[string]any

// format reads and edits one kind of file.
type format interface {
	decode(t text) (table, error)
	// set gives one key of an entry its value, and creates what is missing on the way.
	set(t text, entry []string, s setting) (text, error)
}

// setting is a key of perflab's entry, with a list if that is set and otherwise a string.
type setting struct {
	key, value string
	list       []string
}

func (s setting) literal() string {
	if s.list == nil {
		return quote(s.value)
	}
	return "[" + strings.Join(quoteAll(s.list), ", ") + "]"
}

func (s setting) decoded() any {
	if s.list == nil {
		return s.value
	}
	var list []any
	for _, item := range s.list {
		list = append(list, item)
	}
	return list
}

func (c Client) format() format {
	if c.toml {
		return toml{}
	}
	return jsonc{}
}

func (c Client) settings(binary string, args []string) (all []setting) {
	if c.transport != "" {
		all = append(all, setting{key: "type", value: c.transport})
	}
	if c.oneList {
		return append(all, setting{key: "command", list: append([]string{binary}, args...)})
	}
	return append(all, setting{key: "command", value: binary}, setting{key: "args", list: args})
}

// entry finds perflab's entry in content, and creates it there if need be.
func (c Client) entry(content table) (path []string, entry table, err error) {
	path = []string{c.section, serverName}
	// OpenCode 2 also reads servers from one level further down.
	section, _ := content[c.section].(table)
	if servers, _ := section["servers"].(table); c.oneList && servers[serverName] != nil {
		path = []string{c.section, "servers", serverName}
	}
	entry = content
	for depth, key := range path {
		if _, present := entry[key]; !present {
			entry[key] = table{}
		}
		var isTable bool
		if entry, isTable = entry[key].(table); !isTable {
			return nil, nil, fmt.Errorf("its %q is not a set of keys and values", strings.Join(path[:depth+1], "."))
		}
	}
	if entry["url"] != nil {
		return nil, nil, errors.New("its perflab entry has a url, which cannot stand beside a command")
	}
	return path, entry, nil
}

// earlierArguments are those that an entry has.
func (c Client) earlierArguments(entry table) (args []string, err error) {
	key := "args"
	if c.oneList {
		key = "command"
	}
	list, isList := entry[key].([]any)
	for _, item := range list {
		if arg, ok := item.(string); ok {
			args = append(args, arg)
		}
	}
	if len(args) < len(list) || !isList && entry[key] != nil {
		return nil, fmt.Errorf("the %q of its perflab entry is not a list of strings", key)
	}
	return args, nil
}

// merge gives a file's content with l in it, and the arguments that its entry then has.
func (c Client) merge(original string, l Launch) (merged string, args []string, err error) {
	const byteOrderMark = "\ufeff"
	if strings.ContainsRune(original, 0) {
		return "", nil, errors.New("it is not UTF-8, which the client needs too")
	}
	body, format := strings.TrimPrefix(original, byteOrderMark), c.format()
	expected, err := format.decode(text(body))
	if err != nil {
		return "", nil, err
	}
	path, entry, err := c.entry(expected)
	if err == nil {
		args, err = c.earlierArguments(entry)
	}
	if err != nil {
		return "", nil, err
	}
	args, edited := l.arguments(args), text(body)
	for _, s := range c.settings(l.Binary, args) {
		if reflect.DeepEqual(entry[s.key], s.decoded()) {
			continue
		}
		if edited, err = format.set(edited, path, s); err != nil {
			return "", nil, err
		}
		entry[s.key] = s.decoded()
	}
	// Reading the result back proves that it holds all that it held. The printed forms are compared because NaN equals nothing.
	if actual, err := format.decode(edited); err != nil || !reflect.DeepEqual(actual, expected) && fmt.Sprint(actual) != fmt.Sprint(expected) {
		return "", nil, errors.New("the entry cannot be set without changing something else")
	}
	return original[:len(original)-len(body)] + string(edited), args, nil
}
