package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/demo"
)

var (
	keyDemo     = binding("d", "test demo", "d")
	keyEndpoint = binding("1-7", "test that demo endpoint", strings.Split("1234567", "")...)
	keyNew      = binding("n", "new test", "n")
	keyStop     = binding("s", "stop", "s")
	keyOpen     = binding("enter", "details", "enter", "right", "l")
	keyMove     = binding("↑↓", "select", "up", "down", "k", "j", "pgup", "pgdown", "home", "end", "g", "G")
	keyCopy     = binding("y", "copy id", "y")
)

var person = engine.Caller{Name: "dashboard"}

// startedMsg selects a test that the person has just started.
type startedMsg struct{ id string }

// resultsScreen lists results above the live view of the selected one.
type resultsScreen struct {
	*shared
	list     result.List
	loaded   bool
	selected string
	// pinned is set while the person has moved away from the newest result.
	pinned bool
	// reach is how many results to read. It grows as the person scrolls.
	reach  int
	detail detailMsg
}

func newResultsScreen(s *shared) *resultsScreen { return &resultsScreen{shared: s, reach: page} }

func (r *resultsScreen) load(watching bool) tea.Cmd { return r.readList(r.reach, watching) }

func (r *resultsScreen) keys() []key.Binding {
	when := func(b key.Binding, enabled bool) key.Binding {
		b.SetEnabled(enabled)
		return b
	}
	some, hasDemo := len(r.list.Results) > 0, r.options.DemoURL != ""
	return []key.Binding{
		when(keyDemo, hasDemo), keyNew, when(keyStop, some && r.current().Status.Active()),
		when(keyOpen, some), when(keyMove, some), when(keyCopy, some), when(keyEndpoint, hasDemo),
	}
}

func (r *resultsScreen) index() int {
	return max(slices.IndexFunc(r.list.Results, func(s result.Summary) bool { return s.ID == r.selected }), 0)
}

func (r *resultsScreen) current() result.Summary {
	if len(r.list.Results) == 0 {
		return result.Summary{}
	}
	return r.list.Results[r.index()]
}

func (r *resultsScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case changedMsg:
		return r.load(true)
	case snapshotMsg:
		return r.apply(msg)
	case detailMsg:
		if msg.result.ID == r.selected {
			r.detail = msg
		}
	case startedMsg:
		r.selected, r.pinned = msg.id, false
		return r.load(false)
	case tea.KeyPressMsg:
		return r.press(msg)
	}
	return nil
}

func (r *resultsScreen) apply(msg snapshotMsg) tea.Cmd {
	var next tea.Cmd
	if msg.watching {
		next = r.awaitChange(msg.revision)
	}
	if msg.err != nil {
		return tea.Batch(next, send(noticeMsg{msg.err}))
	}
	r.list, r.loaded = msg.list, true
	if len(r.list.Results) == 0 {
		r.selected, r.detail = "", detailMsg{}
		return next
	}
	// Unless the person is looking at something else, follow the test that sends load, or else the newest.
	at := r.index()
	if !r.pinned {
		at = max(slices.IndexFunc(r.list.Results, func(s result.Summary) bool { return s.Status == result.Running }), 0)
	}
	r.selected = r.list.Results[at].ID
	if r.detail.result.ID == r.selected && !r.detail.result.Status.Active() {
		return next
	}
	return tea.Batch(next, r.readDetail(r.selected))
}

func (r *resultsScreen) press(msg tea.KeyPressMsg) tea.Cmd {
	id := r.selected
	switch {
	case key.Matches(msg, keyNew):
		return send(openMsg{newFormScreen(r.shared, r.detail.result)})
	case key.Matches(msg, keyDemo, keyEndpoint):
		return r.testDemo(max(strings.Index("1234567", msg.String()), 0))
	case id == "":
		return nil
	case key.Matches(msg, keyStop):
		return func() tea.Msg {
			if _, err := r.lab.Stop(id); err != nil {
				return noticeMsg{err}
			}
			return nil
		}
	case key.Matches(msg, keyOpen):
		r.pinned = r.index() > 0
		return send(openMsg{newDetailScreen(r.shared, r.detail.result)})
	case key.Matches(msg, keyCopy):
		return tea.SetClipboard(id)
	case key.Matches(msg, keyMove):
		at := min(max(r.index()+stride(msg, r.tableRows()), 0), len(r.list.Results)-1)
		r.selected, r.pinned = r.list.Results[at].ID, at > 0
		if at+page/2 > r.reach && r.reach < min(r.list.Total, listed) {
			r.reach += page
			return tea.Batch(r.readDetail(r.selected), r.load(false))
		}
		return r.readDetail(r.selected)
	}
	return nil
}

