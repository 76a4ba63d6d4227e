package mcp

import (
	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

type ruleArgs struct {
	Metric string   `json:"metric" enum:"mean p50 p95 p99 rps" about:"What decides the verdict. Default mean."`
	Margin *float64 `json:"margin_pct" option:"true" also:"margin" about:"Smallest change that matters, in per cent. Default 5."`
}

func (a ruleArgs) rule() engine.RuleRequest {
	return engine.RuleRequest{Metric: a.Metric, Margin: a.Margin}
}

type compareArgs struct {
	Baseline  string `json:"baseline_url" also:"baseline url_a url1" required:"true" about:"The endpoint as it is now. With a plan: its server."`
	Candidate string `json:"candidate_url" also:"candidate url_b url2" required:"true" about:"The endpoint that may be faster or slower."`
	loadArgs
	ruleArgs
	Block *result.Seconds `json:"block_seconds" option:"true" also:"block" about:"Length of each turn. Set it only when a finding says so."`
	requestArgs
	labelArgs
}

var compareEndpoints = tool[compareArgs]{
	name: "compare_endpoints", title: "Compare two endpoints", effect: sendsLoad,
	description: "Use it to find out which of two URLs is faster. It measures both in turns, and gives a verdict on the candidate: faster, slower, equivalent " +
		"or inconclusive. Never compare two run_load_test calls yourself. Not for stored results (compare_before_after). If the status is running, " +
		"call check_status.",
	run: func(c *call, args compareArgs) (answer, error) {
		return c.await(c.lab.StartComparison(c.ctx, c.caller(), engine.CompareRequest{
			Baseline: args.Baseline, Candidate: args.Candidate, Request: args.request(""), Load: args.load(),
			Block: args.Block, Rule: args.rule(), Labels: args.labels(),
		}))
	},
}

type beforeAfterArgs struct {
	Before commaList `json:"before_id" also:"before before_ids baseline_id" required:"true" about:"The earlier run's result_id or name. For several runs: ids with commas, or tag:NAME."`
	After  commaList `json:"after_id" also:"after after_ids candidate_id" required:"true" about:"The later run, in the same way."`
	ruleArgs
}

var compareBeforeAfter = tool[beforeAfterArgs]{
	name: "compare_before_after", title: "Compare two stored results", effect: readsResults,
	after: []string{"load_snapshot"},
	description: "Use it on two stored results: two runs give a verdict, and two profiles the functions that grew (a regression). Not for URLs " +
		"(compare_endpoints), nor if the later run is yet to be made (rerun_test). Load profile files with load_snapshot first.",
	run: func(c *call, args beforeAfterArgs) (answer, error) {
		return c.answer(c.lab.CompareRuns(c.ctx, c.caller(), engine.CompareRequest{Baseline: string(args.Before), Candidate: string(args.After), Rule: args.rule()}))
	},
}

type rerunArgs struct {
	idArgs
	ruleArgs
	URL        string      `json:"url" option:"true" about:"Only if the server has moved, or an error asks for it."`
	Headers    headerLines `json:"headers" option:"true" also:"header" about:"Only if an error asks for credentials again."`
	Body       string      `json:"body" option:"true" about:"Only if an error asks for it."`
	Plan       string      `json:"plan" option:"true" about:"Only if an error asks for it."`
	MetricsURL string      `json:"metrics_url" option:"true" about:"Only if an error asks for it."`
	pprofArgs
	BasicAuth  string   `json:"basic_auth" option:"true" about:"Only if an error asks for it."`
	ExpectBody []string `json:"expect_body" option:"true" about:"Only if an error asks for it."`
	ExpectJSON []string `json:"expect_json" option:"true" about:"Only if an error asks for it."`
	labelArgs
}

var rerunTest = tool[rerunArgs]{
	name: "rerun_test", title: "Repeat a test", effect: sendsLoad,
	after: []string{runLoadTestName},
	description: "Use it after a change to the server, to repeat an earlier test exactly and get a verdict against it. Not for another load (run_load_test). " +
		"If the status is running, call check_status.",
	run: func(c *call, args rerunArgs) (answer, error) {
		return c.await(c.lab.Rerun(c.ctx, c.caller(), engine.RerunRequest{
			Ref: args.ResultID, Rule: args.rule(), Labels: args.labels(), Again: result.Request{
				Plan: args.Plan, MetricsURL: args.MetricsURL, PprofURL: args.PprofURL,
				URL: args.URL, Headers: args.Headers, Body: args.Body, BasicAuth: args.BasicAuth, ExpectBody: args.ExpectBody, ExpectJSON: args.ExpectJSON,
			},
		}))
	},
}

type reportArgs struct {
	ResultIDs []string `json:"result_ids" also:"result_id ids id" about:"The results to include. Default: the latest."`
	Format    string   `json:"format" enum:"markdown html csv junit" about:"Default markdown. html has charts; junit is for thresholds in CI."`
}

var generateReport = tool[reportArgs]{
	name: "generate_report", title: "Write a report", effect: readsResults,
	description: "Use it to write stored results up for people. It gives the text and a file, and measures nothing. Find ids with list_results first.",
	run: func(c *call, args reportArgs) (answer, error) {
		r, err := c.lab.Report(args.ResultIDs, args.Format)
		if err == nil {
			r.Path, err = c.lab.Keep(r.FileName(), r.Content)
		}
		r.NextStep = c.withRepairs("Give the person this report as it is, or its file.")
		if r.Format == "html" || result.Size(r) > result.MaxJSON {
			r.Content, r.NextStep = "", c.withRepairs("Give the person the path of the file, which holds the whole report.")
		}
		return answerOf(r.Content+"\nFile: "+report.Safe(r.Path)+"\nNext: "+r.NextStep, r), err
	},
}
