package dashboard

import (
	"fmt"
	"slices"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// timeChart is one of the charts that share a result's time axis.
type timeChart struct {
	// least and most bound its rows.
	least, most int
	draw        func(rows int) []string
}

// timeCharts shows as many as there is room for, and shares the rest of the room among them.
func (s *shared) timeCharts(d *detail, room int) []string {
	const coresName = "Server cores"
	moments, st := d.columns[""], s.styles
	rps, _, errors := report.SummaryFigures(d.Summary())
	switch {
	case d.step.Width > 0:
		rps = result.MetricRPS.Format(d.step.RPS())
	case d.Run == nil:
		rps = ""
	case rps != "-":
		rps += "/s"
	}
	sparks := func(name, figure string, style lipgloss.Style, value func(moment) float64, format func(float64) string) func(int) []string {
		return func(rows int) []string {
			values := valuesOf(moments, value)
			peak := slices.Max(values)
			labels := []string{label(name, st.title, figure, style.Bold(true))}
			if peak > 0 {
				labels = append(labels, label("peak", st.faint, format(peak), st.faint))
			}
			if name == coresName {
				peak = max(peak, 1) // an idle server has to look idle
			}
			return beside(labels, s.bars(values, peak, rows, style))
		}
	}
	trouble := timeChart{1, 1, sparks("Errors", errors, st.good, func(moment) float64 { return 0 }, nil)}
	if slices.ContainsFunc(moments, func(m moment) bool { return m.Failed > 0 }) {
		trouble = timeChart{1, 2, sparks("Errors", errors, st.bad, func(m moment) float64 { return result.PerSecond(m.Failed, m.Width) }, result.MetricRPS.Format)}
	}
	charts := []timeChart{
		{2, 6, sparks("Throughput", rps, st.accent, moment.RPS, result.MetricRPS.Format)},
		{3, 7, func(rows int) []string { return s.latencyChart(d, rows) }},
		trouble,
	}
	if server := d.Server; server != nil && server.BusyCores != nil {
		charts = append(charts,
			timeChart{1, 2, sparks(coresName, fmt.Sprintf("%.2f", *server.BusyCores), st.good, func(m moment) float64 { return m.Usage.Cores() }, result.FormatNumber)},
			timeChart{1, 2, sparks("Server memory", result.FormatBytes(server.MemoryMB*1e6), st.third, func(m moment) float64 { return float64(m.Usage.Memory) }, result.FormatBytes)})
	}
	charts = append(charts, timeChart{4, 8, func(rows int) []string { return s.heatChart(moments, rows) }})

	rows, gap := shareRows(charts, room-1)
	var lines []string
	for i, n := range rows {
		lines = slices.Concat(lines, fit(nil, gap), charts[i].draw(n))
	}
	if len(rows) < 2 {
		return nil
	}
	return append(lines, s.timeAxis(d))
}

// shareRows gives the first charts their least, then a blank line each if all are there, and then what is left in turns.
func shareRows(charts []timeChart, room int) (rows []int, gap int) {
	for _, c := range charts {
		if c.least > room {
			break
		}
		rows, room = append(rows, c.least), room-c.least
	}
	if len(rows) == len(charts) && room >= len(rows) {
		gap, room = 1, room-len(rows)
	}
	for grown := true; grown; {
		grown = false
		for i := range rows {
			if room > 0 && rows[i] < charts[i].most {
				rows[i], room, grown = rows[i]+1, room-1, true
			}
		}
	}
	return rows, gap
}

func (s *shared) latencyChart(d *detail, rows int) []string {
	st, moments := s.styles, d.columns[""]
	traces := []trace{
		{valuesOf(moments, func(m moment) float64 { return m.p99 }), st.second},
		{valuesOf(moments, func(m moment) float64 { return m.p95 }), st.third},
		{valuesOf(moments, func(m moment) float64 { return m.p50 }), st.accent},
	}
	peak := slices.Max(traces[0].values)
	figures := make([]string, 3)
	if d.Run != nil && d.Latency != nil {
		l := d.Latency
		figures = []string{report.Bounded(l.P99, l.IsLowerBound("p99")), report.Bounded(l.P95, l.IsLowerBound("p95")), report.Bounded(l.P50, l.IsLowerBound("p50"))}
	} else if step := d.step; step.p99 > 0 {
		figures = []string{result.FormatMillis(step.p99), result.FormatMillis(step.p95), result.FormatMillis(step.p50)}
	}
	var labels []string
	for i, name := range []string{"Latency ", "        ", "        "} {
		percentile := []string{"p99", "p95", "p50"}[i]
		labels = append(labels, st.title.Render(name)+traces[i].style.Render(percentile+right(figures[i], labelWidth-12)))
	}
	if peak > 0 {
		labels = append(labels, label("peak", st.faint, result.FormatMillis(peak), st.faint))
	}
	return beside(labels, plot(traces, peak, rows))
}

func (s *shared) heatChart(moments []moment, rows int) []string {
	lines, low, high := s.heat(moments, rows)
	labels := fit([]string{label("Heat map", s.styles.title, result.FormatMillis(result.Millis(high)), s.styles.faint)}, rows)
	labels[rows-1] = label("", s.styles.faint, result.FormatMillis(result.Millis(low)), s.styles.faint)
	return beside(labels, lines)
}
