package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// hangs reports whether the last load of a diagnosis or a search got no reply at all.
func (e *evidence) hangs() bool {
	if e.kind != result.KindDiagnosis && e.kind != result.KindCapacity || len(e.steps) == 0 {
		return false
	}
	t := &e.steps[len(e.steps)-1].Tally
	return len(t.Statuses) == 0 && t.Censored.Max > max(time.Second, time.Duration(5*e.p50*float64(time.Millisecond)))*99/100
}

// silent finds a server that does not answer, or no longer does.
func silent(e *evidence) *result.Finding {
	if !e.hangs() {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseErrors, Severity: result.High, Confidence: result.High, Summary: "The server accepts requests and does not answer them.",
		Evidence: []string{"the last went unanswered for " + result.FormatMillis(millis(e.steps[len(e.steps)-1].Tally.Censored.Max))},
		Advice: []string{"Take a dump of its threads to see what they wait for: a deadlock, a pool that leaks, a dependency without a timeout. " +
			"If a reply really takes that long, raise --timeout."},
	}
	if answered := e.total.Tally.Succeeded; answered > 0 {
		f.Summary = "The server stopped answering after " + result.Plural(answered, "request") + ", and has not recovered."
	}
	return f
}

// errorPattern adds to the finding on failures what varying the load has shown about them.
func errorPattern(e *evidence) *result.Finding {
	const noticeable, few = 2, 3
	f := failures(&e.total)
	if e.hangs() {
		return nil
	}
	if f == nil {
		return dropped(&e.total.Tally)
	}
	if t := &e.total.Tally; e.kind != result.KindRun && e.kind != result.KindComparison && len(t.Errors) > 0 {
		// These results list no samples of their own.
		sample := t.Errors[0]
		reply := strings.TrimPrefix(fmt.Sprintf("status %d %s", sample.Status, sample.Detail), "status 0 ")
		f.Evidence = append(f.Evidence, fmt.Sprintf("one sample: %s %q", strings.TrimSpace(reply), result.Clip(sample.Body, 120)))
	}
	if e.kind != result.KindDiagnosis {
		return f
	}
	alone, hold, again := e.steps[0], e.stepOf(result.RoleSustained), e.stepOf(result.RoleRecheck)
	onset := slices.IndexFunc(e.steps, func(s *result.Segment) bool { return s.Tally.ErrorPct() >= noticeable && s.Tally.Failed >= few })
	if onset < 0 {
		if t := &e.total.Tally; t.ErrorPct() >= 0.3 && t.Failed >= 2*few {
			f.Severity = result.Medium
		}
		return f
	}
	f.Severity = result.High
	var most float64
	for _, l := range e.levels {
		most = max(most, l.rps)
	}
	switch first := e.steps[onset]; {
	case f.Cause == result.CauseRateLimit:
		f.Evidence = append(f.Evidence, "no step got more than "+perSecond(most)+" through")
	case onset == 0 && hold != nil && again != nil && min(alone.Tally.ErrorPct(), again.Tally.ErrorPct()) > 5*hold.Tally.ErrorPct()+10:
		// One user cannot fill a pool, so what it trips is a limit on the rate.
		f.Cause, f.Summary = result.CauseRateLimit, "The server limits the rate to about "+perSecond(most)+", and rejects the rest."
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s failed under one user at full speed, and %s at a fixed %s",
			result.FormatPct(alone.Tally.ErrorPct()), result.FormatPct(hold.Tally.ErrorPct()), perSecond(hold.Load.Rate)))
		f.Advice = []string{"Lift the limit for this test, or set a --rate below it. A limiter should answer 429, so that clients know to slow down."}
	case onset == 0:
		f.Evidence = append(f.Evidence, result.FormatPct(alone.Tally.ErrorPct())+" failed with one user already, so load is not the cause")
	case first == hold && result.ByCount(first.Tally.Failures)[0] == result.FailTimeout:
		f.Severity = result.Medium
		f.Evidence = append(f.Evidence, "they timed out at half the rate that it had served before, so whatever slowed it comes first")
	case again != nil && again.Tally.ErrorPct() >= noticeable:
		f.Evidence = append(f.Evidence, "none failed at first, and "+result.FormatPct(again.Tally.ErrorPct())+" still did once the load was gone")
		f.Advice = append(f.Advice, "The server has not recovered. Look for a crash, a pool that leaks or a circuit breaker that stays open.")
	default:
		f.Summary = fmt.Sprintf("Requests fail under load: %s did %s, most often as %s.",
			result.FormatPct(first.Tally.ErrorPct()), (&level{Segment: first}).describe(), result.ByCount(first.Tally.Failures)[0])
		f.Evidence = append(f.Evidence, "the lighter steps had hardly any, and none got more than "+perSecond(most)+" through")
		f.Advice = append(f.Advice, "Something sheds load or runs out there: a bounded pool or queue, a timeout, or a rate limit that does not answer 429.")
	}
	return f
}

// dropped finds failures that a replay has hidden. HTTP/2 replays streams for good reasons too.
func dropped(t *result.Tally) *result.Finding {
	if t.Replayed < 10 || t.Replayed*50 < t.Sent || t.Protocol == "HTTP/2" {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseErrors, Severity: result.Medium, Confidence: result.Medium,
		Summary:  "The server closed the connection without answering " + share(t.Replayed, t.Sent) + " of requests. They succeeded when sent again, which a POST would not be.",
		Evidence: []string{result.Plural(t.Replayed, "request") + " went out a second time"},
		Advice:   []string{"Look in the server's log for crashes of a handler or a worker. If it ends connections on purpose, have it send Connection: close first."},
	}
}

// delayingLimiter finds a limiter that makes requests wait in place of rejecting them.
// It holds up even one user, and lets a slower, even rate through at once.
func delayingLimiter(e *evidence) *result.Finding {
	if e.kind != result.KindDiagnosis || e.first == nil || e.last == nil || e.steady == nil {
		return nil
	}
	if alone := min(e.first.p50, e.last.p50); alone < 2.5*e.steady.p50+1 || e.last.cost() > alone/2 || len(e.queued()) == 0 || e.peak().rps > 1.5*e.last.rps {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseRateLimit, Severity: result.High, Confidence: result.Medium,
		Summary: "The server holds requests back to about " + perSecond(e.last.rps) + ".",
		Evidence: []string{fmt.Sprintf("one user at full speed waits %s for each reply, and a fixed %s only %s; more users get no more through",
			result.FormatMillis(e.last.p50), perSecond(e.steady.Load.Rate), result.FormatMillis(e.steady.p50))},
		Advice: []string{"Look for a limiter that delays, such as nginx's limit_req without nodelay, and lift it for this test."},
	}
}
