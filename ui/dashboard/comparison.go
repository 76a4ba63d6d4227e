package dashboard

import (
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (s *shared) sideStyles() [2]lipgloss.Style {
	return [2]lipgloss.Style{s.styles.accent, s.styles.third}
}

// comparisonView is the table of changes, and then as many charts as there is room for.
func (s *shared) comparisonView(d *detail, room int) []string {
	const leastSparks, leastCurves = 5, 6
	lines := s.changeRows(d)
	room -= len(lines)
	curves := 0
	if room >= leastSparks+2+leastCurves+1 {
		curves = min(room/2-1, 10)
		room -= curves + 2
	}
	if room >= leastSparks {
		lines = append(lines, s.pairedSparks(d, room)...)
	}
	if curves > 0 {
		lines = slices.Concat(lines, []string{""}, s.percentileCurves(d, curves))
	}
	return lines
}

// changeRows draws each interval as a bar around zero. The scale is of ratios, so half and double lie equally far out.
func (s *shared) changeRows(d *detail) []string {
	t := report.ChangeTable(d.Comparison)
	widths := []int{11, 10, 10, 8, 19}
	if s.width < 100 {
		widths = widths[:4]
	}
	barWidth := min(s.width-4-len(widths)*12+9, 61) | 1
	ratio := func(pct float64) float64 { return math.Log1p(max(pct, -99.9) / 100) }
	reach := 2 * ratio(d.Rule.Margin)
	for _, change := range d.Metrics {
		if change.Pct != nil {
			reach = max(reach, 1.3*math.Abs(ratio(*change.Pct)))
		}
	}
	place := func(pct float64) int {
		return min(max(barWidth/2+int(math.Round(ratio(pct)/reach*float64(barWidth/2))), 0), barWidth-1)
	}
	cells := func(row []string, styles ...lipgloss.Style) string {
		line := " " + s.styles.title.Render(left(row[0], widths[0]))
		for i, width := range widths[1:] {
			line += styles[i].Render(right(row[i+1], width))
		}
		return line + "  "
	}
	sides := s.sideStyles()
	lines := []string{cells(t.Head, sides[0], sides[1], s.styles.faint, s.styles.faint)}
	if barWidth >= 21 {
		lines[0] += s.styles.faint.Render(left(right("lower", barWidth/2-3)+"   0   higher", barWidth))
	}
	for i, m := range result.Metrics {
		change, colour := d.Metrics[m], s.styles.faint
		drawn := slices.Repeat([]rune{' '}, max(barWidth, 1))
		if barWidth >= 9 {
			drawn[place(-d.Rule.Margin)], drawn[place(d.Rule.Margin)], drawn[barWidth/2] = '┊', '┊', '│'
			if change.Low != nil && change.High != nil {
				for x := place(*change.Low); x <= place(*change.High); x++ {
					drawn[x] = '━'
				}
			}
			if change.Pct != nil {
				drawn[place(*change.Pct)] = '●'
			}
		}
		if change.Low != nil && change.High != nil && (*change.Low > 0 || *change.High < 0) {
			colour = map[bool]lipgloss.Style{true: s.styles.good, false: s.styles.bad}[(*change.Low > 0) == (m == result.MetricRPS)]
		}
		line := cells(t.Rows[i], lipgloss.Style{}, lipgloss.Style{}, colour, s.styles.faint)
		for _, r := range drawn {
			line += map[bool]lipgloss.Style{true: colour, false: s.styles.faint}[r == '━' || r == '●'].Render(string(r))
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// sideOf is the stored side that is shown as the baseline, or as the candidate.
func (d *detail) sideOf(i int) result.Side {
	if d.swapped {
		return result.Sides[i].Other()
	}
	return result.Sides[i]
}

// pairedSparks puts both sides on one scale. A side that rests keeps its last value, so that its turns read as one line.
func (s *shared) pairedSparks(d *detail, room int) (lines []string) {
	rows, gap := min(max((room-3)/4, 1), 3), min((room-5)/2, 1)
	for _, chart := range []struct {
		name   string
		value  func(moment) float64
		format func(float64) string
	}{
		{"Throughput", moment.RPS, result.MetricRPS.Format},
		{"Mean", func(m moment) float64 { return result.Millis(m.Latency.Span().Mean()) }, result.FormatMillis},
	} {
		var values [2][]float64
		for i := range values {
			values[i] = held(valuesOf(d.columns[d.sideOf(i)], chart.value), d.columns[d.sideOf(i)], d.Paired)
		}
		peak := max(slices.Max(values[0]), slices.Max(values[1]))
		lines = append(lines, fit(nil, gap)...)
		for i, style := range s.sideStyles() {
			labels := []string{label([]string{chart.name, ""}[i], s.styles.title, string(result.Sides[i]), style)}
			if i == 0 && peak > 0 {
				labels = append(labels, label("peak", s.styles.faint, chart.format(peak), s.styles.faint))
			}
			lines = append(lines, beside(labels, s.bars(values[i], peak, rows, style))...)
		}
	}
	return append(lines, s.timeAxis(d))
}

func held(values []float64, moments []moment, paired bool) []float64 {
	last := -1
	for i, m := range moments {
		if m.Width == 0 {
			continue
		}
		for gap := last + 1; paired && last >= 0 && gap < i; gap++ {
			values[gap] = values[last]
		}
		last = i
	}
	return values
}

func (s *shared) percentileCurves(d *detail, rows int) []string {
	const nines = 3
	columns := len(d.columns[""])
	var traces []trace
	var peak float64
	labels := []string{""}
	for i, style := range s.sideStyles() {
		values := make([]float64, columns)
		for x := range values {
			values[x] = result.Millis(d.latency[d.sideOf(i)].Quantile(1 - math.Pow(10, -nines*float64(x)/float64(max(columns-1, 1)))))
		}
		traces, peak = append(traces, trace{values, style}), max(peak, values[columns-1])
		labels = append(labels, label("", style, string(result.Sides[i]), style))
	}
	labels[0] = label("Percentiles", s.styles.title, result.FormatMillis(peak), s.styles.faint)
	return append(beside(labels, plot(traces, peak, rows)), s.axis(columns, "min", "p90", "p99", "p99.9"))
}
