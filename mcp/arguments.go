package mcp

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"perflab/analysis/mask"
	"perflab/analysis/names"
	"perflab/analysis/result"
)

// headerLines is an object of headers in the schema, and "Name: value" lines to the engine.
type headerLines []string

// commaList is items with commas between them. An array means the same.
type commaList string

// minutes may also come with a unit, such as "1h".
type minutes float64

// bind fills the struct args from a call. It repairs what can mean only one
// thing and says so; anything else is an error, never a guess.
func (all parameters) bind(params protocol.CallToolParams, args reflect.Value) (repairs []string, err error) {
	given := argumentsOf(params)
	if given.Type != gjson.Null && !given.IsObject() {
		return nil, result.Invalidf("the arguments are not a JSON object").WithFix("Pass an object with these names: " + all.names() + ".")
	}
	bound := map[string]bool{}
	for key, value := range flattened(given) {
		if value.Type == gjson.Null {
			continue
		}
		p, known := all.named(key.Str)
		if !known {
			problem := result.Invalidf("there is no argument %q", result.Clip(key.Str, 60)).WithFix("Use only these: " + all.names() + ".")
			if near, found := all.nearest(key.Str); found {
				problem.Fix = "If you meant " + near.name + ", use that name: " + near.schema().Description + " " + problem.Fix
			}
			return nil, problem
		}
		if bound[p.name] {
			return nil, result.Invalidf("%s was given twice, under different names", p.name).WithFix("Give it once, as " + p.name + ".")
		}
		bound[p.name] = true
		repaired, err := p.set(args.FieldByIndex(p.field.Index), value)
		if err != nil {
			return nil, err
		}
		if key.Str != p.name {
			repairs = append(repairs, fmt.Sprintf("Read the argument %s as %s.", result.Clip(key.Str, 40), p.name))
		}
		if repaired {
			repairs = append(repairs, fmt.Sprintf("Converted %s to its type, %s.", p.name, p.schema().Type))
		}
	}
	for _, p := range all {
		if !bound[p.name] && p.needed(func(name string) bool { return bound[name] }) {
			return nil, result.Invalidf("%s is missing", p.name).WithFix("Add " + p.name + ": " + p.schema().Description)
		}
	}
	return repairs, nil
}

func argumentsOf(params protocol.CallToolParams) gjson.Result {
	raw := params.RawArguments
	if raw == nil {
		raw, _ = json.Marshal(params.Arguments) // it came from JSON
	}
	return unwrap(gjson.ParseBytes(raw))
}

// flattened gives the arguments, with those under "options" among them.
func flattened(given gjson.Result) iter.Seq2[gjson.Result, gjson.Result] {
	return func(yield func(key, value gjson.Result) bool) {
		for key, value := range given.ForEach {
			if options := unwrap(value); key.Str == optionsName && options.IsObject() {
				for key, value := range options.ForEach {
					if !yield(key, value) {
						return
					}
				}
			} else if !yield(key, value) {
				return
			}
		}
	}
}

// describe is a call's arguments for the activity record. Any that may hold a credential is only named.
func (all parameters) describe(params protocol.CallToolParams) string {
	const most, longest = 20, 4096
	var secrets mask.Masker
	var parts []string
	for key, value := range flattened(argumentsOf(params)) {
		p, known := all.named(key.Str)
		text := result.Clip(textOf(value), longest)
		if !known || p.private() {
			// They are learnt all the same, because a credential may stand in the URL too.
			lines, _ := headersOf(unwrap(value))
			for _, line := range lines[:min(len(lines), most)] {
				secrets.Value(result.Clip(line, longest))
			}
			secrets.Fields(text)
			text = "…"
		} else {
			secrets.Typed(text)
			if text = mask.Name(text); strings.Contains(text, "@") {
				text = result.Mask + text[strings.LastIndex(text, "@"):]
			}
		}
		if parts = append(parts, result.Clip(key.Str, 30)+"="+secrets.Fields(text)); len(parts) == most {
			break
		}
	}
	return result.Clip(secrets.Echoes(strings.Join(parts, " ")), 400)
}

// private reports whether p's value may hold a credential anywhere.
func (p parameter) private() bool {
	return slices.Contains([]string{"headers", "body", "basic_auth", "expect_body", "expect_json", "plan", "text", "key"}, p.name)
}

