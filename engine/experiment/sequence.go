// Package experiment holds the experiments. Each is a sequence of segments given to a Runner.
package experiment

import (
	"context"
	"errors"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/plan"
	"perflab/engine/probe"
)

// Runner sends one plan's load, a segment at a time. See load.Runner for the contract.
type Runner interface {
	Run(ctx context.Context, load result.Load, emit func(*load.Reading)) load.Outcome
	Finish() *load.Reading
	SpeaksTLS(ctx context.Context) bool
	Close()
}

// Journal stores what an experiment measures. See job.Journal for the contract.
type Journal interface {
	Publish(result.Result)
	AddInterval(result.Interval)
	AddSegment(result.Segment)
	AddRecording(result.Packed)
}

// Target is a plan and the means to send it.
type Target struct {
	Plan   *plan.Plan
	Runner Runner
	// Watch starts to watch the target itself, once the experiment's turn has come.
	Watch    func(ctx context.Context) *probe.Probe
	Profiler Profiler
	// Expect, unless nil, is told the experiment's load before any is sent. Release, unless nil, is called when it has ended.
	Expect  func(result.Load)
	Release func()
}

// sequence numbers an experiment's segments, lays them on one time axis and stores them.
type sequence struct {
	// ctx ends with a stop, or with the *result.Error that cut the experiment short.
	ctx   context.Context
	abort context.CancelCauseFunc
	// cut ends the segment that is running, and no more.
	cut     context.CancelFunc
	journal Journal
	start   time.Time
	// segments and intervals are all that has been measured. The intervals merge as they pile up.
	segments  []result.Segment
	intervals []result.Interval
	recording result.Packed
	workers   workers
	// exhausted says that the plan's data has run out. That and the loss of a worker cut the experiment short, unless it is tolerant.
	exhausted, tolerant bool
}

func newSequence(ctx context.Context, journal Journal) *sequence {
	s := &sequence{journal: journal}
	s.ctx, s.abort = context.WithCancelCause(ctx)
	return s
}

// run sends one segment to w's target. After each reading it shows observe the segment so far.
func (s *sequence) run(w *watchdog, segment result.Segment, observe func(*result.Segment)) result.Segment {
	segment.Index = len(s.segments)
	first := true
	var ctx context.Context
	ctx, s.cut = context.WithCancel(s.ctx)
	defer s.cut()
	// Reading the effort takes a few milliseconds, which a short block cannot spare.
	const longEnough = 0.5
	thorough := segment.Load.Duration >= longEnough
	w.probe.Begin(ctx, segment.Load.Users, thorough)
	outcome := w.target.Runner.Run(ctx, segment.Load, func(reading *load.Reading) {
		if s.start.IsZero() {
			s.start = reading.Start
		}
		start := reading.Start.Sub(s.start)
		if first {
			segment.Start, first = start, false
		}
		segment.Tally.Merge(&reading.Tally)
		segment.Measured += reading.Width
		if s.workers.add(&segment, reading); len(reading.Lost) > 0 && !s.tolerant {
			s.abort(result.Errorf(result.CodeAborted, "the worker %s was lost: %s", reading.Lost[0].Worker, reading.Lost[0].Reason).WithFix("See why it went, and repeat the test."))
		}
		usage := w.probe.Usage()
		segment.Usage.Merge(usage)
		interval := result.Interval{
			Segment: segment.Index, Role: segment.Role, Side: segment.Side, Start: start, Width: reading.Width,
			Counts: reading.Tally.Counts, Latency: reading.Tally.Latency.Coarse(), Usage: usage,
		}
		for _, whole := range s.workers.settle(interval, isLate(reading)) {
			s.addInterval(whole)
		}
		if s.check(w.observe(s.ctx, reading)); !isLate(reading) {
			observe(&segment)
		}
	})
	s.workers.endSegment(outcome.Measured)
	segment.Measured, segment.Overrun, s.exhausted = outcome.Measured, outcome.Overrun, outcome.Exhausted
	if s.check(outcome.Error); outcome.Exhausted && !s.tolerant {
		s.abort(result.Errorf(result.CodeAborted, "every row of the plan's data has been used once").WithFix("Give it more rows, or set its order to in_turn."))
	}
	if thorough {
		segment.Effort = w.probe.Effort(s.ctx)
		segment.Usage.Merge(w.probe.Usage())
	}
	s.journal.AddSegment(segment)
	s.segments = append(s.segments, segment)
	return segment
}

func (s *sequence) addInterval(i result.Interval) {
	const most = 2000
	s.journal.AddInterval(i)
	if s.intervals = append(s.intervals, i); len(s.intervals) > most {
		s.intervals = result.Coarsen(s.intervals, 4*(i.Start+i.Width)/most)
	}
}

// lastIntervals returns those of the segment that ran last.
func (s *sequence) lastIntervals() []result.Interval {
	first := len(s.intervals)
	for first > 0 && s.intervals[first-1].Segment == len(s.segments)-1 {
		first--
	}
	return slices.Clone(s.intervals[first:])
}

func (s *sequence) check(problem *result.Error) {
	if problem != nil {
		s.abort(problem)
	}
}

// record is r with all that has been measured.
func (s *sequence) record(r result.Result) result.Record {
	r.Missing = result.MissingOf(s.workers.losses)
	return result.Record{Result: r, Segments: s.segments, Intervals: s.intervals, Recording: s.recording}
}

// end gives r its final status.
func (s *sequence) end(r *result.Result) {
	defer s.abort(nil)
	s.workers.describe(r)
	problem, cutShort := errors.AsType[*result.Error](context.Cause(s.ctx))
	switch {
	case cutShort && problem.Code != result.CodeAborted:
		r.Status, r.Error = result.Failed, problem
	case s.ctx.Err() != nil:
		r.Status, r.Error = result.Stopped, problem
	default:
		r.Status = result.Completed
	}
}

// warmUpOf is the load that warms a target for l.
func warmUpOf(l result.Load) result.Load {
	if i := slices.IndexFunc(l.Stages, func(s result.Stage) bool { return s.Level > 0 }); i >= 0 && l.Rate > 0 {
		l.Rate = l.Stages[i].Level
	} else if i >= 0 {
		l.Users = int(l.Stages[i].Level)
	}
	l.Duration, l.Requests, l.Stages = l.WarmUp, 0, nil
	return l
}
