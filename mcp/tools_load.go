package mcp

import (
	"perflab/analysis/result"
	"perflab/engine"
)

// requestArgs are the arguments that every tool which sends load shares.
type requestArgs struct {
	Method          string      `json:"method" about:"HTTP method. Default GET, or POST with a body."`
	Headers         headerLines `json:"headers" also:"header" about:"Request headers, as {\"Name\": \"value\"}. ${PERFLAB_VAR_X} expands from the environment."`
	Body            string      `json:"body" also:"data payload" about:"Request body. JSON is sent as application/json."`
	BodyFile        string      `json:"body_file" about:"File in the project to send as the body."`
	BasicAuth       string      `json:"basic_auth" about:"name:password"`
	HTTP2           bool        `json:"http2" about:"Use HTTP/2."`
	Streams         int         `json:"streams" about:"Users on each HTTP/2 connection. Default 1."`
	NewConnections  bool        `json:"new_connections" about:"Open a connection for each request."`
	FollowRedirects bool        `json:"follow_redirects" about:"Follow redirects."`
	Insecure        bool        `json:"insecure" about:"Skip the TLS certificate check."`
	CACert          string      `json:"cacert" about:"PEM file of authorities to trust."`
	Cert            string      `json:"cert" about:"PEM file of a client certificate."`
	Key             string      `json:"key" about:"PEM file of its key."`
	ExpectStatus    []string    `json:"expect_status" also:"expected_status" about:"Statuses that are a success, such as [\"201\", \"4xx\"]. Default 200-399."`
	ExpectBody      []string    `json:"expect_body" about:"Texts that each reply must hold."`
	ExpectJSON      []string    `json:"expect_json" about:"Values that each reply must hold, such as [\"status=ok\"]."`
}

func (a requestArgs) request(url string) result.Request {
	return result.Request{
		URL: url, Method: a.Method, Headers: a.Headers, Body: a.Body, BodyFile: a.BodyFile, BasicAuth: a.BasicAuth,
		HTTP2: a.HTTP2, Streams: a.Streams, NewConnections: a.NewConnections, FollowRedirects: a.FollowRedirects,
		Insecure: a.Insecure, CACert: a.CACert, Cert: a.Cert, Key: a.Key,
		ExpectStatus: a.ExpectStatus, ExpectBody: a.ExpectBody, ExpectJSON: a.ExpectJSON,
	}
}

type loadArgs struct {
	Duration *result.Seconds `json:"duration_seconds" also:"duration seconds" about:"How long to measure. Default 10."`
	Users    *int            `json:"concurrent_users" also:"users concurrency connections" about:"Requests in flight at once. Default 10."`
	Rate     *float64        `json:"rate" also:"rps requests_per_second" about:"Send this many requests a second whatever the server does. Leave out to send as fast as replies come."`
	Poisson  bool            `json:"poisson" about:"With rate: random arrivals."`
	WarmUp   *result.Seconds `json:"warm_up_seconds" also:"warm_up" about:"Load sent first and not counted."`
	Timeout  *result.Seconds `json:"timeout_seconds" about:"Limit for one request. Default 30."`
	AbortOn  []string        `json:"abort_on" about:"Stop early on trouble, such as [\"errors>20%\"]."`
}

func (a loadArgs) load() engine.LoadRequest {
	return engine.LoadRequest{
		Users: a.Users, Duration: a.Duration, Rate: a.Rate, Poisson: a.Poisson, WarmUp: a.WarmUp, Timeout: a.Timeout, AbortOn: a.AbortOn,
	}
}

type labelArgs struct {
	Name string   `json:"name" about:"A name that then works in place of the result_id."`
	Tags []string `json:"tags" about:"Labels to find the result by."`
}

func (a labelArgs) labels() result.Labels { return result.Labels{Name: a.Name, Tags: a.Tags} }

type runArgs struct {
	URL string `json:"url" also:"endpoint target target_url" required:"true" about:"The endpoint, such as http://localhost:8080/path."`
	loadArgs
	Requests   *int64   `json:"requests" also:"total_requests" about:"Send exactly this many, in place of a duration."`
	Thresholds []string `json:"thresholds" also:"threshold" about:"Pass or fail conditions, such as [\"p99<200ms\", \"errors<1%\"]."`
	requestArgs
	labelArgs
}

const runLoadTestName = "run_load_test"

var runLoadTest = tool[runArgs]{
	name: runLoadTestName, title: "Run a load test", effect: sendsLoad,
	description: "Measure the throughput, latency and errors of one HTTP endpoint by sending it real requests. Only url is needed. " +
		"Returns the finished result, or after 45 s a result_id with status running: then call check_status, and do not start the test again.",
	run: func(c *call, args runArgs) (answer, error) {
		req := engine.RunRequest{Request: args.request(args.URL), Load: args.load(), Labels: args.labels()}
		req.Load.Requests, req.Load.Thresholds = args.Requests, args.Thresholds
		return c.await(c.lab.StartRun(c.ctx, c.caller(), req))
	},
}
