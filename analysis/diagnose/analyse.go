package diagnose

import (
	"slices"

	"perflab/analysis/result"
)

// Analysis is what one side of a result shows.
type Analysis struct {
	Side   result.Side `json:"side,omitempty"`
	Target string      `json:"target"`
	result.Diagnosis
	Findings []result.Finding `json:"findings"`
	// Notes say what could not be seen.
	Notes []string `json:"notes,omitempty"`

	evidence *evidence
}

// causes are the rules that look at a whole result. A rule may read what those
// before it found. Among findings of equal severity, the earlier is the main one:
// a server that changes over time, for one, makes its own ramp look like a limit.
var causes = []func(*evidence) *result.Finding{
	workersLost, silent, errorPattern, delayingLimiter, memoryGrowth, degradation, warmUp, pauses, connectionSetup, saturation, slowTail, fixedDelay,
}

// Analyse names the causes that one side of a result shows. A result that is no comparison has the side "".
func Analyse(record result.Record, side result.Side) Analysis {
	e := gather(record, side)
	a := Analysis{Side: side, Target: record.Result.Target, evidence: e}
	if side != "" && record.Result.Comparison != nil {
		a.Target = record.Result.Contender(side).Target
	}
	for _, rule := range causes {
		if finding := rule(e); finding != nil {
			e.found = append(e.found, *finding)
		}
	}
	e.blameTheCrowd()
	e.found = append(e.found, e.ofRequests()...)
	e.weighAgainstObjective()
	BySeverity(e.found)
	e.nameSteps(e.found)
	addHotspots(e.found, record.Result.Profile)

	a.Findings, a.Notes, a.ConcurrencyLimit = append([]result.Finding{}, e.found...), e.blindSpots(), e.limit
	if len(a.Findings) == 0 || a.Findings[0].Severity == result.Low {
		// One load cannot show that all is well.
		if a.Cause = result.CauseUnknown; e.kind != result.KindDiagnosis {
			return a.sided()
		}
		a.Findings = slices.Insert(a.Findings, 0, e.noFault())
		e.nameSteps(a.Findings[:1])
	}
	a.Cause = a.Findings[0].Cause
	return a.sided()
}

func (a Analysis) sided() Analysis {
	for i := range a.Findings {
		a.Findings[i].Side = a.Side
	}
	return a
}

// Sides analyses each side of a result. What only the experiment as a whole could find is added from the result.
func Sides(record result.Record) []Analysis {
	if record.Result.Kind != result.KindComparison {
		return []Analysis{Analyse(record, "")}
	}
	var sides []Analysis
	for _, side := range result.Sides {
		a := Analyse(record, side)
		for _, f := range record.Result.Findings {
			if (f.Side == side || f.Side == "") && a.find(f.Cause) == nil {
				a.Findings = append(a.Findings, f)
			}
		}
		if BySeverity(a.Findings); len(a.Findings) > 0 && a.Findings[0].Severity != result.Low {
			a.Cause = a.Findings[0].Cause
		}
		sides = append(sides, a)
	}
	return sides
}

// AllFindings puts those of all sides in one list.
func AllFindings(sides []Analysis) []result.Finding {
	findings := []result.Finding{}
	for i, a := range sides {
		findings = append(findings, slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return f.Side == "" && i > 0 })...)
	}
	BySeverity(findings)
	return findings
}

func find(findings []result.Finding, causes ...result.Cause) *result.Finding {
	if i := slices.IndexFunc(findings, func(f result.Finding) bool { return slices.Contains(causes, f.Cause) }); i >= 0 {
		return &findings[i]
	}
	return nil
}

func (a Analysis) find(causes ...result.Cause) *result.Finding { return find(a.Findings, causes...) }

// has reports whether an earlier rule has found one of the causes, as more than a remark.
func (e *evidence) has(causes ...result.Cause) bool {
	return slices.ContainsFunc(e.found, func(f result.Finding) bool { return slices.Contains(causes, f.Cause) && f.Severity != result.Low })
}

