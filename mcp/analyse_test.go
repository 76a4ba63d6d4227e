package mcp_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
	"perflab/engine/demo"
	"perflab/mcp"
)

type detected struct {
	Answer   diagnose.Answer
	Sides    []diagnose.Detection
	NextStep string `json:"next_step"`
}

func TestViewsOfAStoredResult(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(demo.Handler())
	defer api.Close()
	s := newBench(t, mcp.Options{}).session(t)
	pooled, free := api.URL+"/slow-thread-sleep?ms=120", api.URL+"/slow-task-delay?ms=120"

	// The demo runs in this very process, so nothing is seen of it but its replies.
	compared := s.result("compare_endpoints", fmt.Sprintf(`{"baseline_url":%q,"candidate_url":%q,"duration_seconds":2,"concurrent_users":12}`, pooled, free))
	id := fmt.Sprintf(`{"result_id":%q}`, compared.ID)
	starved := decode[detected](t, s.call("detect_threadpool_starvation", id).structured)
	if starved.Sides[0].Answer != diagnose.CannotTell || !strings.Contains(starved.Sides[0].Reason, "served at once") || starved.Sides[1].Answer != diagnose.No ||
		!strings.Contains(starved.NextStep, `diagnose_endpoint(url="`+pooled+`", metrics_url=`) {
		t.Errorf("%+v", starved)
	}
	if slow := decode[detected](t, s.call("detect_slow_responses", id).structured); slow.Answer != diagnose.Yes {
		t.Errorf("%+v", slow)
	}
	if memory := decode[detected](t, s.call("detect_memory_pressure", id).structured); memory.Answer != diagnose.CannotTell {
		t.Errorf("%+v", memory)
	}
	if a := decode[result.Diagnosis](t, s.call("analyze_results", id).structured); a.Cause != result.CauseConcurrencyLimit {
		t.Errorf("%+v", a)
	}
	answer := s.call("suggest_optimizations", id)
	if first := decode[struct{ Suggestions []diagnose.Suggestion }](t, answer.structured).Suggestions[0]; first.Side != result.Baseline || first.Gain == "" || strings.Contains(answer.text, "--") {
		t.Error(answer.text)
	}

	ran := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"duration_seconds":0.5,"concurrent_users":3}`, pooled))
	one := decode[detected](t, s.call("detect_threadpool_starvation", fmt.Sprintf(`{"result_id":%q}`, ran.ID)).structured)
	if one.Answer != diagnose.CannotTell || one.NextStep != `To tell, call diagnose_endpoint(url="`+pooled+`").` {
		t.Errorf("%+v", one)
	}
}

func TestAnAgentsCapBoundsASearch(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	s := b.session(t)
	if r := s.result("diagnose_endpoint", fmt.Sprintf(`{"url":"%s?wait=150ms","duration_seconds":4,"max_users":8,"slo":["p50<10s"]}`, b.target)); r.Diagnosis == nil || len(r.Curve) < 4 {
		t.Errorf("%+v", r)
	}
	for arguments, want := range map[string]string{`"max_rate":300000`: "--agent-max-rate", `"duration_seconds":700`: "--agent-max-duration"} {
		if r := s.call("find_capacity", fmt.Sprintf(`{"url":%q,"slo":"p99<1s",%s}`, b.target, arguments)); !r.isError || !strings.Contains(r.text, want) {
			t.Errorf("%s gave %s", arguments, r.text)
		}
	}
}
