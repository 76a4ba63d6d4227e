package config

// Service says where one service's logs are. It has exactly one source.
type Service struct {
	Aliases []string `yaml:"aliases"`
	// URLs are those that the service answers, so that a test of one can bring its logs.
	URLs []string `yaml:"urls"`
	// Zone is that of lines which name none, such as Europe/Berlin. The default is this machine's.
	Zone string `yaml:"zone"`

	Files         []string    `yaml:"files"`
	Elasticsearch *Search     `yaml:"elasticsearch"`
	OpenSearch    *Search     `yaml:"opensearch"`
	Loki          *Loki       `yaml:"loki"`
	Docker        string      `yaml:"docker"`
	Compose       string      `yaml:"compose"`
	Kubernetes    *Kubernetes `yaml:"kubernetes"`
	Journald      string      `yaml:"journald"`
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
	Index  string `yaml:"index"`
	// Service is the value of ServiceField. The default is the service's name.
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
