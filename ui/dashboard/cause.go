package dashboard

import (
	"path/filepath"
	"slices"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (s *shared) causeSummary(cause *result.RootCause) []string {
	st := s.styles
	return hanging(st.bad.Render("✗ "), st.bad.Bold(true).Render("Root cause")+st.faint.Render(" ("+report.Safe(string(cause.Confidence))+" confidence) ")+report.Safe(cause.Summary), s.width)
}

// noCause gives no all-clear for logs of which a part was missed or filtered out.
func (l *logsScreen) noCause(logs result.Logs) []string {
	lead := l.styles.good.Render("✓ No root cause: ")
	if !logs.Complete || l.shownFor.Level != "" || l.shownFor.Text != "" {
		lead = l.styles.warning.Render("? No root cause in what was read: ")
	}
	return wrap(lead+"nothing is new or has surged that looks like trouble.", l.width)
}

// citations has a line for each of the first records behind a cause.
func (s *shared) citations(cause *result.RootCause, most int) (lines []string) {
	evidence := report.CauseEvidence(withoutFolders(cause))
	for _, line := range evidence[:min(len(evidence), most)] {
		lines = append(lines, "   "+s.styles.faint.Render("│ "+report.Safe(line)))
	}
	return lines
}

// withoutFolders leaves more of a cited line to its message.
func withoutFolders(cause *result.RootCause) *result.RootCause {
	if cause == nil {
		return nil
	}
	short := *cause
	short.Upstream, short.Evidence = withoutFolders(cause.Upstream), slices.Clone(cause.Evidence)
	for i, record := range short.Evidence {
		_, short.Evidence[i].Origin = filepath.Split(record.Origin)
	}
	return &short
}

func (s *shared) advice(cause *result.RootCause) []string {
	if cause.Advice == "" {
		return nil
	}
	return hanging(s.styles.accent.Render("→ "), report.Safe(cause.Advice), s.width)
}

func (s *shared) causeInFull(cause *result.RootCause) []string {
	lines := s.causeSummary(cause)
	for _, line := range report.CauseEvidence(cause) {
		lines = append(lines, hanging(s.styles.faint.Render("  - "), report.Safe(line), s.width)...)
	}
	return append(lines, s.advice(cause)...)
}

// caveatLines say what is missing, and then what was assumed.
func (s *shared) caveatLines(logs result.Logs) (lines []string) {
	for i, caveat := range report.LogsCaveats(logs) {
		style, lead := s.styles.faint, ""
		if i < len(logs.Gaps) {
			style, lead = s.styles.warning, "! "
		}
		for _, line := range hanging(lead, report.Safe(caveat), s.width) {
			lines = append(lines, style.Render(line))
		}
	}
	return lines
}

// evidencePage has in full what the logs screen cuts short.
func (l *logsScreen) evidencePage(logs result.Logs) *pageScreen {
	return &pageScreen{shared: l.shared, title: l.logsName(logs), text: report.LogsText(logs.Bounded()), draw: func() []string {
		cause := l.noCause(logs)
		if logs.RootCause != nil {
			cause = l.causeInFull(logs.RootCause)
		}
		about := wrap(l.styles.faint.Render(report.Safe(logs.Source)+" · "+report.DescribeLogs(logs)), l.width)
		return slices.Concat(about, []string{""}, cause, []string{""}, l.caveatLines(logs))
	}}
}

// loggedLine is for the overview of a result whose service logged some trouble.
func (s *shared) loggedLine(logged *result.Logged) []string {
	if logged == nil || logged.RootCause == nil {
		return nil
	}
	return []string{" " + s.styles.bad.Render("✗ "+report.Safe(logged.Service)+" logged: ") + report.Safe(logged.RootCause.Summary)}
}

// loggedLines are what a service wrote during a test.
func (s *shared) loggedLines(logged *result.Logged) []string {
	if logged == nil {
		return nil
	}
	st := s.styles
	lines := []string{"", " " + st.title.Render("What "+report.Safe(logged.Service)+" logged") + " " + s.hint(keyItsLogs)}
	if logged.RootCause != nil {
		lines = append(lines, s.causeInFull(logged.RootCause)...)
	} else if len(logged.Surged) == 0 {
		lines = append(lines, st.faint.Render(" Nothing was new or surged."))
	}
	if len(logged.Surged) > 0 {
		lines = append(append(lines, ""), s.patternGrid(false).around(logged.Surged, -1, len(logged.Surged))...)
	}
	return lines
}
