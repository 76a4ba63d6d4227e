package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"perflab/analysis/capacity"
	"perflab/analysis/diagnose"
	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// Capacity searches for the highest fixed rate that meets r's objective. In r's load,
// Rate and RateCap bound the search, Duration bounds its time, and Block is the length of a step if that was chosen.
func Capacity(ctx context.Context, r result.Result, journal Journal, target Target) result.Result {
	const usualTime, usualSteps, confirming, fastest = 40, 4, 3, 10_000_000
	bounds := *r.Load
	s := newStepper(ctx, r, journal, target, min(usualTime, bounds.Duration))
	defer s.close()
	objective, _ := gate.ParseObjective(r.Objective.SLO) // it was validated

	first := s.users(1, min(1.5, bounds.Duration))
	first.Drain = first.Timeout
	if first.Requests = 30; bounds.Rate > 0 {
		first.RateCap = bounds.Rate
	}
	alone := s.step(result.RoleMeasured, first, nil)
	s.check(s.hopeless(s.ctx, true))
	latency := result.Seconds(max(alone.Tally.Latency.Quantile(0.5).Seconds(), 1e-4))

	ceiling, ceilingIs := min(0.8*float64(bounds.Users)/float64(latency), fastest), result.LimitGenerator
	if bounds.RateCap > 0 {
		ceiling, ceilingIs = min(ceiling, bounds.RateCap), result.LimitAgentCap
	}
	if bounds.Rate > 0 && bounds.Rate <= ceiling {
		ceiling, ceilingIs = bounds.Rate, result.LimitMaxRate
	}
	// A quick server starts at a modest rate all the same, since a limiter may stand before it.
	search := capacity.NewSearch(min(1/float64(latency), 1000), ceiling, ceilingIs)

	for rate, confirm, more := search.Next(); more && alone.Tally.Succeeded > 0; rate, confirm, more = search.Next() {
		l, role := s.atRate(rate, latency), result.RoleMeasured
		if confirm {
			l.Duration, role = max(min(confirming*l.Duration, 12), 1.5*l.Duration), result.RoleSustained
		}
		if s.spent()+l.Duration > bounds.Duration {
			s.outOfTime(s.spent()+confirming*usualSteps*l.Duration, len(s.segments) == 1)
			break
		}
		s.expected = max(s.expected, s.spent()+2*l.Duration)
		step := s.step(role, l, overloaded)
		if s.ctx.Err() != nil {
			break
		}
		o := capacity.Judge(&step, s.lastIntervals(), objective)
		search.Add(o)
		if o.Broke != "" {
			s.r.Curve = slices.Clone(s.r.Curve)
			s.r.Curve[len(s.r.Curve)-1].Broke = o.Broke
			s.recover(latency, bounds.Duration)
		}
	}

	if r = s.finish(); r.Status == result.Failed {
		return r
	}
	r.Capacity, r.Findings = search.Answer(), diagnose.Analyse(s.record(r), "").Findings
	if alone.Tally.Succeeded == 0 && r.Status == result.Completed {
		r.Capacity = &result.Capacity{LimitedBy: result.LimitErrors, Answer: "No rate meets the objective: even one user gets no success."}
	}
	if len(objective) == 0 {
		r.Answer = strings.ReplaceAll(r.Answer, "meets the objective", "runs without errors or a backlog")
	}
	if r.MaxRPS == 0 && !r.AtLeast {
		r.Gates = []result.Gate{{Threshold: "some rate meets the objective", Detail: "none did"}}
	}
	return r
}

// outOfTime fails a search that has had no time for any rate, and adds a note to one that has.
func (s *stepper) outOfTime(needed result.Seconds, fatal bool) {
	problem := result.Invalidf("%s is too short for this search", result.FormatSeconds(s.r.Load.Duration)).
		WithFix(fmt.Sprintf("Set --duration to about %.0f seconds.", needed))
	if fatal {
		s.abort(problem)
	} else {
		s.r.Notes = append(s.r.Notes, problem.Message+". "+problem.Fix)
	}
}

// atRate is a step that is long against the latency and holds enough arrivals. It has only
// so many users that an overload waits here, where it still counts as latency, and not in the server.
func (s *stepper) atRate(rate float64, latency result.Seconds) result.Load {
	const shortest, longest, arrivals, headroom = 2, 8, 20, 6
	l := s.users(s.r.Load.Users, s.r.Load.Block)
	if l.Duration == 0 {
		l.Duration = max(min(max(shortest, result.Seconds(arrivals/rate)), longest), 6*latency)
	}
	l.Rate, l.RateCap, l.GrowUsers = rate, 0, true
	l.Users = min(l.Users, 64+int(math.Ceil(rate*max(headroom*float64(latency), 0.02))))
	return l
}

// overloaded ends a step that has shown what the server can serve, and could only hurt it further.
func overloaded(s *result.Segment) bool {
	seconds := s.Measured.Seconds()
	return seconds > max(1, float64(s.Load.Duration)/2) &&
		float64(s.Tally.Succeeded) < 0.6*s.Load.Rate*(seconds-s.Tally.Latency.Span().Min.Seconds())-2
}

// recover waits until a single request is about as quick as at the start.
func (s *stepper) recover(latency, until result.Seconds) {
	const patience, rest = 10, 0.3
	s.target.Runner.Close()
	gone := false
	for until = min(until, s.spent()+patience); s.spent() < until && s.ctx.Err() == nil; {
		t := s.single(rest).Tally
		if t.Succeeded > 0 && result.Seconds(t.Latency.Span().Max.Seconds()) < 2*latency+0.01 {
			return
		}
		gone = len(t.Statuses) == 0
	}
	if gone {
		s.abort(result.Errorf(result.CodeAborted, "the server stopped answering during the search, and has not come back").
			WithFix("See whether it crashed or hangs. Its capacity lies below the last rate that was tried."))
	}
}
