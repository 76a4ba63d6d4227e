package experiment

import (
	"context"
	"fmt"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

// The shares of a diagnosis's time.
const (
	aloneShare   = 0.1
	stepShare    = 0.045
	rampShare    = 0.5
	holdShare    = 0.3
	recheckShare = 0.07
)

// mostGrowth is the memory that a ramp may make its target take, so that finding a leak does not kill the server.
const mostGrowth = 400e6

// Diagnose varies the load to find out why a target is slow: one user, rising
// concurrency, a steady hold, and one user again. r's load gives the most users and the time for all of it.
func Diagnose(ctx context.Context, r result.Result, journal Journal, target Target) result.Result {
	budget := r.Load.Duration
	s := newStepper(ctx, r, journal, target, budget)
	defer s.close()

	first := s.users(1, aloneShare*budget)
	first.Drain = first.Timeout
	alone := s.step(result.RoleMeasured, first, nil)
	s.check(s.hopeless(s.ctx, true))
	if alone.Tally.Succeeded > 0 {
		latency := result.Seconds(alone.Tally.Latency.Span().Mean().Seconds())
		s.ramp(alone, latency)
		recheck := max(recheckShare*budget, min(1.5*latency, 2*aloneShare*budget))
		s.hold(max(budget-s.spent()-recheck-2*latency, holdShare*budget))
		last := s.step(result.RoleRecheck, s.users(1, recheck), nil)
		if t := &last.Tally; t.Connections*2 > t.Sent && t.Sent > 2 {
			const probes, least = 5, 0.01
			for n := 0; n < probes && (n < 1 || s.spent() < budget); n++ {
				s.single(least + result.Seconds(t.Latency.Quantile(0.5).Seconds()))
			}
		}
	}
	spent := s.spent()
	s.profile()

	if r = s.finish(); r.Status != result.Failed {
		a := diagnose.Analyse(s.record(r), "")
		r.Diagnosis, r.Findings, r.Notes = &a.Diagnosis, a.Findings, append(a.Notes, r.Notes...)
		if spent > 1.25*budget+1 {
			r.Notes = append(r.Notes, fmt.Sprintf("It took %.0f s in place of %g, because each step has to outlast a request and wait for the last.", spent, budget))
		}
	}
	return r
}

// ramp multiplies the users until the server has shown its limit, or starts to fail.
func (s *stepper) ramp(alone result.Segment, latency result.Seconds) {
	const doublings = 8
	budget, most := s.r.Load.Duration, s.r.Load.Users
	// A step has to outlast one request, since each user's first meets an empty queue.
	length, factor := max(stepShare*budget, 1.3*latency), 2
	if doublings*(length+latency) > rampShare*budget {
		factor = 4
	}
	failing := func(segment *result.Segment) bool { return diagnose.FailsMore(segment, &alone) }
	swollen := func(segment *result.Segment) bool {
		return alone.Usage.Memory > 0 && segment.Usage.Memory-alone.Usage.Memory > mostGrowth
	}
	for users := 1; users < most && s.ctx.Err() == nil; {
		users = min(users*factor, most)
		step := s.step(result.RoleMeasured, s.users(users, length), func(segment *result.Segment) bool {
			return swollen(segment) || failing(segment) && segment.Measured.Seconds() > float64(length)/2
		})
		if failing(&step) || swollen(&step) || s.spent() > (aloneShare+rampShare)*budget || diagnose.SeenEnough(s.record(s.r), factor) {
			return
		}
	}
}

// hold sends at a fixed rate, well below the most that the server managed. No
// queue then hides a tail or a trend, and arrivals go on through a stall, which shows as silence.
func (s *stepper) hold(length result.Seconds) {
	const share, fastest = 0.5, 5000
	var peak float64
	var sent int64
	for _, step := range s.r.Curve {
		peak, sent = max(peak, step.RPS), sent+step.Sent
	}
	l := s.users(s.r.Load.Users, length)
	l.Rate, l.GrowUsers, l.RateCap = min(share*peak, fastest), true, 0
	if first, last := s.segments[0].Usage.Memory, s.segments[len(s.segments)-1].Usage.Memory; first > 0 && last > first {
		l.Rate = min(l.Rate, mostGrowth/float64(length)*float64(sent)/float64(last-first))
	}
	// The connections of the ramp would otherwise stay open, idle, beside those that the rate needs.
	s.target.Runner.Close()
	s.step(result.RoleSustained, l, func(segment *result.Segment) bool {
		return segment.Measured.Seconds() > float64(length)/3 && diagnose.FailsMore(segment, &s.segments[0])
	})
}
