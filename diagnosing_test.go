//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/testbed"
)

// demo starts the sample API in a process of its own.
func (h home) demo() (address string, pid int) {
	addresses, err := testbed.FreeAddresses(1)
	if err != nil {
		h.t.Fatal(err)
	}
	server := h.start("demo", "--listen", addresses[0])
	if err := testbed.AwaitListener(addresses[0]); err != nil {
		h.t.Fatal(err)
	}
	return addresses[0], server.Process.Pid
}

func TestDiagnosisFindsAPoolAndItsProcess(t *testing.T) {
	h := newHome(t)
	address, pid := h.demo()
	r := h.result(0, "diagnose", address+"/slow-thread-sleep?ms=80", "-d", "8")
	if r.Cause != result.CauseConcurrencyLimit || r.ConcurrencyLimit < 3 || r.ConcurrencyLimit > 5 || r.Server.PID != pid || r.Server.Runtime != result.Go {
		t.Errorf("%+v on %+v:\n%s", r.Diagnosis, r.Server, h.run("show", r.ID).stdout)
	}
	if series := document[result.Series](h, 0, "show", r.ID, "--intervals"); series.Intervals[0].MemoryMB == 0 {
		t.Errorf("the first interval is %+v", series.Intervals[0])
	}
	if page := h.run("report", "-f", "html").stdout; !strings.Contains(page, "Throughput against users") {
		t.Error("the report has no curve")
	}
}

func TestDiagnosisBacksOffAndCountsEveryRequest(t *testing.T) {
	h := newHome(t)
	var inFlight, seen atomic.Int64
	url := h.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/work" {
			http.NotFound(w, r)
			return
		}
		seen.Add(1)
		defer inFlight.Add(-1)
		full := inFlight.Add(1) > 5
		if time.Sleep(20 * time.Millisecond); full {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	r := h.result(0, "diagnose", url+"/work", "-d", "8")
	var sent int64
	for _, step := range r.Curve {
		if sent += step.Sent; step.Users > 16 {
			t.Errorf("it went on to %d users", step.Users)
		}
	}
	if r.Cause != result.CauseErrors || !strings.Contains(r.Findings[0].Summary, "fail under load") || sent != seen.Load() {
		t.Errorf("%d counted of %d:\n%s", sent, seen.Load(), h.run("show", r.ID).stdout)
	}
}

func TestCapacityFindsALimitOrSaysAtLeast(t *testing.T) {
	h := newHome(t)
	address, _ := h.demo()
	// Four workers of 100 ms serve just under 40 a second.
	url := address + "/slow-thread-sleep?ms=100"
	if r := h.result(0, "capacity", url, "--slo", "p50<2s", "--step", "1"); r.MaxRPS < 25 || r.MaxRPS > 44 || r.AtLeast {
		t.Error(h.run("show", r.ID).stdout)
	}
	if r := h.result(0, "capacity", url, "--slo", "p50<2s", "--step", "1", "--max-rate", "6"); r.MaxRPS != 6 || !r.AtLeast || r.LimitedBy != result.LimitMaxRate {
		t.Error(h.run("show", r.ID).stdout)
	}
}

func TestTheProcessBehindAProxyIsTheOneWatched(t *testing.T) {
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skip("nginx is not installed")
	}
	h := newHome(t)
	upstream, pid := h.demo()
	front, err := testbed.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	h.write("nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
		http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
		server { listen %s; location /own { return 200; } location / { proxy_pass http://%s; } } }`, front[0], upstream))
	proxy := exec.Command("nginx", "-p", h.dir, "-c", "nginx.conf", "-e", "error.log")
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = proxy.Process.Kill(), proxy.Wait() })
	if err := testbed.AwaitListener(front[0]); err != nil {
		t.Fatal(err)
	}
	if s := h.result(0, "run", front[0]+"/slow-task-delay?ms=1500", "-d", "2", "-c", "2").Server; s.PID != pid || s.Forwarder != "nginx" || s.Opaque() {
		t.Errorf("behind the proxy it watched %+v", s)
	}
	if s := h.result(0, "run", front[0]+"/own", "-n", "5").Server; s.PID != proxy.Process.Pid || !s.Opaque() {
		t.Errorf("without an upstream it watched %+v", s)
	}
	if s := h.result(0, "run", front[0]+"/own", "-n", "5", "--pid", strconv.Itoa(pid)).Server; s.PID != pid {
		t.Errorf("with --pid it watched %+v", s)
	}
}

