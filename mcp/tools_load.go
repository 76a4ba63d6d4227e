package mcp

import (
	"context"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// requestArgs are the arguments that every tool which sends load shares.
type requestArgs struct {
	Plan            string      `json:"plan" about:"For several steps or a login: a plan as YAML text. See run_load_test."`
	PlanFile        string      `json:"plan_file" about:"Or its file in the project."`
	Method          string      `json:"method" about:"Default GET, or POST with a body."`
	Headers         headerLines `json:"headers" also:"header" about:"As {\"Name\": \"value\"}. ${PERFLAB_VAR_X} expands."`
	Body            string      `json:"body" also:"data payload" about:"JSON is sent as application/json."`
	Workers         int         `json:"workers" about:"Send from this many remote workers. Only if asked."`
	BodyFile        string      `json:"body_file" option:"true" about:"Project file to send as the body."`
	BasicAuth       string      `json:"basic_auth" option:"true" about:"name:password"`
	HTTP2           bool        `json:"http2" option:"true" about:"Use HTTP/2."`
	Streams         int         `json:"streams" option:"true" about:"Users per HTTP/2 connection."`
	NewConnections  bool        `json:"new_connections" option:"true" about:"No keep-alive."`
	FollowRedirects bool        `json:"follow_redirects" option:"true" about:"Follow redirects."`
	Insecure        bool        `json:"insecure" option:"true" about:"Skip the TLS check."`
	CACert          string      `json:"cacert" option:"true" about:"PEM file to trust."`
	Cert            string      `json:"cert" option:"true" about:"Client PEM file."`
	Key             string      `json:"key" option:"true" about:"Its key file."`
	PID             int         `json:"pid" option:"true" about:"Server process, if not on the port."`
	MetricsURL      string      `json:"metrics_url" option:"true" also:"metrics prometheus_url" about:"Its Prometheus metrics."`
	ExpectStatus    []string    `json:"expect_status" option:"true" also:"expected_status" about:"Successes, such as [\"201\", \"4xx\"]. Default 200-399."`
	ExpectBody      []string    `json:"expect_body" option:"true" about:"Texts that each reply must hold."`
	ExpectJSON      []string    `json:"expect_json" option:"true" about:"JSON checks, such as [\"status=ok\"]."`
}

func (a requestArgs) request(url string) result.Request {
	return result.Request{
		Plan: a.Plan, PlanFile: a.PlanFile, Workers: a.Workers,
		URL: url, Method: a.Method, Headers: a.Headers, Body: a.Body, BodyFile: a.BodyFile, BasicAuth: a.BasicAuth,
		HTTP2: a.HTTP2, Streams: a.Streams, NewConnections: a.NewConnections, FollowRedirects: a.FollowRedirects,
		Insecure: a.Insecure, CACert: a.CACert, Cert: a.Cert, Key: a.Key, PID: a.PID, MetricsURL: a.MetricsURL,
		ExpectStatus: a.ExpectStatus, ExpectBody: a.ExpectBody, ExpectJSON: a.ExpectJSON,
	}
}

type pprofArgs struct {
	PprofURL string `json:"pprof_url" option:"true" about:"Its pprof or inspector, if on another port."`
}

type timeoutArgs struct {
	Timeout *result.Seconds `json:"timeout_seconds" option:"true" about:"Limit for one request."`
}

type loadArgs struct {
	Duration *result.Seconds `json:"duration_seconds" example:"10" also:"duration seconds" about:"How long to measure each URL. Default 10."`
	Users    *int            `json:"concurrent_users" example:"10" also:"users concurrency connections" about:"Requests in flight at once. Default 10."`
	Rate     *float64        `json:"rate" also:"rps requests_per_second" about:"Send this many requests a second whatever the server does. Leave out to send as fast as replies come."`
	Poisson  bool            `json:"poisson" option:"true" about:"With rate: random arrivals."`
	WarmUp   *result.Seconds `json:"warm_up_seconds" option:"true" also:"warm_up" about:"Load sent first and not counted."`
	timeoutArgs
	AbortOn []string `json:"abort_on" option:"true" about:"Stop early on trouble, such as [\"errors>20%\"]."`
}

func (a loadArgs) load() engine.LoadRequest {
	return engine.LoadRequest{
		Users: a.Users, Duration: a.Duration, Rate: a.Rate, Poisson: a.Poisson, WarmUp: a.WarmUp, Timeout: a.Timeout, AbortOn: a.AbortOn,
	}
}

type labelArgs struct {
	Name string   `json:"name" about:"Usable as result_id."`
	Tags []string `json:"tags" option:"true" about:"Labels."`
}

func (a labelArgs) labels() result.Labels { return result.Labels{Name: a.Name, Tags: a.Tags} }

type runArgs struct {
	urlArgs
	loadArgs
	Requests   *int64   `json:"requests" also:"total_requests" about:"Send exactly this many, in place of a duration."`
	Thresholds []string `json:"thresholds" example:"[\"p99<200ms\"]" also:"threshold" about:"Pass or fail conditions, such as [\"p99<200ms\", \"errors<1%\"]."`
	Profile    bool     `json:"profile" about:"Also record the server, and name its hot functions."`
	DryRun     bool     `json:"dry_run" about:"Send each step once, and show the exchanges. Do this first with a new plan."`
	pprofArgs
	requestArgs
	labelArgs
}

const runLoadTestName = "run_load_test"

var runLoadTest = tool[runArgs]{
	name: runLoadTestName, title: "Run a load test", effect: sendsLoad,
	description: "Use it to measure how fast one HTTP endpoint is: throughput, latency and errors under load. Only url is needed. Not to compare two URLs " +
		"(compare_endpoints) or to find a cause (diagnose_endpoint). If the status is running, call check_status. " +
		`A plan reads: {base_url: URL, setup: [{url: /login, json: {user: a}, extract: {token: access_token}}], headers: {Authorization: "Bearer ${token}"}, ` +
		`steps: [{name: add, url: /items, json: {id: "${uuid()}"}, expect: {status: 201}, extract: {id: id}}, {url: "/items/${id}", think: 1s}]}`,
	run: func(c *call, args runArgs) (answer, error) {
		req := engine.RunRequest{Request: args.request(args.URL), Load: args.load(), Labels: args.labels()}
		req.Load.Requests, req.Load.Thresholds = args.Requests, args.Thresholds
		req.Request.Profile, req.Request.PprofURL = args.Profile, args.PprofURL
		if !args.DryRun {
			return c.await(c.lab.StartRun(c.ctx, c.caller(), req))
		}
		ctx, cancel := context.WithDeadline(c.ctx, c.started.Add(c.server.options.Patience/2)) // the rest is for the tear-down
		defer cancel()
		tried, err := c.lab.DryRun(ctx, c.caller(), req)
		tried.Notes, tried.NextStep = c.repairs, respell(tried.NextStep)
		tried = tried.Bounded()
		return answerOf(report.DryRunText(tried), tried), err
	},
}
