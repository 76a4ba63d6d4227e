package diagnose

import (
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// Answer is what a detector says.
type Answer string

// The answers.
const (
	Yes        Answer = "yes"
	No         Answer = "no"
	CannotTell Answer = "cannot_tell"
)

// Detection is a detector's word on one side.
type Detection struct {
	Side     result.Side      `json:"side,omitempty"`
	Target   string           `json:"target"`
	Answer   Answer           `json:"answer"`
	Reason   string           `json:"reason"`
	Findings []result.Finding `json:"-"`
	// NeedsServer says that only a look at the server's own process or metrics would tell.
	NeedsServer bool `json:"-"`
}

// A Detector asks one question of an analysis.
type Detector func(Analysis) Detection

// detect answers yes for a finding on one of the causes that is neither a mere remark nor a mere guess.
func (a Analysis) detect(causes ...result.Cause) Detection {
	d := Detection{Side: a.Side, Target: a.Target}
	for _, f := range a.Findings {
		if slices.Contains(causes, f.Cause) {
			d.Findings = append(d.Findings, f)
		}
	}
	if i := slices.IndexFunc(d.Findings, func(f result.Finding) bool { return f.Severity != result.Low && f.Confidence != result.Low }); i >= 0 {
		d.Answer, d.Reason = Yes, d.Findings[i].Summary
	} else if a.evidence.total.Tally.Succeeded == 0 {
		d.Answer, d.Reason = CannotTell, "It has no successful requests to go by."
	}
	return d
}

func (d Detection) saying(answer Answer, format string, args ...any) Detection {
	d.Answer, d.Reason = answer, fmt.Sprintf(format, args...)
	return d
}

// Starvation asks whether requests queue for a pool of threads, or for any other.
func Starvation(a Analysis) Detection {
	const mostCores, instant = 64, 5
	d, e := a.detect(result.CauseConcurrencyLimit), a.evidence
	busy := a.find(result.CauseCPU, result.CauseGC)
	switch {
	case len(d.Findings) > 0 && e.server.Opaque() && e.limit <= mostCores:
		d.NeedsServer = true
		return d.saying(CannotTell, "Requests queue, with about %d served at once. The server's CPU was not seen, so that may be a pool or its cores.", e.limit)
	case d.Answer != "":
		return d
	case len(d.Findings) > 0:
		return d.saying(No, "No pool bites at these loads, or within the objective. %s", d.Findings[0].Summary)
	case busy != nil:
		return d.saying(No, "Requests wait for the CPU, and not for a pool. %s", busy.Summary)
	case e.first != nil && len(e.levels) > 1:
		top := e.levels[len(e.levels)-1]
		return d.saying(No, "The median is %s with one user and %s %s, at %s.", result.FormatMillis(e.p50), result.FormatMillis(top.p50), top.describe(), perSecond(top.rps))
	case e.steady != nil && e.steady.users() > 1 && millis(e.steady.latency.Quantile(0.99)) < instant:
		return d.saying(No, "Even p99 is under %d ms %s, which leaves no time for a queue.", instant, e.steady.describe())
	case e.kind == result.KindCapacity:
		return d.saying(CannotTell, "No rate that was tried made requests queue for long enough to tell.")
	default:
		return d.saying(CannotTell, "One load cannot tell a queue from a wait, since both slow every request alike.")
	}
}

// MemoryPressure asks whether the server leaks, or spends its CPU on garbage.
func MemoryPressure(a Analysis) Detection {
	const longEnough = 7 // seconds
	d, e := a.detect(result.CauseGC, result.CauseMemoryGrowth), a.evidence
	switch {
	case d.Answer != "":
		return d
	case e.server.Opaque() || e.total.Usage.Memory == 0:
		d.NeedsServer = true
		return d.saying(CannotTell, "The server's memory was not seen, and latency alone does not show it.")
	case len(d.Findings) > 0 && d.Findings[0].Confidence == result.Low:
		return d.saying(CannotTell, "Memory grew, but a heap that warms up does that too.")
	case e.steady == nil || e.steady.Measured.Seconds() < longEnough:
		return d.saying(CannotTell, "No load was held for long enough to show a leak.")
	default:
		return d.saying(No, "Memory ended at %s without steady growth, and collecting garbage is not what limits it.", result.FormatBytes(float64(e.total.Usage.Memory)))
	}
}

// SlowResponses asks whether replies take longer than a threshold, in milliseconds: at p99, or for a known cause without one.
func SlowResponses(threshold *float64) Detector {
	return func(a Analysis) Detection {
		const enough = 100
		d, e := a.detect(result.CauseFixedDelay, result.CauseSlowTail, result.CausePauses, result.CauseDegradation, result.CauseConcurrencyLimit,
			result.CauseCPU, result.CauseGC, result.CauseWarmUp, result.CauseConnectionSetup, result.CauseRateNotMet), a.evidence
		t, load := &e.total.Tally, ""
		if e.steady != nil && e.kind != result.KindComparison {
			t, load = &e.steady.Tally, "Held "+e.steady.describe()+", " // a ramp makes any server slow in the end
		}
		l, limit := result.LatencyOf(t.Latency, t.Censored), float64(longWait)
		if threshold != nil {
			limit = *threshold
		}
		if l == nil || t.Succeeded == 0 {
			return d.saying(CannotTell, "It has no successful requests to go by.")
		}
		slow, _, _ := above(t.Latency, limit)
		figures := fmt.Sprintf("%s%s of requests took %s or more; the median is %s and p99 %s.", load,
			share(slow, t.Latency.Span().Count), result.FormatMillis(limit), result.FormatMillis(l.P50), result.FormatMillis(l.P99))
		switch cause := d.Reason; {
		case l.P99 < limit && d.Answer == Yes && threshold == nil && e.kind == result.KindDiagnosis:
			return d.saying(Yes, "%s", cause)
		case l.P99 >= limit:
			if d.Answer != Yes {
				cause = "One load does not show why."
			}
			return d.saying(Yes, "%s %s", figures, cause)
		case t.Latency.Span().Count < enough || l.IsLowerBound("p99"):
			return d.saying(CannotTell, "%s That rests on too few finished requests for a tail to show.", figures)
		default:
			return d.saying(No, "%s", figures)
		}
	}
}

// Suggestion is one thing to do, for one finding.
type Suggestion struct {
	Rank       int          `json:"rank"`
	Side       result.Side  `json:"side,omitempty"`
	Cause      result.Cause `json:"cause"`
	Confidence result.Level `json:"confidence"`
	Problem    string       `json:"problem"`
	Advice     []string     `json:"advice"`
	Gain       string       `json:"expected_gain,omitempty"`
}

// Suggestions ranks the advice of findings, which come most severe first.
func Suggestions(findings []result.Finding) []Suggestion {
	suggestions := []Suggestion{}
	for _, f := range findings {
		if f.Cause != result.CauseHealthy {
			suggestions = append(suggestions, Suggestion{len(suggestions) + 1, f.Side, f.Cause, f.Confidence, f.Summary, f.Advice, f.Gain})
		}
	}
	return suggestions
}
