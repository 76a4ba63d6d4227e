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
)

// The keys that allow a host mean nothing else anywhere.
var (
	keyOnce   = letter("O", "allow once")
	keyAlways = letter("A", "allow until I quit")
	keyRefuse = letter("N", "no")
)

// deliberate is how long a request has to be on screen, and the keyboard still, before a key can allow it.
const deliberate = 700 * time.Millisecond

// approvals asks the person about the hosts that agents want to test.
type approvals struct {
	*shared
	waiting []result.Result
	// granted hosts stay allowed while this dashboard is open. answered results are no longer shown.
	granted, answered []string
	// stillSince is the later of the last key and the moment that the request appeared.
	stillSince time.Time
}

func (a *approvals) take(waiting []result.Result) tea.Cmd {
	var cmds []tea.Cmd
	var open []result.Result
	for _, r := range waiting {
		switch {
		case slices.Contains(a.answered, r.ID):
		case !slices.ContainsFunc(r.WaitingFor, func(host string) bool { return !slices.Contains(a.granted, host) }):
			cmds = append(cmds, a.answer(r.ID, true))
		default:
			open = append(open, r)
		}
	}
	if len(open) > 0 && (len(a.waiting) == 0 || a.waiting[0].ID != open[0].ID) {
		a.stillSince = a.now()
	}
	a.waiting = open
	return tea.Batch(cmds...)
}

func (a *approvals) answer(id string, allow bool) tea.Cmd {
	a.answered = append(a.answered, id)
	return func() tea.Msg {
		if err := a.lab.Answer(id, allow); err != nil {
			return noticeMsg{err: err}
		}
		return nil
	}
}

// press sees every key first.
func (a *approvals) press(msg tea.KeyPressMsg, typing bool) (cmd tea.Cmd, taken bool) {
	still := a.now().Sub(a.stillSince)
	if a.stillSince = a.now(); len(a.waiting) == 0 || typing || !key.Matches(msg, keyOnce, keyAlways, keyRefuse) {
		return nil, false
	}
	r, allow := a.waiting[0], !key.Matches(msg, keyRefuse)
	if allow && still < deliberate {
		return send(noticeMsg{err: result.Invalidf("That was too quick to count").WithFix("Read the request, and press the key again.")}), true
	}
	if key.Matches(msg, keyAlways) {
		a.granted = append(a.granted, r.WaitingFor...)
	}
	return tea.Batch(a.answer(r.ID, allow), a.take(a.waiting)), true
}

func (a *approvals) view(typing bool) []string {
	if len(a.waiting) == 0 {
		return nil
	}
	r, s := a.waiting[0], a.styles
	title := " An agent asks to test a host that is not allowed "
	if more := len(a.waiting) - 1; more > 0 {
		title += fmt.Sprintf("(%d more wait) ", more)
	}
	keys := a.hint(keyOnce) + a.hint(keyAlways) + a.hint(keyRefuse)
	if typing {
		keys = s.faint.Render(" Finish typing, or press esc, to answer.")
	}
	// A host is wrapped and never cut, since its end says whose it is.
	lines := []string{s.warning.Render("━━" + title + strings.Repeat("━", max(a.width-2-len(title), 0)))}
	lines = append(lines, wrap(s.faint.Render("Host ")+s.title.Render(report.Safe(result.Join(r.WaitingFor))), a.width)...)
	return append(lines,
		s.faint.Render(" Load ")+report.Safe(string(r.Kind)+", "+report.DescribeAsked(r)+", by "+r.StartedBy),
		s.faint.Render(" What ")+report.Safe(r.Target), keys)
}
