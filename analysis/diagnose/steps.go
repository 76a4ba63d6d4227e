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

// nameSteps says in each finding about the server which step of a plan it is most likely about.
func (e *evidence) nameSteps() {
	steps := ofLoad(&e.total.Tally)
	if len(steps) < 2 {
		return
	}
	b := result.BreakdownOf(&e.total)
	slowest := slices.IndexFunc(b.Steps, func(s result.StepFigures) bool { return s.Name == b.SlowestStep })
	failing := slices.MaxFunc(steps, func(x, y result.StepTally) int { return cmp.Compare(x.Failed, y.Failed) })
	for i := range e.found {
		switch f := &e.found[i]; f.Cause {
		case result.CauseErrors, result.CauseRateLimit:
			if failing.Failed > 0 {
				f.Summary += fmt.Sprintf(" The step %q fails most: %s of its requests.", failing.Name, result.FormatPct(failing.ErrorPct()))
			}
		case result.CauseFixedDelay, result.CauseConcurrencyLimit, result.CauseCPU, result.CauseGC, result.CauseSlowTail, result.CauseDegradation:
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
