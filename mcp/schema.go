package mcp

import (
	"encoding/json"
	"reflect"
	"strings"

	"perflab/analysis/result"
)

// parameter is one argument of a tool. It is declared as a struct field with these tags:
//
//	json      its name
//	about     its description
//	also      other names that can mean nothing else, separated by spaces
//	enum      its values, separated by spaces
//	required  "true", or "unless planned"
//	example   a value in JSON, for a corrected call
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

// needed also holds for the URL of a call without a plan.
func (p parameter) needed(given func(name string) bool) bool {
	return p.required() || p.field.Tag.Get("required") == "unless planned" && !given("plan") && !given("plan_file")
}

func (p parameter) allNames() []string {
	return append([]string{p.name}, strings.Fields(p.field.Tag.Get("also"))...)
}

func (p parameter) example() json.RawMessage {
	if example := p.field.Tag.Get("example"); example != "" {
		return json.RawMessage(example)
	}
	return nil
}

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

// schema only names the options, and of those that run_load_test has too, not even that.
func (all parameters) schema(ofRun parameters) json.RawMessage {
	s := schema{Type: "object", Properties: map[string]schema{}}
	var options []string
	var shared bool
	for _, p := range all {
		_, inRun := ofRun.named(p.name)
		_, takesRequest := all.named("http2")
		switch {
		case !p.option():
			s.Properties[p.name] = p.schema()
		case inRun && takesRequest && &all[0] != &ofRun[0]:
			shared = true
		default:
			options = append(options, p.name)
		}
		if p.required() {
			s.Required = append(s.Required, p.name)
		}
	}
	if shared {
		options = append(options, "those of "+runLoadTestName)
	}
	if options != nil {
		s.Properties[optionsName] = schema{Type: "object", Description: "Rare: " + result.Join(options) + "."}
	}
	return result.JSON(s)
}
