//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"math"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine"
)

func TestEvenRate(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(sayOK), func(t *testing.T, s *server, req request) {
		l := exactly(100, 5)
		l.Rate = new(100.0)
		r := run(t, req, l)
		allSucceed(t, r, 100)
		between(t, "rps", r.RPS, 50, 100)
		equal(t, "requests served", s.requests.Load(), 100)
		equal(t, "lateness and service time are reported", r.Generator.Lateness != nil && r.ServiceTime != nil, true)
	})
}

func TestPoissonArrivalsVaryAroundTheRate(t *testing.T) {
	t.Parallel()
	const n = 200
	arrivals := make(chan time.Time, n)
	l := exactly(n, 1)
	l.Rate, l.Poisson = new(100.0), true
	allSucceed(t, run(t, request{URL: serve(t, func(http.ResponseWriter, *http.Request) { arrivals <- time.Now() }).url}, l), n)
	var sum, squares float64
	for last := <-arrivals; len(arrivals) > 0; {
		next := <-arrivals
		gap := next.Sub(last).Seconds()
		sum, squares, last = sum+gap, squares+gap*gap, next
	}
	// Exponential gaps deviate by as much as their mean, and even ones not at all. The bounds are over five deviations wide.
	mean := sum / (n - 1)
	between(t, "mean gap", mean, 0.006, 0.02)
	between(t, "deviation over mean", math.Sqrt(squares/(n-1)-mean*mean)/mean, 0.6, 10)
}

func TestFixedRateAddsUsersAsItNeedsThem(t *testing.T) {
	t.Parallel()
	r := run(t, request{URL: serve(t, after(300*time.Millisecond)).url}, load{Rate: new(100.0), Requests: new(int64(150))})
	allSucceed(t, r, 150)
	between(t, "users", r.Generator.Users, 25, 140)
}

func TestArrivalsThatFindNoUserAreNotSent(t *testing.T) {
	t.Parallel()
	s := serve(t, after(100*time.Millisecond))
	r := run(t, request{URL: s.url}, load{Users: new(1), Rate: new(100.0), Duration: seconds(1), Thresholds: []string{"p99<1h"}})
	between(t, "sent", r.Sent, 1, 20)
	between(t, "sent + not sent", r.Sent+r.NotSent, 99, 100)
	equal(t, "requests served", s.requests.Load(), r.Sent)
	equal(t, "rate met", *r.RateMet, false)
	equal(t, "the gate on the rate", gates(r)["rate met"], "failed")
}

func TestWarmUpIsRecordedApart(t *testing.T) {
	t.Parallel()
	var n atomic.Int64
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if n.Add(1) == 1 {
			after(time.Second)(w, r)
		}
	})
	l := exactly(20, 1)
	l.WarmUp = seconds(0.7)
	lab := openLab(t, loopback())
	r := await(t, lab, start(t, lab, request{URL: s.url}, l))
	allSucceed(t, r, 20)
	equal(t, "warm-up", r.WarmUp.Counts, result.Counts{Sent: 1, Succeeded: 1})
	between(t, "max of the warm-up", r.WarmUp.Latency.Max, 1000, 5000)
	between(t, "max", r.Latency.Max, 0, 999)
	equal(t, "connections accepted", s.connections.Load(), 1)

	intervals, err := lab.Intervals(r.ID, engine.AllIntervals)
	must(t, err)
	sent := map[result.Role]int64{}
	for _, interval := range intervals {
		sent[interval.Role] += interval.Sent
	}
	equalCounts(t, "sent in intervals", sent, map[result.Role]int64{result.RoleWarmUp: 1, result.RoleMeasured: 20})
}

func TestStopKeepsWhatWasMeasuredAndFailsTheGate(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(after(5*time.Millisecond)), func(t *testing.T, s *server, req request) {
		lab, l := openLab(t, loopback()), forAMinute()
		l.Thresholds = []string{"p99<1h"}
		id := start(t, lab, req, l)
		eventually(t, "requests before the stop", func() int64 { return min(s.requests.Load(), 10) }, 10)
		_, err := lab.Stop(id)
		must(t, err)
		r := await(t, lab, id)
		equal(t, "status", r.Status, result.Stopped)
		equal(t, "failed", r.Failed, 0)
		equal(t, "requests served", s.requests.Load(), r.Sent)
		equal(t, "the gate on the end", gates(r)["ran to the end"], "failed")
	})
}
