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

type resultColumn = column[result.Summary]

var shortKinds = map[result.Kind]string{result.KindComparison: "cmp", result.KindDiagnosis: "why", result.KindCapacity: "max", result.KindProfile: "prof"}

var (
	columnID   = resultColumn{"ID", 6, 0, left, plainCell(func(s result.Summary) string { return s.ID })}
	columnKind = resultColumn{"KIND", 4, 70, left, plainCell(func(s result.Summary) string { return cmp.Or(shortKinds[s.Kind], string(s.Kind)) })}
	columnTime = resultColumn{"STARTED", 12, 140, left, plainCell(func(s result.Summary) string { return s.CreatedAt.In(time.Local).Format("Jan _2 15:04") })}
	columnRPS  = resultColumn{"RPS", 7, 50, right, plainCell(func(s result.Summary) string { rps, _, _ := report.SummaryFigures(s); return rps })}
	columnP99  = resultColumn{"P99", 8, 60, right, plainCell(func(s result.Summary) string { _, p99, _ := report.SummaryFigures(s); return p99 })}

	columnErrors = resultColumn{"ERR", 5, 70, right, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		_, _, errors := report.SummaryFigures(s)
		if s.ErrorPct != nil && *s.ErrorPct > 0 {
			return strings.Replace(errors, "<0.01", "<0.1", 1), st.bad
		}
		return errors, lipgloss.Style{}
	}}
	columnStatus = resultColumn{"STATUS", 14, 0, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		symbol, colour := st.status(s.Status)
		word := string(s.Status)
		if s.Status == result.Completed && s.Verdict != "" {
			word = string(s.Verdict)
			symbol, colour = st.verdict(s.Verdict)
		}
		return symbol + " " + word, colour
	}}
	columnSeverity = resultColumn{"!", 2, 70, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) { return st.severity(s.Severity) }}
	columnTarget   = resultColumn{"TARGET", 0, 0, left, func(_ styles, s result.Summary, width int) (string, lipgloss.Style) {
		return shorten(s, width), lipgloss.Style{}
	}}
	columnSpark = resultColumn{"TREND", 10, 110, left, func(st styles, s result.Summary, _ int) (string, lipgloss.Style) {
		var spark []rune
		for _, level := range s.Spark {
			spark = append(spark, sparkRune(int(level)))
		}
		return string(spark), st.accent
	}}
)

func (r *resultsScreen) columns() []resultColumn {
	by := resultColumn{"BY", 5, 80, left, plainCell(func(s result.Summary) string {
		who, _, _ := strings.Cut(strings.Replace(s.StartedBy, person.Name, "you", 1), ":")
		return who
	})}
	if r.width >= 120 {
		by.width, by.cell = 18, plainCell(func(s result.Summary) string { return s.StartedBy })
	}
	return []resultColumn{columnID, columnKind, columnStatus, columnTime, by, columnTarget, columnRPS, columnP99, columnErrors, columnSpark, columnSeverity}
}

// withTop gives the room of the figures, which a profile lacks, to its heaviest function.
func withTop(g grid[result.Summary]) grid[result.Summary] {
	from := slices.IndexFunc(g.columns, func(c resultColumn) bool { return c.title == columnRPS.title })
	if from < 0 {
		return g
	}
	top := resultColumn{width: -1, align: left, cell: func(st styles, s result.Summary, width int) (string, lipgloss.Style) {
		return report.DescribeTop(s, width), st.third
	}}
	for _, c := range g.columns[from:] {
		top.width += c.width + 1
	}
	g.columns = append(g.columns[:from:from], top)
	return g
}

func (r *resultsScreen) tableRows() int { return min(max(r.height/5, 1), window/2) }

func (r *resultsScreen) table() []string {
	g, rows := newGrid(r.shared, r.columns()), r.tableRows()
	lines := []string{g.head()}
	for at := firstRow(r.at, rows, r.page.Total); len(lines) <= rows; at++ {
		if s := r.page.current(at); s.Kind == result.KindProfile {
			lines = append(lines, withTop(g).row(s, at == r.at, slices.Contains(r.marked, s.ID)))
		} else if s.ID != "" {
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
	return append(lines, r.rule(r.at, int64(r.page.Total), about...))
}

// shorten gives up the parts of a target that tell results apart least: GET, PLAN and http://, then the host.
func shorten(s result.Summary, width int) string {
	title := strings.NewReplacer("GET ", "", "PLAN ", "", "http://", "").Replace(report.Safe(report.Title(s)))
	if s.Cause != "" && widthOf(title)+len(s.Cause)+2 <= width {
		return title + ": " + string(s.Cause)
	}
	if s.Kind == result.KindProfile && s.Name == "" {
		return report.ShortName(title, width) // a path tells most at its end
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
