package diagnose

import (
	"fmt"
	"slices"
	"time"

	"perflab/analysis/result"
)

// thirds gives the median latency of each third of the steady load, and fails if that is too short for a trend.
func (e *evidence) thirds() (medians [3]float64, ok bool) {
	const shortest = 2500 * time.Millisecond
	intervals := e.timeline
	if e.steady == nil || e.steady.Measured < shortest {
		return medians, false
	}
	var parts [3]result.Histogram
	for i, interval := range intervals {
		parts[3*i/len(intervals)].Merge(interval.Latency)
	}
	for i, part := range parts {
		medians[i] = millis(part.Quantile(0.5))
	}
	return medians, slices.Min(medians[:]) > 0
}

// degradation finds latency that rises at equal load.
func degradation(e *evidence) *result.Finding {
	m, held := e.thirds()
	if e.kind == result.KindComparison || e.kind == result.KindCapacity {
		return nil // a comparison has its own, paired, test
	}
	f := &result.Finding{
		Cause: result.CauseDegradation, Severity: result.High, Confidence: result.High,
		Advice: []string{"Look for what grows with each request or with time: a list that is scanned, a table without an index, a cache without a bound, listeners that are never removed."},
	}
	if held {
		f.Evidence = []string{fmt.Sprintf("held %s, the median went from %s through %s to %s",
			e.steady.describe(), result.FormatMillis(m[0]), result.FormatMillis(m[1]), result.FormatMillis(m[2]))}
	}
	if e.kind == result.KindRun {
		if !held || m[2] < 1.5*m[0]+2 || m[1] < 1.15*m[0] || m[2] < 1.15*m[1] {
			return nil
		}
		f.Summary, f.Confidence = fmt.Sprintf("Latency rose %s times during the run.", result.FormatNumber(m[2]/m[0])), result.Medium
		if rate := e.steady.Load.Rate; e.steady.rps < 0.98*rate {
			f.Cause, f.Summary = result.CauseRateNotMet, fmt.Sprintf("The server completes only %s of the %s that it gets, so a backlog grows.", perSecond(e.steady.rps), perSecond(rate))
			f.Advice = []string{"It is past its capacity, and a longer run would be slower still. Lower --rate, or find the highest with `perflab capacity`."}
		}
		return f
	}

	if e.first == nil || e.last == nil {
		return nil
	}
	before, after := e.first.p50, e.last.p50
	stepped := after > 1.5*before+1.5 && (!held || m[2] > 1.3*before+1)
	creeping := held && m[0] < m[1] && m[1] < m[2] && m[2] > 1.08*m[0]+0.5 && after > 1.25*before+2
	if !stepped && !creeping {
		return nil
	}
	f.Summary = fmt.Sprintf("It gets slower over time: one user waited %s at the start, and %s at the end.", result.FormatMillis(before), result.FormatMillis(after))
	f.Evidence = append(f.Evidence, result.Plural(e.total.Tally.Sent, "request")+" lay between, and the slowness outlasted the load")
	f.Gain = fmt.Sprintf("latency stays at %s in place of %s and rising", result.FormatMillis(before), result.FormatMillis(after))
	return f
}

// warmUp finds a server that is slow at first.
func warmUp(e *evidence) *result.Finding {
	const noticeable, longFirst = 8, 1000 // milliseconds
	m, held := e.thirds()
	if !held || e.kind != result.KindRun && (e.last == nil || e.first == nil) {
		return nil
	}
	late, load := m[2], e.steady
	if e.kind == result.KindDiagnosis {
		late, load = e.last.p50, e.first
	}
	// Each interval counts alike, since the few slow requests of a cold start would vanish among the quick ones after it.
	var starts []float64
	for _, i := range e.opening {
		if i.Succeeded > 0 && len(starts) < 5 && (len(starts) < 3 || i.Start-e.opening[0].Start < 1200*time.Millisecond) {
			starts = append(starts, millis(i.Latency.Quantile(0.5)))
		}
	}
	if len(starts) == 0 {
		return nil
	}
	slices.Sort(starts)
	early := starts[(len(starts)-1)/2]
	if first := millis(load.Tally.Opening.Span().Min); first > longFirst && first > 3*millis(e.steady.latency.Quantile(0.999)) && e.kind == result.KindDiagnosis {
		early = max(early, first)
	}
	if early < 1.6*late+noticeable {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseWarmUp, Severity: result.Medium, Confidence: result.High,
		Summary:  fmt.Sprintf("It is slow at first: %s, against %s once warm.", result.FormatMillis(early), result.FormatMillis(late)),
		Evidence: []string{"both are medians " + load.describe()},
		Advice: e.advise("Warm it before it takes traffic: fill caches and open pools at start-up, behind the readiness check. To measure only the warm state, use --warm-up.", advice{
			result.JVM:    "The JIT needs thousands of calls; class data sharing shortens the start.",
			result.DotNet: "Publish with ReadyToRun, and raise ThreadPool.SetMinThreads if the pool has to grow.",
		}),
		Gain: fmt.Sprintf("the first requests after a start take %s less", result.FormatMillis(early-late)),
	}
	if early > 2.5*late+noticeable && e.kind == result.KindDiagnosis {
		f.Severity = result.High
	}
	return f
}

// advice holds what is particular to a runtime.
type advice map[result.Runtime]string

func (e *evidence) runtime() result.Runtime {
	if e.server == nil {
		return ""
	}
	return e.server.Runtime
}

// advise puts the advice for the server's runtime, if there is any, after the general one.
func (e *evidence) advise(general string, particular advice) []string {
	if own := particular[e.runtime()]; own != "" {
		return []string{general, own}
	}
	return []string{general}
}
