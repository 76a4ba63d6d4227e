package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

const (
	testKey  = "hunter2-hunter2"
	goodbye  = `{"choices":[{"message":{"content":"Bye."}}]}`
	twoCalls = `{"usage":{"prompt_tokens":70,"completion_tokens":7},"choices":[{"message":{"tool_calls":[
		{"id":"a","function":{"name":"x","arguments":"{\"n\":1}"}},{"id":"b","function":{"name":"y","arguments":"{"}}]}}]}`
)

type canned struct {
	status           int
	retryAfter, body string
}

// mock answers in turn, and then with its last answer. It records the requests, and the waits in place of making them.
type mock struct {
	Model
	requests chan string
	waits    []time.Duration
}

func newMock(t *testing.T, answers ...canned) *mock {
	t.Helper()
	m := &mock{requests: make(chan string, 2*maxAttempts)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("a request for %s, or without the key", r.URL)
		}
		answer := answers[min(len(m.requests), len(answers)-1)]
		body, _ := io.ReadAll(r.Body)
		m.requests <- string(body)
		w.Header().Set("Retry-After", answer.retryAfter)
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(server.Close)
	var err error
	if m.Model, err = newChat("m1", server.URL+"/v1/", testKey); err != nil {
		t.Fatal(err)
	}
	m.Model.(*chat).door.sleep = func(_ context.Context, d time.Duration) { m.waits = append(m.waits, d) }
	return m
}

func TestChatCarriesParallelCallsBothWays(t *testing.T) {
	m := newMock(t, canned{200, "", twoCalls}, canned{200, "", goodbye})
	c := &Conversation{Question: "Why?", Tools: []Tool{{Name: "x", Schema: json.RawMessage(`{"type":"object"}`)}}}
	turn, err := m.Next(t.Context(), c)
	if err != nil || len(turn.Calls) != 2 || turn.Tokens != 77 {
		t.Fatalf("%+v, %v", turn, err)
	}
	turn.Calls[0].Text, turn.Calls[1].Text, turn.Calls[1].Arguments = "one", "no JSON", json.RawMessage(`"{"`)
	c.Turns = append(c.Turns, turn)
	if turn, err = m.Next(t.Context(), c); err != nil || turn.Text != "Bye." {
		t.Fatalf("%+v, %v", turn, err)
	}
	<-m.requests
	got := gjson.Get(<-m.requests, `[tools.0.function.parameters.type,messages.#.role,messages.#.tool_call_id,messages.2.tool_calls.1.function.arguments,messages.4.content]`).Raw
	if want := `["object",["system","user","assistant","tool","tool"],["a","b"],"{}","no JSON"]`; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
}

func TestChatWaitsAsLongAsItIsAsked(t *testing.T) {
	m := newMock(t, canned{429, "20", `{}`}, canned{503, "", "busy"}, canned{200, "", `{"error":{"code":502,"message":"down"}}`}, canned{402, "3", `{}`}, canned{200, "", goodbye})
	if _, err := m.Next(t.Context(), &Conversation{}); err != nil {
		t.Fatal(err)
	}
	for i, least := range []time.Duration{20, 2, 4, 3} {
		if wait := m.waits[i].Seconds(); wait < float64(least) || wait > float64(least)+2 {
			t.Errorf("wait %d was %g s, want about %d", i, wait, least)
		}
	}
}

func TestChatExplainsFailuresWithoutTheKey(t *testing.T) {
	for _, c := range []struct {
		canned
		want     string
		attempts int
	}{
		{canned{429, "", `{"error":{"type":"insufficient_quota","message":"x"}}`}, "no quota left", 1},
		{canned{402, "", `{"error":{"code":402,"message":"x"}}`}, "no quota left", 1},
		{canned{429, "7200", `{}`}, "a wait of 2h", 1},
		{canned{500, "", `{"error":{"message":"oops ` + testKey + `"}}`}, "keeps failing", maxAttempts},
		{canned{401, "", `{"error":{"message":"Incorrect key hunter2-***"}}`}, "refuses the API key", 1},
		{canned{404, "", `{"error":"model 'm1' not found"}`}, "has no model m1", 1},
		{canned{400, "", `{"error":{"message":"m1 does not support tools"}}`}, "cannot call tools", 1},
		{canned{404, "", `{"error":{"message":"No endpoints found that support tool use"}}`}, "cannot call tools", 1},
		{canned{404, "", "404 page not found"}, "ends in /v1", 1},
		{canned{200, "", "<html>"}, "ends in /v1", 1},
		{canned{200, "", `{"choices":[{"message":{}}]}`}, "neither an answer nor a call", 1},
	} {
		m := newMock(t, c.canned)
		_, err := m.Next(t.Context(), &Conversation{})
		problem := result.AsError(err)
		if text := problem.Message + problem.Fix; !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") || len(m.requests) != c.attempts {
			t.Errorf("%v gave %q after %d attempts", c.canned, text, len(m.requests))
		}
	}
	if _, err := newChat("m1", "", ""); err == nil || !strings.Contains(err.Error(), "OPENAI_API_KEY") {
		t.Errorf("without a key: %v", err)
	}
}
