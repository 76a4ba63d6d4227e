package mcp_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/mcp"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the tools")

func TestTheToolsAreAsInTheirSnapshot(t *testing.T) {
	t.Parallel()
	const path = "testdata/tools.json"
	listed, err := newBench(t, mcp.Options{}).session(t).ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.MarshalIndent(listed.Tools, "", " ")
	if *update {
		if err := os.WriteFile(path, got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); string(got) != string(want) {
		t.Errorf("the tools differ from %s. If that is meant, run go test ./mcp -run Snapshot -update", path)
	}
	for _, tool := range listed.Tools {
		if lower := strings.ToLower(tool.Description); !strings.HasPrefix(lower, "use it") || !strings.Contains(lower, "not") {
			t.Errorf("%s does not say when to use it and when not to", tool.Name)
		}
	}
}

func TestAnErrorGivesTheCorrectedCall(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{DemoURL: "http://127.0.0.1:1"})
	s := b.session(t)
	run := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":1}`, b.target)).ID
	profile := s.result("load_snapshot", `{"path":"testdata/stacks.folded"}`).ID
	prepared := s.result("prepare_profiling", `{"runtime":"node"}`)
	internal := strings.TrimPrefix(prepared.Prepared.Arguments[1], "--cpu-prof-dir=") + "/CPU.cpuprofile"
	fill := strings.NewReplacer("RUN", run, "PROFILE", profile, "PREPARED", prepared.ID, "URL", b.target, "INTERNAL", internal).Replace
	for _, c := range [][3]string{
		{"run_load_test", `{"url":"URL","num_users":"5"}`, `run_load_test({"concurrent_users":5,"url":"URL"})`},
		{"run_load_test", `{"url":"URL","duraton":"2s"}`, `run_load_test({"duration_seconds":2,"url":"URL"})`},
		{"run_load_test", `{"url":"URL","verbose":true}`, `run_load_test({"url":"URL"})`},
		{"run_load_test", `{"users":5}`, `run_load_test({"concurrent_users":5,"url":"<url>"})`},
		{"run_load_test", `{"url":"<url>"}`, `run_load_test({"url":"<url>"})`},
		{"run_load_test", `{"url":"URL","concurrent_users":5000}`, `run_load_test({"concurrent_users":1000,"url":"URL"})`},
		{"run_load_test", `{"url":"URL","rate":-1}`, `run_load_test({"rate":"<rate>","url":"URL"})`},
		{"run_load_test", `{"url":"URL?token=hunter2","users":0,"headers":{"A":"hunter2"}}`, `run_load_test({"concurrent_users":10,"headers":"<as before>","url":"<as before>"})`},
		{"run_load_test", `{"url":"http://app.test"}`, ``},
		{"runLoadTest", `{"url":"URL"}`, `run_load_test({"url":"URL"})`},
		{"fetch_logs", `{"service":"payments"}`, `get_logs({"service_name":"payments"})`},
		{"get_logs", `{"service_name":"PaymentService"}`, `get_logs({"minutes_ago":15,"service_name":"PaymentService"})`},
		{"get_logs", `{"service_name":"PaymentServcie","minutes_ago":5}`, `get_logs({"minutes_ago":5,"service_name":"PaymentService"})`},
		{"check_status", `{"result_id":"z9zzzz"}`, `list_results({})`},
		{"analyze_results", `{"url":"URL"}`, `diagnose_endpoint({"url":"URL"})`},
		{"detect_memory_pressure", `{"result_id":"URL"}`, `diagnose_endpoint({"url":"URL"})`},
		{"analyze_results", `{"result_id":"PROFILE"}`, `analyze_profile({"result_id":"PROFILE"})`},
		{"analyze_profile", `{"result_id":"RUN"}`, `run_load_test({"profile":true,"url":"URL"})`},
		{"analyze_profile", `{"result_id":"cpu.pprof"}`, `load_snapshot({"path":"cpu.pprof"})`},
		{"analyze_profile", `{"result_id":"PROFILE","function":"hasj"}`, `analyze_profile({"function":"hash","result_id":"PROFILE"})`},
		{"analyze_profile", `{"result_id":"PREPARED"}`, `check_status({"result_id":"PREPARED"})`},
		{"load_snapshot", `{"path":"INTERNAL"}`, `check_status({"result_id":"PREPARED"})`},
		{"load_snapshot", `{"path":"PROFILE"}`, `analyze_profile({"result_id":"PROFILE"})`},
		{"load_snapshot", `{"path":"testdata/stack.folded"}`, `load_snapshot({"path":"testdata/stacks.folded"})`},
		{"capture_profile", `{"target":"testdata/stacks.folded"}`, `load_snapshot({"path":"testdata/stacks.folded"})`},
		{"compare_before_after", `{"before_id":"a.jfr","after_id":"b.jfr"}`, `load_snapshot({"path":"a.jfr"})`},
		{"compare_before_after", `{"before_id":"RUN","after_id":"PROFILE"}`, `list_results({})`},
		{"compare_endpoints", `{"urls":["URL/a","URL/b"]}`, `compare_endpoints({"baseline_url":"URL/a","candidate_url":"URL/b"})`},
		{"run_load_test", `{"url":"URL","thresholds":["fast"]}`, `run_load_test({"thresholds":["p99<200ms"],"url":"URL"})`},
		{"run_load_test", `{"plan":"steps: [{ulr: /a}]"}`, `run_load_test({"plan":"<plan>"})`},
		{"compare_endpoints", `{"baseline_url":"RUN","candidate_url":"latest"}`, `compare_before_after({"after_id":"latest","before_id":"RUN"})`},
		{"compare_before_after", `{"before_id":"URL/a","after_id":"URL/b"}`, `compare_endpoints({"baseline_url":"URL/a","candidate_url":"URL/b"})`},
	} {
		r := s.call(c[0], fill(c[1]))
		_, got, _ := strings.Cut(r.text, "\nCall: ")
		structured := decode[struct{ Call struct{ Tool string } }](t, r.structured)
		if tool, _, _ := strings.Cut(got, "("); !r.isError || got != fill(c[2]) || structured.Call.Tool != tool || strings.Contains(r.text+string(r.structured), "hunter2") {
			t.Errorf("%s(%s) gives\n%s\nwant the call %s", c[0], c[1], r.text, fill(c[2]))
		}
	}
}

