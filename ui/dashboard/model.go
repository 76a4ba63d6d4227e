package dashboard

import (
	"context"
	"reflect"
	"slices"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/engine"
)

// model is the frame: the header, the footer, and the keys that mean the same everywhere.
type model struct {
	*shared
	results *resultsScreen
	asking  *askScreen
	// above are the screens that cover the results, the topmost last.
	above     []screen
	question  *question
	approvals approvals
	notice    noticeMsg
	noticed   time.Time
	rows      int
	// frame is the view, until a message may have changed it.
	frame *tea.View
}

func newModel(ctx context.Context, lab *engine.Lab, options Options) *model {
	s := &shared{ctx: ctx, lab: lab, logs: lab, attachable: lab.Attachable, options: options, styles: newStyles(true), now: time.Now}
	return &model{shared: s, results: newResultsScreen(s), asking: &askScreen{shared: s}, approvals: approvals{shared: s}}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.snapshot()) }

func (m *model) top() screen {
	if n := len(m.above); n > 0 {
		return m.above[n-1]
	}
	return m.results
}

func (m *model) typing() bool {
	_, form := m.top().(*formScreen)
	return form || m.question != nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, onlyNews := msg.(changedMsg); !onlyNews {
		m.frame = nil
	}
	cmd := m.handle(msg)
	m.height = max(m.rows-3-len(m.approvals.view(m.typing())), 0)
	return m, cmd
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.rows, m.height = msg.Width, msg.Height, max(msg.Height-3, 0)
		m.results.changes.Add(1) // a read for the old width must not come last
		return m.top().refresh()
	case tea.BackgroundColorMsg:
		m.styles = newStyles(msg.IsDark())
	case changedMsg:
		return m.snapshot()
	case snapshotMsg:
		const longEnough = 4 * time.Second
		if m.notice.err != nil && m.now().Sub(m.noticed) > longEnough {
			m.notice = noticeMsg{} // the store has moved on, so it may no longer be true
		}
		return tea.Batch(m.approvals.take(msg.waiting), m.handle(msg.content), m.awaitChange(msg.revision))
	case openMsg:
		m.above = append(m.above, msg.screen)
		if slow, ok := msg.screen.(slowScreen); ok {
			return slow.load()
		}
		return msg.screen.refresh()
	case closeMsg:
		return m.closeTo(max(len(m.above)-1, 0))
	case startedMsg:
		m.drop(0)
		return m.results.update(msg)
	case answerMsg:
		msg()
	case askMsg:
		m.question = msg.question
	case reaskMsg:
		return m.handle(msg())
	case questionMsg:
		return m.ask(msg)
	case heardMsg:
		return tea.Batch(msg.more, m.handle(m.asking.hear(msg, m.top() == m.asking && m.question == nil)))
	case noticeMsg:
		if page := m.mistakesPage(msg.err); page != nil {
			return m.handle(openMsg{page})
		}
		m.notice, m.noticed = msg, m.now()
	case tea.KeyPressMsg:
		return m.press(msg)
	case nil:
	default:
		if _, pasted := msg.(tea.PasteMsg); pasted && m.question != nil {
			return m.question.edit(msg)
		}
		return m.top().update(msg)
	}
	return nil
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	m.notice = noticeMsg{}
	if cmd, answered := m.approvals.press(msg, m.typing()); answered {
		return cmd
	}
	services, _ := m.top().(*servicesScreen)
	switch q := m.question; {
	case q != nil && (!key.Matches(msg, keyInterrupt) || q.choices["ctrl+c"] != nil):
		cmd, done := q.press(msg)
		if done {
			m.question = nil
		}
		return cmd
	case key.Matches(msg, keyInterrupt) || key.Matches(msg, keyQuit) && !m.typing():
		if !m.lab.Busy() {
			return tea.Quit
		}
		m.question = choose("Quitting stops the running test, and keeps its numbers.",
			map[string]tea.Cmd{"y": tea.Quit, "q": tea.Quit, "ctrl+c": tea.Quit}, letter("y", "quit"))
	case len(m.above) > 0 && key.Matches(msg, keyBack) && (!m.typing() || msg.String() == "esc"):
		if f, ok := m.top().(filterScreen); ok && f.filtered() && key.Matches(msg, keyUnfilter) {
			return m.top().update(msg)
		}
		if w, ok := m.top().(walkedScreen); ok && w.takes(msg) {
			return m.top().update(msg)
		}
		return m.handle(closeMsg{})
	case m.typing():
		return m.top().update(msg)
	case key.Matches(msg, keyFilter):
		cmd := m.closeTo(depthOf[filterScreen](m.above))
		if f, ok := m.top().(filterScreen); ok {
			m.question = f.filterQuestion()
		}
		return cmd
	case key.Matches(msg, keyAsk) && m.asking.busy():
		return m.ask(questionMsg{})
	case key.Matches(msg, keyAsk):
		m.question = m.asking.questionLine()
	case key.Matches(msg, keyReply) && m.top() == m.asking && m.asking.last().wantsReply():
		m.question = m.asking.replyLine()
	case key.Matches(msg, keyLogs):
		return m.showLogs()
	case key.Matches(msg, keyFile) && services != nil:
		m.question = services.fileQuestion() // at once, or the / that starts a path could arrive first
	case key.Matches(msg, keyHelp):
		return m.toggle(&helpScreen{shared: m.shared})
	case key.Matches(msg, keyActivity):
		return m.toggle(&activityScreen{shared: m.shared})
	default:
		return m.top().update(msg)
	}
	return nil
}

// depthOf counts the screens up to the topmost that is an S. It is zero if none is.
func depthOf[S any](screens []screen) int {
	for i, s := range slices.Backward(screens) {
		if _, ok := s.(S); ok {
			return i + 1
		}
	}
	return 0
}

// drop leaves depth screens above the results.
func (m *model) drop(depth int) {
	for _, s := range m.above[depth:] {
		if slow, ok := s.(slowScreen); ok {
			slow.abandon()
		}
	}
	m.above = slices.Delete(m.above, depth, len(m.above))
}

func (m *model) closeTo(depth int) tea.Cmd {
	m.drop(depth)
	return m.top().refresh()
}

// ask shows the exchanges with the model, and starts another unless the line is empty.
func (m *model) ask(msg questionMsg) (cmd tea.Cmd) {
	if msg.typed != "" && !m.asking.busy() {
		cmd = m.asking.ask(msg)
	}
	if depth := depthOf[*askScreen](m.above); depth > 0 {
		m.drop(depth)
	} else if len(m.asking.exchanges) > 0 {
		m.above = append(m.above, m.asking)
	}
	return tea.Batch(cmd, m.top().refresh())
}

// showLogs opens those of the result on the screen, or else the services.
func (m *model) showLogs() tea.Cmd {
	if d, ok := m.top().(*detailScreen); ok && d.logged() != nil {
		return m.handle(openMsg{newLogsScreen(m.shared, engine.LogsRequest{Service: d.logged().Service, ResultID: d.id})})
	}
	if depth := depthOf[*servicesScreen](m.above); depth > 0 && depth < len(m.above) {
		return m.closeTo(depth)
	}
	return m.toggle(&servicesScreen{shared: m.shared})
}

// toggle opens a screen, or closes it if it is the one on top.
func (m *model) toggle(s screen) tea.Cmd {
	if reflect.TypeOf(s) == reflect.TypeOf(m.top()) {
		return m.handle(closeMsg{})
	}
	return m.handle(openMsg{s})
}
