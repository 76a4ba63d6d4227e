package dashboard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
	"perflab/engine"
)

const hostile = "\x1b[2J\x1b]0;owned\a"

var logsEnd = time.Date(2027, 1, 4, 9, 30, 0, 5e6, time.UTC)

// fixedLogs answers the same whatever the analysis does, and keeps what it was asked.
type fixedLogs struct {
	asked    []engine.LogsRequest
	contexts []context.Context
}

func (*fixedLogs) Services(engine.Caller) (result.Services, error) {
	return result.Services{Services: []result.Service{
		{Name: "payments", Source: "simulated Elasticsearch", Simulated: true, Aliases: []string{"支付服务"}},
		{Name: "ledger", Source: "loki", URLs: []string{"http://localhost:8080"}}, {Name: "idle", Source: "files"}, {Name: "down", Source: "docker"},
	}}, nil
}

func timeoutRecord(n int) result.LogRecord {
	return result.LogRecord{
		Origin: "payments.log", Line: int64(100 + n), Time: logsEnd.Add(time.Duration(n-700) * time.Second), Level: result.LogError,
		Message: fmt.Sprintf("Order %d: timeout after 30000ms on db-1", n), Cause: "SocketTimeoutException: Read timed out",
		Detail: "SQLException: no connection\n\tat Pool.get(Pool.java:88)\nCaused by: SocketTimeoutException: Read timed out\n\tat Socket.read" + hostile,
	}
}

func (f *fixedLogs) Logs(ctx context.Context, _ engine.Caller, req engine.LogsRequest) (result.Logs, error) {
	f.asked, f.contexts = append(f.asked, req), append(f.contexts, ctx)
	from, steady := logsEnd.Add(-usualWindow.Duration()), slices.Repeat([]int64{9, 12, 10, 3, 2, 5}, 8)
	logs := result.Logs{
		Service: req.Service, Source: "loki", From: from, Until: logsEnd, Complete: true, Records: 1_200_748, PatternCount: 3, Levels: map[string]int64{"error": 700},
		Patterns: []result.Pattern{
			{
				ID: "p1", Template: "Order <*>: timeout after 30000ms on db-1", Example: timeoutRecord(0).Message, Level: result.LogError, Count: 700, Trend: result.TrendNew,
				First: timeoutRecord(0).Time, Last: logsEnd, Series: append(make([]int64, 12), steady[:36]...),
			},
			{ID: "p2", Template: strings.Repeat("支付请求失败，正在重试 ", 9), Level: result.LogWarn, Count: 48, Trend: result.TrendSurged, First: from, Last: logsEnd, Series: steady},
			{ID: "p3", Template: "GET /" + hostile, Level: result.LogInfo, Count: 1_200_000},
		},
	}
	switch req.Service {
	case "down":
		return result.Logs{}, result.Errorf(result.CodeSource, "the source is slow").WithFix("Ask for a shorter window.")
	case "idle":
		return result.Logs{Service: req.Service, Source: "idle.log", From: from, Until: logsEnd, Complete: true}, nil
	case "ledger":
		logs.Complete, logs.Gaps = false, []string{"the budget of records ran out" + hostile}
		logs.SlowSQL = []result.Statement{{Text: "SELECT " + strings.Repeat("amount, ", 12) + "id FROM entries WHERE id = ?" + hostile, Count: 40, TotalMS: 9000, MeanMS: 225, MaxMS: 800}}
	default:
		logs.Simulated, logs.RootCause = true, &result.RootCause{
			Summary:    "A database timeout on db-1 after 30 seconds. It first appeared at 09:18:20 UTC and came 700 times." + hostile,
			Confidence: result.High, Evidence: []result.LogRecord{timeoutRecord(0)}, Frame: "Pool.get(Pool.java:88)", Advice: "Check its health and its load.",
		}
	}
	return logs, nil
}

func (f *fixedLogs) Records(_ context.Context, _ engine.Caller, req engine.LogsRequest, emit func(result.LogRecord) error) (gaps []string, err error) {
	f.asked = append(f.asked, req)
	for n := 0; n < 700 && err == nil; n++ {
		err = emit(timeoutRecord(n))
	}
	return nil, err
}

func showFixedLogs(t *testing.T, keys string) (still, *fixedLogs) {
	t.Helper()
	s, logs := newStill(t, false), &fixedLogs{}
	s.logs = logs
	s.show(keys, 80, 24)
	return s, logs
}

