package gate

import (
	"fmt"

	"perflab/analysis/result"
)

// toleratedPct is the share of failed, or of unfinished, requests that passes without a threshold on errors.
const toleratedPct = 1

// Evaluate judges a segment by its thresholds. A gate never passes by
// accident, so whatever casts doubt on the numbers is added as a failed one.
func Evaluate(thresholds []Condition, s *result.Segment, endedEarly bool) []result.Gate {
	if len(thresholds) == 0 {
		return nil
	}
	var gates []result.Gate
	for _, c := range thresholds {
		gates = append(gates, c.judge(s))
	}
	fail := func(name, format string, args ...any) {
		gates = append(gates, result.Gate{Threshold: name, Detail: fmt.Sprintf(format, args...)})
	}
	t := &s.Tally
	if endedEarly {
		fail("ran to the end", "the run ended early")
	}
	if !s.RateMet() {
		fail("rate met", "the rate of %s/s was not kept; %s of %s arrivals were not sent",
			result.FormatNumber(s.Load.Rate), result.FormatCount(t.NotSent), result.FormatCount(t.Sent+t.NotSent))
	} else if len(t.Shortages) > 0 {
		fail("load met", "this machine kept back %s", result.Plural(t.NotSent, "request"))
	}
	tolerated := float64(toleratedPct)
	if limit, bounded := errorLimit(thresholds); bounded {
		tolerated = max(tolerated, limit)
	} else if t.ErrorPct() > tolerated {
		fail("errors<=1%", "errors is %s; a threshold on errors would allow more", result.FormatPct(t.ErrorPct()))
	}
	for _, step := range t.Steps {
		if step.Part == result.SetUp && step.ErrorPct() > tolerated {
			fail("set up", "the step %s failed %s of %s", step.Name, result.FormatCount(step.Failed), result.Plural(step.Sent, "time"))
		}
	}
	if float64(t.Unfinished)*100 > tolerated*float64(t.Sent) {
		fail("requests finished", "%s of %s had no reply by the end", result.FormatCount(t.Unfinished), result.Plural(t.Sent, "request"))
	}
	return gates
}

// errorLimit is the strictest upper bound that the thresholds put on errors.
func errorLimit(thresholds []Condition) (limit float64, bounded bool) {
	for _, c := range thresholds {
		if c.metric == metricErrors && c.Step == "" && c.op[0] != '>' && (!bounded || c.limit < limit) {
			limit, bounded = c.limit, true
		}
	}
	return limit, bounded
}

func (c Condition) judge(s *result.Segment) result.Gate {
	gate := result.Gate{Threshold: c.text}
	switch r, ok := c.read(s); {
	case !ok || s.Tally.Sent == 0:
		gate.Detail = "there are no samples"
	case r.lowerBound:
		gate.Detail = fmt.Sprintf("%s is at least %s; it rests on requests that never finished", c.metric, r.text)
	default:
		gate.Passed, gate.Detail = c.holds(r.value), c.metric+" is "+r.text
	}
	return gate
}

// Tripped returns the first abort condition that holds in s, with the value that tripped it.
func Tripped(aborts []Condition, s *result.Segment) (string, bool) {
	for _, c := range aborts {
		if r, ok := c.read(s); ok && c.holds(r.value) {
			return fmt.Sprintf("%s (%s is %s)", c.text, c.metric, r.text), true
		}
	}
	return "", false
}

// ParseObjective reads conditions that say what is good enough: upper bounds on latency and errors.
func ParseObjective(texts []string) ([]Condition, error) {
	conditions, err := ParseAll(texts)
	for _, c := range conditions {
		if c.metric == metricRPS || c.op[0] == '>' || c.op[0] == '=' && c.metric != metricErrors {
			return nil, result.Invalidf("%q is no upper bound on latency or errors", c.text).WithFix("Give --slo what counts as good enough, such as p99<200ms or errors<0.1%.")
		}
	}
	return conditions, err
}

// Missed says which condition of an objective a segment does not meet, if any.
func Missed(objective []Condition, s *result.Segment) (detail string, missed bool) {
	for _, c := range objective {
		if gate := c.judge(s); !gate.Passed {
			return gate.Detail + ", against " + c.text, true
		}
	}
	return "", false
}

// OnErrors reports whether c is about the share of errors.
func (c Condition) OnErrors() bool { return c.metric == metricErrors }

// Allows reports whether c would hold if every request took so many milliseconds.
func (c Condition) Allows(latency float64) bool { return c.OnErrors() || c.holds(latency) }
