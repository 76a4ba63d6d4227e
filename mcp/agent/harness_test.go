package agent_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"perflab/engine"
	"perflab/mcp"
	"perflab/mcp/agent"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("XDG_CONFIG_HOME", "/nonexistent")
	os.Exit(m.Run())
}

// bench is a real server with the simulated services, and a target that stands in for the demo.
type bench struct {
	lab    *engine.Lab
	front  *httptest.Server
	client *agent.Client
	target string
	root   string
}

func newBench(t *testing.T, patience time.Duration) *bench {
	t.Helper()
	root := t.TempDir()
	lab, err := engine.Open(engine.Options{DataDir: t.TempDir(), Root: root, Demo: true})
	if err != nil {
		t.Fatal(err)
	}
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Millisecond) }))
	front := httptest.NewServer(mcp.NewServer(lab, mcp.Options{DemoURL: target.URL, Patience: patience}).Handler("open-sesame"))
	t.Cleanup(func() {
		lab.StopAll()
		front.CloseClientConnections()
		front.Close()
		target.Close()
		if err := lab.Close(); err != nil {
			t.Error(err)
		}
	})
	client, err := agent.Dial(t.Context(), front.URL, "open-sesame")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return &bench{lab, front, client, target.URL, root}
}

func builtIn(t *testing.T) agent.Model {
	t.Helper()
	model, err := agent.NewModel("")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func (b *bench) ask(t *testing.T, question string) *agent.Conversation {
	t.Helper()
	c, err := b.client.Ask(t.Context(), builtIn(t), question, nil)
	if err != nil {
		t.Fatalf("%s: %v", question, err)
	}
	return c
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
