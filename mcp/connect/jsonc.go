package connect

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonc is JSON that may have comments and trailing commas.
type jsonc struct{}

// parse also gives t with an object, if it held nothing but comments.
func (jsonc) parse(t text) (text, hujson.Value, error) {
	// The parser wants a line end after a comment, which editors do not.
	root, err := hujson.Parse([]byte(t + "\n"))
	if err == nil {
		return t, root, nil
	}
	filled := t.ended() + "{}" + text(t.newline())
	if root, err := hujson.Parse([]byte(filled)); err == nil {
		return filled, root, nil
	}
	return t, root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
}

func (j jsonc) decode(t text) (content table, err error) {
	_, root, err := j.parse(t)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it does not hold an object")
	}
	root.Standardize()
	err = json.Unmarshal(root.Pack(), &content)
	return content, err
}

func (j jsonc) set(t text, path []string, s setting) (text, error) {
	t, value, err := j.parse(t)
	if err != nil {
		return t, err
	}
	path = append(slices.Clone(path), s.key)
	for depth, key := range path {
		inner, found := member(value, key)
		if !found {
			return addMember(t, value, path[depth:], s.literal()), nil
		}
		value = inner
	}
	if list, isList := value.Value.(*hujson.Array); isList && s.list != nil {
		var words []word
		for _, element := range list.Elements {
			literal, _ := element.Value.(hujson.Literal)
			words = append(words, word{span{element.StartOffset, element.EndOffset}, literal.String()})
		}
		return t.reword(words, value.EndOffset-1, s.list), nil
	}
	return t.replace(span{value.StartOffset, value.EndOffset}, s.literal()), nil
}

// member takes the last of a repeated key, as the clients do.
func member(value hujson.Value, key string) (hujson.Value, bool) {
	if object, ok := value.Value.(*hujson.Object); ok {
		for _, m := range slices.Backward(object.Members) {
			if name, _ := m.Name.Value.(hujson.Literal); name.String() == key {
				return m.Value, true
			}
		}
	}
	return hujson.Value{}, false
}

// addMember adds a value to an object, inside a new object for each key but the last.
func addMember(t text, to hujson.Value, keys []string, literal string) text {
	step, closing := "  ", to.EndOffset-1
	if found := regexp.MustCompile(`(?m)^([ \t]+)"`).FindStringSubmatch(string(t)); found != nil {
		step = found[1]
	}
	if object, ok := to.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		last := object.Members[len(object.Members)-1]
		if !t.breaksLine(span{to.StartOffset, closing}) {
			return t.add(span{last.Name.StartOffset, last.Value.EndOffset}, closing, nested(keys, literal, " ", ""))
		}
		return t.add(span{last.Name.StartOffset, last.Value.EndOffset}, closing, nested(keys, literal, t.newline()+t.indentAt(last.Name.StartOffset), step))
	}
	margin := t.newline() + t.indentAt(to.StartOffset)
	return t.replace(span{t.contentBefore(closing), closing}, margin+step+nested(keys, literal, margin+step, step)+margin)
}

func nested(keys []string, literal, margin, step string) string {
	if len(keys) > 1 {
		literal = "{" + margin + step + nested(keys[1:], literal, margin+step, step) + margin + "}"
	}
	return quote(keys[0]) + ": " + literal
}
