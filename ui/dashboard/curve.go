package dashboard

import (
	"cmp"
	"slices"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// curveView has a row for each step, with its throughput and its latency as bars. Rates are in their order, and users in that of time.
func (s *shared) curveView(r result.Result, room int) []string {
	const loadWidth, figureWidth, markWidth = 14, 9, 13
	type row struct {
		result.Step
		knee bool
	}
	var rows []row
	var rps, latency float64
	for i, step := range r.Curve {
		if step.Role != result.RoleProbe && (r.Kind != result.KindCapacity || step.Rate > 0) {
			rows, rps = append(rows, row{step, i == report.Knee(r)}), max(rps, step.RPS)
			latency = max(latency, *cmp.Or(step.P99, new(0.0)))
		}
	}
	// Where not all fit, the first to go are those that say least about the knee.
	for len(rows) > max(room-1, 1) {
		drop := slices.IndexFunc(rows, func(r row) bool { return r.Role == result.RoleRecheck && len(rows) > 2 })
		if drop < 0 {
			drop = max(slices.IndexFunc(rows[1:len(rows)-1], func(r row) bool { return !r.knee }), -1) + 1
		}
		rows = slices.Delete(rows, drop, drop+1)
	}
	if r.Kind == result.KindCapacity {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.Rate, b.Rate) })
	}

	st, barWidth := s.styles, max((s.width-loadWidth-2*figureWidth-markWidth-4)/2, 0)
	lines := []string{st.faint.Render(" " + left("load", loadWidth) + left("throughput", figureWidth+1+barWidth) + right("p99", figureWidth))}
	for _, row := range rows {
		p99, mark := "-", ""
		if row.P99 != nil {
			p99 = report.Bounded(*row.P99, row.Bound)
		}
		switch {
		case row.Broke != "":
			mark = st.bad.Render("✗ " + report.Safe(string(row.Broke)))
		case row.ErrorPct() >= 1:
			mark = st.bad.Render("✗ " + result.FormatPct(row.ErrorPct()) + " fail")
		case row.knee:
			mark = st.warning.Bold(true).Render("◀ knee")
		}
		lines = append(lines, " "+left(report.DescribeStep(row.Step), loadWidth)+
			right(result.MetricRPS.Format(row.RPS), figureWidth)+" "+st.accent.Render(bar(row.RPS/rps, barWidth))+
			right(p99, figureWidth)+" "+st.second.Render(bar(*cmp.Or(row.P99, new(0.0))/latency, barWidth))+" "+mark)
	}
	return lines
}
