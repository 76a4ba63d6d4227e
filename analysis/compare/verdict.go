package compare

import (
	"fmt"
	"math"
	"slices"

	"perflab/analysis/result"
)

// judge applies the rule to one metric. A winner needs the 99% interval, which keeps false ones rare under heavy tails.
func (a *analysis) judge(m result.Metric) result.Verdict {
	e := a.estimates[m]
	if !e.hasInterval() {
		return result.Inconclusive
	}
	if low, high := e.interval(0.95); percent(low) > -a.rule.Margin && percent(high) < a.rule.Margin {
		return result.Equivalent
	}
	if low, high := e.interval(0.99); (low > 0 || high < 0) && a.class(m, e.pooled) != result.Equivalent {
		return a.class(m, e.pooled)
	}
	return result.Inconclusive
}

// class is the verdict that a log ratio would get if it were known exactly.
func (a *analysis) class(m result.Metric, logRatio float64) result.Verdict {
	switch {
	case math.Abs(percent(logRatio)) < a.rule.Margin:
		return result.Equivalent
	case (logRatio > 0) == (m == result.MetricRPS):
		return result.Faster
	default:
		return result.Slower
	}
}

// decide sets the verdict and says it in words.
func (a *analysis) decide() {
	c, m := a.comparison, a.rule.Metric
	c.Verdict = a.judge(m)
	if objection := a.objection(c.Verdict); objection != "" {
		c.Verdict, c.Conclusion = result.Inconclusive, "Inconclusive: "+objection+"."
		return
	}
	margin := fmt.Sprintf("%g%%", a.rule.Margin)
	switch c.Verdict {
	case result.Equivalent:
		c.Conclusion = fmt.Sprintf("The sides are equivalent: %s, within the margin of %s.", a.describe(m), margin)
	case result.Inconclusive:
		c.Settle = a.timeToSettle()
		c.Conclusion = fmt.Sprintf("Inconclusive: %s, which shows neither a gap of %s nor that there is none. About %s a side should settle it.",
			a.describe(m), margin, result.FormatSeconds(c.Settle))
		if change := c.Metrics[m]; change.Low != nil && change.High != nil && (*change.Low >= a.rule.Margin || *change.High <= -a.rule.Margin) {
			c.Conclusion = fmt.Sprintf("Inconclusive, narrowly: %s. The gap is probably real, but a verdict needs the wider 99%% interval to exclude zero too. About %s a side should settle it.",
				a.describe(m), result.FormatSeconds(c.Settle))
		}
		if !a.estimates[m].hasInterval() {
			c.Conclusion = "Inconclusive: too little was measured to tell a gap from noise. Try " + result.FormatSeconds(c.Settle) + " a side."
		}
	default:
		c.Conclusion = fmt.Sprintf("The candidate is %s%s: %s.", a.factor(m), c.Verdict, a.describe(m))
	}
}

func (a *analysis) describe(m result.Metric) string {
	change := a.comparison.Metrics[m]
	if change.Low == nil {
		return ""
	}
	return fmt.Sprintf("%s changed by %s (95%% interval %s)", m.Label(), result.FormatChange(*change.Pct), change.Interval())
}

// factor says a large gap as a multiple, since "-80%" is easily misread.
func (a *analysis) factor(m result.Metric) string {
	if times := math.Exp(math.Abs(a.estimates[m].pooled)); times >= 1.5 {
		return result.FormatNumber(times) + " times "
	}
	return ""
}

