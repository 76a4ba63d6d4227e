package plan

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/result"
)

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	Others      json.RawMessage    `json:"additionalProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// Schema is the JSON Schema of a plan.
func Schema() []byte {
	s := schemaOf(reflect.TypeFor[document](), "")
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", "A plan of perflab"
	s.Definitions = map[string]*schema{"step": sectionSchema(reflect.TypeFor[stepSection]())}
	encoded, _ := json.MarshalIndent(s, "", "  ") // a schema always encodes
	return append(encoded, '\n')
}

func schemaOf(t reflect.Type, tag reflect.StructTag) *schema {
	switch {
	case t == reflect.TypeFor[*yaml.Node]():
		return &schema{}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case t == reflect.TypeFor[stepSection]():
		return &schema{Ref: "#/definitions/step"}
	case t.Kind() == reflect.Struct:
		return sectionSchema(t)
	case t.Implements(reflect.TypeFor[mapping]()):
		values, _ := json.Marshal(schemaOf(t.Elem().Field(2).Type, "")) // as above
		return &schema{Type: []string{"object"}, Others: values}
	case t.Kind() == reflect.Slice:
		s := &schema{Type: []string{"array"}, Items: schemaOf(t.Elem(), "")}
		if t.Elem().Kind() == reflect.String {
			s.Type = append(s.Type, "string", "number")
		}
		if tag.Get("pairs") != "" {
			s.Type = append(s.Type, "object")
		}
		return s
	case t == reflect.TypeFor[result.Seconds]():
		return &schema{Type: []string{"string", "number"}}
	case t.Kind() == reflect.String:
		return &schema{Type: []string{"string", "number", "boolean", "null"}, Enum: strings.Fields(tag.Get("enum"))}
	default:
		return &schema{Type: []string{map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Float64: "number", reflect.Int: "integer", reflect.Int64: "integer"}[t.Kind()]}}
	}
}

func sectionSchema(t reflect.Type) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Patterns: map[string]*schema{"^x-": {}}, Others: json.RawMessage("false")}
	for _, f := range keysOf(t) {
		key, property := f.Tag.Get("key"), schemaOf(f.Type, f.Tag)
		property.Description, s.Properties[key] = f.Tag.Get("about"), property
		if f.Tag.Get("required") != "" {
			s.Required = append(s.Required, key)
		}
		if f.Tag.Get("short") != "" {
			s.Type = append(s.Type, property.Type...)
		}
	}
	return s
}
