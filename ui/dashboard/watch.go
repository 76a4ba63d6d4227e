package dashboard

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
)

const (
	pollEvery = 200 * time.Millisecond
	// The screen reads the newest results a page at a time, up to listed.
	page   = 50
	listed = 10_000
)

type (
	// changedMsg says that the store is no longer what the screen shows.
	changedMsg struct{}

	snapshotMsg struct {
		revision int64
		list     result.List
		err      error
		// watching marks the snapshots of the one loop that watches the store.
		watching bool
	}

	detailMsg struct {
		result    result.Result
		intervals []result.Interval
	}
)

// awaitChange says nothing while the store stands still, so an idle screen draws nothing.
func (s *shared) awaitChange(revision int64) tea.Cmd {
	return func() tea.Msg {
		for {
			select {
			case <-s.ctx.Done():
				return nil
			case <-time.After(pollEvery):
			}
			if current, err := s.lab.Revision(); err != nil || current != revision {
				return changedMsg{}
			}
		}
	}
}

func (s *shared) readList(limit int, watching bool) tea.Cmd {
	return func() tea.Msg {
		msg := snapshotMsg{watching: watching}
		// The revision is read first, so that a change in between is seen next time.
		if msg.revision, msg.err = s.lab.Revision(); msg.err == nil {
			msg.list, msg.err = s.lab.List(engine.Filter{Limit: limit})
		}
		return msg
	}
}

// readDetail reads the whole series of a result that has ended, and the last screenful of one that goes on.
func (s *shared) readDetail(id string) tea.Cmd {
	width := s.width
	return func() tea.Msg {
		r, err := s.lab.Result(id)
		if err != nil {
			return nil // it was removed, and the next list will say so
		}
		newest := engine.AllIntervals
		if r.Status.Active() {
			newest = max(width, 80)
		}
		intervals, err := s.lab.Intervals(id, newest)
		if err != nil {
			return noticeMsg{err}
		}
		return detailMsg{r, intervals}
	}
}
