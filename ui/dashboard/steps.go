package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// stepRow is a row of one of the report's tables of steps.
type stepRow struct {
	cells []string
	result.StepFigures
	slowest bool
}

// stepLayout gives each column of figures its width, and the least width of screen that has room for it.
var stepLayout = map[string]struct{ width, from int }{
	"sent": {9, 70}, "failed": {7, 50}, "rate": {9, 100}, "mean": {8, 0}, "p50": {8, 120}, "p95": {8, 120}, "p99": {9, 60}, "time": {6, 0},
	"baseline": {9, 0}, "candidate": {9, 0}, "change": {8, 0}, "errors": {15, 70},
}

// partLines has a result's streams, steps and workers. The steps get half of the room, and all that the charts can spare. The workers get what the charts can spare after that.
func (s *shared) partLines(d *detail, room int) []string {
	const chartRoom = 14
	if d.Status == result.Failed {
		return nil
	}
	lines := s.streamLines(d.Run)
	if room -= len(lines) + min(len(d.Workers), 1); d.Comparison != nil {
		room -= len(s.changeRows(d))
	}
	most := max(room/2, room-chartRoom)
	if d.Comparison != nil && d.Run == nil { // its charts say less than its steps
		most = max(most, min(room, chartRoom/2))
	}
	steps := s.stepLines(d.Result, most)
	room -= len(steps)
	workers := s.workerLines(d.Result, room+1-chartRoom)
	if lines = slices.Concat(lines, steps, workers); len(lines) > 0 && room-max(len(workers)-1, 0) > chartRoom {
		return append([]string{""}, lines...)
	}
	return lines
}

// stepLines has the steps of a plan, or their changes in a comparison, in at most room lines.
func (s *shared) stepLines(r result.Result, room int) []string {
	t, of := report.StepTable(r.Breakdown), r.Breakdown
	if r.Comparison != nil && len(r.Steps) == 0 {
		t, of = report.StepChangeTable(r.Comparison), r.Candidate.Breakdown
	}
	var rows []stepRow
	for _, cells := range t.Rows {
		step := of.Steps[slices.IndexFunc(of.Steps, func(f result.StepFigures) bool { return report.StepTitle(f.Name, f.Part) == cells[0] })]
		rows = append(rows, stepRow{cells, step, step.Name == of.SlowestStep && len(t.Rows) > 1})
	}
	if len(rows) == 0 || room < 2 {
		return nil
	}
	g := newGrid(s, s.stepColumns(t, len(rows) >= room))
	lines := []string{g.head()}
	for _, row := range weightiest(rows, room-1) {
		lines = append(lines, g.row(row, false, false))
	}
	for i := range lines {
		lines[i] = strings.Replace(lines[i], " ", "", 1) // no row is selected, so the table stands at the margin
	}
	return lines
}

// weightiest keeps the slowest step, those that fail and those that take most of the time, in their order.
func weightiest(rows []stepRow, most int) []stepRow {
	weight := func(row stepRow) float64 {
		const overAnyShare = 100
		return row.TimePct + overAnyShare*float64(min(row.Failed, 1)) + map[bool]float64{true: 3 * overAnyShare}[row.slowest]
	}
	if len(rows) > most {
		rows = slices.DeleteFunc(rows, func(row stepRow) bool { return row.Part != "" && row.Failed == 0 })
	}
	for len(rows) > most {
		least := slices.MinFunc(rows, func(a, b stepRow) int { return cmp.Compare(weight(a), weight(b)) })
		at := slices.IndexFunc(rows, func(row stepRow) bool { return row.cells[0] == least.cells[0] })
		rows = slices.Delete(rows, at, at+1)
	}
	return rows
}

func (s *shared) stepColumns(t report.Table, partial bool) []column[stepRow] {
	const leastRemark = 9
	name := column[stepRow]{title: strings.ToUpper(t.Head[0]), align: left, cell: func(st styles, row stepRow, _ int) (string, lipgloss.Style) {
		return report.Safe(row.cells[0]), map[bool]lipgloss.Style{true: st.faint}[row.Part != ""].Bold(row.slowest)
	}}
	if partial {
		name.title += " (of " + result.FormatCount(int64(len(t.Rows))) + ")"
	}
	var figures []column[stepRow]
	remark := len(t.Head) - 1
	for i, title := range t.Head[:remark] {
		if layout, ok := stepLayout[title]; ok && layout.from <= s.width {
			figures = append(figures, column[stepRow]{strings.ToUpper(title), layout.width, 0, right, func(st styles, row stepRow, _ int) (string, lipgloss.Style) {
				return row.cells[i], map[bool]lipgloss.Style{true: st.bad}[row.Failed > 0 && (title == "failed" || title == "errors")]
			}})
		}
	}
	if slices.Contains(t.Head, "time") {
		figures = append(figures, column[stepRow]{"", s.width / 12, 0, left, func(st styles, row stepRow, width int) (string, lipgloss.Style) {
			return bar(row.TimePct/100, width), map[bool]lipgloss.Style{true: st.third, false: st.accent}[row.slowest]
		}})
	}
	free := s.width - 4 - leastRemark
	for _, c := range figures {
		free -= c.width + 1
	}
	name.width = widthOf(name.title)
	for _, row := range t.Rows {
		name.width = max(name.width, widthOf(report.Safe(row[0])))
	}
	name.width = max(min(name.width, free), 4)
	return slices.Concat([]column[stepRow]{name}, figures, []column[stepRow]{{"", 0, 0, left, func(st styles, row stepRow, _ int) (string, lipgloss.Style) {
		if row.slowest {
			return "◀ " + report.Safe(row.cells[remark]), st.third
		}
		return report.Safe(row.cells[remark]), st.bad
	}}})
}

// narrowSteps gives the report's table of steps without its remarks where they would wrap it. The overview has those.
func narrowSteps(paragraph string, b result.Breakdown, width int) string {
	t := report.StepTable(b)
	lines := t.Lines()
	if paragraph != strings.Join(lines, "\n") || !slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) >= width }) {
		return paragraph
	}
	for _, row := range t.Rows {
		row[0], row[len(row)-1] = clip(row[0], width/4), ""
	}
	return strings.Join(t.Lines(), "\n")
}

// streamLines is empty unless the replies were streams of events.
func (s *shared) streamLines(run *result.Run) []string {
	if run == nil || run.Stream == nil {
		return nil
	}
	var spans string
	for i, l := range []*result.Latency{run.Stream.FirstEvent, run.Stream.Gap} {
		if l != nil {
			spans += " " + s.styles.title.Render([]string{"First event", "Event gap"}[i]) +
				s.styles.faint.Render(" p50 ") + left(result.FormatMillis(l.P50), 8) + s.styles.faint.Render(" p99 ") + left(result.FormatMillis(l.P99), 9)
		}
	}
	return []string{" " + s.styles.title.Render(left("Stream", 12)) + report.DescribeStream(run.Stream), spans}
}
