package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

var (
	keyScroll = binding("↑↓", "scroll", keyMove.Keys()...)
	keyLeave  = binding("←", "back", "left", "h")
)

// textScreen scrolls through text. With an id it shows that result, and keeps up with it.
type textScreen struct {
	*shared
	id     string
	text   string
	offset int
}

func newDetailScreen(s *shared, r result.Result) *textScreen {
	return &textScreen{shared: s, id: r.ID, text: report.Text(r)}
}

func newHelpScreen(s *shared, keys []key.Binding) *textScreen {
	t := report.Table{Align: "ll"}
	for _, b := range append(keys, keyBack, keyHelp, keyQuit) {
		t.Add(b.Help().Key, b.Help().Desc)
	}
	text := "Keys\n\n" + strings.Join(t.Lines(), "\n") + "\n\nh, j, k and l work as the arrows do. The screen follows each new test while the newest result is selected."
	if s.options.MCPURL != "" {
		text += "\n\nTo connect an agent, give it this address:\n\n  " + s.options.MCPURL
	}
	return &textScreen{shared: s, text: text + "\n\nAgents that start `perflab mcp` themselves show here too."}
}

func (t *textScreen) keys() []key.Binding { return []key.Binding{keyScroll, keyBack} }

func (t *textScreen) lines() []string { return wrap("\n"+strings.TrimSpace(t.text), t.width+1) }

func (t *textScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case detailMsg:
		if msg.result.ID == t.id {
			t.text = report.Text(msg.result)
		}
	case tea.KeyPressMsg:
		if key.Matches(msg, keyLeave) {
			return send(closeMsg{})
		}
		t.offset = max(min(t.offset+stride(msg, t.height), len(t.lines())-t.height), 0)
	}
	return nil
}

func (t *textScreen) view() []string {
	lines := t.lines()
	return lines[min(t.offset, len(lines)):]
}
