package diagnose

import (
	"fmt"
	"slices"

	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// Runs at different times differ by these factors, and by so many milliseconds, for no reason.
const medianSlack, tailSlack, throughputSlack, noise = 1.25, 1.5, 0.75, 5

// UsualOf takes from an earlier run or diagnosis what a later one is held against.
func UsualOf(record result.Record) (*result.Usual, error) {
	e, r := gather(record, ""), &record.Result
	if r.Kind != result.KindRun && r.Kind != result.KindDiagnosis || e.steady == nil {
		return nil, result.Invalidf("%s is no run or diagnosis with latency to go by", r.ID).WithFix("Give --baseline one that completed; `perflab list` shows them.")
	}
	usual := &result.Usual{ID: r.ID, P50: result.Round(max(e.steady.p50, e.p50)), P99: result.Millis(e.steady.latency.Quantile(0.99))}
	if peak := e.peak(); peak != nil {
		usual.RPS, usual.Users = result.Round(peak.rps), peak.users()
	}
	return usual, nil
}

func (l *level) describe() string {
	if l.Load.Rate > 0 {
		return "at " + perSecond(l.Load.Rate)
	}
	return "with " + result.Plural(l.users(), "user")
}

// missed says at which load, the lightest first, the objective does not hold.
func (e *evidence) missed() string {
	if e.objective == nil {
		return ""
	}
	conditions, _ := gate.ParseObjective(e.objective.SLO) // they were validated
	for _, l := range append(e.levels[:len(e.levels):len(e.levels)], e.steady, e.last) {
		if l == nil {
			continue
		}
		if detail, missed := gate.Missed(conditions, l.Segment); missed {
			return fmt.Sprintf("the objective breaks %s: %s", l.describe(), detail)
		}
	}
	u, peak := e.objective.Usual, e.peak()
	if u == nil || peak == nil {
		return ""
	}
	switch {
	case e.p50 > medianSlack*u.P50+noise/10.0:
		return fmt.Sprintf("the median is %s without load, and was %s in %s", result.FormatMillis(e.p50), result.FormatMillis(u.P50), u.ID)
	case e.steady != nil && millis(e.steady.latency.Quantile(0.99)) > tailSlack*u.P99+noise:
		return fmt.Sprintf("p99 is %s, and was %s in %s", result.FormatMillis(millis(e.steady.latency.Quantile(0.99))), result.FormatMillis(u.P99), u.ID)
	case peak.rps < throughputSlack*u.RPS && (e.levels[len(e.levels)-1].users() >= u.Users || len(e.queued()) > 0):
		return fmt.Sprintf("throughput peaks at %s, and reached %s in %s", perSecond(peak.rps), perSecond(u.RPS), u.ID)
	default:
		return ""
	}
}

// missesAlone reports whether even the typical request of one user is too slow for the objective.
func (e *evidence) missesAlone() bool {
	if e.breach == "" || e.first == nil {
		return false
	}
	conditions, _ := gate.ParseObjective(e.objective.SLO) // they were validated
	u := e.objective.Usual
	return u != nil && e.p50 > medianSlack*u.P50+noise/10.0 || slices.ContainsFunc(conditions, func(c gate.Condition) bool { return !c.Allows(e.p50) })
}

func perSecond(rate float64) string { return result.MetricRPS.Format(rate) }
