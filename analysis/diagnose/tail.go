package diagnose

import (
	"fmt"
	"time"

	"perflab/analysis/result"
)

// above describes the values of h from a number of milliseconds up.
func above(h result.Histogram, threshold float64) (count int64, median, sum float64) {
	for value, n := range h.Buckets() {
		if millis(value) >= threshold {
			count, sum = count+n, sum+float64(n)*millis(value)
		}
	}
	if all := h.Span().Count; count > 0 {
		median = millis(h.Quantile(1 - float64(count)/2/float64(all)))
	}
	return count, median, sum
}

// pauses finds times in which no request is answered, and after which all that waited are.
func pauses(e *evidence) *result.Finding {
	const shortest, gaps, single = 30, 8, 250
	l := e.steady
	if l == nil || l.Load.Rate == 0 && l.users() < 4 {
		return nil
	}
	// Users in step are silent for a whole latency, and a slow rate is between its arrivals.
	threshold := max(shortest, 2*l.p50+20)
	if l.Load.Rate > 0 {
		threshold = max(shortest, gaps*1000/l.rps)
	}
	stalls, typical, stalled := above(l.Tally.Silences, threshold)
	stalledShare := stalled / millis(l.Measured)
	// A server that is silent most of the time is overloaded, and answers in batches.
	if stalls == 0 || stalledShare > 0.6 && l.p50 > typical || (stalls == 1 || stalledShare < 0.01) && typical < single {
		return nil
	}
	// A silence that delays no request is this machine's own.
	delayed, _, _ := above(l.latency, l.p50+typical/3)
	caught, confidence := stalled/1000*l.rps/3, result.High
	if l.Load.Rate == 0 {
		// Users that all sit in a slow tail are silent too, but then for most of the time.
		if caught, confidence = float64(stalls)*float64(l.users())/2, result.Medium; stalledShare > 0.3 || float64(delayed) > 3*caught {
			return nil
		}
	}
	if float64(delayed) < caught {
		return nil
	}
	f := &result.Finding{
		Cause: result.CausePauses, Severity: result.Medium, Confidence: confidence,
		Summary: fmt.Sprintf("All requests stall at once, for about %s at a time.", result.FormatMillis(typical)),
		Evidence: []string{fmt.Sprintf("%s, no reply came in %s, %s of the time; the median is %s otherwise",
			l.describe(), result.Plural(stalls, "spell"), result.FormatPct(100*stalledShare), result.FormatMillis(l.p50))},
		Advice: e.advise("Find what stops everything: garbage collection, a periodic job under a global lock, a flush to disk, a CPU quota.", advice{
			result.JVM:    "Read the pauses with -Xlog:gc,safepoint. Remove System.gc() calls, and try -XX:+UseZGC for a large heap.",
			result.Node:   "Something blocks the event loop, such as a timer that does synchronous work. Move it to a worker thread.",
			result.DotNet: "Look for GC.Collect() and blocking gen 2 collections with dotnet-counters.",
			result.Go:     "Go's own pauses are short, so suspect a lock. The mutex and block profiles name it.",
		}),
		Gain: fmt.Sprintf("the slowest requests fall from %s to about %s", result.FormatMillis(millis(l.latency.Span().Max)), result.FormatMillis(l.p50)),
	}
	switch {
	case typical < 2*shortest && stalledShare < 0.02 || millis(l.Tally.Lateness.Span().Max) > typical/2 && stalledShare < 0.03:
		// A shared machine stalls that much by itself, and then holds up the pacer too.
		f.Severity, f.Confidence = result.Low, result.Low
		return f
	case millis(l.latency.Quantile(0.99)) > l.p50+3*millis(l.Tally.Silences.Span().Max): // something else makes a longer tail
	case stalls == 1:
		f.Confidence = result.Medium
	case typical >= 100 || stalledShare >= 0.03:
		f.Severity = result.High
	}
	if paused := millis(l.Effort.Paused); paused > stalled/2 {
		f.Evidence = append(f.Evidence, "the garbage collector stopped the process for "+result.FormatMillis(paused)+" in that time")
	}
	// Where requests are costly, what they allocate or use up is the cause, and the stalls only follow from it.
	if l.throttled() || l.cost() > costly && e.collects(l) != "" {
		f.Severity = result.Medium
	}
	return f
}

// slowTail finds a few requests that are far slower than those around them.
func slowTail(e *evidence) *result.Finding {
	const leastShare, few = 0.004, 3
	l := e.steady
	if l == nil || e.has(result.CauseDegradation, result.CauseRateNotMet) {
		return nil
	}
	threshold := min(max(8*l.p50, l.p50+40), max(2.5*l.p50, l.p50+150))
	if e.breach != "" {
		threshold = min(threshold, 3*l.p50+5)
	}
	if find(e.found, result.CausePauses) != nil {
		threshold = max(threshold, l.p50+1.5*millis(l.Tally.Silences.Span().Max)) // what the stalls do not explain
	}
	// Slowness that sits in one or two moments is an incident or a cold start, and no tail.
	var moments int
	var last time.Duration
	for _, i := range e.timeline {
		if millis(i.Latency.Span().Max) >= threshold && i.Start > last {
			moments, last = moments+1, i.Start+time.Second/2
		}
	}
	slow, typical, spent := above(l.latency, threshold)
	all := l.latency.Span()
	slowShare := float64(slow) / float64(all.Count)
	if steps := ofLoad(&l.Tally); len(steps) > 1 && 2*withinSteps(steps, threshold) < slow {
		return nil
	}
	if slowShare < leastShare || moments < few || slowShare > 0.35 {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseSlowTail, Severity: result.Medium, Confidence: result.High,
		Summary: fmt.Sprintf("%s of requests take about %s, while the median is %s.",
			result.FormatPct(100*slowShare), result.FormatMillis(typical), result.FormatMillis(l.p50)),
		Evidence: []string{fmt.Sprintf("%s, %s of %s were slow, and others were answered meanwhile", l.describe(), result.FormatCount(slow), result.Plural(all.Count, "request"))},
		Advice: []string{"Find what those requests do differently: a cache miss, a retry, a slow replica, a large tenant. " +
			"Look their trace ids up, and give the slow call a timeout or a hedge."},
		Gain: fmt.Sprintf("mean latency falls by %s", result.FormatPct(100*(spent-float64(slow)*l.p50)/(l.mean*float64(all.Count)))),
	}
	if l.Load.Rate == 0 {
		f.Confidence = result.Medium
		f.Evidence[0] = fmt.Sprintf("%s of %s were slow; a closed loop cannot tell that from pauses or an unfair queue", result.FormatCount(slow), result.Plural(all.Count, "request"))
	} else if slowShare >= 0.01 {
		f.Severity = result.High
	}
	return f
}
