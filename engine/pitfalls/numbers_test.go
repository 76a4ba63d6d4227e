//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

func TestExactlyTheRequestsAskedFor(t *testing.T) {
	for n, users := range map[int64]int{1000: 120, 3: 10} {
		t.Run(fmt.Sprint(n, " over ", users), func(t *testing.T) {
			everyProtocol(t, stateless(sayOK), func(t *testing.T, s *server, req request) {
				allSucceed(t, run(t, req, exactly(n, users)), n)
				equal(t, "requests served", s.requests.Load(), n)
			})
		})
	}
}

func TestEveryRequestHangsPastTheTimeout(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(hang), func(t *testing.T, _ *server, req request) {
		l := exactly(3, 3)
		l.Timeout = seconds(1)
		r := run(t, req, l)
		equalCounts(t, "errors", r.Failures, failures{result.FailTimeout: 3})
		between(t, "min", r.Latency.Min, 1000, 3000)
		equal(t, "figures that are lower bounds", len(r.Latency.LowerBound), len(r.Latency.Figures()))
		equal(t, "rps", r.RPS, 0)
	})
}

func TestQuick503sAmongSlowSuccesses(t *testing.T) {
	t.Parallel()
	var n atomic.Int64
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if n.Add(1)%10 == 0 {
			after(time.Second)(w, r)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	r := run(t, request{URL: s.url}, exactly(50, 10))
	equalCounts(t, "statuses", r.Statuses, statuses{200: 5, 503: 45})
	between(t, "p50", r.Latency.P50, 1000, 2000)
	between(t, "p50 of failures", r.FailureLatency.P50, 0, 900)
	between(t, "rps", r.RPS, 1, 5)
}

func TestRequestsInFlightAtTheDeadline(t *testing.T) {
	t.Parallel()
	t.Run("finish if they can", func(t *testing.T) {
		t.Parallel()
		everyProtocol(t, stateless(after(time.Second)), func(t *testing.T, _ *server, req request) {
			r := run(t, req, load{Users: new(4), Duration: seconds(0.7)})
			allSucceed(t, r, 4)
			between(t, "rps", r.RPS, 1, 4)
		})
	})
	t.Run("or are unfinished", func(t *testing.T) {
		t.Parallel()
		everyProtocol(t, stateless(hang), func(t *testing.T, s *server, req request) {
			r := run(t, req, load{Users: new(4), Duration: seconds(0.7), Drain: seconds(0.2)})
			equal(t, "counts", r.Counts, result.Counts{Sent: 4, Unfinished: 4})
			equal(t, "p50 is a lower bound", r.Latency.IsLowerBound("p50"), true)
			eventually(t, "requests served", s.requests.Load, 4)
		})
	})
	t.Run("and a backlog that never left is not among them", func(t *testing.T) {
		t.Parallel()
		s := serve(t, hang)
		r := run(t, request{URL: s.url}, load{Users: new(2), Rate: new(200.0), Duration: seconds(0.7), Drain: seconds(0)})
		equal(t, "sent and unfinished", [2]int64{r.Sent, r.Unfinished}, [2]int64{2, 2})
		between(t, "not sent", r.NotSent, 136, 139)
	})
}

// It runs alone, because it needs the spare CPU to work off the backlog.
func TestServerFreezesForASecondUnderAFixedRate(t *testing.T) {
	var frozen sync.RWMutex
	var n atomic.Int64
	s := scripted(t, func(p *peer) {
		for p.next() {
			if n.Add(1) == 2000 {
				frozen.Lock()
				time.Sleep(time.Second)
				frozen.Unlock()
			}
			frozen.RLock()
			p.say(okReply)
			frozen.RUnlock()
		}
	})
	r := run(t, request{URL: s.url}, load{Users: new(10), Rate: new(1000.0), Duration: seconds(5)})
	between(t, "arrivals", r.Sent+r.NotSent, 4800, 5000)
	// A busy machine can only lengthen the waits. Omission would give about 1 ms.
	between(t, "p90", r.Latency.P90, 400, r.Latency.Max)
	between(t, "max", r.Latency.Max, 1000, 5000)
	between(t, "p90 of service time", r.ServiceTime.P90, 0, 300)
}

func TestRateBelowOneOrBelowTheUsers(t *testing.T) {
	t.Parallel()
	for rate, want := range map[float64]int64{0.5: 2, 2: 6} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			t.Parallel()
			arrivals := make(chan time.Time, 100)
			s := serve(t, func(http.ResponseWriter, *http.Request) { arrivals <- time.Now() })
			r := run(t, request{URL: s.url}, load{Users: new(50), Rate: &rate, Duration: seconds(3)})
			allSucceed(t, r, want)
			for n := range want {
				// A request may be late on a busy machine, but never early.
				due := float64(n) / rate
				between(t, "arrival", (<-arrivals).Sub(r.StartedAt).Seconds(), due-0.01, due+1.9)
			}
		})
	}
}

