package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// tallScreen is the height from which the screens of logs show more than they must.
const tallScreen = 36

// logsName titles every screen of some logs. The label comes first, where no long name can push it out.
func (s *shared) logsName(logs result.Logs) string {
	if logs.Simulated {
		return s.styles.second.Reverse(true).Render(" simulated ") + " " + s.styles.title.Render(report.Safe(logs.Service))
	}
	return s.styles.title.Render(report.Safe(report.LogsTitle(logs)))
}

func (l *logsScreen) view() []string {
	st, about := l.styles, []string{l.window.String()}
	if l.request.Level != "" {
		about = append(about, l.request.Level+" and up")
	}
	if l.filtered() {
		about = append(about, "/"+clip(report.Safe(l.request.Text), l.width/4))
	}
	name := st.title.Render(report.Safe(l.request.Service + result.Join(l.request.Files)))
	if l.shown != nil {
		name = l.logsName(*l.shown)
	}
	lines := []string{l.titleBar(&l.reader, name, st.accent.Render(strings.Join(about, " · ")))}
	if l.shown == nil {
		return slices.Concat(lines, []string{""}, l.readFailure(&l.reader))
	}
	logs := *l.shown
	lines = append(lines, " "+st.faint.Render(report.DescribeLogs(logs)))
	if len(logs.Patterns) == 0 {
		return slices.Concat(lines, []string{""}, wrap(l.nothingFound(), l.width), []string{""}, l.caveatLines(logs))
	}
	lines = slices.Concat(lines, l.caveatsInBrief(logs), []string{""}, l.causeInBrief(logs), []string{""})
	return append(lines, l.patternPanel(logs, l.height-len(lines))...)
}

func (l *logsScreen) nothingFound() string {
	press := l.styles.key.Render
	text := l.styles.title.Render("No records.") + " Press " + press("r") + " to read again"
	if l.window.since > 0 || l.window.resultID != "" {
		text += ", " + press("+") + " for a longer window"
	}
	if l.request.Level != "" {
		text += ", " + press("v") + " for another level"
	}
	if l.filtered() {
		text += ", " + press("esc") + " to clear the filter"
	}
	return text + "."
}

// caveatsInBrief always has what is missing, and what was assumed where there is room.
func (l *logsScreen) caveatsInBrief(logs result.Logs) []string {
	logs.Simulated = false // the title says so
	if l.height >= tallScreen {
		return atMost(l.caveatLines(logs), 3, l.width)
	}
	return atMost(l.caveatLines(result.Logs{Gaps: logs.Gaps}), 1, l.width)
}

func (l *logsScreen) causeInBrief(logs result.Logs) []string {
	cause := logs.RootCause
	if cause == nil {
		return l.noCause(logs)
	}
	if l.height >= tallScreen {
		return slices.Concat(atMost(l.causeSummary(cause), 4, l.width), l.citations(cause, 6), atMost(l.advice(cause), 2, l.width))
	}
	return append(atMost(l.causeSummary(cause), max(l.height/5, 1), l.width), l.citations(cause, l.height/10)...)
}

// patternPanel is the table, the selected pattern and the slow SQL. The table has the room that the others leave.
func (l *logsScreen) patternPanel(logs result.Logs, room int) []string {
	const leastRows, chartRows = 3, 6
	selected, exampleRows, statements := logs.Patterns[l.at], 2, 0
	var chart []string
	if l.height >= tallScreen {
		chart, exampleRows, statements = l.patternChart(logs, selected, chartRows), 3, 5
	}
	if len(logs.SlowSQL) > 0 && statements == 0 {
		exampleRows = 1
	}
	example := atMost(wrap(report.Safe(cmp.Or(selected.Example, selected.Template)), l.width), exampleRows, l.width)
	below := slices.Concat([]string{l.patternTimes(selected)}, fit(example, exampleRows), chart, l.statementsInBrief(logs.SlowSQL, statements))
	var about []string
	if len(logs.Patterns) < logs.PatternCount {
		about = []string{"the most telling of " + result.FormatCount(int64(logs.PatternCount))}
	}
	rows := max(room-len(below)-2, min(leastRows, room-1), 1)
	return slices.Concat(l.patternGrid(true).around(logs.Patterns, l.at, rows), []string{l.rule(l.at, int64(len(logs.Patterns)), about...)}, below)
}
