package experiment

import (
	"cmp"
	"context"
	"fmt"

	"perflab/analysis/diagnose"
	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// Run is a load test: a warm-up if r asks for one, then one measured segment.
func Run(ctx context.Context, r result.Result, journal Journal, target Target) result.Record {
	l := *r.Load
	s, w := newSequence(ctx, journal), newWatchdog(ctx, target, l)
	defer w.close()

	var warmUp *result.WarmUp
	show := func(segment *result.Segment) {
		r.Run, r.Findings, r.Notes = result.RunOf(segment), diagnose.Findings(segment), diagnose.Notes(segment)
		r.Breakdown = result.BreakdownOf(segment)
		r.WarmUp, r.Progress, r.Server = warmUp, progress(segment), w.probe.Server().With(segment.Usage)
		if r.Request.HTTP2 && segment.Tally.Protocol == "HTTP/1.1" {
			r.Notes = append(r.Notes, "HTTP/2 was asked for, but the server chose HTTP/1.1.")
		}
	}
	measured := result.Segment{Role: result.RoleMeasured, Load: l}
	if l.WarmUp > 0 {
		segment := s.run(w, result.Segment{Role: result.RoleWarmUp, Load: warmUpOf(l)}, func(segment *result.Segment) {
			warmUp = result.WarmUpOf(segment)
			show(&measured)
			s.publish(r)
		})
		warmUp = result.WarmUpOf(&segment)
	}
	measure := func() {
		s.tolerant = true
		if s.ctx.Err() == nil {
			measured = s.run(w, measured, func(segment *result.Segment) {
				show(segment)
				s.publish(r)
			})
		}
		s.check(w.hopeless(s.ctx, true))
		show(&measured)
	}
	if !r.Request.Profile && r.Request.PprofURL == "" {
		measure()
	} else if source, err := target.Profiler(s.ctx, w.probe.Server()); err != nil {
		measure()
		r.Notes = append(r.Notes, noProfile(err))
	} else {
		const longest = 600
		s.whileRecording(source, min(cmp.Or(l.Duration, longest), longest), &r, nil, measure)
	}
	r.Breakdown = s.tearDown(w, "")
	s.end(&r)

	short := l.Requests > 0 && r.Sent+r.NotSent < l.Requests
	if s.exhausted {
		r.Notes = append(r.Notes, "The test ended when every row of its data had been used once.")
	} else if short && r.Status == result.Completed {
		r.Notes = append(r.Notes, fmt.Sprintf("The time ran out after %s of %s.", result.FormatCount(r.Sent), result.Plural(l.Requests, "request")))
	}
	if r.Status == result.Failed {
		r.Findings, r.Notes = []result.Finding{}, nil // they would only repeat the error
	} else {
		r.Findings = diagnose.Analyse(s.record(r), "").Findings
	}
	thresholds, _ := gate.ParseAll(l.Thresholds) // the load was validated
	measured.Tally.Steps = s.record(r).Totals("").Tally.Steps
	r.Gates = gate.Evaluate(thresholds, &measured, r.Status != result.Completed || short || r.Missing != nil)
	return s.record(r)
}

// progress is the larger of the shares of its time and of its requests that a segment has used.
func progress(s *result.Segment) float64 {
	var done float64
	if s.Load.Duration > 0 {
		done = s.Measured.Seconds() / float64(s.Load.Duration)
	}
	if s.Load.Requests > 0 {
		done = max(done, float64(s.Tally.Sent+s.Tally.NotSent)/float64(s.Load.Requests))
	}
	return result.Round(min(done, 1))
}
