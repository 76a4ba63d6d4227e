package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
)

// pageScreen scrolls through something that has been read already.
type pageScreen struct {
	*shared
	title string
	// draw lays it out for the screen as it is now, and text is the same for the clipboard.
	draw   func() []string
	text   string
	offset int
}

func (*pageScreen) refresh() tea.Cmd { return nil }

func (*pageScreen) keys() []key.Binding { return []key.Binding{keyBack, keyScroll, keyCopyText} }

func (p *pageScreen) update(msg tea.Msg) tea.Cmd {
	switch press, ok := msg.(tea.KeyPressMsg); {
	case ok && key.Matches(press, keyScroll):
		p.offset = moved(p.offset, press, p.height-1, len(p.lines())-p.height)
	case ok && key.Matches(press, keyCopyText):
		return copyLines(p.text)
	}
	return nil
}

func (p *pageScreen) lines() []string { return append([]string{" " + p.title}, p.draw()...) }

func (p *pageScreen) view() []string { return p.scrolled(p.lines(), p.offset) }

// copyLines copies text from outside, which may be pasted into a terminal.
func copyLines(text string) tea.Cmd {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i := range lines {
		lines[i] = report.Safe(lines[i])
	}
	return copyText(strings.Join(lines, "\n"))
}
