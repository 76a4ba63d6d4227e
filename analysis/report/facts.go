package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// These say each fact about a result in words, once, for every format.

// DescribeLoad says what a load asks for: "10 users for 15 s".
func DescribeLoad(l result.Load) string {
	text := result.Plural(l.Users, "user")
	if l.Rate > 0 {
		rate := fmt.Sprintf("%s/s", strings.TrimSuffix(result.FormatSeconds(result.Seconds(l.Rate)), " s"))
		if l.Poisson {
			rate += " (Poisson)"
		}
		if text = rate + " on " + text; l.GrowUsers {
			text = rate
		}
	}
	switch {
	case l.Stages != nil:
		return result.Plural(len(l.Stages), "stage") + " up to " + text + ", for " + result.FormatSeconds(l.Duration)
	case l.Requests > 0 && l.Duration > 0:
		return text + ", " + result.Plural(l.Requests, "request") + " (time limit " + result.FormatSeconds(l.Duration) + ")"
	case l.Requests > 0:
		return text + ", " + result.Plural(l.Requests, "request")
	default:
		return text + " for " + result.FormatSeconds(l.Duration)
	}
}

// DescribeStatus adds how far an unfinished result has come.
func DescribeStatus(r result.Result) string {
	switch {
	case r.Prepared != nil:
		return "waiting for its program"
	case r.Status == result.Waiting:
		return "waiting for a person to allow " + result.Join(r.WaitingFor) + " on the dashboard"
	case r.Status == result.Queued && r.QueuedBehind != "":
		return "queued behind " + r.QueuedBehind
	case r.Status == result.Running && r.Run != nil && r.WarmUp != nil && r.Measured == 0:
		return "warming up"
	case r.Status == result.Running:
		return fmt.Sprintf("running %.0f%%", 100*r.Progress)
	default:
		return string(r.Status)
	}
}

// DescribeCounts says what became of the requests, and leaves out the rare outcomes that did not occur.
func DescribeCounts(c result.Counts) string {
	text := fmt.Sprintf("%s sent, %s succeeded, %s failed", result.FormatCount(c.Sent), result.FormatCount(c.Succeeded), result.FormatCount(c.Failed))
	if c.Failed > 0 {
		text += " (" + result.FormatPct(c.ErrorPct()) + ")"
	}
	if c.Unfinished > 0 {
		text += ", " + result.FormatCount(c.Unfinished) + " unfinished"
	}
	if c.NotSent > 0 {
		text += "; " + result.FormatCount(c.NotSent) + " not sent"
	}
	return text
}

// Bounded writes a latency, marked if it is only a lower bound.
func Bounded(ms float64, lowerBound bool) string {
	if lowerBound {
		return "≥" + result.FormatMillis(ms)
	}
	return result.FormatMillis(ms)
}

// DescribeTally lists counts, the most frequent first: "200 ×97, 503 ×3".
func DescribeTally[K cmp.Ordered](counts map[K]int64) string {
	var parts []string
	for _, key := range result.ByCount(counts) {
		parts = append(parts, fmt.Sprintf("%v ×%s", key, result.FormatCount(counts[key])))
	}
	return strings.Join(parts, ", ")
}