// objection says why the verdict that the numbers give cannot stand, if it cannot.
func (a *analysis) objection(verdict result.Verdict) string {
	classes := [2]int{a.sides[0].statusClass(), a.sides[1].statusClass()}
	if classes[0] != classes[1] && classes[0]*classes[1] > 0 {
		return fmt.Sprintf("the baseline answers with status %dxx and the candidate with %dxx, so they do not do the same work", classes[0], classes[1])
	}
	if a.sides[0].total.Tally.Sent == 0 || a.sides[1].total.Tally.Sent == 0 {
		return "the test ended before both sides were measured"
	}
	if a.unequal != "" {
		return "the load was unequal, since " + a.unequal
	}
	winner := map[result.Verdict]result.Side{result.Faster: result.Candidate, result.Slower: result.Baseline}[verdict]
	for i, s := range result.Sides {
		// Failures are often quick, and the slow requests are the ones that time out.
		favoured := s == winner || verdict == result.Equivalent
		switch t := &a.sides[i].total.Tally; {
		case t.Succeeded == 0:
			return fmt.Sprintf("no request to the %s succeeded", s)
		case s == winner && a.excessFailures(s) >= someExcess || winner == "" && a.excessFailures(s) >= clearExcess:
			return a.describeFailures(s) + ", so its speed counts for nothing"
		case (favoured || winner == "") && a.sides[i].hangs() && !a.sides[1-i].hangs():
			return fmt.Sprintf("%s to the %s timed out or never finished, and none to the %s", result.Plural(t.Censored.Count, "request"), s, s.Other())
		case favoured && a.sides[i].redirected() && !a.sides[1-i].redirected():
			return fmt.Sprintf("only the %s redirects, so another page, such as a login, may be what was measured", s)
		case favoured && t.Replayed*20 > t.Sent && a.sides[1-i].total.Tally.Replayed*40 < a.sides[1-i].total.Tally.Sent:
			return fmt.Sprintf("the %s drops connections without answering, so that %s had to go out again", s, result.Plural(t.Replayed, "request"))
		case favoured && slices.Contains(a.comparison.Metrics[a.rule.Metric].LowerBound, s):
			return fmt.Sprintf("the %s's %s is only a lower bound, because requests timed out", s, a.rule.Metric.Label())
		case verdict == result.Equivalent && a.limited[i]:
			return "perflab's own machine was the limit, which makes any two servers look alike"
		}
	}
	for _, m := range a.memories {
		lasting := a.class(result.MetricMean, m.lasting)
		if m.finding.Side != "" && verdict != result.Inconclusive && lasting != verdict && (!m.passing || lasting != result.Equivalent) {
			return fmt.Sprintf("the short blocks say %s, but the %s's speed depends on the load that came before. Under lasting load the candidate's mean latency changes by about %s",
				verdict, m.finding.Side, result.FormatChange(percent(m.lasting)))
		}
	}
	return ""
}

// statusClass is the first digit of most of the side's replies, or zero without any.
func (s *side) statusClass() int {
	classes := map[int]int64{0: 0}
	for status, count := range s.total.Tally.Statuses {
		classes[status/100] += count
	}
	return result.ByCount(classes)[0]
}

// A side's failures exceed the other's by so many standard errors. A single one against none is some excess.
const someExcess, clearExcess = 0.99, 2.33

func (s *side) failureShare() (failed, of float64) {
	t := &s.total.Tally
	return float64(t.Failed + t.Unfinished), float64(max(t.Sent, 1))
}

func (a *analysis) excessFailures(s result.Side) float64 {
	failed, sent := a.sides[index(s)].failureShare()
	otherFailed, otherSent := a.sides[index(s.Other())].failureShare()
	both := (failed + otherFailed) / (sent + otherSent)
	if both == 0 || both == 1 {
		return 0
	}
	score := (failed/sent - otherFailed/otherSent) / math.Sqrt(both*(1-both)*(1/sent+1/otherSent))
	if otherFailed == 0 {
		return max(score, someExcess)
	}
	return score
}

func (a *analysis) describeFailures(s result.Side) string {
	share := func(s result.Side) string {
		failed, sent := a.sides[index(s)].failureShare()
		return result.FormatPct(100 * failed / sent)
	}
	return fmt.Sprintf("the %s fails more (%s of requests against %s)", s, share(s), share(s.Other()))
}

