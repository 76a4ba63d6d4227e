package mcp

import (
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

type prepareArgs struct {
	Runtime string `json:"runtime" also:"language" required:"true" enum:"jvm node go" about:"What the program runs on."`
}

var prepareProfiling = tool[prepareArgs]{
	name: "prepare_profiling", title: "Profile a program from its start", effect: records,
	description: "Use it to profile a program from its start-up. Add the arguments that it returns verbatim to the command, create or edit no file, run the " +
		"program to its end, then call check_status. Not for a running program (capture_profile).",
	run: func(c *call, args prepareArgs) (answer, error) {
		return c.answer(c.lab.PrepareProfile(c.ctx, c.caller(), args.Runtime, result.Labels{}))
	},
}

type captureArgs struct {
	Target   string          `json:"target" also:"pid url" about:"A pid, or a URL of the server, its Go pprof or its Node inspector. Leave out to list the JVMs."`
	Duration *result.Seconds `json:"duration_seconds" example:"10" also:"duration seconds" about:"Default 10."`
	Heap     bool            `json:"heap_dump" also:"heap" about:"Find a memory leak. PAUSES a JVM for seconds."`
	SQL      bool            `json:"sql" also:"jdbc" about:"Record a JVM's SQL too."`
	Name     string          `json:"name" about:"Usable as result_id."`
}

var captureProfile = tool[captureArgs]{
	name: "capture_profile", title: "Profile a running program", effect: records,
	description: "Use it to attach to a RUNNING JVM, Go or Node program and find its hot functions, slow SQL or memory leak. Not for an idle server: call " +
		"run_load_test with profile=true. Next: analyze_profile.",
	run: func(c *call, args captureArgs) (answer, error) {
		if strings.TrimSpace(args.Target) == "" {
			const mostThatFit = 60
			list, err := c.lab.Attachable(c.ctx)
			list.JVMs, list.NextStep = list.JVMs[:min(len(list.JVMs), mostThatFit)], c.withRepairs(respell(list.NextStep))
			return answerOf(report.AttachablesText(list), list), err
		}
		return c.await(c.lab.Capture(c.ctx, c.caller(), engine.CaptureRequest{
			Target: args.Target, Duration: args.Duration, Heap: args.Heap, SQL: args.SQL, Labels: result.Labels{Name: args.Name},
		}))
	},
}

type snapshotArgs struct {
	Path string `json:"path" also:"file file_path snapshot" required:"true" about:"A file in the project."`
}

var loadSnapshot = tool[snapshotArgs]{
	name: "load_snapshot", title: "Read a profile or heap dump", effect: readsResults,
	description: "Use it to read a profile or heap dump file (pprof, JFR, cpuprofile, speedscope, folded, HPROF) for its hotspots or leaks. Not after " +
		"prepare_profiling (check_status). Next: analyze_profile.",
	run: func(c *call, args snapshotArgs) (answer, error) {
		return c.await(c.lab.LoadProfile(c.ctx, c.caller(), args.Path, result.Labels{}))
	},
}

type viewArgs struct {
	idArgs
	View     result.View `json:"view" enum:"hotspots callers allocations locks io sql leaks" about:"Default hotspots. io is waits for sockets and files."`
	Function string      `json:"function" also:"method function_name" about:"Part of a name, to get its callers and callees."`
}

var analyzeProfile = tool[viewArgs]{
	name: "analyze_profile", title: "Look into a profile", effect: readsResults,
	after: []string{"load_snapshot", "capture_profile"},
	description: "Use it on a stored profile to see hotspots, who calls a function, allocations, locks, slow SQL or leaks. Not for a file (load_snapshot " +
		"first). For a regression call compare_before_after.",
	run: func(c *call, args viewArgs) (answer, error) {
		return c.answer(c.lab.AnalyseProfile(args.ResultID, engine.Question{View: args.View, Function: args.Function}))
	},
}
