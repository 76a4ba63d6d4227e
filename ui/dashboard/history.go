package dashboard

import (
	"cmp"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

const longestHistory = 200

// historyScreen is one target's results over time.
type historyScreen struct {
	*shared
	target string
	list   result.List
	at     int
}

type historyMsg struct {
	target string
	list   result.List
}

func (h *historyScreen) refresh() tea.Cmd {
	return func() tea.Msg {
		list, err := h.lab.List(engine.Filter{Target: h.target, Limit: longestHistory})
		if err != nil {
			return noticeMsg{err: err}
		}
		return historyMsg{h.target, list}
	}
}

func (h *historyScreen) current() result.Summary {
	if len(h.list.Results) == 0 {
		return result.Summary{}
	}
	return h.list.Results[h.at]
}

func (h *historyScreen) keys() []key.Binding {
	return append([]key.Binding{keyBack, keyMove, keyOpen}, slices.Delete(actionKeys(h.current()), 1, 2)...)
}

func (h *historyScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case historyMsg:
		if selected := h.current().ID; msg.target == h.target {
			h.list, h.at = msg.list, max(slices.IndexFunc(msg.list.Results, func(s result.Summary) bool { return s.ID == selected }), 0)
		}
	case tea.KeyPressMsg:
		switch {
		case key.Matches(msg, keyMove):
			h.at = moved(h.at, msg, h.height/2, len(h.list.Results)-1)
		case key.Matches(msg, keyOpen) && h.current().ID != "":
			return send(openMsg{newDetailScreen(h.shared, h.current().ID, nil, false)})
		case !key.Matches(msg, keyHistory):
			return h.act(msg, h.current())
		}
	}
	return nil
}

func (h *historyScreen) view() []string {
	st := h.styles
	lines := []string{"", st.title.Render(" History of " + report.Safe(h.target))}
	if len(h.list.Results) == 0 {
		return append(lines, "", " It has no results. Press "+st.key.Render("esc")+" to go back.")
	}
	if rows := min((h.height-10)/3, 8); rows >= 2 && h.current().Kind != result.KindProfile {
		lines = slices.Concat(lines, h.chart("Throughput", st.accent, rows, func(s result.Summary) *float64 { return s.RPS }, result.MetricRPS.Format, false),
			h.chart("Latency p99", st.second, rows, func(s result.Summary) *float64 { return s.P99 }, result.FormatMillis, true))
	}
	when := columnTime
	when.from = 60
	about := resultColumn{"NAME, COMMIT, OUTCOME", 0, 0, left, plainCell(func(s result.Summary) string {
		return result.Join(slices.DeleteFunc([]string{s.Name, s.Commit[:min(len(s.Commit), 7)], report.DescribeVerdict(s), report.DescribeTop(s, h.width/3)}, func(part string) bool { return part == "" }))
	})}
	g := newGrid(h.shared, []resultColumn{columnID, columnKind, when, columnRPS, columnP99, columnErrors, columnSeverity, about})
	return append(lines, g.around(h.list.Results, h.at, max(h.height-len(lines)-1, 1))...)
}

// chart has a bar for each result around the selected one, the oldest on the left.
func (h *historyScreen) chart(name string, style lipgloss.Style, rows int, value func(result.Summary) *float64, format func(float64) string, pointer bool) []string {
	all, columns := h.list.Results, h.chartColumns()
	each := min(max(columns/len(all), 1), 4)
	first := firstRow(h.at, max(columns/each, 1), len(all))
	shown := all[first:min(first+max(columns/each, 1), len(all))]
	var values []float64
	for _, s := range slices.Backward(shown) {
		values = append(values, slices.Repeat([]float64{*cmp.Or(value(s), new(0.0))}, max(each-1, 1))...)
		values = append(values, make([]float64, min(each-1, 1))...)
	}
	figure := "-"
	if v := value(h.current()); v != nil {
		figure = format(*v)
	}
	peak := slices.Max(values)
	lines := append([]string{""}, beside([]string{label(name, h.styles.title, figure, style.Bold(true)), label("peak", h.styles.faint, format(peak), h.styles.faint)},
		h.bars(values, peak, rows, style))...)
	if pointer {
		lines = append(lines, h.styles.key.Render(right("▲", labelWidth+2+(first+len(shown)-1-h.at)*each+(each-1)/2)))
	}
	return lines
}
