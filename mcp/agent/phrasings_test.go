package agent_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perflab/mcp/agent"
)

// TestPhrasings uses the real server's tools and services, and makes up the results, so that no load is sent.
func TestPhrasings(t *testing.T) {
	t.Parallel()
	b := newBench(t, 0)
	listed := b.ask(t, "Which services are there?")
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var passed, total int
		for line := range strings.Lines(string(content)) {
			question, want, ok := strings.Cut(strings.TrimSpace(line), " => ")
			if !ok {
				continue
			}
			c := &agent.Conversation{Instructions: listed.Instructions, Tools: listed.Tools, Question: strings.ReplaceAll(question, `\n`, "\n")}
			total++
			if got := strings.ReplaceAll(rehearse(t, c, listed.Calls()[0].Structured), b.target, "DEMO"); got != want {
				t.Errorf("%s\n got %s\nwant %s", question, got, want)
			} else {
				passed++
			}
		}
		t.Logf("%s: %d of %d", file, passed, total)
	}
}

// rehearse gives the calls that a question leads to, in the form of the test data.
func rehearse(t *testing.T, c *agent.Conversation, services json.RawMessage) string {
	t.Helper()
	var calls []string
	var lookUp string
	for range 10 {
		turn, err := builtIn(t).Next(t.Context(), c)
		switch {
		case err != nil:
			t.Fatal(err)
		case len(turn.Calls) == 0 && calls != nil:
			return strings.Join(calls, "; ")
		case turn.Asks:
			return "ask"
		case turn.GaveUp:
			return "unknown"
		case len(turn.Calls) == 0:
			return lookUp
		}
		call := &turn.Calls[0]
		written, arguments := call.Tool, gjson.ParseBytes(call.Arguments)
		for name, value := range arguments.ForEach {
			var parts []string
			for _, part := range value.Array() {
				parts = append(parts, part.String())
			}
			written += " " + name.Str + "=" + strings.Join(parts, ",")
		}
		switch call.Tool {
		case "list_services":
			lookUp, call.Structured = written, services
		case "list_results":
			lookUp, call.Structured = written, storedResults(arguments.Get("kind").Str)
		default:
			calls = append(calls, written)
			call.Structured = madeUp(call.Tool, arguments, len(calls))
		}
		c.Turns = append(c.Turns, turn)
	}
	return "no end"
}

func storedResults(kind string) json.RawMessage {
	var rows []string
	for row := range strings.SplitSeq("run3 run completed,run2 run completed,run1 run completed,prof2 profile completed,prof1 profile completed,busy1 diagnosis running", ",") {
		if f := strings.Fields(row); kind == "" || kind == f[1] {
			rows = append(rows, fmt.Sprintf(`{"result_id":%q,"kind":%q,"status":%q}`, f[0], f[1], f[2]))
		}
	}
	return json.RawMessage(`{"results":[` + strings.Join(rows, ",") + `]}`)
}

func madeUp(tool string, arguments gjson.Result, n int) json.RawMessage {
	var view string
	switch {
	case tool == "capture_profile" && !arguments.Get("target").Exists():
		return json.RawMessage(`{"jvms":[{"pid":76,"name":"/opt/indexer.jar --all"},{"pid":77,"name":"com.shop.Checkout"}]}`)
	case arguments.Get("heap_dump").Bool():
		view = "leaks"
	case tool == "capture_profile" || tool == "load_snapshot" || arguments.Get("profile").Bool():
		view = "hotspots"
	}
	return fmt.Appendf(nil, `{"result_id":"new%d","status":"completed","view":%q}`, n, view)
}
