package mcp

import (
	"perflab/analysis/result"
	"perflab/engine"
)

type urlArgs struct {
	URL string `json:"url" also:"endpoint target target_url base_url" required:"unless planned" about:"Such as http://localhost:8080/path. With a plan: its server, if another."`
}

type diagnoseArgs struct {
	urlArgs
	SLO      commaList       `json:"slo" also:"objective" about:"What counts as fast enough, such as p99<200ms."`
	Baseline string          `json:"baseline_id" also:"baseline" about:"An earlier run or diagnosis that was fast enough."`
	Duration *result.Seconds `json:"duration_seconds" example:"30" also:"duration" about:"Time for the whole experiment. Default 30."`
	Users    *int            `json:"max_users" also:"concurrent_users users" about:"Most users to try. Default 256."`
	pprofArgs
	timeoutArgs
	requestArgs
	labelArgs
}

var diagnoseEndpoint = tool[diagnoseArgs]{
	name: "diagnose_endpoint", title: "Find out why an endpoint is slow", effect: sendsLoad,
	description: "Use it to find out WHY an endpoint is slow. It varies the load for about 30 s, and names the cause with evidence, advice and hot functions. " +
		"Only url is needed. Not for past errors (get_logs). If the status is running, call check_status.",
	run: func(c *call, args diagnoseArgs) (answer, error) {
		request := args.request(args.URL)
		request.PprofURL = args.PprofURL
		return c.await(c.lab.StartDiagnosis(c.ctx, c.caller(), engine.DiagnoseRequest{
			Request: request, Duration: args.Duration, Users: args.Users, Timeout: args.Timeout,
			SLO: []string{string(args.SLO)}, Baseline: args.Baseline, Labels: args.labels(),
		}))
	},
}

type capacityArgs struct {
	urlArgs
	SLO      commaList       `json:"slo" also:"objective" required:"true" about:"What counts as fast enough, such as p99<200ms or p95<1s,errors<0.1%."`
	MaxRate  *float64        `json:"max_rate" also:"max_rps" about:"Highest rate to try."`
	Step     *result.Seconds `json:"step_seconds" option:"true" also:"step" about:"How long to hold each rate. Default 2."`
	Duration *result.Seconds `json:"duration_seconds" also:"duration" about:"Most time for the search. Default 180."`
	timeoutArgs
	requestArgs
	labelArgs
}

var findCapacity = tool[capacityArgs]{
	name: "find_capacity", title: "Find the highest rate that meets an objective", effect: sendsLoad,
	description: "Use it to find the highest rate of requests that an endpoint can take within an objective. Not to test one known rate (run_load_test). It " +
		"takes minutes: while the status is running, call check_status.",
	run: func(c *call, args capacityArgs) (answer, error) {
		return c.await(c.lab.StartCapacity(c.ctx, c.caller(), engine.CapacityRequest{
			Request: args.request(args.URL), SLO: []string{string(args.SLO)}, MaxRate: args.MaxRate,
			Duration: args.Duration, Step: args.Step, Timeout: args.Timeout, Labels: args.labels(),
		}))
	},
}
