package compare_test

import (
	"strings"
	"testing"

	"perflab/analysis/compare"
	"perflab/analysis/result"
)

var gated = result.Rule{Metric: result.MetricMean, Margin: 5, FailOnRegression: true}

// inTurns makes some runs of each side, alternately.
func (w *world) inTurns(runs int, length result.Seconds) (baseline, candidate []result.Record) {
	for range runs {
		baseline, candidate = append(baseline, w.run(result.Baseline, length)), append(candidate, w.run(result.Candidate, length))
	}
	return baseline, candidate
}

func TestStoredRunsAllowForCorrelationInTime(t *testing.T) {
	t.Parallel()
	verdict := func(seed int, gap float64) result.Verdict {
		a, b := newWorld(seed, 3, func(w *world, m moment) float64 { return m.by(gap) * w.drift(m.now) * steady(w, m) }).inTurns(1, 10)
		return compare.Stored(a, b, gated).Comparison.Verdict
	}
	expectShare(t, "a false winner", 0, 5, *trials, func(seed int) bool { return winner(verdict(seed, 1)) })
	expectShare(t, "a gap of 80% found", 80, 100, *trials/2, func(seed int) bool { return verdict(seed, 1.8) == result.Slower })
}

func TestSeveralRunsASideCoverDriftBetweenRuns(t *testing.T) {
	t.Parallel()
	outcome := func(seed, runs int) compare.Outcome {
		// Each run is steady, at a level of its own.
		var level, until float64
		a, b := newWorld(seed, 2, func(w *world, m moment) float64 {
			if m.unbroken == 0 && m.now >= until {
				level, until = w.noise(0.1), m.now+1
			}
			return level * steady(w, m)
		}).inTurns(runs, 2)
		return compare.Stored(a, b, gated)
	}
	expectShare(t, "a false winner from single runs", 30, 100, *trials/2, func(seed int) bool { return winner(outcome(seed, 1).Comparison.Verdict) })
	expectShare(t, "a false winner from three a side", 0, 5, *trials, func(seed int) bool { return winner(outcome(seed, 3).Comparison.Verdict) })
	if single := outcome(0, 1); single.Comparison.Paired || !noted(single, "drift between them cannot be excluded") {
		t.Errorf("the notes are %q", single.Notes)
	}
}

func TestTheGateDecidesOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	busy := func(r *result.Record) { r.Segments[0].Tally.CPU, r.Segments[0].Tally.CPUAvailable = 1e9, 1e9 }
	for name, c := range map[string]struct {
		gap               float64
		spoil             func(baseline, candidate *result.Record)
		verdict           result.Verdict
		passed, undecided bool
		says              string
	}{
		"faster":        {0.5, func(_, _ *result.Record) {}, result.Faster, true, false, "times faster"},
		"slower":        {1.3, func(_, _ *result.Record) {}, result.Slower, false, false, "is slower"},
		"unequal load":  {2, func(_, b *result.Record) { b.Result.Load.Users++ }, result.Inconclusive, false, true, "11 users"},
		"busy":          {1, func(a, b *result.Record) { busy(a); busy(b) }, result.Inconclusive, false, true, "own machine"},
		"busy baseline": {2, func(a, _ *result.Record) { busy(a) }, result.Slower, false, false, "slower"},
		"stopped":       {1, func(_, b *result.Record) { b.Result.Status = result.Stopped }, result.Equivalent, false, true, "ended early"},
		"timeouts":      {0.5, func(a, b *result.Record) { a.Segments[0].Tally.Censored.Add(1); b.Segments[0].Tally.Censored.Add(1) }, result.Inconclusive, false, true, "lower bound"},
		"a hang":        {1, func(_, b *result.Record) { b.Segments[0].Tally.Censored.Add(5e9) }, result.Inconclusive, false, true, "never finished"},
		"a login page":  {0.5, func(_, b *result.Record) { b.Segments[0].Tally.Followed = b.Segments[0].Tally.Sent }, result.Inconclusive, false, true, "redirects"},
		"drops":         {1, func(_, b *result.Record) { b.Segments[0].Tally.Replayed = b.Segments[0].Tally.Sent }, result.Inconclusive, false, true, "drops connections"},
		"other size":    {1, func(a, _ *result.Record) { a.Segments[0].Tally.BodyBytes = 1e6 }, result.Equivalent, true, false, "differ in size"},
		"very short":    {1.2, func(a, _ *result.Record) { a.Intervals = a.Intervals[:1] }, result.Inconclusive, false, true, "too short"},
	} {
		a, b := newWorld(1, 10, func(w *world, m moment) float64 { return m.by(c.gap) * steady(w, m) }).inTurns(1, 4)
		c.spoil(&a[0], &b[0])
		o := compare.Stored(a, b, gated)
		if gate := o.Gates[0]; o.Comparison.Verdict != c.verdict || gate.Passed != c.passed || gate.Undecided != c.undecided ||
			!strings.Contains(o.Comparison.Conclusion, c.says) && !noted(o, c.says) {
			t.Errorf("%s: %s %+v %q", name, o.Comparison.Conclusion, gate, o.Notes)
		}
	}
}