// runFacts is the two-column summary of a run.
func runFacts(run *result.Run) Table {
	t := Table{Align: "ll"}
	add := func(label string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(p string) bool { return p == "" }); len(parts) > 0 {
			t.Add(label, strings.Join(parts, ", "))
		}
	}
	count := func(n int64, what string) string {
		if n == 0 {
			return ""
		}
		return result.FormatCount(n) + " " + what
	}
	phase := func(name string, p result.Phase) string {
		if p.Count == 0 {
			return ""
		}
		return name + " " + result.FormatMillis(p.Mean)
	}

	add("Requests", DescribeCounts(run.Counts))
	if run.Succeeded > 0 {
		add("Throughput", result.FormatNumber(run.RPS)+"/s over "+result.FormatMillis(1000*float64(run.Measured)))
	}
	add("Stream", DescribeStream(run.Stream))
	add("Status", DescribeTally(run.Statuses))
	add("Errors", DescribeTally(run.Failures))
	p := run.Phases
	add("Mean time", phase("DNS", p.DNS), phase("connect", p.Connect), phase("TLS", p.TLS), phase("first byte", p.FirstByte), phase("download", p.Download))
	var timings []string
	for _, name := range slices.Sorted(maps.Keys(run.ServerTiming)) {
		timings = append(timings, phase(name, run.ServerTiming[name]))
	}
	add("Server says", timings...)
	if run.Connections > 0 {
		add("Traffic", run.Protocol, result.FormatBytes(float64(run.BytesIn))+" in", result.FormatBytes(float64(run.BytesOut))+" out",
			result.Plural(run.Connections, "connection"), count(run.Reconnects, "reopened"), count(run.Replayed, "replayed"), count(run.Followed, "redirects followed"))
	}
	if run.WarmUp != nil {
		add("Warm-up", DescribeCounts(run.WarmUp.Counts)+"; not counted above")
	}
	if cpu := run.Generator.CPUPct; cpu != nil && run.Succeeded > 0 {
		add("Generator", fmt.Sprintf("%.0f%% of its CPU", *cpu), result.Plural(run.Generator.Users, "user"))
	}
	return t
}

// latencyTable has a row for each distribution that was measured.
func latencyTable(run *result.Run) Table {
	t := Table{Head: []string{""}, Align: "l"}
	for _, figure := range new(result.Latency).Figures() {
		t.Head, t.Align = append(t.Head, strings.Replace(figure.Name, "999", "99.9", 1)), t.Align+"r"
	}
	add := func(label string, l *result.Latency) {
		if l == nil {
			return
		}
		row := []string{label}
		for _, figure := range l.Figures() {
			row = append(row, Bounded(figure.Millis, l.IsLowerBound(figure.Name)))
		}
		t.Add(row...)
	}
	add("Latency", run.Latency)
	if run.Stream != nil {
		add("First event", run.Stream.FirstEvent)
		add("Event gap", run.Stream.Gap)
	}
	add("Without queueing", run.ServiceTime)
	add("Failures", run.FailureLatency)
	add("perflab's own lag", run.Generator.Lateness)
	return t
}

func sampleTable(samples []result.Sample, withBody bool) Table {
	t := Table{Align: "lrll"}
	for _, s := range samples {
		var outcome, details []string
		if s.Step != "" {
			outcome = append(outcome, s.Step+":")
		}
		if s.Status != 0 {
			outcome = append(outcome, fmt.Sprint(s.Status))
		}
		if s.Failure != "" && s.Failure != result.FailStatus {
			outcome = append(outcome, string(s.Failure))
		}
		if s.TraceID != "" {
			details = append(details, "trace "+s.TraceID)
		}
		if s.Detail != "" {
			details = append(details, s.Detail)
		}
		if s.Body != "" && withBody {
			details = append(details, fmt.Sprintf("%q", result.Clip(strings.Join(strings.Fields(s.Body), " "), 120)))
		}
		t.Add(s.Time.UTC().Format("15:04:05.000Z"), result.FormatMillis(s.Latency), strings.Join(outcome, " "), strings.Join(details, "; "))
	}
	return t
}

func gateTable(gates []result.Gate) Table {
	t := Table{Align: "lll"}
	for _, gate := range gates {
		verdict := "FAIL"
		if gate.Passed {
			verdict = "pass"
		} else if gate.Undecided {
			verdict = "UNDECIDED"
		}
		t.Add(verdict, gate.Threshold, gate.Detail)
	}
	return t
}

// Age says how long ago something was, in one unit.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(int(d.Seconds()), 0))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}

// SummaryFigures gives a list's throughput, p99 and errors, with a dash for what was not measured.
func SummaryFigures(s result.Summary) (rps, p99, errors string) {
	rps, p99, errors = "-", "-", "-"
	if s.RPS != nil {
		rps = result.FormatNumber(*s.RPS)
	}
	if s.P99 != nil {
		p99 = Bounded(*s.P99, s.P99Bound)
	}
	if s.ErrorPct != nil {
		errors = result.FormatPct(*s.ErrorPct)
	}
	return rps, p99, errors
}
