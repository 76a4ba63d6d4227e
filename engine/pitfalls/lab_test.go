package pitfalls

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/wire"
)

func TestMain(m *testing.M) {
	settings, err := os.MkdirTemp("", "pitfalls")
	if err == nil {
		err = os.Setenv("XDG_CONFIG_HOME", settings)
	}
	if err == nil {
		// Parallel tests here mostly sleep, so more can run than there are cores. The command line still overrides this.
		err = flag.Set("test.parallel", "6")
	}
	if err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(settings)
		os.Exit(code)
	}))
}

type (
	request  = result.Request
	load     = engine.LoadRequest
	failures = map[result.Failure]int64
	statuses = map[int]int64
)

func seconds(s result.Seconds) *result.Seconds { return &s }

// exactly is n requests over so many users.
func exactly(n int64, users int) load {
	return load{Requests: &n, Users: &users, Timeout: seconds(20)}
}

// forAMinute is a load that the test expects something else to end.
func forAMinute() load { return load{Duration: seconds(60), Users: new(2)} }

// loopback knows no names, and dials nothing beyond this machine.
func loopback() wire.Network {
	return wire.Network{
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		},
		Dial: func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
			if !addr.Addr().IsLoopback() {
				return nil, fmt.Errorf("the test dialled %s", addr)
			}
			return wire.System().Dial(ctx, host, addr)
		},
	}
}

func openLab(t *testing.T, network wire.Network) *engine.Lab {
	t.Helper()
	lab, err := engine.Open(engine.Options{DataDir: t.TempDir(), Root: t.TempDir(), Network: &network})
	must(t, err)
	t.Cleanup(func() { must(t, lab.Close()) })
	return lab
}

func start(t *testing.T, lab *engine.Lab, req request, l load) string {
	t.Helper()
	r, err := lab.StartRun(t.Context(), engine.Caller{Name: "test"}, engine.RunRequest{Request: req, Load: l})
	must(t, err)
	return r.ID
}

// await returns the result once it has ended, and checks what holds of every run.
func await(t *testing.T, lab *engine.Lab, id string) result.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	r, err := lab.Wait(ctx, id, nil)
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(asJSON(r))
		}
	})
	if r.Status.Active() || r.Run == nil {
		t.Fatalf("the run is %s", r.Status)
	}
	equal(t, "succeeded + failed + unfinished", r.Succeeded+r.Failed+r.Unfinished, r.Sent)
	var failed int64
	for _, n := range r.Failures {
		failed += n
	}
	equal(t, "the sum of errors", failed, r.Failed)
	if l := r.Latency; l != nil && !slices.IsSorted([]float64{l.Min, l.P50, l.P90, l.P95, l.P99, l.P999, l.Max}) {
		t.Errorf("the percentiles are out of order: %+v", *l)
	}
	return r
}

func runOn(t *testing.T, network wire.Network, req request, l load) result.Result {
	t.Helper()
	lab := openLab(t, network)
	return await(t, lab, start(t, lab, req, l))
}

func run(t *testing.T, req request, l load) result.Result {
	t.Helper()
	return runOn(t, loopback(), req, l)
}

func asJSON(r result.Result) string {
	text, _ := json.Marshal(r) // the store has already encoded it
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func equalCounts[K comparable](t *testing.T, what string, got, want map[K]int64) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func between[N int | int64 | float64 | result.Seconds](t *testing.T, what string, got, low, high N) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s = %v, want %v to %v", what, got, low, high)
	}
}

func mentions(t *testing.T, what, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%s = %q, want it to mention %q", what, text, want)
	}
}

func allSucceed(t *testing.T, r result.Result, n int64) {
	t.Helper()
	if r.Status != result.Completed || r.Counts != (result.Counts{Sent: n, Succeeded: n}) {
		t.Fatalf("the run is %s with %+v and errors %v, want %d successes", r.Status, r.Counts, r.Failures, n)
	}
}

func finding(t *testing.T, r result.Result, cause result.Cause) result.Finding {
	t.Helper()
	i := slices.IndexFunc(r.Findings, func(f result.Finding) bool { return f.Cause == cause })
	if i < 0 {
		t.Fatalf("there is no finding of %s", cause)
	}
	return r.Findings[i]
}

func noFinding(t *testing.T, r result.Result, cause result.Cause) {
	t.Helper()
	if slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Cause == cause }) {
		t.Errorf("there is a finding of %s", cause)
	}
}

// givesUp asserts that a long run failed early, with no throughput, and said why and what to do.
func givesUp(t *testing.T, r result.Result, code result.Code, cause, fix string) {
	t.Helper()
	if r.Status != result.Failed || r.Error == nil {
		t.Fatalf("the run is %s with error %v, want it failed", r.Status, r.Error)
	}
	equal(t, "code", r.Error.Code, code)
	mentions(t, "message", r.Error.Message, cause)
	mentions(t, "fix", r.Error.Fix, fix)
	equal(t, "rps", r.RPS, 0)
	between(t, "seconds of load", r.Measured, 0, 2)
}

// eventually waits for a count that a server writes after its reply.
func eventually(t *testing.T, what string, count func() int64, want int64) {
	t.Helper()
	for end := time.Now().Add(5 * time.Second); count() < want && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
	equal(t, what, count(), want)
}
