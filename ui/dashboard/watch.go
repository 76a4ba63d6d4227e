package dashboard

import (
	"cmp"
	"time"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
)

const pollEvery = 240 * time.Millisecond

type (
	// changedMsg says that the store is no longer what the screen shows.
	changedMsg struct{}

	// snapshotMsg is one reading of the store: what waits for the person, and the message of the top screen's refresh.
	snapshotMsg struct {
		revision int64
		waiting  []result.Result
		content  tea.Msg
	}
)

// snapshot and awaitChange take turns, so that reads never pile up behind a slow store.
func (m *model) snapshot() tea.Cmd {
	refresh := m.top().refresh()
	return func() tea.Msg {
		var msg snapshotMsg
		var err error
		// The revision is read first, so that a change in between is seen next time.
		if msg.revision, err = m.lab.Revision(); err == nil {
			msg.waiting, err = m.lab.Unanswered()
		}
		if err != nil {
			msg.content = noticeMsg{err: err}
		} else if refresh != nil {
			msg.content = refresh()
		}
		return msg
	}
}

// awaitChange says nothing while the store stands still, so an idle screen draws nothing.
// It draws half as often while the test on it needs nearly all of its CPU.
func (m *model) awaitChange(revision int64) tea.Cmd {
	const busyPct = 80
	s, every := m.shared, pollEvery
	if d := m.results.page.detail; d != nil && m.top() == m.results && d.Status == result.Running && d.Run != nil && *cmp.Or(d.Generator.CPUPct, new(0.0)) >= busyPct {
		every *= 2
	}
	return func() tea.Msg {
		for {
			select {
			case <-s.ctx.Done():
				return nil
			case <-time.After(every):
			}
			if current, err := s.lab.Revision(); err != nil || current != revision {
				return changedMsg{}
			}
		}
	}
}
