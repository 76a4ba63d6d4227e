package compare

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"perflab/analysis/result"
)

// Trial gathers a paired comparison, segment by segment.
type Trial struct {
	sides [2]side
	// blocks holds each side's short blocks, and first which side led each pair.
	blocks [2][]sample
	first  []result.Side
	// sustained holds the intervals of each side's long block.
	sustained [2][]result.Interval
	warmUp    [2]result.Segment
	// blockTime is what each side's short blocks were to take, and elapsed what both sides' did take with their drains.
	blockTime result.Seconds
	elapsed   time.Duration
}

// NewTrial starts a comparison of two targets.
func NewTrial(baseline, candidate string) *Trial {
	t := &Trial{}
	t.sides[0].target, t.sides[1].target = baseline, candidate
	return t
}

func index(s result.Side) int {
	if s == result.Baseline {
		return 0
	}
	return 1
}

// Add takes a segment that has ended, with its intervals. One that was cut
// short counts towards its side's requests, and towards no estimate.
func (t *Trial) Add(s *result.Segment, intervals []result.Interval, whole bool) {
	i := index(s.Side)
	if s.Role == result.RoleWarmUp {
		t.warmUp[i].Merge(s)
		return
	}
	t.sides[i].total.Merge(s)
	switch {
	case !whole:
	case s.Role == result.RoleSustained:
		t.sustained[i] = result.WhileSending(intervals, s.Load.Duration.Duration())
	default:
		if len(t.blocks[0]) == len(t.blocks[1]) {
			t.first = append(t.first, s.Side)
		}
		t.blocks[i] = append(t.blocks[i], blockSample(s))
		for _, interval := range intervals {
			t.elapsed += interval.Width
		}
		if n := t.Pairs(); len(t.blocks[0]) == len(t.blocks[1]) {
			t.sides[0].pooled.merge(t.blocks[0][n-1])
			t.sides[1].pooled.merge(t.blocks[1][n-1])
			t.blockTime += s.Load.Duration
		}
	}
}

// Pairs counts the pairs that are complete.
func (t *Trial) Pairs() int { return min(len(t.blocks[0]), len(t.blocks[1])) }

// logRatios has one for each pair in which both sides have the metric.
func logRatios(baseline, candidate []sample, m result.Metric) (ratios []float64) {
	for i := range min(len(baseline), len(candidate)) {
		if ratio, ok := logRatio(baseline[i], candidate[i], m); ok {
			ratios = append(ratios, ratio)
		}
	}
	return ratios
}

// estimate merges neighbouring pairs for a high percentile, of which a short block holds too little.
func (t *Trial) estimate(m result.Metric) (e estimate) {
	a, b, pairs := t.sides[0].pooled, t.sides[1].pooled, t.Pairs()
	groups := max(min(supported(a, m), supported(b, m)), minPairs)
	ratios := logRatios(regroup(t.blocks[0][:pairs], groups), regroup(t.blocks[1][:pairs], groups), m)
	e.pooled, e.known = logRatio(a, b, m)
	if e.stderr, e.freedom = pairedError(ratios); e.freedom > 0 {
		e.centre = stat.Mean(ratios, nil)
	}
	return e
}

func (t *Trial) analysis(rule result.Rule) *analysis {
	a := newAnalysis(rule, &t.sides, t.estimate)
	c := a.comparison
	if c.Paired, c.Pairs = true, t.Pairs(); c.Pairs > 0 {
		c.Block = result.Seconds(result.Round(float64(t.blockTime) / float64(c.Pairs)))
	}
	for i, s := range result.Sides {
		if t.warmUp[i].Tally.Sent > 0 {
			c.Contender(s).WarmUp = result.WarmUpOf(&t.warmUp[i])
		}
	}
	return a
}

// SoFar gives the figures without a verdict. One that was read at every step would be wrong far too often.
func (t *Trial) SoFar(rule result.Rule) *result.Comparison { return t.analysis(rule).comparison }

// Conclude judges the trial, which was asked to measure for perSide.
func (t *Trial) Conclude(rule result.Rule, perSide result.Seconds, endedEarly bool) Outcome {
	a := t.analysis(rule)
	a.perSide, a.endedEarly = perSide, endedEarly
	for _, check := range []func(*Trial, float64) *memory{trend, coldStart, carryOver, buildUp} {
		m := check(t, rule.Margin)
		if m != nil && !slices.ContainsFunc(a.memories, func(known memory) bool {
			return known.finding.Cause == m.finding.Cause && known.finding.Side == m.finding.Side
		}) {
			a.memories = append(a.memories, *m)
		}
	}
	if t.sustained[0] == nil && !endedEarly && a.comparison.Block < shortestSustained {
		a.notes = append(a.notes, "The test was too short for a sustained block, so what only lasting load brings out would not show.")
	}
	return a.conclude()
}

// Swapped judges a stored trial again, with its sides exchanged.
func Swapped(record result.Record) Outcome {
	r := record.Result
	t, ended := NewTrial(r.Candidate.Target, r.Baseline.Target), r.Status == result.Completed
	intervals := map[int][]result.Interval{}
	for _, i := range record.Intervals {
		intervals[i.Segment] = append(intervals[i.Segment], i)
	}
	for n, s := range record.Segments {
		s.Side = s.Side.Other()
		t.Add(&s, intervals[s.Index], ended || n < len(record.Segments)-1)
	}
	return t.Conclude(*r.Rule, r.Load.Duration, !ended)
}
