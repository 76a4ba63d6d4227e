package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// column is one of a table of results. One without a width takes what is left.
type column struct {
	title string
	width int
	// from is the least width of screen that has room for it.
	from  int
	align func(string, int) string
	cell  func(st styles, s result.Summary, width int) (string, lipgloss.Style)
}

func plainCell(text func(s result.Summary) string) func(styles, result.Summary, int) (string, lipgloss.Style) {
	return func(_ styles, s result.Summary, _ int) (string, lipgloss.Style) {
		return report.Safe(text(s)), lipgloss.Style{}
	}
}

var shortKinds = map[result.Kind]string{result.KindComparison: "cmp", result.KindDiagnosis: "why", result.KindCapacity: "max"}

var (
	columnID   = column{"ID", 6, 0, left, plainCell(func(s result.Summary) string { return s.ID })}
	columnKind = column{"KIND", 4, 70, left, plainCell(func(s result.Summary) string { return cmp.Or(shortKinds[s.Kind], string(s.Kind)) })}
	columnTime = column{"STARTED", 12, 140, left, plainCell(func(s result.Summary) string { return s.CreatedAt.In(time.Local).Format("Jan _2 15:04") })}
	columnRPS  = column{"RPS", 7, 50, right, plainCell(func(s result.Summary) string { rps, _, _ := report.SummaryFigures(s); return rps })}
	columnP99  = column{"P99", 8, 60, right, plainCell(func(s result.Summary) string { _, p99, _ := report.SummaryFigures(s); return p99 })}

	columnErrors = column{"ERR", 5, 70, right, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		_, _, errors := report.SummaryFigures(s)
		if s.ErrorPct != nil && *s.ErrorPct > 0 {
			return strings.Replace(errors, "<0.01", "<0.1", 1), st.bad
		}
		return errors, lipgloss.Style{}
	}}
	columnStatus = column{"STATUS", 14, 0, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		symbol, colour := st.status(s.Status)
		word := string(s.Status)
		if s.Status == result.Completed && s.Verdict != "" {
			word = string(s.Verdict)
			symbol, colour = st.verdict(s.Verdict)
		}
		return symbol + " " + word, colour
	}}
	columnSeverity = column{"!", 2, 70, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) { return st.severity(s.Severity) }}
	columnTarget   = column{"TARGET", 0, 0, left, func(_ styles, s result.Summary, width int) (string, lipgloss.Style) {
		return shorten(s, width), lipgloss.Style{}
	}}
	columnSpark = column{"TREND", 10, 110, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		var spark []rune
		for _, level := range s.Spark {
			spark = append(spark, []rune(" ▁▂▃▄▅▆▇▇")[min(level, 8)])
		}
		return string(spark), st.accent
	}}
)

func (r *resultsScreen) columns() []column {
	by := column{"BY", 5, 80, left, plainCell(func(s result.Summary) string {
		who, _, _ := strings.Cut(strings.Replace(s.StartedBy, person.Name, "you", 1), ":")
		return who
	})}
	if r.width >= 120 {
		by.width, by.cell = 18, plainCell(func(s result.Summary) string { return s.StartedBy })
	}
	return []column{columnID, columnKind, columnStatus, columnTime, by, columnTarget, columnRPS, columnP99, columnErrors, columnSpark, columnSeverity}
}

// grid lays columns out for the screen, and keeps them still whatever they hold.
type grid struct {
	*shared
	columns []column
}

func (s *shared) newGrid(columns []column) grid {
	columns = slices.DeleteFunc(columns, func(c column) bool { return c.from > s.width })
	free := s.width - 2
	for _, c := range columns {
		free -= c.width + 1
	}
	for i := range columns {
		columns[i].width = cmp.Or(columns[i].width, max(free, 4))
	}
	return grid{s, columns}
}

func (g grid) head() string {
	line := "  "
	for _, c := range g.columns {
		line += c.align(c.title, c.width) + " "
	}
	return g.styles.faint.Render(line)
}

func (g grid) row(s result.Summary, selected, marked bool) string {
	var base lipgloss.Style
	lead := []rune("  ")
	if selected {
		base, lead[0] = g.styles.selected, '▸'
	}
	if marked {
		lead[1] = '◆'
	}
	line := g.styles.key.Inherit(base).Render(string(lead))
	for _, c := range g.columns {
		text, style := c.cell(g.styles, s, c.width)
		line += style.Inherit(base).Render(c.align(text, c.width) + " ")
	}
	return line
}

// firstRow keeps the selected one of total rows near the middle.
func firstRow(at, rows, total int) int { return min(max(at-rows/2, 0), max(total-rows, 0)) }

func (r *resultsScreen) tableRows() int { return min(max(r.height/5, 1), window/2) }

func (r *resultsScreen) table() []string {
	g, rows := r.newGrid(r.columns()), r.tableRows()
	lines := []string{g.head()}
	for at := firstRow(r.at, rows, r.page.Total); len(lines) <= rows; at++ {
		if s := r.page.current(at); s.ID != "" {
			lines = append(lines, g.row(s, at == r.at, slices.Contains(r.marked, s.ID)))
		} else {
			lines = append(lines, "")
		}
	}
	var about []string
	if r.query != "" {
		about = append(about, "/"+report.Safe(r.query))
	}
	if r.order != "" {
		about = append(about, "by "+string(r.order))
	}
	if len(r.marked) > 0 {
		about = append(about, fmt.Sprint(len(r.marked), " marked"))
	}
	position := " " + strings.Join(append(about, result.FormatCount(int64(r.at+1))+" of "+result.FormatCount(int64(r.page.Total))), " · ") + " "
	return append(lines, r.styles.faint.Render(strings.Repeat("─", max(r.width-widthOf(position)-2, 0))+position+"──"))
}

// shorten gives up the parts of a target that tell results apart least: GET and http://, then the host.
func shorten(s result.Summary, width int) string {
	title := strings.NewReplacer("GET ", "", "http://", "").Replace(report.Safe(report.Title(s)))
	if s.Cause != "" && widthOf(title)+len(s.Cause)+2 <= width {
		return title + ": " + string(s.Cause)
	}
	words := strings.Fields(strings.ReplaceAll(title, "https://", ""))
	for i, word := range words {
		if _, path, found := strings.Cut(word, "/"); found && path != "" && widthOf(title) > width {
			words[i] = "/" + path
			title = strings.Join(words, " ")
		}
	}
	return title
}
