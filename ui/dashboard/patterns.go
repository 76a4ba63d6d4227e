package dashboard

import (
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func levelColumn[Row any](level func(Row) result.LogLevel) column[Row] {
	return column[Row]{"LEVEL", 5, 0, left, func(st styles, row Row, _ int) (string, lipgloss.Style) {
		return level(row).String(), st.logLevel(level(row))
	}}
}

// patternGrid has sparklines only on request, since a stored result keeps no series.
func (s *shared) patternGrid(sparklines bool) grid[result.Pattern] {
	columns := []column[result.Pattern]{
		levelColumn(func(p result.Pattern) result.LogLevel { return p.Level }),
		{"COUNT", 9, 30, right, plainCell(func(p result.Pattern) string { return result.FormatCount(p.Count) })},
		{"TREND", 6, 50, left, func(st styles, p result.Pattern, _ int) (string, lipgloss.Style) {
			return string(p.Trend), st.second.Bold(true)
		}},
	}
	if sparklines {
		// Each of these widths takes the same number of a series' 48 parts into every cell.
		width := []int{12, 12, 24, 48}[min(s.width/50, 3)]
		columns = append(columns, column[result.Pattern]{"OVER TIME", width, 70, left, func(st styles, p result.Pattern, width int) (string, lipgloss.Style) {
			return sparkline(p.Series, width), st.logLevel(p.Level)
		}})
	}
	return newGrid(s, append(columns, column[result.Pattern]{"PATTERN", 0, 0, left, plainCell(func(p result.Pattern) string { return p.Template })}))
}

// logTime is in UTC, as are the times in a root cause's sentence.
func logTime(t time.Time) string { return t.UTC().Format("Jan 2 15:04:05") }

func (s *shared) patternTimes(p result.Pattern) string {
	parts := []string{result.Plural(p.Count, "record")}
	if !p.First.IsZero() {
		parts = append(parts, "first "+logTime(p.First), "last "+logTime(p.Last)+" UTC")
	}
	return " " + s.styles.faint.Render(strings.Join(append(parts, report.Safe(p.ID)), " · "))
}

func (s *shared) patternChart(logs result.Logs, p result.Pattern, rows int) []string {
	from, until := spanOf(logs)
	if len(p.Series) == 0 || from.IsZero() || s.chartColumns() < len(p.Series) {
		return nil
	}
	st, values := s.styles, stretch(p.Series, s.chartColumns())
	peak := slices.Max(values)
	rate := peak * float64(len(p.Series)) / max(until.Sub(from).Minutes(), 1e-3)
	labels := []string{st.title.Render("Records"), label("peak", st.faint, result.FormatNumber(rate)+"/min", st.faint)}
	return append(beside(labels, s.bars(values, peak, rows, st.logLevel(p.Level))), s.axis(len(values), logTime(from), logTime(from.Add(until.Sub(from)/2)), logTime(until)))
}
