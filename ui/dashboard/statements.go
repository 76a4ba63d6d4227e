package dashboard

import (
	"fmt"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// statementsInBrief is a table of the first few, or with no rows to spare a line on the first.
func (s *shared) statementsInBrief(all []result.Statement, rows int) []string {
	if len(all) == 0 {
		return nil
	}
	st := s.styles
	title, more := " "+st.title.Render("Slow SQL"), s.hint(letter(keySQL.Help().Key, "all "+result.FormatCount(int64(len(all)))))
	if rows == 0 {
		return []string{apart(title+" "+st.second.Render(result.FormatMillis(all[0].TotalMS))+" in "+report.Safe(all[0].Text), more, s.width)}
	}
	table := report.StatementTable(all[:min(len(all), rows)]).Lines()
	lines := []string{"", title + " " + more, "  " + st.faint.Render(strings.ToUpper(table[0]))}
	for _, row := range table[1:] {
		lines = append(lines, "  "+row)
	}
	return lines
}

// statementsPage wraps each statement beside its figures.
func (s *shared) statementsPage(logs result.Logs) *pageScreen {
	table := report.StatementTable(logs.SlowSQL)
	rows := table.Lines()
	// The figures before a statement are laid out as wide as their heads.
	figures := strings.LastIndex(rows[0], table.Head[len(table.Head)-1])
	return &pageScreen{shared: s, title: s.logsName(logs) + " · SQL by total time", text: strings.Join(rows, "\n"), draw: func() []string {
		lines := []string{"", " " + s.styles.faint.Render(strings.ToUpper(rows[0]))}
		for i, statement := range logs.SlowSQL {
			lead := s.styles.second.Render(fmt.Sprintf("%-*.*s", figures, figures, rows[i+1]))
			lines = append(lines, hanging(lead, report.Safe(statement.Text), s.width)...)
		}
		return lines
	}}
}