// echo gives a value as a corrected call may show it.
func (p parameter) echo(value gjson.Result) json.RawMessage {
	const longest = 300
	text, field := textOf(value), reflect.New(p.field.Type).Elem()
	if p.private() || len(text) > longest || mask.Name(text) != text || strings.Contains(text, "@") {
		return result.JSON(asBefore)
	}
	if _, err := p.set(field, value); err != nil {
		if p.example() != nil {
			return p.example()
		}
		return p.placeholder()
	}
	return result.JSON(field.Interface())
}

func (all parameters) names() string {
	listed := make([]string, len(all))
	for i, p := range all {
		listed[i] = p.name
	}
	return result.Join(listed)
}

// named ignores case and separators, so durationSeconds finds duration_seconds.
func (all parameters) named(name string) (parameter, bool) {
	for _, p := range all {
		if slices.ContainsFunc(p.allNames(), func(known string) bool { return names.Bare(known) == names.Bare(name) }) {
			return p, true
		}
	}
	return parameter{}, false
}

// unwrap reads an object or array that came inside a string.
func unwrap(value gjson.Result) gjson.Result {
	if inner := gjson.Parse(value.Str); inner.Type == gjson.JSON && json.Valid([]byte(value.Str)) {
		return inner
	}
	return value
}

// set stores value in field, and reports whether it came as another type.
func (p parameter) set(field reflect.Value, value gjson.Result) (repaired bool, err error) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(p.valueType()))
		field = field.Elem()
	}
	if value.Str == asBefore || value.Type == gjson.String && value.Str == gjson.ParseBytes(p.placeholder()).Str {
		return false, result.Invalidf("%s is still the placeholder %s", p.name, value.Str).WithFix("Put the real value in its place. If you do not know it, ask the person.")
	}
	s, ok := p.schema(), true
	switch s.Type {
	case "string":
		field.SetString(textOf(value))
		if list := unwrap(value); list.IsArray() && field.Type() == reflect.TypeFor[commaList]() {
			field.SetString(strings.Join(textsOf(list), ","))
		}
		repaired = value.Type != gjson.String && p.name != "plan" // JSON is YAML
		if len(s.Enum) > 0 {
			field.SetString(strings.ToLower(field.String()))
		}
	case "boolean":
		flag, err := strconv.ParseBool(textOf(value))
		field.SetBool(flag)
		ok, repaired = err == nil, !value.IsBool()
	case "integer", "number":
		ok, repaired = setNumber(field, textOf(value)), value.Type != gjson.Number
	case "array":
		field.Set(reflect.ValueOf(textsOf(unwrap(value))))
		ok, repaired = !value.IsObject(), !value.IsArray()
	case "object":
		var lines headerLines
		lines, ok = headersOf(unwrap(value))
		field.Set(reflect.ValueOf(lines))
		repaired = !value.IsObject()
	}
	if !ok {
		shown := ""
		if s.Type != "object" { // headers may hold credentials
			shown = ", not " + result.Clip(value.Raw, 60)
		}
		return false, result.Invalidf("%s must be of type %s%s", p.name, s.Type, shown).WithFix("Correct " + p.name + ": " + s.Description)
	}
	return repaired, nil
}

// textOf gives a string's content, and anything else as the JSON that it was written in.
func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func textsOf(list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, textOf(item))
	}
	return texts
}

func setNumber(field reflect.Value, text string) bool {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if field.Type() == reflect.TypeFor[result.Seconds]() {
		var seconds result.Seconds
		seconds, err = result.ParseSeconds(text)
		number = float64(seconds)
	} else if field.Type() == reflect.TypeFor[minutes]() && err != nil {
		var seconds result.Seconds
		seconds, err = result.ParseSeconds(text)
		number = float64(seconds) / 60
	}
	switch {
	case err != nil || math.IsNaN(number) || math.Abs(number) > 1<<53:
		return false
	case field.CanFloat():
		field.SetFloat(number)
		return true
	default:
		field.SetInt(int64(number))
		return number == math.Trunc(number)
	}
}

// headersOf takes an object, or "Name: value" lines alone or in an array.
func headersOf(value gjson.Result) (lines headerLines, ok bool) {
	if !value.IsObject() {
		for _, line := range value.Array() {
			if line.Type != gjson.String {
				return nil, false
			}
			if line.Str != "" {
				lines = append(lines, line.Str)
			}
		}
		return lines, true
	}
	for name, content := range value.ForEach {
		if content.Type == gjson.JSON || strings.Contains(name.Str, ":") {
			return nil, false
		}
		if content.Type != gjson.Null {
			lines = append(lines, name.Str+": "+textOf(content))
		}
	}
	return lines, true
}
