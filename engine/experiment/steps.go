package experiment

import (
	"context"
	"slices"
	"time"

	"perflab/analysis/result"
)

// stepper is the state of an experiment whose segments are points on a curve.
type stepper struct {
	*sequence
	*watchdog
	r     result.Result
	began time.Time
	// expected is how long all of it should take, for its progress.
	expected result.Seconds
}

func newStepper(ctx context.Context, r result.Result, journal Journal, target Target, expected result.Seconds) *stepper {
	return &stepper{sequence: newSequence(ctx, journal), watchdog: newWatchdog(ctx, target, *r.Load), r: r, began: time.Now(), expected: expected}
}

func (s *stepper) spent() result.Seconds { return result.Seconds(time.Since(s.began).Seconds()) }

// step sends one segment and adds it to the curve. It ends early once enough says so, unless that is nil.
func (s *stepper) step(role result.Role, l result.Load, enough func(*result.Segment) bool) result.Segment {
	if s.ctx.Err() != nil {
		return result.Segment{}
	}
	settled := s.r.Curve
	show := func(segment *result.Segment) {
		s.r.Curve, s.r.Server = withStep(settled, segment), s.probe.Server().With(segment.Usage)
		s.r.Progress = result.Round(min(float64(s.spent()/s.expected), 0.99))
		s.publish(s.r)
	}
	segment := s.run(s.watchdog, result.Segment{Role: role, Load: l}, func(segment *result.Segment) {
		if show(segment); enough != nil && len(s.workers.silent) == 0 && enough(segment) {
			s.cut()
		}
	})
	show(&segment)
	return segment
}

// withStep leaves curve as it is, since the journal may hold it. All single requests are one step.
func withStep(curve []result.Step, segment *result.Segment) []result.Step {
	curve, step := slices.Clone(curve), result.StepOf(segment)
	if i := slices.IndexFunc(curve, func(s result.Step) bool { return s.Role == result.RoleProbe }); i >= 0 && step.Role == result.RoleProbe {
		curve[i].Merge(step.Counts)
		return curve
	}
	return append(curve, step)
}

// users is the experiment's load as a closed loop.
func (s *stepper) users(n int, length result.Seconds) result.Load {
	l := *s.r.Load
	l.Users, l.Duration, l.Rate, l.GrowUsers, l.Poisson = n, length, 0, false, false
	return l
}

// single sends one request, on a connection that has been open for a while.
func (s *stepper) single(settle result.Seconds) result.Segment {
	l := s.users(1, 0)
	l.Requests, l.Settle = 1, settle
	return s.step(result.RoleProbe, l, nil)
}

// finish gives the result its status.
func (s *stepper) finish() result.Result {
	s.check(s.hopeless(s.ctx, true))
	s.r.Breakdown = s.tearDown(s.watchdog, "")
	s.end(&s.r)
	s.sumUp()
	return s.r
}

// sumUp gives the result the figures of the target at its busiest.
func (s *stepper) sumUp() {
	var busiest, last result.Usage
	for _, segment := range s.segments {
		if segment.Role == result.RoleProfiled {
			continue
		}
		if last.Merge(segment.Usage); segment.Role != result.RoleProbe && segment.Usage.Cores() >= busiest.Cores() {
			busiest = segment.Usage
		}
	}
	last.Watched, last.CPU = busiest.Watched, busiest.CPU
	s.r.Server = s.probe.Server().With(last)
}
