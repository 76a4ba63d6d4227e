package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perflab/analysis/result"
	"perflab/mcp"
)

func TestRunReportsProgressAndIsListed(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, w way) { //nolint:thelper // it is the test
		var mu sync.Mutex
		var progress []float64
		b := newBench(t, mcp.Options{})
		s := b.connect(t, w, newClient(&sdk.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
				mu.Lock()
				defer mu.Unlock()
				progress = append(progress, n.Params.Progress)
			},
		}))
		params := &sdk.CallToolParams{Name: "run_load_test", Arguments: json.RawMessage(fmt.Sprintf(`{"url":%q,"duration_seconds":1.5,"concurrent_users":2}`, b.target))}
		params.SetProgressToken("p")
		if answer, err := s.CallTool(t.Context(), params); err != nil || answer.IsError {
			t.Fatal(answer, err)
		}
		mu.Lock()
		defer mu.Unlock()
		if len(progress) < 2 || !slices.IsSorted(progress) || len(slices.Compact(slices.Clone(progress))) < len(progress) {
			t.Errorf("progress was %v, want two or more rising values", progress)
		}

		list := decode[result.List](t, s.call("list_results", `{}`).structured)
		if len(list.Results) != 1 || list.Results[0].StartedBy != "agent:tester" || list.Results[0].Status != result.Completed {
			t.Fatalf("the list is %+v", list)
		}
		r := s.result("check_status", `{"result_id":"latest"}`)
		if r.Succeeded == 0 || r.Sent != r.Succeeded || strings.Contains(r.NextStep, "perflab ") {
			t.Errorf("sent %d, succeeded %d, next step %q", r.Sent, r.Succeeded, r.NextStep)
		}
		calls, err := b.lab.Activity(10)
		if err != nil || len(calls) != 3 || calls[2].Tool != "run_load_test" || calls[2].Client != "tester" || calls[2].ResultID != r.ID {
			t.Errorf("the activity is %+v (error %v)", calls, err)
		}
	})
}

func TestCancellationStopsTheTestAndKeepsItsNumbers(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, w way) { //nolint:thelper // it is the test
		b := newBench(t, mcp.Options{})
		s := b.connect(t, w, newClient(nil))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = s.CallTool(ctx, &sdk.CallToolParams{Name: "run_load_test", Arguments: json.RawMessage(fmt.Sprintf(`{"url":%q,"duration_seconds":60}`, b.target))})
		}()
		b.await(t, sending)
		cancel()
		if r := b.await(t, ended); r.Status != result.Stopped || r.Succeeded == 0 {
			t.Errorf("the result is %s with %d successes", r.Status, r.Succeeded)
		}
	})
}

// droppable sends every request under one context, so that its connections can be cut without a word to the server.
type droppable struct{ ctx context.Context }

func (d droppable) RoundTrip(r *http.Request) (*http.Response, error) {
	return http.DefaultTransport.RoundTrip(r.WithContext(d.ctx))
}

func TestDroppedConnectionLeavesTheTestRunning(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{sessionProtocol, statelessProtocol} {
		b := newBench(t, mcp.Options{})
		line, drop := context.WithCancel(t.Context())
		transport := &sdk.StreamableClientTransport{Endpoint: b.url + "/mcp", MaxRetries: -1, HTTPClient: &http.Client{Transport: droppable{line}}}
		s, err := newClient(nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			_, _ = s.CallTool(t.Context(), &sdk.CallToolParams{Name: "run_load_test", Arguments: json.RawMessage(fmt.Sprintf(`{"url":%q,"duration_seconds":1.5}`, b.target))})
		}()
		b.await(t, sending)
		drop()
		if r := b.await(t, ended); r.Status != result.Completed {
			t.Errorf("under %s the result is %s", protocol, r.Status)
		}
	}
}

