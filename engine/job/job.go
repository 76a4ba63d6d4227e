package job

import (
	"context"
	"time"

	"perflab/analysis/result"
	"perflab/engine/store"
)

// job is one result that this process owns.
type job struct {
	manager *Manager
	journal *Journal
	stop    context.CancelFunc
	done    chan struct{}
}

// live takes the job from the queue to its end, and returns that end if it could not be stored.
func (j *job) live(ctx context.Context, work Work) (unsaved *store.Update) {
	defer j.stop()
	r := j.journal.latest()
	err := j.awaitApproval(ctx, &r)
	if err == nil && r.Kind != result.KindProfile { // it sends no load
		err = j.awaitTurn(ctx, &r)
	}
	switch {
	case err != nil:
		r.Status, r.Error = result.Failed, result.AsError(err)
	case ctx.Err() != nil:
		r.Status = result.Stopped
	default:
		r.Status, r.StartedAt = result.Running, Now()
		j.journal.Publish(r)
		r = j.whileSaving(func() result.Result { return work(ctx, r, j.journal) })
	}
	r.FinishedAt, r.QueuedBehind, r.WaitingFor = Now(), "", nil
	if r.Status == result.Completed {
		r.Progress = 0
	}

	// Waiters see the end only once it is stored, so that whatever they do next finds it there.
	update := j.journal.take()
	update.Result = r
	if err = j.manager.store.Save(update); err != nil {
		r.Status, r.Error = result.Failed, result.AsError(err)
		update.Result, unsaved = r, &update
	}
	j.journal.Publish(r)
	return unsaved
}

func (j *job) awaitTurn(ctx context.Context, r *result.Result) error {
	for ctx.Err() == nil {
		if err := j.manager.Reap(); err != nil {
			return err
		}
		behind, err := j.manager.store.Claim(r.ID)
		changed := behind != r.QueuedBehind
		if r.QueuedBehind = behind; err != nil || behind == "" {
			return err
		}
		if changed {
			j.journal.Publish(*r)
		}
		j.sync()
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// whileSaving runs work, and meanwhile keeps the store in step with the journal.
func (j *job) whileSaving(work func() result.Result) result.Result {
	final := make(chan result.Result)
	go func() { final <- work() }()
	idle := time.NewTimer(0)
	defer idle.Stop()
	for {
		select {
		case r := <-final:
			return r
		case <-j.journal.changed:
		case <-idle.C:
		}
		j.sync()
		idle.Reset(3 * pollEvery)
	}
}

// sync writes what is new and looks for a request to stop. What cannot be
// written now is kept for the next try; the last one reports the error.
func (j *job) sync() {
	s := j.manager.store
	if j.journal.dirty() {
		if update := j.journal.take(); s.Save(update) != nil {
			j.journal.putBack(update)
		}
	}
	if stop, _ := s.StopRequested(j.journal.latest().ID); stop {
		j.stop()
	}
}
