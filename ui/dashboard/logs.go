package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
)

// logsScreen is what a window of logs says: its root cause, its patterns and its slow SQL.
type logsScreen struct {
	*shared
	reader
	// request has the source and the filters that are wanted, and window the time.
	request engine.LogsRequest
	window  logWindow
	// shown stays while the next answer is read, and shownFor is what gives it again.
	shown    *result.Logs
	shownFor engine.LogsRequest
	at       int
}

var leastLevels = []string{"", result.LogInfo.String(), result.LogWarn.String(), result.LogError.String()}

func newLogsScreen(s *shared, req engine.LogsRequest) *logsScreen {
	req.Whole = true
	return &logsScreen{shared: s, request: req, window: logWindow{since: *cmp.Or(req.Since, new(result.Seconds)), resultID: req.ResultID}}
}

func (l *logsScreen) load() tea.Cmd {
	req := l.window.apply(l.request)
	return read(l.ctx, &l.reader, func(ctx context.Context) (result.Logs, error) { return l.logs.Logs(ctx, person, req) }, func(logs result.Logs) {
		selected, _ := l.selected()
		if l.shown = nil; l.problem != nil {
			return
		}
		l.shown, l.shownFor = &logs, exactly(req, logs)
		l.at = max(slices.IndexFunc(logs.Patterns, func(p result.Pattern) bool { return p.ID == selected.ID }), 0)
		l.window.learn(logs)
	})
}

func (l *logsScreen) selected() (result.Pattern, bool) {
	if l.shown == nil || len(l.shown.Patterns) == 0 {
		return result.Pattern{}, false
	}
	return l.shown.Patterns[l.at], true
}

func (l *logsScreen) filtered() bool { return l.request.Text != "" }

func (l *logsScreen) filterBy(text string) tea.Cmd {
	l.request.Text = strings.TrimSpace(text)
	return l.load()
}

// filterQuestion waits for Enter, since each filter is a read of the whole window.
func (l *logsScreen) filterQuestion() *question {
	return l.askText("Records with:", l.request.Text, "any text, such as a host or a trace id", l.filterBy)
}

func (l *logsScreen) keys() []key.Binding {
	_, some := l.selected()
	return []key.Binding{
		wayBack(l), when(keyReload, l.problem != nil), when(keyOpen, some), keyWindow, keyLevel, keyFilter, when(keyEvidence, l.shown != nil),
		when(keySQL, l.shown != nil && len(l.shown.SlowSQL) > 0), when(keyReload, l.problem == nil), when(keyCopyText, some), when(keyMove, some),
	}
}

func (l *logsScreen) update(msg tea.Msg) tea.Cmd {
	press, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return nil
	}
	switch pattern, some := l.selected(); {
	case key.Matches(press, keyWindow):
		return l.resize(strings.ContainsAny(press.String(), "+="))
	case key.Matches(press, keyLevel):
		l.request.Level = leastLevels[(slices.Index(leastLevels, l.request.Level)+1)%len(leastLevels)]
		return l.load()
	case key.Matches(press, keyUnfilter):
		return l.filterBy("")
	case key.Matches(press, keyReload):
		return l.load()
	case l.shown == nil:
	case key.Matches(press, keyEvidence):
		return send(openMsg{l.evidencePage(*l.shown)})
	case key.Matches(press, keySQL) && len(l.shown.SlowSQL) > 0:
		return send(openMsg{l.statementsPage(*l.shown)})
	case !some:
	case key.Matches(press, keyMove):
		l.at = moved(l.at, press, l.height/3, len(l.shown.Patterns)-1)
	case key.Matches(press, keyRecords):
		return send(openMsg{&recordsScreen{shared: l.shared, source: l.logsName(*l.shown), request: l.shownFor, pattern: pattern}})
	case key.Matches(press, keyCopyText):
		return copyLines(cmp.Or(pattern.Example, pattern.Template))
	}
	return nil
}

func (l *logsScreen) resize(longer bool) tea.Cmd {
	if l.window.resize(longer) {
		return l.load()
	}
	problem := result.Invalidf("The window goes no further")
	if l.window.since == 0 && l.window.own == 0 {
		problem = result.Invalidf("No dated record has been read").WithFix("A window needs times.")
	}
	return send(noticeMsg{err: problem})
}
