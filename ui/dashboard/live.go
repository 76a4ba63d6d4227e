package dashboard

import (
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/NimbleMarkets/ntcharts/v2/sparkline"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

const (
	labelWidth = 22
	// columnTime is the most time that a column of a running test covers, so that each reading moves the chart.
	columnTime = 250 * time.Millisecond
)

// liveView is the selected result: what it is, how far it has come, and its charts.
func (s *shared) liveView(d detailMsg, height int) []string {
	r := d.result
	symbol, colour := s.styles.status(r.Status)
	about := " " + colour.Render(symbol+" "+report.DescribeStatus(r))
	if load := report.DescribeAsked(r); load != "" {
		about += s.styles.faint.Render(" · " + load)
	}
	lines := []string{" " + s.styles.title.Render(report.Safe(r.Target)), about + s.styles.faint.Render(" · by "+report.Safe(r.StartedBy))}

	closing := s.conclusion(r)
	switch {
	case r.Run != nil && r.Status != result.Failed:
		lines = append(lines, s.charts(d, height-len(lines)-len(closing))...)
	case r.Comparison != nil && r.Status != result.Failed:
		lines = append(lines, tableView(report.ChangeTable(r.Comparison), height-len(lines)-len(closing))...)
	case len(r.Curve) > 0 && r.Status != result.Failed:
		lines = append(lines, tableView(report.CurveTable(r.Curve), height-len(lines)-len(closing))...)
	default:
		lines = append(lines, "")
	}
	return append(lines, closing...)
}

// tableView keeps a table's last rows where not all of them fit.
func tableView(t report.Table, height int) []string {
	t.Rows = t.Rows[min(max(len(t.Rows)-(height-3), 0), len(t.Rows)):]
	lines := []string{""}
	for _, line := range t.Lines() {
		lines = append(lines, " "+line)
	}
	return append(lines, "")
}

// conclusion has a steady height while a test runs, so that the charts do not jump.
func (s *shared) conclusion(r result.Result) []string {
	switch {
	case r.Error != nil:
		return append(wrap(s.styles.bad.Render("✗ ")+report.Safe(r.Error.Message), s.width), wrap("→ "+r.Error.Fix, s.width)...)
	case r.Status == result.Queued:
		return wrap("One test sends load at a time, so that none spoils another's numbers.", s.width)
	case r.Comparison != nil && r.Verdict != "":
		symbol, colour := s.styles.verdict(r.Verdict)
		return wrap(colour.Render(symbol+" ")+report.Safe(r.Conclusion), s.width)
	case r.Capacity != nil:
		return wrap(report.Safe(r.Answer), s.width)
	case r.Diagnosis != nil && len(r.Findings) > 0:
		return wrap(s.styles.title.Render(report.Safe(string(r.Cause))+": ")+report.Safe(r.Findings[0].Summary), s.width)
	case r.Run == nil:
		return nil
	}
	lines := []string{" " + report.DescribeCounts(r.Counts), ""}
	if i := slices.IndexFunc(r.Gates, func(g result.Gate) bool { return !g.Passed }); i >= 0 {
		lines[1] = s.styles.bad.Render(" ✗ " + report.Safe(r.Gates[i].Threshold+": "+r.Gates[i].Detail))
	} else if len(r.Findings) > 0 {
		lines[1] = s.styles.warning.Render(" ! " + report.Safe(r.Findings[0].Summary))
	}
	return lines
}

// chart is one sparkline, with its figures on the left.
type chart struct {
	name, figure string
	style        lipgloss.Style
	value        func(result.Interval) float64
	format       func(float64) string
}

func (s *shared) charts(d detailMsg, height int) []string {
	rps, p99, errors := report.SummaryFigures(d.result.Summary())
	if rps != "-" {
		rps += "/s"
	}
	trouble := s.styles.good
	if d.result.Failed > 0 {
		trouble = s.styles.bad
	}
	perSecond := func(v float64) string { return result.FormatNumber(v) + "/s" }
	charts := []chart{
		{"Throughput", rps, s.styles.accent, result.Interval.RPS, perSecond},
		{"Latency p99", p99, s.styles.second, func(i result.Interval) float64 { return result.Millis(i.Latency.Quantile(0.99)) }, result.FormatMillis},
		{"Errors", errors, trouble, func(i result.Interval) float64 { return result.PerSecond(i.Failed, i.Width) }, perSecond},
	}
	width, rows := s.width-labelWidth-2, (height-1)/len(charts)
	if width < 4 || rows < 1 {
		return nil
	}
	from, to := timeAxis(d, width)
	columns := resample(d.intervals, from, to, width)
	var lines []string
	for _, c := range charts {
		lines = append(lines, s.draw(c, columns, rows)...)
	}
	start, end := from.Round(time.Second).String(), to.Round(100*time.Millisecond).String()
	return append(lines, s.styles.faint.Render(strings.Repeat(" ", labelWidth+1)+start+right(end, width-len(start))))
}

func (s *shared) draw(c chart, columns []result.Interval, rows int) []string {
	// Where there is room, a blank line keeps a full chart apart from the one above.
	gap := min(rows/3, 1)
	values := make([]float64, len(columns))
	for i, column := range columns {
		values[i] = c.value(column)
	}
	peak := slices.Max(values)
	drawn := fit(nil, rows-gap)
	if peak > 0 {
		line := sparkline.New(len(values), rows-gap, sparkline.WithMaxValue(peak), sparkline.WithNoAutoMaxValue(), sparkline.WithData(values))
		line.Draw()
		drawn = fit(strings.Split(line.View(), "\n"), rows-gap)
	} else {
		drawn[len(drawn)-1] = s.styles.faint.Render(strings.Repeat("┈", len(values)))
	}
	labels := fit([]string{
		s.styles.title.Render(left(c.name, 11)) + c.style.Bold(true).Render(right(c.figure, labelWidth-12)),
		s.styles.faint.Render(left("peak", 11) + right(c.format(peak), labelWidth-12)),
	}[:1+min(int(peak*1e6), 1)], len(drawn))
	lines := fit(nil, gap)
	for i := range drawn {
		lines = append(lines, " "+left(labels[i], labelWidth)+c.style.Render(drawn[i]))
	}
	return lines
}

// timeAxis spans a result that has ended. A running one fills its planned time from the left, and scrolls if that is too long.
func timeAxis(d detailMsg, columns int) (from, to time.Duration) {
	if n := len(d.intervals); n > 0 {
		to = d.intervals[n-1].Start + d.intervals[n-1].Width
	}
	if !d.result.Status.Active() {
		return 0, to
	}
	span := time.Duration(columns) * columnTime
	if l := d.result.Load; l != nil && l.Duration > 0 && d.result.Kind == result.KindRun {
		span = min(span, max((l.Duration+l.WarmUp).Duration(), to))
	}
	return max(to-span, 0), max(to, span)
}

// resample gives each column the intervals that start in it, or else the one that covers it.
func resample(intervals []result.Interval, from, to time.Duration, columns int) []result.Interval {
	merged := make([]result.Interval, columns)
	column := func(at time.Duration) int { return int(float64(at-from) / float64(max(to-from, 1)) * float64(columns)) }
	for _, interval := range intervals {
		first := column(interval.Start)
		for i := max(first, 0); i < min(max(column(interval.Start+interval.Width), first+1), columns); i++ {
			merged[i].Width += interval.Width
			merged[i].Counts.Merge(interval.Counts)
			merged[i].Latency.Merge(interval.Latency)
		}
	}
	return merged
}
