package dashboard

import (
	"slices"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (s *shared) causeSummary(cause *result.RootCause) []string {
	st := s.styles
	return hanging(st.bad.Render("✗ "), st.bad.Bold(true).Render("Root cause")+st.faint.Render(" ("+report.Safe(string(cause.Confidence))+" confidence) ")+report.Safe(cause.Summary), s.width)
}

func (s *shared) noCause(logs result.Logs) []string {
	lead := s.styles.good.Render("✓ No root cause: ")
	if !logs.Complete {
		lead = s.styles.warning.Render("? No root cause in what was read: ")
	}
	return wrap(lead+"nothing is new or has surged that looks like trouble.", s.width)
}

// citations has a line for each of the first records behind a cause.
func (s *shared) citations(cause *result.RootCause, most int) (lines []string) {
	evidence := report.CauseEvidence(cause)
	for _, line := range evidence[:min(len(evidence), most)] {
		lines = append(lines, "   "+s.styles.faint.Render("│ "+report.Safe(line)))
	}
	return lines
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
func (s *shared) evidencePage(logs result.Logs) *pageScreen {
	return &pageScreen{shared: s, title: s.logsName(logs), text: report.LogsText(logs.Bounded()), draw: func() []string {
		cause := s.noCause(logs)
		if logs.RootCause != nil {
			cause = s.causeInFull(logs.RootCause)
		}
		about := wrap(s.styles.faint.Render(report.Safe(logs.Source)+" · "+report.DescribeLogs(logs)), s.width)
		return slices.Concat(about, []string{""}, cause, []string{""}, s.caveatLines(logs))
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
		lines = append(lines, s.patternGrid(false).around(logged.Surged, -1, len(logged.Surged))...)
	}
	return lines
}
