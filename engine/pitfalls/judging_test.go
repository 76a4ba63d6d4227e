//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"perflab/analysis/result"
)

func gates(r result.Result) map[string]string {
	outcomes := map[string]string{}
	for _, gate := range r.Gates {
		outcomes[gate.Threshold] = map[bool]string{true: "passed", false: "failed"}[gate.Passed]
	}
	return outcomes
}

// inTurn answers with each handler in turn.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var n atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { handlers[int(n.Add(1)-1)%len(handlers)](w, r) }
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestChecks(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func() http.HandlerFunc {
		return inTurn(
			reply(201, `{"pad":"`+strings.Repeat("x", 200_000)+`","items":[{"id":7}],"note":"fine"}`),
			reply(201, `{"items":[{"id":8}],"note":"fine"}`),
			reply(201, `{"items":[{"id":7}]}`),
			reply(200, `{"items":[{"id":7}],"note":"fine"}`))
	}, func(t *testing.T, _ *server, req request) {
		req.ExpectStatus, req.ExpectBody, req.ExpectJSON = []string{"201"}, []string{"fine"}, []string{"items[0].id=7"}
		r := run(t, req, exactly(20, 4))
		equal(t, "succeeded", r.Succeeded, 5)
		equalCounts(t, "errors", r.Failures, failures{result.FailCheck: 10, result.FailStatus: 5})
	})
}

func TestThresholdsNeverPassByAccident(t *testing.T) {
	t.Parallel()
	type outcomes = map[string]string
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		load    load
		want    outcomes
	}{
		"a healthy run":     {sayOK, exactly(4, 1), outcomes{"p99<1h": "passed"}},
		"only failures":     {reply(500, ""), exactly(4, 1), outcomes{"p99<1h": "failed", "errors<=1%": "failed"}},
		"half are failures": {inTurn(sayOK, reply(500, "")), exactly(4, 1), outcomes{"p99<1h": "passed", "errors<=1%": "failed"}},
		"timeouts": {
			hang, load{Users: new(1), Requests: new(int64(1)), Timeout: seconds(0.2)},
			outcomes{"p99<1h": "failed", "errors<=1%": "failed"},
		},
		"no reply by the end": {
			hang, load{Users: new(1), Duration: seconds(0.6), Drain: seconds(0)},
			outcomes{"p99<1h": "failed", "requests finished": "failed"},
		},
		"the time runs out": {
			after(100 * time.Millisecond), load{Users: new(1), Duration: seconds(0.6), Requests: new(int64(1000))},
			outcomes{"p99<1h": "passed", "ran to the end": "failed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.load.Thresholds = []string{"p99<1h"}
			if got := gates(run(t, request{URL: serve(t, c.handler).url}, c.load)); !maps.Equal(got, c.want) {
				t.Errorf("gates = %v, want %v", got, c.want)
			}
		})
	}
}

func TestAbortOn(t *testing.T) {
	t.Parallel()
	t.Run("trouble after a healthy start", func(t *testing.T) {
		t.Parallel()
		var n atomic.Int64
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if n.Add(1) > 50 {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		r := run(t, request{URL: s.url}, load{Rate: new(100.0), Duration: seconds(60), AbortOn: []string{"errors>50%"}})
		if r.Status != result.Stopped || r.Error == nil || r.Error.Code != result.CodeAborted {
			t.Fatalf("the run is %s with error %v, want it aborted", r.Status, r.Error)
		}
		mentions(t, "message", r.Error.Message, "errors>50%")
		equal(t, "succeeded", r.Succeeded, 50)
		between(t, "failed", r.Failed, 1, 500)
	})
	t.Run("a few errors are no reason", func(t *testing.T) {
		t.Parallel()
		s := serve(t, inTurn(reply(500, ""), sayOK, sayOK, sayOK))
		r := run(t, request{URL: s.url}, load{Rate: new(100.0), Duration: seconds(1.5), AbortOn: []string{"errors>50%"}})
		equal(t, "status", r.Status, result.Completed)
	})
}

func TestPhasesAndServerTiming(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		w.Header().Add("Server-Timing", `db;dur=53, app;desc="a, b;dur=9";dur=47.5`)
		w.Header().Add("Server-Timing", "miss")
		_ = http.NewResponseController(w).Flush()
		after(200*time.Millisecond)(w, r)
		w.Header().Set(http.TrailerPrefix+"Server-Timing", "total;dur=250")
	}), func(t *testing.T, s *server, req request) {
		r := run(t, req, exactly(4, 2))
		allSucceed(t, r, 4)
		p := r.Phases
		handshakes := map[bool]int64{true: 2}[strings.HasPrefix(s.url, "https")]
		equal(t, "counts of the phases", [5]int64{p.DNS.Count, p.Connect.Count, p.TLS.Count, p.FirstByte.Count, p.Download.Count}, [5]int64{0, 2, handshakes, 4, 4})
		between(t, "first byte", p.FirstByte.Mean, 50, r.Latency.Mean)
		between(t, "download", p.Download.Mean, 20, r.Latency.Mean-49)
		want := map[string]result.Phase{"db": {Count: 4, Mean: 53, Max: 53}, "app": {Count: 4, Mean: 47.5, Max: 47.5}, "total": {Count: 4, Mean: 250, Max: 250}}
		if !maps.Equal(r.ServerTiming, want) {
			t.Errorf("Server-Timing = %v, want %v", r.ServerTiming, want)
		}
	})
}

func TestSamplesCarryTheTraceIDAndNoCredential(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func() http.HandlerFunc {
		var count atomic.Int64
		return func(w http.ResponseWriter, r *http.Request) {
			n := count.Add(1)
			w.Header().Set("X-Request-Id", fmt.Sprint("trace-", n))
			switch n {
			case 3:
				http.Error(w, "cannot use "+r.Header.Get("Authorization"), http.StatusBadGateway)
			case 5:
				time.Sleep(time.Second)
			}
		}
	}, func(t *testing.T, _ *server, req request) {
		req.Headers = []string{"Authorization: Bearer very-private"}
		r := run(t, req, exactly(8, 1))
		if len(r.Errors) != 1 || len(r.Slowest) != result.SlowSamples {
			t.Fatalf("there are %d failed and %d slow samples", len(r.Errors), len(r.Slowest))
		}
		equal(t, "the slowest", r.Slowest[0].TraceID, "trace-5")
		equal(t, "the failure", fmt.Sprint(r.Errors[0].Status, " ", r.Errors[0].TraceID), "502 trace-3")
		mentions(t, "body", r.Errors[0].Body, "cannot use")
		equal(t, "the result holds the token", strings.Contains(asJSON(r), "very-private"), false)
	})
}