// stride is how many lines a key of keyMove moves by.
func stride(msg tea.KeyPressMsg, pageSize int) int {
	const far = 1 << 20
	return map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -pageSize, "pgdown": pageSize, "home": -far, "g": -far, "end": far, "G": far,
	}[msg.String()]
}

func (r *resultsScreen) testDemo(endpoint int) tea.Cmd {
	if r.options.DemoURL == "" {
		return send(noticeMsg{result.Invalidf("The demo is not running").WithFix("Start perflab with --demo, or press n to test a URL.")})
	}
	return func() tea.Msg {
		started, err := r.lab.StartRun(r.ctx, person, engine.RunRequest{Request: result.Request{URL: r.options.DemoURL + demo.Endpoints[endpoint].Path}})
		if err != nil {
			return noticeMsg{err}
		}
		return startedMsg{started.ID}
	}
}

func (r *resultsScreen) tableRows() int { return max(r.height/5, 1) }

func (r *resultsScreen) view() []string {
	if !r.loaded {
		return nil
	}
	if len(r.list.Results) == 0 {
		return r.emptyView()
	}
	lines := append([]string{""}, r.table()...)
	if r.detail.result.ID == "" {
		return lines
	}
	return append(lines, r.liveView(r.detail, r.height-len(lines))...)
}

func (r *resultsScreen) emptyView() []string {
	s := r.styles
	lines := []string{"", s.title.Render(" No results yet."), "", " Press " + s.key.Render("n") + " to test a URL. Tests from agents and from `perflab run` show here too."}
	if r.options.DemoURL == "" {
		return append(lines, "", s.faint.Render(" For a sample API to try it on, start with: perflab --demo"))
	}
	lines = append(lines, "", " Press "+s.key.Render("d")+" to test the demo, or the number of one of its endpoints:", "")
	for i, e := range demo.Endpoints {
		lines = append(lines, "   "+s.key.Render(fmt.Sprint(i+1))+"  "+left(e.Path, 22)+s.faint.Render(e.Description))
	}
	return lines
}

// table keeps its height and its columns whatever it holds.
func (r *resultsScreen) table() []string {
	const fixed = 2 + 7 + 14 + 8 + 9 + 8 + 2
	wide := r.width >= 110
	byWidth, timeWidth := 14, 0
	if wide {
		byWidth, timeWidth = 24, 14
	}
	targetWidth := max(r.width-fixed-byWidth-timeWidth, 8)
	rest := func(when, by, target, rps, p99, errors string) string {
		return left(when, timeWidth) + left(by, byWidth-1) + " " + left(target, targetWidth) + right(rps, 8) + right(p99, 9) + right(errors, 8) + "  "
	}
	lines := []string{r.styles.faint.Render("  " + left("ID", 7) + left("STATUS", 14) + rest("STARTED", "BY", "TARGET", "RPS", "P99", "ERRORS"))}

	rows, at := r.tableRows(), r.index()
	first := min(max(at-rows/2, 0), max(len(r.list.Results)-rows, 0))
	for i, s := range r.list.Results[first:min(first+rows, len(r.list.Results))] {
		rps, p99, errors := report.SummaryFigures(s)
		symbol, colour := r.styles.status(s.Status)
		status := left(symbol+" "+string(s.Status), 14)
		if s.Status == result.Completed && s.Verdict != "" {
			symbol, colour = r.styles.verdict(s.Verdict)
			status = left(symbol+" "+strings.Replace(string(s.Verdict), "inconclusive", "undecided", 1), 14)
		}
		tail := rest(s.CreatedAt.In(time.Local).Format("Jan _2 15:04"), report.Safe(s.StartedBy), shorten(s, targetWidth), rps, p99, errors)
		if selected := r.styles.selected; first+i == at {
			lines = append(lines, selected.Render("▸ "+left(s.ID, 7))+colour.Inherit(selected).Render(status)+selected.Render(tail))
		} else {
			lines = append(lines, "  "+left(s.ID, 7)+colour.Render(status)+tail)
		}
	}
	position := fmt.Sprintf(" %d of %s ", at+1, result.FormatCount(int64(r.list.Total)))
	return append(fit(lines, rows+1), r.styles.faint.Render(strings.Repeat("─", max(r.width-widthOf(position)-2, 0))+position+"──"))
}

// shorten gives up the parts of a target that tell results apart least: GET, the scheme, then the host.
func shorten(s result.Summary, width int) string {
	title := report.Safe(report.Title(s))
	if widthOf(title) <= width {
		return title
	}
	words := strings.Fields(strings.ReplaceAll(title, "GET ", ""))
	for _, cut := range []string{"://", "/"} {
		for i, word := range words {
			if _, after, found := strings.Cut(word, cut); found && after != "" && widthOf(strings.Join(words, " ")) > width {
				words[i] = strings.TrimPrefix(cut, "://") + after
			}
		}
	}
	return strings.Join(words, " ")
}
