package compare

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"perflab/analysis/result"
)

// Stored compares runs that were made apart. Each side has one or more, and each of those has sent requests.
func Stored(baseline, candidate []result.Record, rule result.Rule) Outcome {
	var sides [2]side
	var runs, stretches [2][]sample
	records := [2][]result.Record{baseline, candidate}
	for i := range records {
		s := &sides[i]
		s.target = records[i][0].Result.Target
		for _, record := range records[i] {
			total := record.Totals("")
			run := sample{total.Tally.Latency, total.Tally.Succeeded, total.Measured.Seconds()}
			s.total.Merge(&total)
			s.pooled.merge(run)
			s.runs = append(s.runs, record.Result.ID)
			runs[i], stretches[i] = append(runs[i], run), append(stretches[i], stretchesOf(record)...)
		}
	}
	byRun := len(baseline)+len(candidate) >= 4
	a := newAnalysis(rule, &sides, func(m result.Metric) (e estimate) {
		e.pooled, e.known = logRatio(sides[0].pooled, sides[1].pooled, m)
		if e.centre = e.pooled; byRun {
			e.stderr, e.freedom = betweenRuns(logValues(runs[0], m), logValues(runs[1], m))
		} else {
			e.stderr, e.freedom = welch(withinRun(stretches[0], m), withinRun(stretches[1], m))
		}
		return e
	})
	all := slices.Concat(baseline, candidate)
	a.perSide = result.Seconds(min(sides[0].total.Measured, sides[1].total.Measured).Seconds())
	a.unequal = unequalLoad(all)
	a.endedEarly = slices.ContainsFunc(all, func(r result.Record) bool { return r.Result.Status != result.Completed })
	a.notes = caveats(all, byRun, min(len(stretches[0]), len(stretches[1])))
	for i, s := range result.Sides {
		if slices.ContainsFunc(records[i], func(r result.Record) bool { return r.Result.Target != sides[i].target }) {
			a.notes = append(a.notes, fmt.Sprintf("The %s's runs are not all of one URL. They are pooled under that of the first.", s))
		}
	}
	return a.conclude()
}

func logValues(samples []sample, m result.Metric) (logs []float64) {
	for _, s := range samples {
		if value := s.value(m); value > 0 {
			logs = append(logs, math.Log(value))
		}
	}
	return logs
}

// stretchesOf cuts a run into a few stretches of about a second or more, each with requests in it.
func stretchesOf(record result.Record) []sample {
	const least, most = 4, 10
	var pieces []sample
	var piece sample
	var length time.Duration
	sending := record.Result.Load.Duration.Duration()
	for _, i := range record.Intervals {
		if i.Role == result.RoleWarmUp {
			continue
		}
		// The drain holds only stragglers.
		if length += i.Width; sending > 0 && length > sending+i.Width/2 && len(pieces) > 0 {
			break
		}
		if piece.merge(sample{i.Latency, i.Succeeded, i.Width.Seconds()}); piece.latency.Span().Count > 0 {
			pieces, piece = append(pieces, piece), sample{}
		}
	}
	return regroup(pieces, min(max(int(length/time.Second), least), most))
}

const leastStretches = 3

// withinRun is the uncertainty of one run's figure, from how its stretches
// differ. Neighbours are alike, so they are worth fewer independent ones.
func withinRun(stretches []sample, m result.Metric) uncertainty {
	logs := logValues(stretches, m)
	if len(logs) < leastStretches {
		// A run too short to show its own scatter is trusted to within a factor of two.
		return uncertainty{math.Ln2 * math.Ln2 / 4, 30}
	}
	u, n := uncertaintyOf(logs), float64(len(logs))
	mean := stat.Mean(logs, nil)
	var lagged float64
	for i := 1; i < len(logs); i++ {
		lagged += (logs[i] - mean) * (logs[i-1] - mean)
	}
	if u.variance > 0 {
		// A short series understates its correlation by about (1+3ρ)/n.
		rho := lagged / (u.variance * n * (n - 1))
		rho = min(max(rho+(1+3*rho)/n, 0), 0.8)
		u.variance *= (1 + rho) / (1 - rho)
	}
	if _, fromBuckets := quantiles[m]; fromBuckets {
		u.variance += 0.003 * 0.003 // intervals keep two digits
	}
	return u
}

// betweenRuns pools the sides' variances, since a side may have a single run.
func betweenRuns(a, b []float64) (stderr, freedom float64) {
	if freedom = float64(len(a) + len(b) - 2); len(a) == 0 || len(b) == 0 || freedom == 0 {
		return 0, 0
	}
	squares := stat.PopVariance(a, nil)*float64(len(a)) + stat.PopVariance(b, nil)*float64(len(b))
	return math.Sqrt(squares / freedom * (1/float64(len(a)) + 1/float64(len(b)))), freedom
}

// unequalLoad says how the runs' loads differ, if they do. A cap on users that a fixed rate may add is no part of its load.
func unequalLoad(records []result.Record) string {
	level := func(r result.Record) string {
		l := r.Result.Load
		text := result.Plural(l.Users, "user")
		if l.GrowUsers {
			text = "users as needed"
		}
		if l.Rate > 0 {
			text = fmt.Sprintf("%g/s on %s", l.Rate, text)
		}
		if l.Poisson {
			text += " with Poisson arrivals"
		}
		return text
	}
	for _, other := range records[1:] {
		if first := records[0]; level(first) != level(other) {
			return fmt.Sprintf("%s had %s, and %s had %s", first.Result.ID, level(first), other.Result.ID, level(other))
		}
	}
	return ""
}

func caveats(records []result.Record, byRun bool, stretches int) []string {
	notes := []string{"These runs were not paired, so drift between them cannot be excluded. Several runs a side, or a comparison of two live URLs, would cover it."}
	if byRun {
		notes[0] = "These runs were not paired. The interval comes from how whole runs differ, so it covers the drift between them, as long as the sides took turns."
	} else if stretches < leastStretches {
		notes = append(notes, "A run was too short to show its own scatter, so its figures are trusted only to within a factor of two.")
	}
	first := records[0].Result
	if slices.ContainsFunc(records, func(r result.Record) bool {
		l := r.Result.Load
		return l.Duration != first.Load.Duration && l.Requests == 0 || l.Requests != first.Load.Requests || l.WarmUp != first.Load.WarmUp || l.Timeout != first.Load.Timeout
	}) {
		notes = append(notes, "The load settings are unequal: the runs differ in length, warm-up or timeout.")
	}
	if slices.ContainsFunc(records, func(r result.Record) bool { return r.Result.Imported != first.Imported }) {
		notes = append(notes, "A run came from a baseline file. If it was measured on another machine, the gap includes that between the machines.")
	}
	return notes
}
