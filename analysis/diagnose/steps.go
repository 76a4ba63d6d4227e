package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// choresFailed is about the steps that set up and tear down, which no other figure includes.
func choresFailed(s *result.Segment) *result.Finding {
	f := &result.Finding{Cause: result.CauseSetUp, Severity: result.Medium, Confidence: result.High, Advice: []string{"See what each step sends and gets with --dry-run."}}
	for _, step := range s.Tally.Steps {
		if step.Part == "" || step.Error == nil {
			continue
		}
		if step.Part == result.SetUp {
			f.Summary = "The set-up failed at times. Users that could not log in sent less, or were refused."
		}
		f.Summary = cmp.Or(f.Summary, "The tear-down failed, so the server may still hold what the test made.")
		f.Evidence = append(f.Evidence, fmt.Sprintf("the step %q failed %s of %s: %s", step.Name, result.FormatCount(step.Failed), result.Plural(step.Sent, "time"), step.Error))
	}
	if f.Evidence = f.Evidence[:min(len(f.Evidence), 3)]; f.Summary == "" {
		return nil
	}
	return f
}

// ofLoad gives the steps that were sent as load.
func ofLoad(t *result.Tally) []result.StepTally {
	return slices.DeleteFunc(slices.Clone(t.Steps), func(s result.StepTally) bool { return s.Part != "" || s.Sent == 0 })
}

// slowStep is fixedDelay for one step of a plan, which the median of all steps hides.
func slowStep(e *evidence) *result.Finding {
	l, confidence := e.first, result.High
	if l == nil && e.kind == result.KindRun {
		l, confidence = e.steady, result.Medium
	}
	if l == nil || len(ofLoad(&l.Tally)) < 2 || l.cost() > l.mean/2 || e.has(result.CauseConnectionSetup, result.CauseRateLimit, result.CauseCPU, result.CauseGC) {
		return nil
	}
	step := slices.MaxFunc(ofLoad(&l.Tally), func(x, y result.StepTally) int { return cmp.Compare(x.Latency.Quantile(0.5), y.Latency.Quantile(0.5)) })
	p50 := millis(step.Latency.Quantile(0.5))
	// With a queue, the first requests of a run would have been quicker than the rest.
	if p50 < 0.99*longWait || l.p50 > p50/2 || l != e.first && millis(step.Latency.Span().Min) <= 0.8*p50 {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseFixedDelay, Severity: result.Medium, Confidence: confidence,
		Summary:  "One step waits about " + result.FormatMillis(p50) + ", even without a queue.",
		Evidence: []string{fmt.Sprintf("the median of %q is %s %s, and that of all steps %s", step.Name, result.FormatMillis(p50), l.describe(), result.FormatMillis(l.p50))},
		Advice:   []string{"Find what that step waits for: a dependency, queries made one after another, a sleep or a timeout."},
		Gain:     "up to " + result.FormatMillis(p50) + " off each of its requests",
	}
	if e.server.Opaque() {
		f.Confidence, f.Evidence = result.Low, append(f.Evidence, "the server's CPU was not seen, so it may compute in place of waiting")
	}
	return f
}

// nameSteps says in each finding about the server which step of a plan it is most likely about.
func (e *evidence) nameSteps(findings []result.Finding) {
	steps := ofLoad(&e.total.Tally)
	if len(steps) < 2 {
		return
	}
	b := result.BreakdownOf(&e.total)
	slowest := slices.IndexFunc(b.Steps, func(s result.StepFigures) bool { return s.Name == b.SlowestStep })
	failing := slices.MaxFunc(steps, func(x, y result.StepTally) int { return cmp.Compare(x.Failed, y.Failed) })
	for i := range findings {
		switch f := &findings[i]; f.Cause {
		case result.CauseErrors, result.CauseRateLimit:
			if failing.Failed > 0 {
				f.Summary += fmt.Sprintf(" The step %q fails most: %s of its requests.", failing.Name, result.FormatPct(failing.ErrorPct()))
			}
		case result.CauseHealthy, result.CauseFixedDelay, result.CauseConcurrencyLimit, result.CauseCPU, result.CauseGC, result.CauseSlowTail, result.CauseDegradation:
			if slowest >= 0 {
				s := b.Steps[slowest]
				f.Summary += fmt.Sprintf(" The slowest step is %q: %s on average, and %s of all the time.", s.Name, result.FormatMillis(*s.Mean), result.FormatPct(s.TimePct))
			}
		}
	}
}

// withinSteps counts the requests above a latency in the steps that are usually far quicker. A step that is always slow is no tail.
func withinSteps(steps []result.StepTally, threshold float64) (count int64) {
	for _, step := range steps {
		if millis(step.Latency.Quantile(0.5)) < threshold/2 {
			slow, _, _ := above(step.Latency, threshold)
			count += slow
		}
	}
	return count
}
