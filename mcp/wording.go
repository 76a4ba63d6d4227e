package mcp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine/demo"
)

var vocabulary = report.Vocabulary{
	Run: "run_load_test", Wait: `check_status(result_id="%s")`, Stop: `stop_test(result_id="%s")`, Show: `check_status(result_id="%s")`,
	Rerun: `rerun_test(result_id="%s")`, Report: `generate_report(result_ids=["%s"])`, NextPage: "list_results(offset=%d)",
	Diagnose: "diagnose_endpoint", Longer: "compare_endpoints on both URLs with duration_seconds=%g",
	Logs: "get_logs", AnyTime: "any_time=true", Compare: "compare_before_after", View: `analyze_profile(result_id="%s", view="%s")`,
	Callers: func(id, function string) string {
		return fmt.Sprintf("analyze_profile(result_id=%q, function=%q)", id, function)
	},
}

// spellings holds the tools' word for each flag and command that the engine's advice names.
// What is not here, such as --allow, is for a person to do.
var spellings = map[string]string{
	"--users": "concurrent_users", "--duration": "duration_seconds", "--requests": "requests", "--rate": "rate",
	"--poisson": "poisson", "--warm-up": "warm_up_seconds", "--timeout": "timeout_seconds", "--threshold": "thresholds",
	"--abort-on": "abort_on", "--method": "method", "--header": "headers", "--body": "body", "--body-file": "body_file",
	"--user": "basic_auth", "--http2": "http2", "--streams": "streams", "--new-connections": "new_connections",
	"--location": "follow_redirects", "--insecure": "insecure", "--cacert": "cacert", "--cert": "cert", "--key": "key",
	"--expect-status": "expect_status", "--expect-body": "expect_body", "--expect-json": "expect_json",
	"--kind": "kind", "--status": "status", "--limit": "limit", "--offset": "offset",
	"--name": "name", "--tag": "tags", "--metric": "metric", "--margin": "margin_pct", "--format": "format", "--url": "url", "--block": "block_seconds",
	"--pid": "pid", "--metrics": "metrics_url", "--slo": "slo", "--baseline": "baseline_id", "--max-rate": "max_rate", "--step": "step_seconds",
	"--any-time": "any_time", "--since": "minutes_ago", "--from": "start", "--until": "end", "--result": "result_id", "--level": "level", "--pattern": "pattern_id",
	"--workers": "workers", "--plan": "plan", "--base-url": "url", "--dry-run": "dry_run=true",
	"--all-methods": "all_methods=true", "--all-hosts": "all_hosts=true", "--only": "only=TEXT",
	"--view": "view", "--function": "function", "--heap": "heap_dump=true", "--sql": "sql=true", "--prepare": "runtime", "--profile": "profile=true", "--pprof-url": "pprof_url",
	"`perflab profile TARGET`": "capture_profile(target)", "`perflab profile FILE`": "load_snapshot(path)", "`perflab profile ID`": "analyze_profile",
	"`perflab profile --prepare RUNTIME`": "prepare_profiling(runtime)",
	"`perflab logs --list`":               "list_services", "`perflab logs SERVICE`": "get_logs(service_name, minutes_ago)",
	"`perflab diagnose`": "diagnose_endpoint", "`perflab capacity`": "find_capacity", "`perflab compare ID ID`": "compare_before_after",
	"`perflab list`": "list_results", "`perflab stop`": "stop_test", "`perflab run`": "run_load_test",
	"`perflab compare`": "compare_endpoints", "`perflab rerun`": "rerun_test", "`perflab show`": "check_status",
	`Write each --header as "Name: value"`: `Write headers as {"Name": "value"}, each`,
}

var spelled = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Write each --header as "Name: value"|--[a-z][a-z0-9-]*[a-z0-9]|` + "`perflab [a-zA-Z -]+`")
})

// respell puts advice into the words of the tools.
func respell(advice string) string {
	return spelled().ReplaceAllStringFunc(advice, func(word string) string {
		if spelling, ok := spellings[word]; ok {
			return spelling
		}
		return word
	})
}

func respellAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = respell(texts[i])
	}
	return texts
}

func respelled(findings []result.Finding) []result.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Advice = respellAll(findings[i].Advice)
	}
	return findings
}

// demoHint tells an agent where it can try the tools.
func (s *Server) demoHint() string {
	if s.options.DemoURL == "" {
		return ""
	}
	var paths []string
	for _, endpoint := range demo.Endpoints {
		paths = append(paths, endpoint.Path)
	}
	return "\nA demo API runs at " + s.options.DemoURL + " with " + strings.Join(paths, ", ") + "."
}
