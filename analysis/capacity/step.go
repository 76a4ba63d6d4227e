// Package capacity searches for the highest fixed rate that meets an objective.
package capacity

import (
	"fmt"
	"slices"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// Outcome is how one step went.
type Outcome struct {
	// Broke is empty for a step that passed. Detail then is too.
	Broke  result.Limit
	Detail string
	// Served is the rate of successes late in the step, when any allowance for bursts is spent.
	Served float64
}

// Judge takes a step at a fixed rate, with its intervals.
func Judge(s *result.Segment, intervals []result.Interval, objective []gate.Condition) Outcome {
	const toleratedPct = 1
	intervals = result.WhileSending(intervals, min(s.Load.Duration.Duration(), s.Measured))
	var late result.Interval
	for _, i := range intervals[len(intervals)/2:] {
		late.Succeeded, late.Width = late.Succeeded+i.Succeeded, late.Width+i.Width
	}
	o, t := Outcome{Served: late.RPS()}, &s.Tally

	onErrors := slices.DeleteFunc(slices.Clone(objective), func(c gate.Condition) bool { return !c.OnErrors() })
	_, failing := gate.Missed(onErrors, s)
	detail, slow := gate.Missed(objective, s)
	growth := backlog(s, intervals)
	switch {
	case failing || len(onErrors) == 0 && t.ErrorPct() > toleratedPct:
		o.Broke, o.Detail = result.LimitErrors, fmt.Sprintf("%s of requests fail, most often as %s", result.FormatPct(t.ErrorPct()), mostOften(t))
		if t.Statuses[429]*2 > t.Failed {
			o.Broke, o.Detail = result.LimitRateLimit, result.FormatPct(t.ErrorPct())+" of requests are refused with status 429"
		}
	case growth != "":
		o.Broke, o.Detail = result.LimitBacklog, growth
	case slow:
		o.Broke, o.Detail = result.LimitLatency, detail
	default:
		return o
	}
	if own := ownLimit(s); own != "" {
		o.Broke, o.Detail = result.LimitGenerator, own
	}
	return o
}

func mostOften(t *result.Tally) result.Failure {
	if len(t.Failures) == 0 {
		return result.FailTimeout
	}
	return result.ByCount(t.Failures)[0]
}

// backlog says how a queue grows, if one does. Past capacity by a share, latency rises by that share of the time that passes.
func backlog(s *result.Segment, intervals []result.Interval) string {
	const leastSlope, leastRise = 0.015, 0.08
	if !s.RateMet() || s.Tally.Unfinished*100 > s.Tally.Sent {
		return "requests come faster than they are answered"
	}
	intervals = slices.DeleteFunc(slices.Clone(intervals), func(i result.Interval) bool { return i.Succeeded == 0 })
	if len(intervals) < 4 {
		return ""
	}
	var quarters [4]result.Histogram
	for n, i := range intervals {
		quarters[4*n/len(intervals)].Merge(i.Latency)
	}
	var medians [4]time.Duration
	for n, quarter := range quarters {
		medians[n] = quarter.Quantile(0.5)
	}
	rise, over := medians[3]-medians[1], (intervals[len(intervals)-1].Start-intervals[0].Start)/2
	if !slices.IsSorted(medians[:]) || medians[2]-medians[1] < rise/5 || float64(rise) < max(leastSlope*float64(over), leastRise*float64(medians[0])) {
		return ""
	}
	return fmt.Sprintf("a backlog grows, and lifts the median from %s to %s", result.FormatMillis(result.Millis(medians[0])), result.FormatMillis(result.Millis(medians[3])))
}

// ownLimit says how this machine, and not the server, broke a step.
func ownLimit(s *result.Segment) string {
	for _, f := range diagnose.Findings(s) {
		if f.Cause == result.CauseGeneratorLimit {
			return f.Evidence[0]
		}
	}
	if e, own := s.Effort, s.Tally.CPU; e.MachineBusy*100 > 85*e.MachineTime && own*4 > e.MachineBusy {
		return "this machine's cores were full, and perflab took a quarter or more of them from the server"
	}
	return ""
}
