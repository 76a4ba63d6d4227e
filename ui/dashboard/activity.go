package dashboard

import (
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

const longestActivity = 300

// activityScreen lists the tool calls of agents, from every process.
type activityScreen struct {
	*shared
	calls  []result.Activity
	loaded bool
	at     int
}

type activityMsg []result.Activity

func (a *activityScreen) refresh() tea.Cmd {
	return func() tea.Msg {
		calls, err := a.lab.Activity(longestActivity)
		if err != nil {
			return noticeMsg{err: err}
		}
		return activityMsg(calls)
	}
}

func (a *activityScreen) keys() []key.Binding {
	return []key.Binding{keyBack, when(keyMove, len(a.calls) > 0), when(binding("enter", "open its result"), len(a.calls) > 0 && a.calls[a.at].ResultID != "")}
}

func (a *activityScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case activityMsg:
		at := 0
		for i, call := range msg {
			if a.at > 0 && call == a.calls[a.at] {
				at = i
			}
		}
		a.calls, a.at, a.loaded = msg, at, true
	case tea.KeyPressMsg:
		if key.Matches(msg, keyMove) {
			a.at = moved(a.at, msg, a.height/2, len(a.calls)-1)
		} else if key.Matches(msg, keyOpen) && len(a.calls) > 0 && a.calls[a.at].ResultID != "" {
			return send(openMsg{newDetailScreen(a.shared, a.calls[a.at].ResultID, nil, false)})
		}
	}
	return nil
}

func (a *activityScreen) view() []string {
	const argumentRows = 4
	st := a.styles
	lines := []string{"", st.title.Render(" Agent activity"), ""}
	if !a.loaded {
		return lines
	}
	if len(a.calls) == 0 {
		lines = append(lines, " No agent has called a tool yet. To connect Claude Code:", "", "   claude mcp add perflab -- perflab mcp")
		if a.options.MCPURL != "" {
			lines = append(lines, "", " Any other client can use "+a.options.MCPURL)
		}
		return lines
	}
	toolWidth := min(max(a.width/4+1, 8), 29)
	start := func(when, client, tool string) string {
		return left(when, 9) + left(client, 11) + " " + left(tool, toolWidth) + " "
	}
	end := func(took, arguments string) string {
		if room := a.width - toolWidth - 51; room >= 20 {
			return right(took, 8) + "  " + left(arguments, room)
		}
		return right(took, 8)
	}
	lines = append(lines, st.faint.Render("  "+start("TIME", "CLIENT", "TOOL")+left("OUTCOME", 16)+end("TOOK", "ARGUMENTS")))
	rows := max(a.height-len(lines)-argumentRows-1, 1)
	for at := firstRow(a.at, rows, len(a.calls)); at < len(a.calls) && at < firstRow(a.at, rows, len(a.calls))+rows; at++ {
		call, base, lead := a.calls[at], lipgloss.Style{}, "  "
		if at == a.at {
			base, lead = st.selected, "▸ "
		}
		colour := st.bad
		switch result.Status(call.Outcome) {
		case "ok", result.Completed:
			colour = st.good
		case result.Waiting, result.Queued, result.Running, result.Stopped:
			colour = st.warning
		default:
		}
		lines = append(lines, base.Render(lead+start(call.Time.In(time.Local).Format(time.TimeOnly), report.Safe(call.Client), call.Tool))+
			colour.Inherit(base).Render(left(call.Outcome, 16))+base.Render(end(result.FormatMillis(1000*float64(call.Duration)), report.Safe(call.Arguments))))
	}
	selected := a.calls[a.at]
	return append(append(fit(lines, rows+4), ""), fit(wrap(st.title.Render(selected.Tool)+" "+report.Safe(selected.Arguments), a.width), argumentRows)...)
}