func TestLongTestAnswersRunningAndCanBeStopped(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{Patience: 600 * time.Millisecond})
	s := b.session(t)
	first := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"duration_seconds":60}`, b.target))
	if first.Status != result.Running || !strings.Contains(first.NextStep, `check_status(result_id="`+first.ID) {
		t.Fatalf("status %s, next step %q", first.Status, first.NextStep)
	}
	second := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":5}`, b.target))
	if second.Status != result.Queued || second.QueuedBehind != first.ID {
		t.Errorf("the second is %s behind %q", second.Status, second.QueuedBehind)
	}
	if r := s.result("stop_test", fmt.Sprintf(`{"result_id":%q}`, first.ID)); r.Status != result.Stopped || r.Succeeded == 0 {
		t.Errorf("after the stop it is %s with %d successes", r.Status, r.Succeeded)
	}
	if r := b.await(t, ended); r.ID != second.ID || r.Sent != 5 {
		t.Errorf("%s sent %d", r.ID, r.Sent)
	}
}

func TestClientRootsBoundWhatAnAgentReads(t *testing.T) {
	t.Parallel()
	root, elsewhere := t.TempDir(), t.TempDir()
	for _, dir := range []string{root, elsewhere} {
		if err := os.WriteFile(filepath.Join(dir, "body.json"), []byte(`{"from":"file"}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, stdio := range []bool{false, true} {
		b, client := newBench(t, mcp.Options{}), newClient(nil)
		client.AddRoots(&sdk.Root{URI: (&url.URL{Scheme: "file", Path: filepath.ToSlash(root)}).String()}) //nolint:staticcheck // clients of the older protocol offer roots
		s := b.connect(t, way{stdio, sessionProtocol}, client)
		const arguments = `{"url":%q,"requests":1,"body_file":%q,"expect_json":["from=file"]}`
		if r := s.result("run_load_test", fmt.Sprintf(arguments, b.target, "body.json")); r.Succeeded != 1 {
			t.Errorf("%d succeeded", r.Succeeded)
		}
		refusal := s.call("run_load_test", fmt.Sprintf(arguments, b.target, filepath.Join(elsewhere, "body.json")))
		if code := decode[result.Error](t, refusal.structured).Code; code != result.CodeForbidden {
			t.Errorf("a file outside the root gave %q", refusal.text)
		}
	}
}

func TestSchemasArePlain(t *testing.T) {
	t.Parallel()
	listed, err := newBench(t, mcp.Options{}).session(t).ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	type property struct {
		Type, Description string
		Items             *struct{ Type string }
	}
	for _, tool := range listed.Tools {
		encoded, _ := json.Marshal(tool.InputSchema)
		schema := decode[struct{ Properties map[string]property }](t, encoded) // a list of types would not decode
		for name, p := range schema.Properties {
			if p.Type == "" || p.Description == "" || (p.Type == "array") != (p.Items != nil) {
				t.Errorf("%s.%s is %+v", tool.Name, name, p)
			}
		}
		if tool.OutputSchema != nil || tool.Annotations.ReadOnlyHint != (tool.Annotations.DestructiveHint == nil) {
			t.Errorf("%s has an output schema, or neither reads only nor says whether it destroys", tool.Name)
		}
	}
	if size := result.Size(listed); size > 20_000 {
		t.Errorf("the tool list takes %d bytes", size)
	}
}

func TestAnswersStaySmall(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	s, long := b.session(t), strings.Repeat("é", 10_000)
	for range 40 {
		s.call("run_load_test", fmt.Sprintf(`{"url":"%s/%s","requests":1,"headers":{"A":%[2]q},"body":%[2]q,"expect_body":["x%[2]s"]}`, b.target, long))
	}
	list := decode[result.List](t, s.call("list_results", `{"limit":1000}`).structured)
	if list.Total != 40 || !strings.Contains(list.NextStep, fmt.Sprintf("list_results(offset=%d)", len(list.Results))) {
		t.Errorf("%d of %d results, next step %q", len(list.Results), list.Total, list.NextStep)
	}
}