// ofRequests applies the rules that need only one segment's totals.
func (e *evidence) ofRequests() []result.Finding {
	findings := Findings(&e.total)
	if e.kind == result.KindDiagnosis || e.kind == result.KindCapacity {
		// The totals mix loads. Only the busiest can say whether perflab was the limit.
		findings = apply(&e.total, shortage, unanswered, redirects, cacheHits)
		if peak := e.peak(); peak != nil && e.kind == result.KindDiagnosis {
			findings = append(findings, apply(peak.Segment, generatorCPU, throttled)...)
		}
	}
	return slices.DeleteFunc(findings, func(f result.Finding) bool {
		return f.Cause == result.CauseErrors || f.Cause == result.CauseRateLimit || f.Cause == result.CauseRateNotMet && e.has(f.Cause) ||
			f.Cause == result.CauseUnknown && e.hangs()
	})
}

// weighAgainstObjective makes a remark of whatever only slows a server that is fast enough.
func (e *evidence) weighAgainstObjective() {
	if e.objective == nil || e.kind != result.KindDiagnosis {
		return
	}
	for i, f := range e.found {
		switch f.Cause {
		case result.CauseErrors, result.CauseRateLimit, result.CauseMemoryGrowth, result.CauseDegradation, result.CauseUnknown, result.CauseRedirects, result.CauseCacheHits:
		default:
			if e.breach == "" {
				e.found[i].Severity = result.Low
			} else if f.Severity != result.Low {
				e.found[i].Evidence = append(e.found[i].Evidence, e.breach)
			}
		}
	}
}

// noFault is the finding of a diagnosis that has no other.
func (e *evidence) noFault() result.Finding {
	peak := e.peak()
	if e.breach != "" || peak == nil || e.steady == nil || e.last == nil {
		f := result.Finding{
			Cause: result.CauseUnknown, Severity: result.Medium, Confidence: result.Low, Summary: "The experiment ended before it could show a cause.",
			Evidence: []string{result.Plural(e.total.Tally.Sent, "request") + " were sent"}, Advice: []string{"Let a diagnosis run to its end."},
		}
		if e.breach != "" {
			f.Summary, f.Evidence = "It misses the objective, and no known pattern explains why.", []string{e.breach}
			f.Advice = []string{"Diagnose it again with a longer --duration, and with --pid or --metrics. Then profile the server under load."}
		}
		return f
	}
	f := result.Finding{
		Cause: result.CauseHealthy, Severity: result.Low, Confidence: result.High,
		Summary: "No fault showed: it answers in " + result.FormatMillis(e.p50) + ", and reached " + perSecond(peak.rps) + " " + peak.describe() + ".",
		Evidence: []string{"held " + e.steady.describe() + ", the median was " + result.FormatMillis(e.steady.p50) +
			" and p99 " + result.FormatMillis(millis(e.steady.latency.Quantile(0.99)))},
		Advice: []string{"Nothing needs fixing at these loads. For the highest rate that meets an objective, use `perflab capacity`."},
	}
	if e.objective != nil {
		f.Evidence = append(f.Evidence, "the objective held at every load")
	}
	if e.server.Opaque() {
		f.Confidence = result.Medium
	}
	if len(e.levels) < 2 {
		f.Confidence, f.Advice = result.Low, []string{"One user cannot show a queue. Diagnose it again with more."}
	}
	return f
}

func (e *evidence) blindSpots() []string {
	const remedy = " Give --pid or --metrics to see them."
	switch {
	case e.server == nil:
		return []string{"The server's CPU and memory were not seen, so a leak cannot be excluded, and a busy CPU looks like a pool." + remedy}
	case e.server.Opaque():
		return []string{"The process on the port is " + e.server.Forwarder + ", which may only forward, and no process behind it was found. Its idle CPU and its memory prove nothing." +
			" Give --pid or --metrics of the real server."}
	default:
		return nil
	}
}
