package diagnose

import (
	"fmt"
	"math"
	"slices"

	"perflab/analysis/result"
)

// longWait is the latency, in milliseconds, from which a wait counts as slow without an objective.
const longWait = 100

// fixedDelay finds requests that are slow by themselves, without using the CPU or waiting for each other.
func fixedDelay(e *evidence) *result.Finding {
	if f := slowStep(e); f != nil {
		return f
	}
	alone, p50, confidence := e.first, e.p50, result.High
	if alone == nil && e.steady != nil && e.kind == result.KindRun {
		// With a queue, the first requests of a run would have been quicker than the rest.
		if l := e.steady; millis(l.Tally.Latency.Span().Min) > 0.8*l.p50 {
			alone, p50, confidence = l, l.p50, result.Medium
		}
	}
	if alone == nil || p50 < 0.99*longWait && !e.missesAlone() || alone.cost() > p50/2 ||
		e.has(result.CauseConnectionSetup, result.CauseRateLimit, result.CauseCPU, result.CauseGC) {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseFixedDelay, Severity: result.Medium, Confidence: confidence,
		Summary:  "Each request waits about " + result.FormatMillis(p50) + ", even without a queue.",
		Evidence: []string{"the median is " + result.FormatMillis(p50) + " " + alone.describe()},
		Advice: []string{"Find what it waits for: a dependency, queries made one after another, a sleep or a timeout. " +
			"Make independent calls at once, and cache what repeats. More workers or cores will not help."},
		Gain: "up to " + result.FormatMillis(p50) + " off every request",
	}
	if scaled := slices.DeleteFunc(slices.Clone(e.levels), func(l *level) bool { return l.p50 > 1.25*p50 }); len(scaled) > 1 {
		top := scaled[len(scaled)-1]
		f.Evidence = append(f.Evidence, fmt.Sprintf("it is still %s %s, at %s", result.FormatMillis(top.p50), top.describe(), perSecond(top.rps)))
	} else if e.server.Opaque() {
		f.Confidence = result.Low
		f.Evidence = append(f.Evidence, "the server's CPU was not seen, so it may compute in place of waiting")
	}
	if !e.server.Opaque() && alone.Usage.Watched > 0 {
		f.Evidence = append(f.Evidence, "the server computes for "+result.FormatPct(math.Ceil(100*alone.cost()/alone.mean+0.01))+" of that at most")
	}
	if timings := alone.Tally.ServerTiming; len(timings) > 0 {
		means := map[string]int64{}
		for name, span := range timings {
			means[name] = int64(span.Mean())
		}
		longest := result.ByCount(means)[0]
		f.Evidence = append(f.Evidence, fmt.Sprintf("its Server-Timing gives %s to %q", result.FormatMillis(millis(timings[longest].Mean())), longest))
	}
	if e.missesAlone() {
		f.Severity = result.High
	}
	return f
}

// connectionSetup finds a connection for each request, and weighs what that costs.
func connectionSetup(e *evidence) *result.Finding {
	const dominant = 0.3
	l := e.last
	if l == nil {
		l = e.steady
	}
	if l == nil || l.Tally.Connections*2 < l.Tally.Sent || l.Tally.Connections < int64(3*l.Tally.Users) || l.Tally.Failed*4 > l.Tally.Sent {
		return nil
	}
	t := &l.Tally
	setup := millis(t.DNS.Mean() + t.Connect.Mean() + t.TLS.Mean())
	evidence := []string{fmt.Sprintf("%s took %s; opening one takes %s", result.Plural(t.Sent, "request"), result.Plural(t.Connections, "connection"), result.FormatMillis(setup))}
	// A server that is slow to accept looks slow to answer, unless the connection was opened beforehand.
	if ready := millis(e.probes.Quantile(0.5)); ready > 0 && l.p50-ready > max(setup, 1) {
		setup = l.p50 - ready
		evidence = append(evidence, "on a connection that was opened beforehand, a request takes "+result.FormatMillis(ready))
	}
	part := min(setup/l.mean, 0.99)
	f := &result.Finding{
		Cause: result.CauseConnectionSetup, Severity: result.Low, Confidence: result.High, Evidence: evidence,
		Summary: fmt.Sprintf("Each request opens a new connection, which takes %s of its %s.", result.FormatPct(100*part), result.FormatMillis(l.mean)),
		Advice:  []string{"Turn keep-alive on in the server and in any proxy before it: look for HTTP/1.0, Connection: close or a keep-alive timeout of zero."},
		Gain:    "about " + result.FormatMillis(setup) + " off every request",
	}
	if e.newConnections {
		f.Advice = []string{"That is what --new-connections asks for. Clients that keep their connections do not pay it."}
	}
	switch {
	case part >= dominant && setup >= 5:
		f.Severity = result.High
	case part >= dominant:
		f.Severity = result.Medium
	}
	return f
}
