package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// workerRow is a row of the report's table of workers.
type workerRow struct {
	cells []string
	result.Worker
}

// workerLayout gives each column of figures its width, and the least width of screen that has room for it.
var workerLayout = map[string]struct{ width, from int }{"users": {6, 100}, "sent": {11, 0}, "failed": {7, 50}, "p50": {8, 100}, "p99": {8, 60}, "CPU": {5, 40}}

func (s styles) worker(w result.Worker) lipgloss.Style {
	switch {
	case w.Lost:
		return s.bad
	case w.Silent || w.Limit != "":
		return s.warning
	}
	return lipgloss.Style{}
}

// workerLines sums a fleet up in one line, which is always there. Its table follows in what is left of room, the troubled workers first.
func (s *shared) workerLines(r result.Result, room int) []string {
	const mostRows = 8
	if len(r.Workers) == 0 || r.Status == result.Failed {
		return nil
	}
	lines, shown := []string{s.fleetLine(r)}, result.TroubledFirst(r.Workers)
	if shown = shown[:max(min(len(shown), room-2, mostRows), 0)]; len(shown) == 0 {
		return lines
	}
	t := report.WorkerTable(shown)
	g := newGrid(s, s.workerColumns(t, r.Workers))
	table := []string{g.head()}
	for i, cells := range t.Rows {
		table = append(table, g.row(workerRow{cells, shown[i]}, false, false))
	}
	for _, line := range table {
		lines = append(lines, strings.Replace(line, " ", "", 1)) // no row is selected, so the table stands at the margin
	}
	return lines
}

func (s *shared) fleetLine(r result.Result) string {
	said := []string{" " + s.styles.title.Render(result.Plural(len(r.Workers), "worker"))}
	tell := func(style lipgloss.Style, word string, is func(result.Worker) bool) {
		switch those := slices.DeleteFunc(slices.Clone(r.Workers), func(w result.Worker) bool { return !is(w) }); len(those) {
		case 0:
		case 1:
			said = append(said, style.Render(clip(report.Safe(those[0].Name), s.width/6)+" "+word))
		default:
			said = append(said, style.Render(fmt.Sprint(len(those), " ", word)))
		}
	}
	tell(s.styles.bad, "lost", func(w result.Worker) bool { return w.Lost })
	if m := r.Missing; m != nil {
		said = append(said, s.styles.bad.Render(result.FormatPct(m.SharePct)+" missing from "+result.FormatMillis(1000*float64(m.From))))
	}
	tell(s.styles.warning, "silent", func(w result.Worker) bool { return w.Silent })
	tell(s.styles.warning, "limited", func(w result.Worker) bool { return w.Limit != "" })
	if len(said) == 1 {
		busiest := slices.MaxFunc(r.Workers, func(a, b result.Worker) int { return cmp.Compare(a.CPUPct, b.CPUPct) })
		said = append(said, s.styles.faint.Render(fmt.Sprintf("CPU up to %.0f%%", busiest.CPUPct)))
	}
	return strings.Join(said, s.styles.faint.Render(" · "))
}

func (s *shared) workerColumns(t report.Table, all []result.Worker) []column[workerRow] {
	cell := func(i int, lead string) func(styles, workerRow, int) (string, lipgloss.Style) {
		return func(st styles, row workerRow, _ int) (string, lipgloss.Style) {
			return lead + report.Safe(row.cells[i]), st.worker(row.Worker)
		}
	}
	name := column[workerRow]{title: strings.ToUpper(t.Head[0]), align: left, cell: cell(0, "")}
	if len(t.Rows) < len(all) {
		name.title += " (of " + result.FormatCount(int64(len(all))) + ")"
	}
	name.width = widthOf(name.title)
	for _, w := range all {
		name.width = max(name.width, min(widthOf(report.Safe(w.Name)), s.width/4))
	}
	columns := []column[workerRow]{name}
	for i, title := range t.Head {
		if layout, ok := workerLayout[title]; ok {
			columns = append(columns, column[workerRow]{strings.ToUpper(title), layout.width, layout.from, right, cell(i, "")})
		}
	}
	return append(columns, column[workerRow]{"", 0, 0, left, cell(len(t.Head)-1, " ")})
}

// narrowWorkers gives the report's table of workers with the troubled ones first, and with what would wrap it cut off.
func narrowWorkers(paragraph string, workers []result.Worker, width int) string {
	if len(workers) == 0 || paragraph != strings.Join(report.WorkerTable(workers).Lines(), "\n") {
		return paragraph
	}
	t := report.WorkerTable(result.TroubledFirst(workers))
	for _, row := range t.Rows {
		row[0] = clip(report.Safe(row[0]), width/4)
	}
	lines := t.Lines()
	for i := range lines {
		lines[i] = clip(lines[i], width-2)
	}
	return strings.Join(lines, "\n")
}
