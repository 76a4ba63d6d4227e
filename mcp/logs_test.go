package mcp_test

import (
	"regexp"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/mcp"
)

func TestGetLogsNamesTheCause(t *testing.T) {
	s := newBench(t, mcp.Options{DemoURL: "http://127.0.0.1:1"}).session(t)
	for _, name := range []string{"PaymentService", "payment service", "支付服务", "OrderService"} {
		r := s.call("get_logs", `{"service_name": "`+name+`", "minutes_ago": 15}`)
		logs := decode[result.Logs](t, r.structured)
		for _, want := range []string{"database timeout", "SQL-Server-01", "30 seconds"} {
			if logs.RootCause == nil || !strings.Contains(logs.RootCause.Summary, want) || !strings.Contains(r.text, want) || !logs.Simulated {
				t.Fatalf("%s: want %q in %s", name, want, r.text)
			}
		}
	}
	// The call that the next step names works as it stands.
	step := decode[result.Logs](t, s.call("get_logs", `{"service_name": "inventory", "minutes_ago": "1h"}`).structured).NextStep
	arguments := regexp.MustCompile(`(\w+)=`).ReplaceAllString(step[strings.Index(step, "get_logs(")+len("get_logs("):len(step)-2], `"$1":`)
	if page := decode[result.Logs](t, s.call("get_logs", "{"+arguments+"}").structured).Page; len(page) == 0 || !strings.Contains(page[0].Cause, "OutOfMemoryError") {
		t.Errorf("%s gave %+v", step, page)
	}
}

func TestGetLogsRefusesWithTheFix(t *testing.T) {
	s := newBench(t, mcp.Options{DemoURL: "http://127.0.0.1:1"}).session(t)
	for arguments, want := range map[string]string{
		`{"service_name": "", "minutes_ago": 15}`:                        `"nearest":["InventoryService"`,
		`{"service_name": "paymnet", "minutes_ago": 15}`:                 `"nearest":["PaymentService"`,
		`{"service_name": "user"}`:                                       "Add minutes_ago",
		`{"service_name": "user", "minutes_ago": 0}`:                     "Set minutes_ago above zero",
		`{"service_name": "user", "minutes_ago": -5}`:                    "Set minutes_ago above zero",
		`{"service_name": "user", "start": "yesterday-ish"}`:             "Write start and end like",
		`{"service_name": "user", "minutes_ago": 5, "pattern_id": "p1"}`: "Leave out pattern_id",
	} {
		if r := s.call("get_logs", arguments); !r.isError || !strings.Contains(string(r.structured), want) {
			t.Errorf("%s: got %s, want %s", arguments, r.structured, want)
		}
	}
	if r := newBench(t, mcp.Options{}).session(t).call("list_services", `{}`); !strings.Contains(r.text, "No service is set up") {
		t.Errorf("without the demo, got %s", r.text)
	}
}

func TestGetLogsReadsAFileWithoutDates(t *testing.T) {
	t.Parallel()
	s := newBench(t, mcp.Options{}).session(t)
	if r := s.call("get_logs", `{"service_name":"testdata/express.log","minutes_ago":15}`); r.isError || !strings.Contains(r.text, "by adding any_time=true") {
		t.Errorf("within a window it gives %s", r.text)
	}
	r := s.call("get_logs", `{"file":"testdata/express.log","any_time":true}`)
	logs := decode[result.Logs](t, r.structured)
	if logs.Records != 4 || logs.RootCause == nil || logs.RootCause.Frame != "/app/search.js:12:7" || !strings.Contains(logs.NextStep, `service_name="testdata/express.log", any_time=true`) {
		t.Errorf("whole it gives %s", r.text)
	}
}
