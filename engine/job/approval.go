package job

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"perflab/analysis/result"
	"perflab/engine/store"
)

const approvalPatience = 10 * time.Minute

// attendance is held, shared, by every open dashboard.
func (m *Manager) attendance() *flock.Flock {
	return flock.New(filepath.Join(m.store.Dir(), "dashboard.lock"))
}

// Attend says that a person can be asked, until leave is called or this process ends.
func (m *Manager) Attend() (leave func(), err error) {
	lock := m.attendance()
	if err := lock.RLock(); err != nil {
		return nil, result.Errorf(result.CodeStore, "cannot lock %s: %v", lock.Path(), err).WithFix("Set PERFLAB_HOME to a writable folder on a local disk.")
	}
	return func() { _ = lock.Unlock() }, nil
}

// Attended reports whether a dashboard is open on this store.
func (m *Manager) Attended() bool {
	lock := m.attendance()
	free, err := lock.TryLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// awaitApproval holds a waiting result until a person has answered. It takes no place in the queue meanwhile.
func (j *job) awaitApproval(ctx context.Context, r *result.Result) error {
	refusal := func(why string) *result.Error {
		return result.Errorf(result.CodeForbidden, "%s was not allowed: %s", result.Join(r.WaitingFor), why).
			WithFix("Do not try that host again by yourself. A person can start perflab with --allow HOST.")
	}
	for since := time.Now(); r.Status == result.Waiting && ctx.Err() == nil; {
		switch decision, err := j.manager.store.Decision(r.ID); {
		case err != nil:
			return err
		case decision == store.Allowed:
			r.Status, r.WaitingFor = result.Queued, nil
			j.journal.Publish(*r)
		case decision == store.Refused:
			return refusal("the person said no")
		case !j.manager.Attended():
			return refusal("the dashboard was closed")
		case time.Since(since) > approvalPatience:
			return refusal("nobody answered")
		default:
			select {
			case <-time.After(pollEvery):
			case <-ctx.Done():
			}
		}
		j.sync()
	}
	return nil
}
