package plan

import (
	"go.yaml.in/yaml/v3"

	"perflab/analysis/result"
)

// These types are a plan as it is written. Their tags give the keys, and the JSON Schema.

type document struct {
	place
	Schema  string        `key:"$schema" about:"For editors. It has no effect."`
	Name    string        `key:"name" about:"Shown in lists of results."`
	BaseURL string        `key:"base_url" about:"What the URL of a step starts with, unless it names a host."`
	Headers pairs[string] `key:"headers" about:"Sent with every step. A step goes without those whose values are not known yet."`

	Load       loadSection         `key:"load" about:"How hard to send. Flags override it."`
	Thresholds []string            `key:"thresholds" about:"Conditions on all steps together, such as p99<200ms."`
	Data       pairs[tableSection] `key:"data" about:"CSV files by name. ${NAME.COLUMN} gives a value of the current row."`

	SetUp     []stepSection     `key:"setup" about:"Sent before the load, and counted apart."`
	Steps     []stepSection     `key:"steps" about:"The steps of a plan with one scenario."`
	Scenarios []scenarioSection `key:"scenarios" about:"Each user picks one by weight, goes through it, and picks again."`
	TearDown  []stepSection     `key:"teardown" about:"Sent after the load, also after a stop, and counted apart."`

	HTTP2           bool   `key:"http2" about:"Use HTTP/2."`
	Insecure        bool   `key:"insecure" about:"Skip the check of the server's certificate."`
	Compressed      bool   `key:"compressed" about:"Accept gzip, deflate, brotli and zstd."`
	NewConnections  bool   `key:"new_connections" about:"Open a connection for each request."`
	FollowRedirects bool   `key:"follow_redirects" about:"Follow redirects in every step."`
	CACert          string `key:"cacert" about:"PEM file of the authorities to trust."`
	Cert            string `key:"cert" about:"PEM file of a client certificate."`
	Key             string `key:"key" about:"PEM file of its key."`
}

type loadSection struct {
	place
	Users    *int            `key:"users" also:"vus concurrency concurrent_users" about:"Users at once. Default 10."`
	Duration *result.Seconds `key:"duration" also:"duration_seconds" about:"How long to measure, such as 30s. Default 10s."`
	Requests *int64          `key:"requests" also:"iterations" about:"Send exactly this many requests."`
	Rate     *float64        `key:"rate" also:"rps" about:"Requests a second, over all steps, whatever the server does."`
	Poisson  bool            `key:"poisson" about:"With a rate: random arrivals."`
	WarmUp   *result.Seconds `key:"warm_up" about:"Load that is sent first and not counted."`
	Timeout  *result.Seconds `key:"timeout" about:"Limit for one request. Default 30s."`
	AbortOn  []string        `key:"abort_on" about:"End early on trouble, such as errors>20%."`
	Stages   []stageSection  `key:"stages" about:"Each moves evenly from the level before, at first zero, to its own."`
}

type stageSection struct {
	place
	Duration *result.Seconds `key:"duration" required:"true" about:"How long the move takes. 0s jumps."`
	Users    *int            `key:"users" also:"target vus" about:"The users to reach."`
	Rate     *float64        `key:"rate" also:"rps" about:"Or the requests a second to reach."`
}

type tableSection struct {
	place
	File      string `key:"file" short:"true" required:"true" also:"path csv" about:"A CSV file whose first row names the columns."`
	Order     string `key:"order" also:"mode" enum:"in_turn random once" about:"With once, the test ends when the rows do. Default in_turn."`
	Delimiter string `key:"delimiter" about:"Needed only if the first row has several of comma, semicolon and tab."`
}

type scenarioSection struct {
	place
	Name   string        `key:"name" about:"For the reader."`
	Weight *float64      `key:"weight" about:"How often it is picked, against the others. Default 1."`
	Steps  []stepSection `key:"steps" also:"flow requests" required:"true" about:"Sent in this order."`
}

type stepSection struct {
	place
	Name      string        `key:"name" about:"Results are broken down by it. Default: the method and the path."`
	Method    string        `key:"method" about:"Default GET, or POST with a body."`
	URL       string        `key:"url" short:"true" required:"true" also:"path uri get post put patch delete" about:"A path under base_url, or a whole URL."`
	Query     pairs[string] `key:"query" also:"params" about:"Parameters to add to the URL."`
	Headers   pairs[string] `key:"headers" about:"An empty value removes a header."`
	BasicAuth string        `key:"basic_auth" also:"auth" about:"name:password"`

	Body      string             `key:"body" also:"data payload" about:"The body as text."`
	BodyFile  string             `key:"body_file" about:"A file to send byte for byte."`
	JSON      *yaml.Node         `key:"json" about:"The body, to send as JSON."`
	Form      pairs[string]      `key:"form" about:"The body, to send as a form."`
	Multipart pairs[partSection] `key:"multipart" also:"files" about:"The body, as fields and files."`

	FollowRedirects *bool              `key:"follow_redirects" about:"Follow this step's redirects."`
	Expect          expectSection      `key:"expect" also:"check checks assert status" about:"What makes the reply a success. Default: a status from 200 to 399."`
	Extract         pairs[takeSection] `key:"extract" also:"capture save" about:"Values to take from the reply, for ${NAME} in later steps."`
	Set             pairs[string]      `key:"set" also:"vars variables" about:"Values to make before the request, for ${NAME} in it and in later steps."`
	Think           string             `key:"think" also:"sleep wait delay think_time" about:"A pause after the step, such as 1s or 1s-3s."`
	Thresholds      []string           `key:"thresholds" about:"Conditions on this step, such as p99<200ms."`

	PerUser bool            `key:"per_user" about:"In setup and teardown: once for each user, in place of once."`
	Login   *bool           `key:"login" about:"In setup: send it again after a 401, and before its token expires. Default: if it extracts something named like a token."`
	Expires *result.Seconds `key:"expires" about:"In setup: how long its login lasts. Default: the reply's expires_in, or the exp of a JWT."`
}

type partSection struct {
	place
	Value    string `key:"value" short:"true" about:"The text of a field."`
	File     string `key:"file" about:"Or a file to upload."`
	Filename string `key:"filename" about:"The name to give it. Default: its own."`
	Type     string `key:"type" also:"content_type" about:"Its Content-Type. Default: by its extension."`
}

type expectSection struct {
	place
	Status []string `key:"status" short:"true" about:"Codes such as 201, or classes such as 2xx."`
	Body   []string `key:"body" also:"contains text" about:"Texts that the body must hold."`
	JSON   []string `key:"json" pairs:"=" about:"Values as path=value, or paths that must exist."`
}

type takeSection struct {
	place
	JSON   string `key:"json" short:"true" also:"jsonpath path" about:"A path, such as items[0].id."`
	Header string `key:"header" about:"The name of a header."`
	Regex  string `key:"regex" also:"regexp" about:"Its first group, or else all of it, in the body or the header."`
}
