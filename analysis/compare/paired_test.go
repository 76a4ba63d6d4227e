package compare_test

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/compare"
	"perflab/analysis/result"
)

var trials = flag.Int("trials", 100, "simulated comparisons for each case")

func winner(v result.Verdict) bool { return v == result.Faster || v == result.Slower }

func finding(o compare.Outcome, cause result.Cause) *result.Finding {
	if i := slices.IndexFunc(o.Findings, func(f result.Finding) bool { return f.Cause == cause }); i >= 0 {
		return &o.Findings[i]
	}
	return nil
}

func noted(o compare.Outcome, text string) bool {
	return strings.Contains(strings.Join(o.Notes, "\n"), text)
}

// expectShare checks in what share of the seeds something holds.
func expectShare(t *testing.T, what string, low, high float64, seeds int, holds func(seed int) bool) {
	t.Helper()
	count := 0
	for seed := range seeds {
		if holds(seed) {
			count++
		}
	}
	share := 100 * float64(count) / float64(seeds)
	if t.Logf("%s: %.1f%%", what, share); share < low || share > high {
		t.Errorf("%s in %.1f%% of %d trials, want %g%% to %g%%", what, share, seeds, low, high)
	}
}

func TestEqualSidesRarelyGetAWinner(t *testing.T) {
	for name, c := range map[string]struct {
		users   int
		perSide result.Seconds
		latency func(*world, moment) float64
	}{
		"drift":       {10, 3, func(w *world, m moment) float64 { return 0.02 * w.drift(m.now) * w.noise(0.1) }},
		"steady rise": {10, 5, func(w *world, m moment) float64 { return 0.02 * (1 + m.now/5) * w.noise(0.1) }},
		"heavy tail":  {10, 5, func(w *world, m moment) float64 { return 0.01 * w.drift(m.now) * w.pareto() }},
		"few samples": {1, 3, func(w *world, m moment) float64 { return 0.2 * w.drift(m.now) * w.noise(0.5) }},
		"rare stalls": {10, 3, func(w *world, _ moment) float64 { return 0.02*w.noise(0.1) + 0.4*math.Floor(1.01*w.random.Float64()) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ran := make([]*compare.Trial, *trials)
			for seed := range ran {
				ran[seed] = newWorld(seed, c.users, c.latency).trial(c.perSide)
			}
			for _, metric := range result.Metrics {
				expectShare(t, "a winner by "+string(metric), 0, 5, *trials, func(seed int) bool {
					return winner(ran[seed].Conclude(result.Rule{Metric: metric, Margin: 5}, c.perSide, false).Comparison.Verdict)
				})
			}
			expectShare(t, "a finding against one side", 0, 5, *trials, func(seed int) bool {
				return slices.ContainsFunc(ran[seed].Conclude(compare.DefaultRule, c.perSide, false).Findings, func(f result.Finding) bool { return f.Side != "" })
			})
		})
	}
}

func TestAGapOfTenPerCentIsFoundUnderDrift(t *testing.T) {
	t.Parallel()
	outcomes := make([]*result.Comparison, *trials)
	for seed := range outcomes {
		outcomes[seed] = newWorld(seed, 10, func(w *world, m moment) float64 { return 0.02 * m.by(1.1) * w.drift(m.now) * w.noise(0.1) }).compare(3).Comparison
	}
	expectShare(t, "slower", 90, 100, *trials, func(seed int) bool { return outcomes[seed].Verdict == result.Slower })
	for metric, truth := range map[result.Metric]float64{result.MetricMean: 10, result.MetricP50: 10, result.MetricP95: 10, result.MetricRPS: -100.0 / 11} {
		expectShare(t, "the interval of "+string(metric)+" holds the truth", 88, 100, *trials, func(seed int) bool {
			change := outcomes[seed].Metrics[metric]
			return *change.Low <= truth && truth <= *change.High
		})
	}
}

func steady(w *world, _ moment) float64 { return 0.02 * w.noise(0.1) }

func TestASmallGapIsEquivalentAndPassesTheGate(t *testing.T) {
	t.Parallel()
	o := newWorld(1, 10, func(w *world, m moment) float64 { return m.by(1.02) * steady(w, m) }).compare(6)
	if c := o.Comparison; c.Verdict != result.Equivalent || !o.Gates[0].Passed || len(o.Notes) > 0 || math.Abs(*c.Metrics[result.MetricRPS].Baseline-497.5) > 3 {
		t.Errorf("%s %+v %q, at %v/s", c.Conclusion, o.Gates, o.Notes, *c.Metrics[result.MetricRPS].Baseline)
	}
}

func TestBlockEdgesInventNoGapBetweenAQueueAndAWait(t *testing.T) {
	t.Parallel()
	// Twenty users on four workers of 100 ms take 500 ms each, just as the candidate does with no queue.
	w := newWorld(1, 20, func(_ *world, m moment) float64 { return 0.1 * m.by(5) })
	w.workers = map[result.Side]int{result.Baseline: 4}
	c := w.compare(10).Comparison
	for metric, change := range c.Metrics {
		if math.Abs(*change.Pct) > 1 {
			t.Errorf("%s changed by %v%%", metric, *change.Pct)
		}
	}
}

