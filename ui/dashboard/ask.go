package dashboard

import (
	"context"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/mcp/agent"
)

// exchange is a question, or a reply to the model's own, and all that came of it.
type exchange struct {
	typed string
	// asked is what the model got: a reply comes after the question that led to it.
	asked   string
	calls   []madeCall
	answer  agent.Turn
	problem *result.Error
}

// wantsReply also goes by a question mark, since a language model does not say that it asks.
// A reply to any other answer would repeat its test.
func (e *exchange) wantsReply() bool {
	text := strings.TrimSpace(e.answer.Text)
	return e.answer.Asks || strings.Contains(text, "? ") || strings.HasSuffix(text, "?") || strings.Contains(text, "？")
}

type madeCall struct {
	agent.Call
	answered bool
}

// askScreen holds the exchanges with the model. It lives as long as the dashboard, so a question goes on behind other screens.
type askScreen struct {
	*shared
	exchanges []*exchange
	// cancel is set until the last exchange has ended, which takes a moment after it is called.
	cancel     context.CancelFunc
	cancelling bool
	// live is the test that sends load while a question is under way.
	live *detail
	// scroll counts lines from the start of the last exchange, so that a long answer is read from its top.
	scroll int
}

type (
	// heardMsg is news of the last exchange. Unless that has ended, more waits for the next.
	heardMsg struct {
		apply func(*exchange)
		more  tea.Cmd
	}
	liveMsg struct{ detail *detail }
	// questionMsg is a line that the person has entered. replyTo is what was asked before, if the line is a reply.
	questionMsg struct{ typed, replyTo string }
)

func (a *askScreen) busy() bool { return a.cancel != nil }

func (a *askScreen) last() *exchange {
	if len(a.exchanges) == 0 {
		return &exchange{}
	}
	return a.exchanges[len(a.exchanges)-1]
}

func (a *askScreen) line(label, placeholder, replyTo string) *question {
	q := a.askText(label, "", placeholder, func(text string) tea.Cmd { return send(questionMsg{strings.TrimSpace(text), replyTo}) })
	for _, e := range a.exchanges {
		if e.typed == e.asked && replyTo == "" {
			q.earlier = append(slices.DeleteFunc(q.earlier, func(text string) bool { return text == e.typed }), e.typed)
		}
	}
	q.keys = []key.Binding{letter("enter", "send"), when(keyRecall, len(q.earlier) > 0), keyCancel}
	return q
}

func (a *askScreen) questionLine() *question {
	if len(a.exchanges) > 0 {
		return a.line("Ask:", "a question, or nothing to see the answers again", "")
	}
	return a.line("Ask:", "such as: Why is the payment service failing? How fast is URL?", "")
}

func (a *askScreen) replyLine() *question { return a.line("Reply:", "", a.last().asked) }

func (a *askScreen) ask(msg questionMsg) tea.Cmd {
	if a.options.Agent == nil {
		return send(noticeMsg{err: result.Invalidf("There is no model to ask").WithFix("Use `perflab ask`.")})
	}
	asked := strings.TrimPrefix(msg.replyTo+"\n"+msg.typed, "\n")
	ctx, cancel := context.WithCancel(a.ctx)
	a.exchanges, a.cancel, a.scroll, a.live = append(a.exchanges, &exchange{typed: msg.typed, asked: asked}), cancel, 0, nil
	news := make(chan heardMsg)
	listen := func() tea.Msg {
		select {
		case heard := <-news:
			return heard
		case <-a.ctx.Done():
			return nil
		}
	}
	tell := func(more tea.Cmd, apply func(*exchange)) {
		select {
		case news <- heardMsg{apply, more}:
		case <-a.ctx.Done():
		}
	}
	model := agent.Announcing{Model: a.options.Model, Announce: func(call agent.Call) {
		tell(listen, func(e *exchange) { e.calls = append(e.calls, madeCall{Call: call}) })
	}}
	go func() {
		conversation, err := a.options.Agent.Ask(ctx, model, asked, func(call agent.Call) {
			tell(listen, func(e *exchange) { // calls are answered in the order of their announcement
				e.calls[slices.IndexFunc(e.calls, func(c madeCall) bool { return !c.answered })] = madeCall{call, true}
			})
		})
		tell(nil, func(e *exchange) {
			if err != nil {
				e.problem = result.AsError(err)
			} else {
				e.answer = conversation.Turns[len(conversation.Turns)-1]
			}
		})
	}()
	return listen
}

// hear takes news. watched says that the person looks at this screen, and types nothing.
func (a *askScreen) hear(msg heardMsg, watched bool) tea.Msg {
	if msg.apply(a.last()); msg.more != nil {
		return nil
	}
	a.cancel()
	a.cancel, a.cancelling, a.live = nil, false, nil
	switch {
	case !watched && a.last().problem == nil:
		return noticeMsg{text: "The answer is there. Press : and enter to read it."}
	case !watched:
		return noticeMsg{err: a.last().problem}
	case a.last().answer.Asks:
		return askMsg{a.replyLine()}
	}
	return nil
}

func (a *askScreen) refresh() tea.Cmd {
	if !a.busy() {
		return nil
	}
	known, columns := a.live, a.chartColumns()
	return func() tea.Msg {
		list, _ := a.lab.List(engine.Filter{Status: result.Running, Limit: 1}) // the answer comes without its charts too
		if len(list.Results) == 0 {
			return liveMsg{}
		}
		return liveMsg{a.readDetail(list.Results[0].ID, columns, known)}
	}
}

func (a *askScreen) keys() []key.Binding {
	if a.busy() {
		return []key.Binding{keyCancel, keyAside, keyScroll}
	}
	answered := a.last().answer.Text != ""
	return []key.Binding{keyBack, keyAsk, when(keyReply, a.last().wantsReply()), keyScroll, when(keyCopyText, answered)}
}

// takes keeps the keys that go back while a question is under way, so that none leaves a test running by mistake.
func (a *askScreen) takes(tea.KeyPressMsg) bool { return a.busy() }

func (a *askScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case liveMsg:
		if a.busy() {
			a.live = msg.detail
		}
	case tea.KeyPressMsg:
		switch answer := a.last().answer.Text; {
		case key.Matches(msg, keyCancel) && a.busy():
			a.cancelling = true
			a.cancel()
		case key.Matches(msg, keyAside):
			return send(startedMsg{})
		case key.Matches(msg, keyScroll):
			lines, start, room := a.transcript()
			a.scroll = moved(a.offset(len(lines), start, room), msg, room-1, len(lines)-room) - a.anchor(len(lines), start, room)
		case key.Matches(msg, keyCopyText) && answer != "":
			return copyLines(answer)
		}
	}
	return nil
}
