package compare

import (
	"maps"
	"slices"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

// Outcome is all that a comparison adds to a result.
type Outcome struct {
	Comparison *result.Comparison
	Findings   []result.Finding
	Notes      []string
	Gates      []result.Gate
}

// side is one contender's measurements.
type side struct {
	target string
	runs   []string
	// total holds all requests after the warm-up, and pooled those that the estimates rest on.
	total  result.Segment
	pooled sample
}

// analysis is what paired and stored comparisons share once they have their estimates.
type analysis struct {
	rule       result.Rule
	sides      *[2]side
	estimates  map[result.Metric]estimate
	comparison *result.Comparison

	perSide    result.Seconds
	endedEarly bool
	// unequal says how the sides' loads differ.
	unequal  string
	memories []memory
	notes    []string
	// limited says for each side whether perflab's own machine held it back.
	limited [2]bool
}

func newAnalysis(rule result.Rule, sides *[2]side, estimateOf func(result.Metric) estimate) *analysis {
	a := &analysis{rule: rule, sides: sides, estimates: map[result.Metric]estimate{}, comparison: &result.Comparison{
		Metrics: map[result.Metric]result.Change{}, Baseline: sides[0].contender(), Candidate: sides[1].contender(),
	}}
	for _, m := range result.Metrics {
		e := estimateOf(m)
		change := result.Change{Baseline: sides[0].figure(m), Candidate: sides[1].figure(m)}
		if e.known {
			change.Pct = new(result.Round(percent(e.pooled)))
		}
		if e.hasInterval() {
			const widest = 20 // beyond this a ratio says nothing more, and its exponential would overflow
			low, high := e.interval(0.95)
			change.Low, change.High = new(result.Round(percent(low))), new(result.Round(percent(min(high, widest))))
		}
		for i, s := range result.Sides {
			if sides[i].censored(m) {
				change.LowerBound = append(change.LowerBound, s)
			}
		}
		a.estimates[m], a.comparison.Metrics[m] = e, change
	}
	return a
}

func (s *side) figure(m result.Metric) *float64 {
	if value := s.pooled.value(m); value > 0 || m == result.MetricRPS && s.pooled.seconds > 0 {
		return new(result.Round(value))
	}
	return nil
}

// censored reports whether the side's figure rests on requests that never finished.
func (s *side) censored(m result.Metric) bool {
	ages := s.total.Tally.Censored
	return ages.Count > 0 && m != result.MetricRPS && (m == result.MetricMean || result.Round(s.pooled.value(m)) >= result.Millis(ages.Min))
}

func (s *side) hangs() bool { return s.total.Tally.Censored.Count > 0 }

// redirected reports whether most of the side's requests followed a redirect.
func (s *side) redirected() bool { return s.total.Tally.Followed*2 > s.total.Tally.Sent }

func (s *side) contender() result.Contender {
	t := &s.total.Tally
	c := result.Contender{Target: s.target, Runs: s.runs, Counts: t.Counts, Statuses: map[int]int64{}, Failures: map[result.Failure]int64{}}
	c.Reconnects, c.Replayed, c.Errors = t.Reconnects, t.Replayed, slices.Clone(t.Errors[:min(len(t.Errors), 2)])
	c.Breakdown = result.BreakdownOf(&s.total)
	maps.Copy(c.Statuses, t.Statuses)
	maps.Copy(c.Failures, t.Failures)
	if t.Succeeded > 0 {
		c.BodyBytes = new(result.Round(float64(t.BodyBytes) / float64(t.Succeeded)))
	}
	return c
}

func (a *analysis) conclude() Outcome {
	o := Outcome{Comparison: a.comparison, Findings: []result.Finding{}}
	for _, m := range a.memories {
		o.Findings = append(o.Findings, m.finding)
	}
	for i, s := range result.Sides {
		for _, finding := range diagnose.Findings(&a.sides[i].total) {
			finding.Side = s
			o.Findings = append(o.Findings, finding)
			a.limited[i] = a.limited[i] || finding.Cause == result.CauseGeneratorLimit
		}
	}
	diagnose.BySeverity(o.Findings)
	a.decide()
	o.Notes = slices.Concat(a.remarks(), a.notes)
	if a.rule.FailOnRegression {
		o.Gates = []result.Gate{a.regressionGate()}
	}
	return o
}
