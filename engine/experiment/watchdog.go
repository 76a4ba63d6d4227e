package experiment

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/gate"
	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/probe"
)

// settleTime is how long a target that does answer gets before it is judged.
const settleTime = 900 * time.Millisecond

// watchdog ends an experiment that cannot measure anything, or that is hurting its target.
type watchdog struct {
	target Target
	probe  *probe.Probe
	aborts []gate.Condition

	// early is all that happened before the first success.
	early     result.Tally
	elapsed   time.Duration
	probedTLS bool
	recent    []*load.Reading
}

func newWatchdog(ctx context.Context, target Target, l result.Load) *watchdog {
	aborts, _ := gate.ParseAborts(l.AbortOn) // the load was validated
	if target.Expect != nil {
		target.Expect(l)
	}
	return &watchdog{target: target, probe: target.Watch(ctx), aborts: aborts}
}

// close ends all use of the target.
func (w *watchdog) close() {
	w.probe.Close()
	if w.target.Runner.Close(); w.target.Release != nil {
		w.target.Release()
	}
}

func (w *watchdog) observe(ctx context.Context, reading *load.Reading) *result.Error {
	w.elapsed += reading.Width
	if w.early.Succeeded == 0 {
		w.early.Merge(&reading.Tally)
	}
	if problem := w.hopeless(ctx, w.elapsed >= settleTime); problem != nil {
		return problem
	}
	return w.tripped(reading)
}

// hopeless explains why no request will succeed. Until settled, it judges only what is beyond doubt.
func (w *watchdog) hopeless(ctx context.Context, settled bool) *result.Error {
	t := &w.early
	if t.Succeeded > 0 || ctx.Err() != nil {
		return nil //nolint:nilerr // a run that has been stopped needs no verdict
	}
	if t.Sent == 0 && t.Connections == 0 && len(t.Shortages) > 0 {
		shortage := result.ByCount(t.Shortages)[0]
		return result.Errorf(result.CodeUnreachable, "this machine cannot open a connection: %s", shortage).WithFix(diagnose.ShortageFix(shortage))
	}
	if t.Failed == 0 {
		return nil
	}
	origin := w.target.Plan.Secrets.Echoes(w.target.Plan.Steps[0].Message.Origin.String())
	main := result.ByCount(t.Failures)[0]
	sample := t.Errors[max(slices.IndexFunc(t.Errors, func(s result.Sample) bool { return s.Failure == main }), 0)]
	switch {
	case len(t.Statuses) == 0 && main.NoConnection() && (settled || t.Connections == 0):
		return result.Errorf(result.CodeUnreachable, "%s: %s", origin, describe(sample)).WithFix(diagnose.FailureFix(main))
	case w.plainOnTLSPort(ctx, main, sample):
		return result.Errorf(result.CodeUnreachable, "%s expects TLS, and the URL asks for plain HTTP", origin).WithFix("Start the URL with https://.")
	case settled && main == result.FailStatus && !slices.ContainsFunc(slices.Collect(maps.Keys(t.Statuses)), func(s int) bool { return rejectionFixes[s] == "" }):
		return result.Errorf(result.CodeRejected, "every reply from %s was a rejection, such as %d %s: %q",
			origin, sample.Status, http.StatusText(sample.Status), strings.Join(strings.Fields(sample.Body), " ")).
			WithFix(rejectionFixes[sample.Status] + " To measure that status itself, say so with --expect-status.")
	}
	return nil
}

var rejectionFixes = map[int]string{
	http.StatusUnauthorized:         "Send credentials with --header, or set them under origins in the settings.",
	http.StatusForbidden:            "Check that the credentials in --header may use this endpoint.",
	http.StatusNotFound:             "Check the path in the URL.",
	http.StatusUnsupportedMediaType: "Set the Content-Type that the server wants with --header.",
}

func describe(sample result.Sample) string {
	if sample.Failure == result.FailRefused {
		return "nothing listens there (connection refused)"
	}
	return sample.Detail
}

// plainOnTLSPort confirms a suspicion with one handshake. A server of plain
// HTTP would log that as a bad request, so a 400 has to mention TLS first.
func (w *watchdog) plainOnTLSPort(ctx context.Context, main result.Failure, sample result.Sample) bool {
	const patience = 700 * time.Millisecond
	suspicious := len(w.early.Statuses) == 0 && (main == result.FailClosed || main == result.FailReset || main == result.FailBadResponse)
	if sample.Status == http.StatusBadRequest && !w.probedTLS {
		suspicious, _ = regexp.MatchString(`HTTPS|TLS|SSL`, sample.Body)
	}
	if !suspicious || w.probedTLS {
		return false
	}
	w.probedTLS = true
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return w.target.Runner.SpeaksTLS(ctx)
}

// tripped judges the abort conditions on the last two seconds, or on as many
// more as hold 20 requests. A long healthy start must not hide present trouble.
func (w *watchdog) tripped(reading *load.Reading) *result.Error {
	const span, enough, longest = 2 * time.Second, 20, 10 * time.Second
	if len(w.aborts) == 0 {
		return nil
	}
	w.recent = append(w.recent, reading)
	var window result.Segment
	for i, r := range slices.Backward(w.recent) {
		window.Tally.Merge(&r.Tally)
		if window.Measured += r.Width; window.Measured >= span && window.Tally.Sent >= enough || window.Measured >= longest {
			w.recent = w.recent[i:]
			break
		}
	}
	if window.Measured < settleTime || window.Tally.Sent < enough && window.Measured < longest {
		return nil
	}
	if condition, ok := gate.Tripped(w.aborts, &window); ok {
		return result.Errorf(result.CodeAborted, "the run was aborted on %s", condition).WithFix("Let the server recover, then try less load.")
	}
	return nil
}
