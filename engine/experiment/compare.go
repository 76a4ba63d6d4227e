package experiment

import (
	"context"
	"math/rand/v2"
	"time"

	"perflab/analysis/compare"
	"perflab/analysis/diagnose"
	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/load"
)

// comparison is the state of one paired experiment.
type comparison struct {
	*sequence
	r         result.Result
	trial     *compare.Trial
	watchdogs map[result.Side]*watchdog
	// planned is the sending time of the segments that have ended.
	planned                   result.Seconds
	nextPublish, nextAnalysis time.Time
	// alone is the slower side's latency with one user, and last the side that was measured last.
	alone result.Seconds
	last  result.Side
}

// Compare warms both sides, and then measures them in pairs of blocks. A coin
// decides which side leads each pair, and a block drains before the next starts.
func Compare(ctx context.Context, r result.Result, journal Journal, baseline, candidate Target) result.Result {
	l := *r.Load
	c := &comparison{
		sequence: newSequence(ctx, journal), r: r, trial: compare.NewTrial(baseline.Plan.Target(), candidate.Plan.Target()),
		watchdogs: map[result.Side]*watchdog{result.Baseline: newWatchdog(ctx, baseline, l), result.Candidate: newWatchdog(ctx, candidate, l)},
	}
	for _, w := range c.watchdogs {
		defer w.close()
	}
	if l.WarmUp > 0 {
		c.warmUp(l)
	}
	for role, length, more := c.trial.Next(l); more && c.ctx.Err() == nil && !c.futile(); role, length, more = c.trial.Next(l) {
		c.analyse()
		block := l
		block.Duration = length
		for _, side := range tossedOrder() {
			c.measure(side, role, block)
		}
	}
	c.checkBoth()

	steps := map[result.Side]result.Breakdown{}
	for _, side := range result.Sides {
		steps[side] = c.tearDown(c.watchdogs[side], side)
	}
	r = c.r
	c.end(&r)
	o := c.trial.Conclude(*r.Rule, l.Duration, r.Status != result.Completed)
	if r.Error != nil {
		r.Error = &result.Error{Code: r.Error.Code, Message: "the " + string(c.last) + ": " + r.Error.Message, Fix: r.Error.Fix}
		for i := range o.Gates {
			o.Gates[i] = result.Gate{Threshold: o.Gates[i].Threshold, Detail: "the " + string(c.last) + " could not be measured"}
		}
	}
	if r.Comparison, r.Gates = o.Comparison, o.Gates; r.Status == result.Failed {
		r.Conclusion, r.Settle = "Inconclusive: a side could not be measured.", 0
		r.Verdict = result.Inconclusive
	} else {
		for side, w := range c.watchdogs {
			r.Contender(side).Breakdown = steps[side]
			r.Contender(side).Server = w.probe.Server().With(c.record(r).Totals(side).Usage)
		}
		r.Findings, r.Notes = o.Findings, append(o.Notes, r.Notes...)
		r.Findings = diagnose.AllFindings(diagnose.Sides(c.record(r)))
	}
	return r
}

func tossedOrder() [2]result.Side {
	first := result.Sides[rand.N(2)] //nolint:gosec // the order is no secret
	return [2]result.Side{first, first.Other()}
}

// warmUp starts each side with one user, whose latency shows what a request takes without a queue.
func (c *comparison) warmUp(l result.Load) {
	alone := warmUpOf(l)
	alone.Duration, alone.Users, alone.GrowUsers = l.WarmUp/4, 1, false
	if l.Rate > 0 {
		alone.Rate, alone.Poisson, alone.RateCap = 0, false, l.Rate
	}
	left := map[result.Side]result.Seconds{}
	for _, side := range result.Sides {
		start := time.Now()
		c.measure(side, result.RoleWarmUp, alone)
		left[side] = l.WarmUp - result.Seconds(time.Since(start).Seconds())
	}
	for _, side := range tossedOrder() {
		loaded := warmUpOf(l)
		if loaded.Duration = left[side]; loaded.Duration > l.WarmUp/10 {
			c.measure(side, result.RoleWarmUp, loaded)
		}
	}
	c.checkBoth()
}

func (c *comparison) measure(side result.Side, role result.Role, l result.Load) {
	if c.ctx.Err() != nil {
		return
	}
	// A block waits for as long as a queue of all its users would take. Only a request that hangs outlasts that.
	if c.last, l.Drain = side, l.Timeout; len(c.segments) >= len(result.Sides) && c.alone > 0 {
		l.Drain = min(max(c.r.Load.Drain, 2*result.Seconds(l.Users)*c.alone), l.Timeout)
	}
	total := 2 * (c.r.Load.Duration + c.r.Load.WarmUp)
	segment := c.run(c.watchdogs[side], result.Segment{Role: role, Side: side, Load: l}, func(s *result.Segment) {
		c.r.Progress = result.Round(min(float64((c.planned+min(result.Seconds(s.Measured.Seconds()), l.Duration))/total), 1))
		if now := time.Now(); now.After(c.nextPublish) {
			c.nextPublish = now.Add(load.Tick * 3 / 4)
			c.publish(c.r)
		}
	})
	c.planned += l.Duration
	if len(c.segments) <= len(result.Sides) {
		c.alone = max(c.alone, result.Seconds(segment.Tally.Latency.Quantile(0.5).Seconds()))
	}
	c.trial.Add(&segment, c.lastIntervals(), c.ctx.Err() == nil)
}

// analyse brings the figures up to date between pairs, where it spoils no block, and seldom enough to cost little time.
func (c *comparison) analyse() {
	if start := time.Now(); start.After(c.nextAnalysis) {
		c.r.Comparison = c.trial.SoFar(*c.r.Rule)
		c.nextAnalysis = start.Add(max(load.Tick, 50*time.Since(start)))
	}
}

func (c *comparison) checkBoth() {
	for _, side := range result.Sides {
		if problem := c.watchdogs[side].hopeless(c.ctx, true); problem != nil {
			c.last = side
			c.abort(problem)
		}
	}
}

// futile reports whether a side has had time to succeed once, and has not.
func (c *comparison) futile() bool {
	const patience = 3 * time.Second
	for _, w := range c.watchdogs {
		if w.early.Succeeded == 0 && w.elapsed > patience && c.trial.Pairs() > 0 {
			return true
		}
	}
	return false
}

// Rerun is Run, followed by a comparison with earlier runs. They are the baseline unless asCandidate is set.
func Rerun(ctx context.Context, r result.Result, journal Journal, target Target, earlier []result.Record, asCandidate bool) result.Result {
	record := Run(ctx, r, journal, target)
	if r = record.Result; earlier == nil {
		r.Notes = append(r.Notes, "The earlier run has no totals, so there is nothing to compare with.")
		return r
	}
	baseline, candidate := earlier, []result.Record{record}
	if asCandidate {
		baseline, candidate = candidate, baseline
	}
	o := compare.Stored(baseline, candidate, *r.Rule)
	if r.Gates = append(r.Gates, o.Gates...); r.Status != result.Failed {
		r.Comparison, r.Notes = o.Comparison, append(r.Notes, o.Notes...)
	}
	if change := profile.Change(baseline[len(baseline)-1], candidate[len(candidate)-1]); change != nil {
		r.Drift, r.Gist = change.Drift, change.Gist
	}
	return r
}