func TestInconclusiveSaysWhatWouldSettleIt(t *testing.T) {
	t.Parallel()
	noisy := func(w *world, m moment) float64 { return 0.05 * m.by(1.12) * w.noise(0.6) }
	var open []result.Seconds
	for seed := 0; len(open) < 20; seed++ {
		if o := newWorld(seed, 5, noisy).compare(3); o.Comparison.Verdict == result.Inconclusive && o.Gates[0].Undecided {
			open = append(open, o.Comparison.Settle)
		}
	}
	expectShare(t, "settled", 60, 100, len(open), func(i int) bool {
		return newWorld(1000+i, 5, noisy).compare(open[i]).Comparison.Verdict == result.Slower
	})
}

func TestASideThatFailsMoreIsNeverFaster(t *testing.T) {
	t.Parallel()
	for _, failing := range []bool{true, false} {
		o := newWorld(1, 10, func(w *world, m moment) float64 {
			if m.candidate != failing {
				return 2 * steady(w, m)
			}
			return math.Copysign(steady(w, m), w.random.Float64()-0.02)
		}).compare(3)
		if c, gate := o.Comparison, o.Gates[0]; c.Verdict != result.Inconclusive || !strings.Contains(c.Conclusion, "fails more") || gate.Passed || gate.Undecided == failing {
			t.Errorf("%s %+v", c.Conclusion, gate)
		}
	}
}

func TestDifferentClassesOfStatusAreInconclusive(t *testing.T) {
	t.Parallel()
	o := newWorld(1, 10, func(w *world, m moment) float64 { return m.by(-0.5) * steady(w, m) }).compare(1)
	if c := o.Comparison; c.Verdict != result.Inconclusive || !strings.Contains(c.Conclusion, "5xx") || c.Metrics[result.MetricMean].Candidate != nil || o.Gates[0].Undecided {
		t.Errorf("%s %+v", c.Conclusion, o.Gates)
	}
}

func TestTheMedianAndTheTailGetTheirSay(t *testing.T) {
	t.Parallel()
	blurred := newWorld(2, 10, func(w *world, m moment) float64 {
		return m.by(0.85)*steady(w, m) + 1.5*math.Floor(1.004*w.random.Float64())
	}).compare(4)
	if blurred.Comparison.Verdict != result.Inconclusive || !noted(blurred, "the median is clearly faster") {
		t.Errorf("%s %q", blurred.Comparison.Conclusion, blurred.Notes)
	}
	spiky := newWorld(1, 10, func(w *world, m moment) float64 {
		return m.by(0.5+2*math.Floor(1.04*w.random.Float64())) * steady(w, m)
	}).compare(4)
	if spiky.Comparison.Verdict != result.Faster || !noted(spiky, "The tail disagrees with the verdict, and is slower") {
		t.Errorf("%s %q", spiky.Comparison.Conclusion, spiky.Notes)
	}
}

func TestServersWithMemory(t *testing.T) {
	for name, c := range map[string]struct {
		factor  func(moment) float64
		cause   result.Cause
		side    result.Side
		verdict result.Verdict
	}{
		"a pool that grows": {func(m moment) float64 { return max(4-m.now/3, 1) / m.by(max(4-m.now/3, 1)) }, result.CauseWarmUp, result.Baseline, result.Faster},
		"a brief JIT":       {func(m moment) float64 { return m.by(max(2-m.now/2, 1)) }, result.CauseWarmUp, result.Candidate, ""},
		"a cold cache":      {func(m moment) float64 { return m.by(max(10-9*math.Floor(m.now/0.45), 1)) }, result.CauseWarmUp, result.Candidate, ""},
		"a leak":            {func(m moment) float64 { return m.by(0.5 + m.now/20) }, result.CauseDegradation, result.Candidate, result.Inconclusive},
		"a burst allowance": {func(m moment) float64 { return m.by(min(max(m.unbroken, 1), 3)) }, result.CauseDegradation, result.Candidate, result.Inconclusive},
		"a debt left to the next": {
			func(m moment) float64 { return map[bool]float64{true: 1.5, false: 1}[m.afterCandidate && !m.candidate] },
			result.CauseCarryOver, result.Baseline, result.Inconclusive,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectShare(t, "found", 85, 100, *trials/5, func(seed int) bool {
				o := newWorld(seed, 10, func(w *world, m moment) float64 { return c.factor(m) * steady(w, m) * math.Sqrt(w.drift(m.now)) }).compare(10)
				f := finding(o, c.cause)
				return f != nil && f.Side == c.side && (c.verdict == "" || o.Comparison.Verdict == c.verdict)
			})
		})
	}
}

func TestRuleRequest(t *testing.T) {
	t.Parallel()
	if rule, err := (compare.RuleRequest{Metric: " Median"}).Resolve(compare.DefaultRule); err != nil || rule != (result.Rule{Metric: result.MetricP50, Margin: 5}) {
		t.Errorf("%+v, %v", rule, err)
	}
	for _, bad := range []compare.RuleRequest{{Metric: "p42"}, {Margin: new(0.05)}, {Margin: new(math.NaN())}, {Margin: new(-5.0)}} {
		if _, err := bad.Resolve(compare.DefaultRule); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}