func TestFiveSamples(t *testing.T) {
	t.Parallel()
	r := run(t, request{URL: serve(t, sayOK).url}, exactly(5, 1))
	allSucceed(t, r, 5)
	equal(t, "p99", r.Latency.P99, r.Latency.Max)
	mentions(t, "notes", strings.Join(r.Notes, " "), "5 samples")
}

func TestFiftyMillionSamples(t *testing.T) {
	var meter result.Meter
	var total result.Histogram
	// Each round holds every microsecond up to a second once.
	round := func() {
		for n := range 1_000_000 {
			meter.Record(time.Duration(n+1) * time.Microsecond)
		}
		meter.DrainInto(&total)
	}
	round()
	between(t, "bytes allocated after the first million", allocated(func() {
		for range 49 {
			round()
		}
	}), 0, 1<<20)
	l := result.LatencyOf(total, result.Span{})
	equal(t, "count", total.Span().Count, 50_000_000)
	equal(t, "min, mean and max", [3]float64{l.Min, l.Mean, l.Max}, [3]float64{0.001, 500, 1000})
	between(t, "p50", l.P50, 499.5, 500.5)
	between(t, "p99", l.P99, 989, 991)
}

func TestErrorTextsThatHoldAPortAreGrouped(t *testing.T) {
	t.Parallel()
	var port atomic.Int64
	network := loopback()
	network.Dial = func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
		if n := int(port.Add(1)); n%2 == 0 {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Source: &net.TCPAddr{Port: 40000 + n}, Err: syscall.ECONNREFUSED}
		}
		return loopback().Dial(ctx, host, addr)
	}
	s := scripted(t, func(p *peer) {
		if p.next(); p.server.requests.Load() == 1 {
			p.say(okReply)
		} else {
			_ = p.SetLinger(0)
		}
	})
	r := runOn(t, network, request{URL: s.url, NewConnections: true}, exactly(21, 1))
	equalCounts(t, "errors", r.Failures, failures{result.FailRefused: 10, result.FailReset: 10})
	equal(t, "samples", len(r.Errors), 2)
}

// runsOut grants so many connections, and then fails as the kernel does.
func runsOut(granted int64, errno syscall.Errno) wire.Network {
	var dials atomic.Int64
	network := loopback()
	network.Dial = func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
		if dials.Add(1) > granted {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", errno)}
		}
		return loopback().Dial(ctx, host, addr)
	}
	return network
}

func TestOutOfFileDescriptorsOrPorts(t *testing.T) {
	t.Parallel()
	for errno, fix := range map[syscall.Errno]string{syscall.EMFILE: "ulimit -n", syscall.EADDRNOTAVAIL: "ip_local_port_range"} {
		for _, way := range []string{"directly", "by proxy"} {
			t.Run(errno.Error()+" "+way, func(t *testing.T) {
				t.Parallel()
				s := serve(t, sayOK)
				req := request{URL: s.url, NewConnections: true}
				if way == "by proxy" {
					req.Proxy = s.url
				}
				r := runOn(t, runsOut(5, errno), req, exactly(8, 1))
				equal(t, "counts", r.Counts, result.Counts{Sent: 5, Succeeded: 5, NotSent: 3})
				mentions(t, "advice", finding(t, r, result.CauseGeneratorLimit).Advice[0], fix)
				noFinding(t, r, result.CauseErrors)
				givesUp(t, runOn(t, runsOut(0, errno), req, forAMinute()), result.CodeUnreachable, "this machine", fix)
			})
		}
	}
}