func TestTheSameFailingCallGetsABlunterAnswer(t *testing.T) {
	t.Parallel()
	s := newBench(t, mcp.Options{}).session(t)
	first := s.call("check_status", `{"result_id":"z9zzzz","wait_seconds":1}`)
	other := s.call("check_status", `{"result_id":"y9yyyy"}`)
	again := s.call("check_status", `{"wait_seconds":1,"result_id":"z9zzzz"}`)
	if strings.Contains(first.text+other.text, "STOP") || !strings.Contains(again.text, "failed 2 times") || !strings.Contains(string(again.structured), "STOP") {
		t.Errorf("the answers are\n%s\n%s\n%s", first.text, other.text, again.text)
	}
}

func TestARetriedCallJoinsItsTest(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{Patience: 1})
	s := b.session(t)
	ids := make([]string, 4)
	var calls sync.WaitGroup
	for i := range ids {
		calls.Go(func() {
			ids[i] = s.result("run_load_test", fmt.Sprintf(`{"url":%q,"rate":5,"%s":60}`, b.target, []string{"duration_seconds", "duration"}[i%2])).ID
		})
	}
	calls.Wait()
	if list, _ := b.lab.List(engine.Filter{}); list.Total != 1 || strings.Join(ids, "") != strings.Repeat(ids[0], len(ids)) {
		t.Fatalf("%d tests were started, and the calls got %v", list.Total, ids)
	}
	s.result("stop_test", `{"result_id":"latest"}`)
	if next := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"rate":5,"duration":60}`, b.target)); next.ID == ids[0] {
		t.Error("a call joined a test that had ended")
	}
}

func TestThePersonIsAskedAboutAHost(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, w way) {
		t.Helper()
		b := newBench(t, mcp.Options{})
		var allow atomic.Bool
		var asked atomic.Int32
		s := b.connect(t, w, newClient(&sdk.ClientOptions{ElicitationHandler: func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			if strings.Contains(request.Params.Message, "GET http://app.test:") {
				asked.Add(1)
			}
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"allow": allow.Load()}}, nil
		}}))
		arguments := fmt.Sprintf(`{"url":%q,"requests":3}`, strings.Replace(b.target, "127.0.0.1", "app.test", 1))
		refused := s.call("run_load_test", arguments)
		if list, _ := b.lab.List(engine.Filter{}); !strings.Contains(refused.text, "the person said no") || list.Total != 0 {
			t.Errorf("after a no there are %d results, and the answer is %s", list.Total, refused.text)
		}
		allow.Store(true)
		for range 2 {
			if r := s.result("run_load_test", arguments); r.Succeeded != 3 {
				t.Errorf("after a yes, %d requests succeeded", r.Succeeded)
			}
		}
		if s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":1}`, b.target)); asked.Load() != 3 {
			t.Errorf("the person was asked %d times for three tests", asked.Load())
		}
	})
}

func TestPromptsAndResources(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, w way) {
		t.Helper()
		b := newBench(t, mcp.Options{DemoURL: "http://127.0.0.1:1"})
		s := b.connect(t, w, newClient(nil))
		prompt, err := s.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "why_failing", Arguments: map[string]string{"service": "{minutes}"}})
		if err != nil || !strings.Contains(prompt.Messages[0].Content.(*sdk.TextContent).Text, "service {minutes} has been failing in the last 15 minutes") {
			t.Errorf("the prompt is %+v, with error %v", prompt, err)
		}
		if _, err := s.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "why_slow"}); err == nil {
			t.Error("a prompt did without its URL")
		}
		completed, err := s.Complete(t.Context(), &sdk.CompleteParams{
			Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "why_failing"}, Argument: sdk.CompleteParamsArgument{Name: "service", Value: "pay"},
		})
		if err != nil || len(completed.Completion.Values) != 1 {
			t.Errorf("the completion is %+v, with error %v", completed, err)
		}

		id := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":1,"name":"first try"}`, b.target)).ID
		listed, err := s.ListResources(t.Context(), nil)
		if err != nil || len(listed.Resources) != 2 {
			t.Fatalf("the resources are %+v, with error %v", listed, err)
		}
		for _, uri := range []string{listed.Resources[0].URI, listed.Resources[1].URI, "perflab://results/first%20try"} {
			if read, err := s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri}); err != nil || !strings.Contains(read.Contents[0].Text, id) {
				t.Errorf("%s is %+v, with error %v", uri, read, err)
			} else if strings.HasSuffix(uri, "try") && decode[result.Result](t, []byte(read.Contents[0].Text)).Sent != 1 {
				t.Errorf("%s is %s", uri, read.Contents[0].Text)
			}
		}
		if _, err := s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "perflab://reports/z9zzzz"}); err == nil {
			t.Error("a report of nothing was read")
		}
	})
}
