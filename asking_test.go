package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perflab/engine/testbed"
)

// asks checks the exit code of perflab ask, and that its answer holds every part.
func (h home) asks(code int, args []string, parts ...string) outcome {
	h.t.Helper()
	o := h.run(append([]string{"ask"}, args...)...)
	if o.code != code {
		h.t.Errorf("%q gave %+v, want exit %d", args, o, code)
	}
	for _, part := range parts {
		if !strings.Contains(o.stdout, part) {
			h.t.Errorf("%q gave %+v, want %q", args, o, part)
		}
	}
	return o
}

func TestAskFindsTheCauseInEitherLanguage(t *testing.T) {
	h := newHome(t)
	for question, parts := range map[string][]string{
		"Why has the payment service been returning HTTP 500 for the last 15 minutes?": {"database timeout", "SQL-Server-01", "30 seconds"},
		"为什么支付服务在过去 15 分钟内一直返回 HTTP 500 错误？":                                           {"数据库超时", "SQL-Server-01", "30 秒"},
	} {
		if o := h.asks(0, []string{"--demo", question}, parts...); !strings.Contains(o.stderr, `→ get_logs {"minutes_ago":15,"service_name":"PaymentService"}`) {
			t.Errorf("%s led to:\n%s", question, o.stderr)
		}
	}
}

func TestAskWantsAServiceBeforeItReadsLogs(t *testing.T) {
	h := newHome(t)
	if o := h.asks(2, []string{"--demo", "Why is it failing?"}, "Which service", "PaymentService"); strings.Contains(o.stderr, "get_logs") {
		t.Errorf("it guessed:\n%s", o.stderr)
	}
}

func TestAskExplainsThatTheServerIsDown(t *testing.T) {
	h := newHome(t)
	closed, err := testbed.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	o := h.asks(1, []string{"--server", closed[0], "Why is the payment service failing?"})
	if !strings.Contains(o.stderr, "I could not investigate") || !strings.Contains(o.stderr, "perflab serve") || strings.Contains(o.stderr, "dial tcp") {
		t.Errorf("it said:\n%s", o.stderr)
	}
}

func TestAskTriesAndRunsAPlan(t *testing.T) {
	h := newHome(t)
	url := h.target()
	for name, plan := range map[string]string{
		"shop.yaml": "base_url: " + url + "\nload: {users: 1, requests: 4}\nsteps:\n  - {name: browse, url: /a}\n  - {name: pay, url: /b}\n",
		"bad.yaml":  "base_url: " + url + "\nsteps:\n  - {url: /a, think: soon}\n  - {url: /b, think: later}\n",
	} {
		if err := os.WriteFile(filepath.Join(h.dir, name), []byte(plan), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h.asks(0, []string{"--root", h.dir, "dry-run shop.yaml against " + url}, "every step passed", "- pay: 200")
	h.asks(0, []string{"--root", h.dir, "run shop.yaml"}, "4 succeeded", "The slowest step is")
	h.asks(1, []string{"--root", h.dir, "run bad.yaml"}, "Line 3", "Line 4")
}

func TestWhatIsTypedInTheWrongPlaceIsMasked(t *testing.T) {
	h := newHome(t)
	url := h.target() + "/?token=marked7Secret"
	for _, args := range [][]string{
		{"ask", "--json", "send 1 request to " + url + ` with header "Authorization: Bearer marked7Secret"`}, {"ask", url},
		{"show", url}, {"profile", "./x?token=marked7Secret"},
	} {
		if o := h.run(args...); strings.Contains(o.stdout+o.stderr, "marked7Secret") || !strings.Contains(o.stdout+o.stderr, "token=") {
			t.Errorf("%q gave %+v", args, o)
		}
	}
}
