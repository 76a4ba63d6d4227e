//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"regexp"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perflab/analysis/result"
)

func TestKilledRunReadsInterruptedAndFreesTheQueue(t *testing.T) {
	h := newHome(t)
	url := h.target()
	victim := h.start("run", url, "-d", "60s")
	id := h.await(sending).ID
	next := h.start("run", url, "-n", "5")
	h.await(func(r result.Result) bool { return r.QueuedBehind == id })
	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := next.Wait(); err != nil {
		t.Errorf("the next test: %v", err)
	}
	if series := document[result.Series](h, 0, "show", id, "--intervals"); series.Status != result.Interrupted || len(series.Intervals) == 0 || series.Sent == 0 {
		t.Errorf("it reads %s, with %d intervals", series.Status, len(series.Intervals))
	}
}

func TestStopAndInterruptKeepTheNumbers(t *testing.T) {
	for _, how := range []string{"stop", "Ctrl-C"} {
		t.Run(how, func(t *testing.T) {
			h := newHome(t)
			running := h.start("run", h.target(), "-d", "60s", "--json")
			if id := h.await(sending).ID; how == "stop" {
				h.result(0, "stop", id)
			} else if err := running.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			var r result.Result
			if err := running.Wait(); err != nil || json.Unmarshal([]byte(fmt.Sprint(running.Stdout)), &r) != nil || r.Status != result.Stopped || r.Succeeded == 0 {
				t.Errorf("%v\n%s", err, running.Stdout)
			}
		})
	}
}

func TestStdioServerEndsWithItsInputAndTakesTheDemoAlong(t *testing.T) {
	h := newHome(t)
	cmd := h.command("mcp", "--demo")
	cmd.Dir = "/"
	client := sdk.NewClient(&sdk.Implementation{Name: "desktop"}, nil)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil || inErr != nil || outErr != nil {
		t.Fatal(err, inErr, outErr)
	}
	session, err := client.Connect(t.Context(), &sdk.IOTransport{Reader: stdout, Writer: stdin}, nil)
	if err != nil {
		t.Fatal(err)
	}
	demo := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(session.InitializeResult().Instructions)
	go func() {
		_, _ = session.CallTool(t.Context(), &sdk.CallToolParams{
			Name: "run_load_test", Arguments: json.RawMessage(`{"url":"` + demo + `/slow-task-delay?ms=10","duration_seconds":60}`),
		})
	}()
	h.await(sending)

	defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	if _ = stdin.Close(); cmd.Wait() != nil {
		t.Errorf("the server ended with %s", cmd.ProcessState)
	}
	if r := h.result(0, "show", "latest"); r.Status != result.Stopped || r.Failed > 0 || r.StartedBy != "agent:desktop" {
		t.Errorf("the result is %s, by %s, with %d failures", r.Status, r.StartedBy, r.Failed)
	}
	if conn, err := net.Dial("tcp", demo); err == nil {
		_ = conn.Close()
		t.Error("the demo still listens")
	}
}