func (s still) shows(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if screen := ansi.Strip(s.View().Content); !strings.Contains(screen, text) {
			t.Fatalf("the screen lacks %q:\n%s", text, screen)
		}
	}
}

// hold presses a key, and leaves its command for the test to run.
func (s still) hold(r rune) tea.Cmd {
	_, cmd := s.Update(keyPress(r))
	return cmd
}

func TestOnlyThePersonHasLogsRead(t *testing.T) {
	s, logs := showFixedLogs(t, "Ll")
	s.send(s.snapshot()().(snapshotMsg).content)
	s.send(tea.WindowSizeMsg{Width: 100, Height: 30})
	s.typeText("j??e\x1b/db-1")
	if len(logs.asked) != 1 {
		t.Fatalf("they were read %d times", len(logs.asked))
	}
	s.typeText("\rvv+")
	s.shows(t, "last 1 h · warn and up · /db-1", "2 of 3")
	if last := logs.asked[len(logs.asked)-1]; last.Text != "db-1" || last.Level != "warn" || *last.Since != hour || !last.Whole {
		t.Errorf("the last request is %+v", last)
	}
	s.typeText("\x1b")
	s.shows(t, "warn and up \n")
}

func TestAReadThatIsReplacedOrLeftIsCancelledAndIgnored(t *testing.T) {
	s, logs := showFixedLogs(t, "Ll")
	stale, latest := s.hold('+'), s.hold('+')
	s.send(stale())
	s.shows(t, "reading…", "Root cause")
	if logs.contexts[1].Err() == nil {
		t.Error("the replaced read goes on")
	}
	s.typeText("?")
	s.send(latest()) // under the help
	if s.typeText("?"); strings.Contains(s.View().Content, "reading…") {
		t.Error("an answer was lost")
	}
	left := s.hold('r')
	s.typeText("L")
	if left(); logs.contexts[3].Err() == nil {
		t.Error("the read that was left goes on")
	}
}

func TestRecordsArePagedInTheWindowOfTheirPattern(t *testing.T) {
	s, logs := showFixedLogs(t, "LllGGGG")
	s.shows(t, "700 of 700", "Order 699:")
	if len(logs.asked) != 4 {
		t.Fatalf("three pages took %d reads", len(logs.asked)-1)
	}
	for _, req := range logs.asked[1:] {
		if req.Since != nil || req.From != "2027-01-04T09:15:00.005Z" || req.Until != "2027-01-04T09:30:00.005Z" || req.PatternID != "p1" {
			t.Errorf("a page was asked for with %+v", req)
		}
	}
}

func TestAResultLeadsToItsLogs(t *testing.T) {
	s, logs := newStill(t, true), &fixedLogs{}
	s.logs = logs
	s.show("l", 80, 24)
	answer, _ := logs.Logs(t.Context(), person, engine.LogsRequest{})
	run := *s.top().(*detailScreen).detail
	run.Logged = &result.Logged{Service: "payments", RootCause: answer.RootCause, Surged: answer.Patterns[:1]}
	s.send(detailMsg{id: run.ID, detail: &run})
	s.typeText(strings.Repeat("j", 22))
	s.shows(t, "What payments logged", "Root cause", "Order <*>")
	s.typeText("L+")
	s.shows(t, "1 h to the end of "+run.ID)
	s.typeText("-")
	s.shows(t, "during "+run.ID)
	if own, wider := logs.asked[1], logs.asked[2]; own.ResultID != run.ID || own.Service != "payments" || wider.ResultID != "" || wider.Until != exactTime(logsEnd) {
		t.Errorf("the requests are %+v", logs.asked[1:])
	}
}

func TestAFileIsReadByTheEngine(t *testing.T) {
	s, path := newStill(t, false), filepath.Join(t.TempDir(), "app.log")
	s.show("L", 80, 24)
	s.shows(t, "No service is set up", "services:")
	s.typeText("f" + path + "\r")
	s.shows(t, "there is no log file", "Press r to try again")
	if err := os.WriteFile(path, []byte("2027-01-04T09:00:00Z ERROR disk is full\n2027-01-04T09:10:00Z ERROR disk is full\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.typeText("r")
	s.shows(t, "all of it", "2 records")
	s.typeText("-")
	s.shows(t, "its last 5 min", "1 record")
	s.typeText("l")
	s.shows(t, "app.log:2", "1 of 1")
}
