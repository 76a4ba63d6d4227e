package agent_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/mcp/agent"
)

func TestAnswersFromLogsInTheQuestionsLanguage(t *testing.T) {
	t.Parallel()
	b := newBench(t, 0)
	for question, parts := range map[string][]string{
		"Why has the payment service been returning HTTP 500 for the last 15 minutes?": {"database timeout", "SQL-Server-01", "30 seconds"},
		"为什么支付服务在过去 15 分钟内一直返回 HTTP 500 错误？":                                           {"数据库超时", "SQL-Server-01", "30 秒"},
		"Why is it failing?\npayment": {"default: the last 15 minutes", "SQL-Server-01"},
	} {
		c := b.ask(t, question)
		calls := c.Calls()
		if last := calls[len(calls)-1]; last.Tool != "get_logs" || string(last.Arguments) != `{"minutes_ago":15,"service_name":"PaymentService"}` {
			t.Errorf("%s led to %s %s", question, last.Tool, last.Arguments)
		}
		wantAll(t, c.Answer(), parts...)
	}
	for _, question := range []string{"Why is it failing?", "Why is the billing service failing?"} {
		c := b.ask(t, question)
		if wantAll(t, c.Answer(), "Which service", "OrderService"); !c.Turns[len(c.Turns)-1].Asks {
			t.Errorf("%s did not ask back", question)
		}
	}
}

func TestFollowsTheListingNotItsOwnNames(t *testing.T) {
	t.Parallel()
	c := &agent.Conversation{Question: "Hit localhost:1/a with twelve users", Tools: []agent.Tool{{
		Name: "benchmark_site", Schema: json.RawMessage(`{"properties":{"site_url":{"type":"string"},"concurrency":{"type":"integer"}}}`),
	}}}
	turn, err := builtIn(t).Next(t.Context(), c)
	if err != nil || len(turn.Calls) != 1 || turn.Calls[0].Tool != "benchmark_site" || string(turn.Calls[0].Arguments) != `{"concurrency":12,"site_url":"localhost:1/a"}` {
		t.Errorf("%+v, %v", turn, err)
	}
}

func TestWaitsForTestsAndReportsOnThem(t *testing.T) {
	t.Parallel()
	b := newBench(t, 0)
	wantAll(t, b.ask(t, "Generate a report for the last two runs").Answer(), "0 of the 2")
	wantAll(t, b.ask(t, "Send 5 requests to /fast").Answer(), "5 succeeded", "p99")
	wantAll(t, b.ask(t, "给 /fast 发送六个请求").Answer(), "成功 6 个")
	wantAll(t, b.ask(t, "Generate a report for the last two runs").Answer(), "I wrote the report", ".md")
	wantAll(t, b.ask(t, "Load test /fast with 5000 users").Answer(), "I could not do that")

	c := newBench(t, 200*time.Millisecond).ask(t, "Load test /fast for 1 second with 1 user")
	calls := c.Calls()
	if wantAll(t, c.Answer(), "completed"); calls[len(calls)-1].Tool != "check_status" {
		t.Errorf("the last call was %s", calls[len(calls)-1].Tool)
	}
}

func TestAnswersFromProfiles(t *testing.T) {
	t.Parallel()
	b := newBench(t, 0)
	for name, stacks := range map[string]string{"old.folded": "main;serve;digest 900\nmain;serve;decode 100\n", "new.folded": "main;serve;digest 900\nmain;serve;decode 900\n"} {
		if err := os.WriteFile(filepath.Join(b.root, name), []byte(stacks), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantAll(t, b.ask(t, "old.folded 的热点是什么").Answer(), "开销最大的函数是 digest (90")
	wantAll(t, b.ask(t, "Who calls decode in the last profile?").Answer(), "called by serve")
	wantAll(t, b.ask(t, "What regressed between old.folded and new.folded?").Answer(), "decode grew")
	wantAll(t, b.ask(t, "How do I profile a Node program from start-up?").Answer(), "--cpu-prof")
}

// scripted is a model that a function plays.
type scripted func(*agent.Conversation) agent.Turn

func (scripted) String() string { return "the script" }

func (s scripted) Next(_ context.Context, c *agent.Conversation) (agent.Turn, error) {
	return s(c), nil
}

func TestMistakesComeBackToTheModelWithinABound(t *testing.T) {
	t.Parallel()
	c, err := newBench(t, 0).client.Ask(t.Context(), scripted(func(*agent.Conversation) agent.Turn {
		return agent.Turn{Calls: []agent.Call{{Tool: "make_tea"}, {Tool: "list_services", Arguments: json.RawMessage(`{"a":`)}}}
	}), "?", nil)
	if err == nil || result.AsError(err).Code != result.CodeAborted {
		t.Fatalf("the loop ended with %v", err)
	}
	for _, call := range c.Calls() {
		if !call.Failed || call.Text == "" {
			t.Fatalf("%+v did not fail with a reason", call)
		}
	}
	if _, err := json.Marshal(c); err != nil {
		t.Error(err)
	}
}

func TestCancellingStopsTheTest(t *testing.T) {
	t.Parallel()
	// With little patience the test is running between calls, and otherwise within the first.
	for _, patience := range []time.Duration{time.Millisecond, 0} {
		b := newBench(t, patience)
		status := func() result.Status {
			if list, _ := b.lab.List(engine.Filter{}); len(list.Results) > 0 {
				return list.Results[0].Status
			}
			return ""
		}
		ctx, cancel := context.WithCancel(t.Context())
		if patience == 0 {
			go func() {
				for ctx.Err() == nil && status() != result.Running {
					time.Sleep(10 * time.Millisecond)
				}
				cancel()
			}()
		}
		if _, err := b.client.Ask(ctx, builtIn(t), "Load test /fast for 1 minute with 1 user", func(agent.Call) { cancel() }); err == nil {
			t.Error("there was an answer")
		}
		for status().Active() {
			time.Sleep(10 * time.Millisecond)
		}
		if status() != result.Stopped {
			t.Errorf("the test is %s", status())
		}
	}
}

func TestExplainsWhyThereIsNoServer(t *testing.T) {
	t.Parallel()
	b := newBench(t, 0)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	explains := func(reason string, err error) {
		t.Helper()
		if err == nil {
			t.Fatalf("no error where %s", reason)
		}
		if wantAll(t, err.Error(), "I could not", reason); strings.Contains(err.Error(), "dial tcp") || strings.Contains(err.Error(), "transport") {
			t.Errorf("a raw error: %v", err)
		}
	}
	_, err := agent.Dial(t.Context(), b.front.URL, "wrong")
	explains("wants a token", err)
	_, err = agent.Dial(t.Context(), other.URL, "")
	explains("not an MCP server", err)
	_, err = agent.Start(t.Context(), filepath.Join(b.root, "missing"), nil, nil, "")
	explains("could not be run", err)
	b.front.Close()
	_, err = b.client.Ask(t.Context(), builtIn(t), "Which services are there?", nil)
	explains("stopped answering", err)
	_, err = agent.Dial(t.Context(), b.front.URL, "")
	explains("the server at", err)
}
