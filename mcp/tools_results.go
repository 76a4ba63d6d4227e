package mcp

import (
	"time"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// tools lists every tool.
var tools = []declaration{
	runLoadTest, compareEndpoints, diagnoseEndpoint, findCapacity, compareBeforeAfter, rerunTest, importPlan,
	analyzeResults, suggestOptimizations, detectSlowResponses, detectStarvation, detectMemoryPressure,
	getLogs, listServices,
	prepareProfiling, captureProfile, loadSnapshot, analyzeProfile,
	checkStatus, stopTest, listResults, generateReport,
}

type idArgs struct {
	ResultID string `json:"result_id" also:"id test_id run_id" required:"true" about:"From an earlier call, or latest."`
}

type statusArgs struct {
	idArgs
	Wait *result.Seconds `json:"wait_seconds" also:"wait" about:"How long to wait for the end. Default and most 45; 0 answers at once."`
}

var checkStatus = tool[statusArgs]{
	name: "check_status", title: "Wait for a result, or read one", effect: readsResults,
	description: "Use it to read a result, or to wait for one that is queued, running or waiting. Do not start that test again. It also loads the recording " +
		"of prepare_profiling. Repeat it until the status is final.",
	run: func(c *call, args statusArgs) (answer, error) {
		patience := c.server.options.Patience
		if args.Wait != nil {
			patience = min(max(*args.Wait, 0), result.Seconds(patience.Seconds())).Duration()
		}
		a, err := c.answer(c.wait(args.ResultID, patience))
		a.failed = false // reading a failed result is no failure of this call
		return a, err
	},
}

var stopTest = tool[idArgs]{
	name: "stop_test", title: "Stop a test", effect: stopsTest,
	description: "Use it to end a running test early and get what it has measured. Not needed otherwise. list_results has the ids.",
	run:         func(c *call, args idArgs) (answer, error) { return c.answer(c.lab.Stop(args.ResultID)) },
}

type listArgs struct {
	Kind   result.Kind   `json:"kind" enum:"run comparison diagnosis capacity profile" about:"Only this kind."`
	Status result.Status `json:"status" enum:"waiting queued running completed stopped interrupted failed" about:"Only this status."`
	Search string        `json:"search" also:"url target query name" about:"Only results whose URL or name holds this text."`
	Tag    string        `json:"tag" about:"Only results with this tag."`
	Limit  int           `json:"limit" about:"How many. Default 20."`
	Offset int           `json:"offset" about:"How many of the newest to skip."`
}

var listResults = tool[listArgs]{
	name: "list_results", title: "List results", effect: readsResults,
	description: "Use it to find a result_id: it lists stored and running results, newest first. Not for details: call check_status next.",
	run: func(c *call, args listArgs) (answer, error) {
		const mostThatFit = 60
		list, err := c.lab.List(engine.Filter{
			Kind: args.Kind, Status: args.Status, Text: args.Search, Tag: args.Tag, Limit: min(args.Limit, mostThatFit), Offset: args.Offset,
		})
		for len(list.Results) > 1 && result.Size(list) > result.MaxJSON {
			list.Results = list.Results[:len(list.Results)-1]
		}
		list.NextStep = c.withRepairs(report.NextStepOfList(list, args.Offset, vocabulary))
		return answerOf(report.ListText(list, time.Now()), list), err
	},
}
