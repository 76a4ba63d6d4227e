package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/testbed"
	"perflab/mcp"
)

func TestUnambiguousArgumentsAreRepairedAndReported(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	r := b.session(t).result("run_load_test", fmt.Sprintf(
		`{"URL":%q,"durationSeconds":"200ms","users":"3","requests":7.0,"headers":"{\"X-A\":\"b\"}","body":{"a":1},"thresholds":"p99<10s","rate":null}`,
		strings.TrimPrefix(b.target, "http://")))
	if l := r.Load; l.Duration != 0.2 || l.Users != 3 || l.Requests != 7 || !slices.Equal(l.Thresholds, []string{"p99<10s"}) {
		t.Errorf("the load is %+v", l)
	}
	if q := r.Request; q.URL != b.target || q.Body != `{"a":1}` || !slices.Equal(q.Headers, []string{"X-A: b"}) {
		t.Errorf("the request is %+v", q)
	}
	if !slices.Contains(r.Notes, "Read the argument users as concurrent_users.") {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestBadInputNamesItsFixAndTheServerGoesOn(t *testing.T) {
	t.Parallel()
	closed, err := testbed.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	b := newBench(t, mcp.Options{})
	s := b.session(t)
	for _, c := range []struct{ tool, arguments, want string }{
		{"run_load_test", `{}`, "Add url"},
		{"run_load_test", `{"url":"ht tp://x"}`, "Give a URL such as"},
		{"run_load_test", `{"url":"URL","concurrent_users":0}`, "Set concurrent_users from 1"},
		{"run_load_test", `{"url":"URL","concurrent_users":2.5}`, "must be of type integer"},
		{"run_load_test", `{"url":"URL","concurrent_users":5000}`, "--agent-max-users"},
		{"run_load_test", `{"url":"URL","duration_seconds":-1}`, "Set duration_seconds above zero"},
		{"run_load_test", `{"url":"URL","duration_minutes":1}`, "Use only these: url, duration_seconds"},
		{"run_load_test", `{"url":"URL","users":1,"concurrency":2}`, "given twice"},
		{"run_load_test", `{"url":"URL","headers":{"A":"b\r\nC: d"}}`, `Write headers as {"Name": "value"}`},
		{"run_load_test", `{"url":"URL","headers":{"A":"${HOME}"}}`, "PERFLAB_VAR_"},
		{"run_load_test", `{"url":"` + closed[0] + `"}`, "Start the server"},
		{"check_status", `{"result_id":"nothing"}`, "Find the id with list_results"},
		{"stop_test", `{"result_id":""}`, "Find the id with list_results"},
		{"list_results", `{"status":"done"}`, "Set status to one of"},
	} {
		r := s.call(c.tool, strings.ReplaceAll(c.arguments, `"URL"`, `"`+b.target+`"`))
		if !r.isError || !strings.Contains(r.text, c.want) || !strings.Contains(string(r.structured), `"fix":"`) {
			t.Errorf("%s %s gave:\n%s\nwant an error with %q", c.tool, c.arguments, r.text, c.want)
		}
	}
	if r := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":2}`, b.target)); r.Status != result.Completed {
		t.Errorf("afterwards a test is %s", r.Status)
	}
}

func TestTheActivityRecordHoldsNoCredential(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	b.session(t).call("run_load_test", `{"url":"me:hunter/1@localhost:1/hunter2?token=hunter3","users":0,"headers":{"Authorization":"Bearer hunter2"},"secret":"hunter4"}`)
	calls, err := b.lab.Activity(1)
	if err != nil || strings.Contains(calls[0].Arguments, "hunter") || !strings.Contains(calls[0].Arguments, "users=0") {
		t.Errorf("%+v (%v)", calls, err)
	}
}