// timeToSettle is the time a side at which the interval would be narrow enough, were the estimate to stay.
func (a *analysis) timeToSettle() result.Seconds {
	const leastFactor, withoutInterval = 2, 4
	e, margin := a.estimates[a.rule.Metric], math.Log1p(a.rule.Margin/100)
	factor := float64(withoutInterval)
	if e.hasInterval() {
		half, room := e.halfWidth(0.99), math.Abs(e.pooled)
		if room < margin {
			half, room = e.halfWidth(0.95), max(margin-room, margin/2)
		}
		// Half again, because an interval that just fits on average misses half of the time.
		factor = max(1.5*math.Pow((half+math.Abs(e.centre-e.pooled))/room, 2), leastFactor)
	}
	seconds := max(float64(a.perSide)*factor, 3)
	step := math.Max(math.Pow(10, math.Floor(math.Log10(seconds)))/2, 1)
	return result.Seconds(math.Ceil(seconds/step) * step)
}

// remarks says what the verdict leaves out.
func (a *analysis) remarks() (notes []string) {
	const differentSize, fewBytes = 1.1, 16
	c := a.comparison
	decisive := func(v result.Verdict) bool { return v == result.Faster || v == result.Slower }
	if byMedian := a.judge(result.MetricP50); c.Settle > 0 && a.rule.Metric != result.MetricP50 && decisive(byMedian) {
		notes = append(notes, fmt.Sprintf("A heavy tail or noise blurs the %s, but the median is clearly %s: %s.", a.rule.Metric.Label(), byMedian, a.describe(result.MetricP50)))
	}
	for _, tail := range []result.Metric{result.MetricP99, result.MetricP95} {
		if byTail := a.judge(tail); decisive(byTail) && byTail != c.Verdict && (c.Verdict != result.Inconclusive || c.Settle > 0) {
			opening := "The tail disagrees with the verdict, and is"
			if c.Verdict == result.Inconclusive {
				opening = "The tail is clearly"
			}
			notes = append(notes, fmt.Sprintf("%s %s: %s.", opening, byTail, a.describe(tail)))
			break
		}
	}
	if x, y := c.Baseline.BodyBytes, c.Candidate.BodyBytes; x != nil && y != nil && max(*x, *y) > differentSize*min(*x, *y)+fewBytes {
		notes = append(notes, fmt.Sprintf("The responses differ in size: %s from the baseline, %s from the candidate. Check that both do the same work.",
			result.FormatBytes(*x), result.FormatBytes(*y)))
	}
	if few := min(a.sides[0].pooled.latency.Span().Count, a.sides[1].pooled.latency.Span().Count); few > 0 && few < 100 {
		notes = append(notes, fmt.Sprintf("A side has %s, too few for the high percentiles: p99 needs 100.", result.Plural(few, "sample")))
	}
	if a.endedEarly {
		notes = append(notes, "The measuring ended early, so these numbers cover only part of it.")
	}
	return notes
}

// regressionGate passes only what was shown not to be a regression.
func (a *analysis) regressionGate() result.Gate {
	gate := result.Gate{Threshold: fmt.Sprintf("no regression over %g%% in %s", a.rule.Margin, a.rule.Metric.Label()), Undecided: true}
	switch verdict := a.comparison.Verdict; {
	case a.unequal != "":
		gate.Detail = "the load was unequal"
	case a.excessFailures(result.Candidate) >= clearExcess:
		gate.Undecided, gate.Detail = false, a.describeFailures(result.Candidate)
	case verdict == result.Slower && !a.limited[1]:
		gate.Undecided, gate.Detail = false, "the candidate is slower"
	case a.limited[0] || a.limited[1]:
		gate.Detail = "perflab's own machine was the limit"
	case verdict == result.Inconclusive:
		gate.Detail = "the comparison is inconclusive"
	case a.endedEarly:
		gate.Detail = "the measuring ended early"
	default:
		gate.Passed, gate.Undecided, gate.Detail = true, false, "the candidate is "+string(verdict)
	}
	return gate
}
