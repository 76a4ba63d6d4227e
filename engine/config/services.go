package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Service says where one service's logs are. It has exactly one source.
type Service struct {
	Aliases List `yaml:"aliases"`
	// URLs are those that the service answers, so that a test of one can bring its logs.
	URLs List `yaml:"urls"`
	// Zone is that of lines which name none, such as Europe/Berlin. The default is this machine's.
	Zone string `yaml:"zone"`
	// Dir is the folder of the settings, where relative paths start.
	Dir string `yaml:"-"`

	Files         List        `yaml:"files"`
	Elasticsearch *Search     `yaml:"elasticsearch"`
	OpenSearch    *Search     `yaml:"opensearch"`
	Loki          *Loki       `yaml:"loki"`
	Docker        string      `yaml:"docker"`
	Compose       string      `yaml:"compose"`
	Kubernetes    *Kubernetes `yaml:"kubernetes"`
	Journald      string      `yaml:"journald"`
}

// List is a list of texts, or a single one.
type List []string

// UnmarshalYAML takes either form.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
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
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	CACert  string            `yaml:"cacert"`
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
