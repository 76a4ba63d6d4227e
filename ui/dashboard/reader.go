package dashboard

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
)

// logStore is the part of engine.Lab that reads logs.
type logStore interface {
	Services(caller engine.Caller) (result.Services, error)
	Logs(ctx context.Context, caller engine.Caller, req engine.LogsRequest) (result.Logs, error)
	Records(ctx context.Context, caller engine.Caller, req engine.LogsRequest, emit func(result.LogRecord) error) (gaps []string, err error)
}

// reader gives a slowScreen one read at a time.
type reader struct {
	// cancel is set while a read is under way.
	cancel  context.CancelFunc
	problem *result.Error
}

// answerMsg runs on the screen's goroutine, so an answer reaches its screen even while another covers it.
type answerMsg func()

// read replaces the read that is under way. Unless it is abandoned in turn, take gets its answer, also a failed one.
func read[Answer any](ctx context.Context, r *reader, work func(context.Context) (Answer, error), take func(Answer)) tea.Cmd {
	r.abandon()
	ctx, r.cancel = context.WithCancel(ctx)
	r.problem = nil
	return func() tea.Msg {
		answer, err := work(ctx)
		return answerMsg(func() {
			if ctx.Err() != nil {
				return
			}
			if r.abandon(); err != nil {
				r.problem = result.AsError(err)
			}
			take(answer)
		})
	}
}

func (r *reader) abandon() {
	if r.reading() {
		r.cancel()
		r.cancel = nil
	}
}

func (r *reader) reading() bool { return r.cancel != nil }

// refresh reads nothing, since logs are not in the store and a recording never changes.
func (*reader) refresh() tea.Cmd { return nil }

// titleBar has what is read on the left, and on the right how, and whether that is still going on.
func (s *shared) titleBar(r *reader, title, about string) string {
	if r.reading() {
		about = s.styles.warning.Render("● reading…  ") + about
	}
	return apart(" "+title, " "+about+" ", s.width)
}

// readFailure is empty unless the last read failed.
func (s *shared) readFailure(r *reader) []string {
	if r.problem == nil {
		return nil
	}
	return append(s.failure(r.problem), "", " Press "+s.styles.key.Render("r")+" to try again, or "+s.styles.key.Render("esc")+" to go back.")
}