func TestMetricsAreReachedAsThePlanIs(t *testing.T) {
	h := newHome(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "jvm_threads_live_threads 33") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "plan.yaml")
	if err := os.WriteFile(file, []byte("insecure: true\nsteps:\n  - url: "+server.URL+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s := h.result(0, "run", file, "-n", "5", "--metrics", server.URL).Server; s == nil || s.Runtime != result.JVM {
		t.Errorf("it watched %+v", s)
	}
}

func TestMetricsAreWatchedWithoutTheirCredentialBeingStored(t *testing.T) {
	h := newHome(t)
	metrics := h.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "jvm_threads_live_threads 33") })
	url := h.target()
	if s := h.result(0, "run", url, "-n", "5", "--metrics", metrics+"?token=hunter2").Server; s.Runtime != result.JVM || s.Metrics != metrics+"?token=***" {
		t.Errorf("it watched %+v", s)
	}
	if stored, err := os.ReadFile(filepath.Join(h.dir, "perflab.db")); err != nil || strings.Contains(string(stored), "hunter2") {
		t.Errorf("the store holds the credential (%v)", err)
	}
	for _, c := range []struct{ args, want string }{
		{"run URL --metrics URL", "serves no Prometheus metrics"}, {"diagnose URL --pid 99999999", "no process"}, {"diagnose URL -d 1", "cannot be made"},
		{"capacity URL --slo p99>1s", "no upper bound"}, {"capacity URL --step 0.1", "do not fit"}, {"diagnose URL --baseline none", "there is no result"},
	} {
		if problem := document[result.Error](h, 2, strings.Fields(strings.ReplaceAll(c.args, "URL", url))...); !strings.Contains(problem.Message, c.want) {
			t.Errorf("%s: %s", c.args, problem.Message)
		}
	}
}

func TestAServerThatDoesNotAnswerGetsNoOtherCause(t *testing.T) {
	for _, command := range []string{"diagnose", "capacity"} {
		t.Run(command, func(t *testing.T) {
			h := newHome(t)
			url := h.serve(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/hang" {
					<-r.Context().Done()
				}
				time.Sleep(20 * time.Millisecond)
				http.Error(w, "broken", http.StatusInternalServerError)
			})
			for path, want := range map[string]string{"/hang": "does not answer", "/fail": `status 500 "broken`} {
				r := h.result(1, command, url+path, "-d", "4", "-m", "1.2")
				if len(r.Findings) != 1 || r.Findings[0].Cause != result.CauseErrors || !strings.Contains(r.Findings[0].Summary+strings.Join(r.Findings[0].Evidence, " "), want) {
					t.Error(h.run("show", r.ID).stdout)
				}
			}
		})
	}
}

func TestASearchWithoutAnAnswerFails(t *testing.T) {
	h := newHome(t)
	url := h.target() + "?wait=30ms"
	if r := h.result(1, "capacity", url, "-d", "2"); r.Error == nil || !strings.Contains(r.Error.Fix, "--duration") {
		t.Errorf("without time it is %s", r.Status)
	}
	if r := h.result(1, "capacity", url, "--slo", "p50<1ms", "--step", "1"); r.MaxRPS != 0 || r.AtLeast || r.LimitedBy != result.LimitLatency {
		t.Error(r.Answer)
	}
}
