package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (m *model) View() tea.View {
	if m.frame == nil {
		m.frame = new(m.draw())
	}
	return *m.frame
}

func (m *model) draw() tea.View {
	status := m.statusLines()
	lines := append([]string{m.header()}, fit(m.top().view(), m.height+1-len(status))...)
	lines = append(append(append(lines, m.approvals.view(m.typing())...), status...), m.footer())
	// On a screen too small for all, a question to the person comes before the rest.
	lines = fit(lines[max(len(lines)-m.rows, 0):], m.rows)
	for i := range lines {
		lines[i] = clip(lines[i], m.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.WindowTitle = true, "perflab"
	if q := m.question; q != nil && q.submit != nil && m.rows > 1 {
		// An input method opens its window at the terminal's own cursor.
		_, column := q.view(m.shared)
		view.Cursor = tea.NewCursor(min(column, max(m.width-1, 0)), m.rows-2)
		view.Cursor.Blink = false
	}
	return view
}

func (m *model) header() string {
	s := m.styles
	line := s.brand.Render(" perflab ")
	if m.options.MCPURL != "" {
		line += s.faint.Render("  MCP ") + m.options.MCPURL
	} else {
		line += s.warning.Render("  ! MCP is off: its port is taken")
	}
	if m.options.DemoURL != "" {
		line += s.faint.Render("  demo ") + m.options.DemoURL
	}
	return line
}

// statusLines is one line, or a few that cover the bottom of the screen.
func (m *model) statusLines() []string {
	const most = 3
	lines := []string{""}
	switch {
	case m.notice.err != nil:
		problem := result.AsError(m.notice.err)
		lines = wrap(m.styles.warning.Render("! ")+report.Safe(problem.Message+". "+respell(problem.Fix)), m.width)
	case m.notice.text != "":
		lines = wrap(m.styles.good.Render("✓ ")+report.Safe(m.notice.text), m.width)
	case m.options.MCPError != nil:
		lines = []string{m.styles.faint.Render(" " + m.options.MCPError.Message + "; try --listen")}
	}
	if lines = lines[:min(len(lines), most)]; m.question == nil {
		return lines
	} else if m.notice.err == nil {
		lines = nil
	}
	line, _ := m.question.view(m.shared)
	return append(lines, line)
}

func (s *shared) hint(b key.Binding) string {
	return " " + s.styles.key.Render(b.Help().Key) + " " + s.styles.faint.Render(b.Help().Desc) + " "
}

// footer drops the screen's last keys before the two that always lead on.
func (m *model) footer() string {
	var line, always string
	keys := m.top().keys()
	if m.question != nil {
		keys = m.question.keys
	} else if !m.typing() {
		always = m.hint(keyHelp) + m.hint(keyQuit)
	}
	for _, b := range keys {
		if b.Enabled() && widthOf(line+m.hint(b)+always) > m.width {
			break
		} else if b.Enabled() {
			line += m.hint(b)
		}
	}
	return line + always
}
