package config

import (
	"cmp"
	"slices"

	"github.com/goccy/go-yaml/ast"
)

// Service says where one service's logs are. It has exactly one source.
type Service struct {
	Aliases []string `yaml:"aliases"`
	// URLs are those that the service answers, so that a test of one can bring its logs.
	URLs []string `yaml:"urls"`
	// Zone is that of lines which name none, such as Europe/Berlin. The default is this machine's.
	Zone string `yaml:"zone"`

	Files         Paths       `yaml:"files"`
	Elasticsearch *Search     `yaml:"elasticsearch"`
	OpenSearch    *Search     `yaml:"opensearch"`
	Loki          *Loki       `yaml:"loki"`
	Docker        string      `yaml:"docker"`
	Compose       string      `yaml:"compose"`
	Kubernetes    *Kubernetes `yaml:"kubernetes"`
	Journald      string      `yaml:"journald"`
}

// Paths is a list, or one path.
type Paths []string

// UnmarshalYAML takes either form.
func (p *Paths) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*p = Paths{one}
		return nil
	}
	return decode((*[]string)(p))
}

// Sources names the kinds of source that s has.
func (s Service) Sources() (kinds []string) {
	for kind, given := range map[string]bool{
		"files": len(s.Files) > 0, "elasticsearch": s.Elasticsearch != nil, "opensearch": s.OpenSearch != nil, "loki": s.Loki != nil,
		"docker": s.Docker != "", "compose": s.Compose != "", "kubernetes": s.Kubernetes != nil, "journald": s.Journald != "",
	} {
		if given {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// Server is how to reach a store of logs. Its URL and its headers may hold ${NAME}.
type Server struct {
	URL     string  `yaml:"url"`
	Headers Headers `yaml:"headers"`
	CACert  string  `yaml:"cacert"`
}

// Headers are HTTP headers by name.
type Headers map[string]string

// UnmarshalYAML keeps each value as it was typed. As YAML's numbers, a version 1.10 would go out as 1.1 and a key 007 as 7.
func (h *Headers) UnmarshalYAML(decode func(any) error) error {
	var typed map[string]ast.Node
	if err := cmp.Or(decode((*map[string]string)(h)), decode(&typed)); err != nil {
		return err
	}
	for name, node := range typed {
		switch node.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
			(*h)[name] = node.GetToken().Value
		}
	}
	return nil
}

// Search is a service in Elasticsearch or OpenSearch.
type Search struct {
	Server `yaml:",inline"`
	// Index is a name, an alias, a data stream or a wildcard, or several with commas. The default is *.
	Index string `yaml:"index"`
	// Service is the value of ServiceField. The default is the service's name, and * takes every document.
	Service string `yaml:"service"`
	// ServiceField and TimeField are found among the usual ones unless they are given.
	ServiceField string `yaml:"service_field"`
	TimeField    string `yaml:"time_field"`
}

// Loki is a service in Loki.
type Loki struct {
	Server `yaml:",inline"`
	// Query is a LogQL selector. The default is {service_name="NAME"}.
	Query  string `yaml:"query"`
	Tenant string `yaml:"tenant"`
}

// Kubernetes is a workload, such as deployment/payments.
type Kubernetes struct {
	Workload  string `yaml:"workload"`
	Namespace string `yaml:"namespace"`
	Context   string `yaml:"context"`
	Container string `yaml:"container"`
}

// UnmarshalYAML takes a plain string as the workload.
func (k *Kubernetes) UnmarshalYAML(decode func(any) error) error {
	if decode(&k.Workload) == nil {
		return nil
	}
	type plain Kubernetes
	return decode((*plain)(k))
}
