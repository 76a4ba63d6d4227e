package report

import (
	"slices"

	"perflab/analysis/result"
)

// sidesTable says what each side is, and what became of its requests.
func sidesTable(c *result.Comparison) Table {
	t := Table{Align: "ll"}
	for i, label := range []string{"Baseline", "Candidate"} {
		side := c.Contender(result.Sides[i])
		target := side.Target
		if len(side.Runs) > 0 {
			target += " (" + result.Join(side.Runs) + ")"
		}
		t.Add(label, target)
		counts := DescribeCounts(side.Counts)
		if len(side.Statuses) > 1 || side.Failed > 0 && len(side.Statuses) > 0 {
			counts += "; status " + DescribeTally(side.Statuses)
		}
		if side.Replayed > 0 {
			counts += "; " + result.FormatCount(side.Replayed) + " replayed"
		}
		if w := side.WarmUp; w != nil {
			counts += "; warm-up " + result.FormatCount(w.Sent) + " more"
			if w.Failed > 0 {
				counts += ", " + result.FormatCount(w.Failed) + " failed"
			}
			if w.Latency != nil {
				counts += ", mean " + result.FormatMillis(w.Latency.Mean)
			}
		}
		t.Add("", counts)
		if side.Server != nil {
			t.Add("", DescribeServer(side.Server))
		}
	}
	return t
}

// ChangeTable has a row for each metric, and a dash for what was not measured.
func ChangeTable(c *result.Comparison) Table {
	t := Table{Head: []string{"", "baseline", "candidate", "change", "95% interval"}, Align: "lrrrl"}
	for _, m := range result.Metrics {
		change := c.Metrics[m]
		row := []string{metricTitle(m), "-", "-", "-", "-"}
		for i, value := range []*float64{change.Baseline, change.Candidate} {
			if value == nil {
				continue
			}
			if row[1+i] = m.Format(*value); slices.Contains(change.LowerBound, result.Sides[i]) {
				row[1+i] = "≥" + row[1+i]
			}
		}
		if change.Pct != nil {
			row[3] = result.FormatChange(*change.Pct)
		}
		if interval := change.Interval(); interval != "" {
			row[4] = interval
		}
		t.Add(row...)
	}
	return t
}

func metricTitle(m result.Metric) string {
	if m == result.MetricRPS {
		return m.Label()
	}
	return string(m)
}
