package mcp

import (
	"encoding/json"
	"reflect"
	"strings"
)

// parameter is one argument of a tool. It is declared as a struct field with these tags:
//
//	json      its name
//	about     its description
//	also      other names that can mean nothing else, separated by spaces
//	enum      its values, separated by spaces
//	required  "true"
//	option    "true" for a rare one. It is listed under "options", which keeps the list of tools short, and is taken there or beside the others
type parameter struct {
	name  string
	field reflect.StructField
}

type parameters []parameter

func parametersOf(arguments reflect.Type) parameters {
	var all parameters
	for _, field := range reflect.VisibleFields(arguments) {
		if !field.Anonymous {
			all = append(all, parameter{field.Tag.Get("json"), field})
		}
	}
	return all
}

func (p parameter) required() bool { return p.field.Tag.Get("required") == "true" }

// valueType sees through the pointer that marks an argument whose zero differs from its absence.
func (p parameter) valueType() reflect.Type {
	if p.field.Type.Kind() == reflect.Pointer {
		return p.field.Type.Elem()
	}
	return p.field.Type
}

// schema is the plainest JSON Schema: several clients reject lists of types, unions and arrays without items.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Values      *schema           `json:"additionalProperties,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

func (p parameter) schema() schema {
	s := schema{Description: p.field.Tag.Get("about"), Enum: strings.Fields(p.field.Tag.Get("enum"))}
	switch t := p.valueType(); {
	case t == reflect.TypeFor[headerLines]():
		s.Type, s.Values = "object", &schema{Type: "string"}
	case t.Kind() == reflect.Slice:
		s.Type, s.Items = "array", &schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		s.Type = "boolean"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		s.Type = "integer"
	case t.Kind() == reflect.Float64:
		s.Type = "number"
	default:
		s.Type = "string"
	}
	return s
}

func (p parameter) option() bool { return p.field.Tag.Get("option") == "true" }

const optionsName = "options"

// schema spells the options out only if asked, since every tool that sends load has the same.
func (all parameters) schema(spelledOut bool) json.RawMessage {
	s := schema{Type: "object", Properties: map[string]schema{}}
	options := schema{Type: "object", Description: "Rarely needed. The same as in run_load_test."}
	if spelledOut {
		options = schema{Type: "object", Description: "Rarely needed.", Properties: map[string]schema{}}
	}
	for _, p := range all {
		if !p.option() {
			s.Properties[p.name] = p.schema()
		} else if s.Properties[optionsName] = options; spelledOut {
			options.Properties[p.name] = p.schema()
		}
		if p.required() {
			s.Required = append(s.Required, p.name)
		}
	}
	encoded, _ := json.Marshal(s) // a schema always encodes
	return encoded
}
