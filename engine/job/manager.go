// Package job is a result's life: it queues, starts, stops and waits, across
// the processes that share a store. A job belongs to its process, and not to
// the call that started it.
package job

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"perflab/analysis/result"
	"perflab/engine/store"
)

// pollEvery is how often the store is asked for what other processes did.
const pollEvery = 100 * time.Millisecond

// Work is what a job does once its turn has come. It returns the result with
// its final status, and soon after ctx is cancelled.
type Work func(ctx context.Context, r result.Result, journal *Journal) result.Result

// Manager runs this process's jobs.
type Manager struct {
	store *store.Store
	owner string
	// closing ends when Close is called.
	closing context.Context
	close   context.CancelFunc

	mu sync.Mutex
	// alive is held from the first job on. The system releases it however the process ends.
	alive   *flock.Flock
	jobs    map[string]*job
	running sync.WaitGroup
}

// NewManager returns a Manager with no jobs.
func NewManager(s *store.Store) *Manager {
	m := &Manager{store: s, owner: rand.Text(), jobs: map[string]*job{}}
	m.closing, m.close = context.WithCancel(context.Background())
	return m
}

// Start stores r as queued and returns at once. work runs when no earlier result sends load,
// and only once a person has allowed the hosts that r is waiting for.
func (m *Manager) Start(r result.Result, work Work) (result.Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closing.Err() != nil {
		return r, result.Errorf(result.CodeConflict, "perflab is shutting down").WithFix("Start it again.")
	}
	if m.alive == nil {
		lock := m.lockOf(m.owner)
		if err := lock.Lock(); err != nil {
			return r, m.store.Explain(err)
		}
		m.alive = lock
		m.sweepLocks()
	}
	if r.Status, r.CreatedAt, r.Findings = result.Queued, Now(), []result.Finding{}; len(r.WaitingFor) > 0 {
		r.Status = result.Waiting
	}
	var err error
	if r.ID, err = m.store.Create(store.Update{Result: r}, m.owner); err != nil {
		return r, err
	}
	ctx, stop := context.WithCancel(m.closing)
	j := &job{manager: m, journal: newJournal(r), stop: stop, done: make(chan struct{})}
	m.jobs[r.ID] = j
	m.running.Go(func() {
		unsaved := j.live(ctx, work)
		close(j.done)
		// A result that could not be saved stays, so that its numbers can still be read here.
		if unsaved == nil || m.saveLater(*unsaved) {
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.jobs, r.ID)
		}
	})
	return r, nil
}

// saveLater tries until the end of a result is stored whole, or the manager closes.
// One that stayed running in the store would hold up the queue for as long as this process lives.
func (m *Manager) saveLater(end store.Update) (whole bool) {
	r := end.Result
	bare := store.Update{Result: result.Result{Header: r.Header, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt, Error: r.Error, Findings: []result.Finding{}}}
	for {
		if whole = m.store.Save(end) == nil; whole || m.store.Save(bare) == nil {
			return whole
		}
		select {
		case <-time.After(5 * pollEvery):
		case <-m.closing.Done():
			return false
		}
	}
}

// Now is the time as results keep it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (m *Manager) local(id string) *job {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.jobs[id]
}

// Busy reports whether a job of this process is queued or running.
func (m *Manager) Busy() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, j := range m.jobs {
		if j.journal.latest().Status.Active() {
			return true
		}
	}
	return false
}

// Get reads a result as it stands.
func (m *Manager) Get(ref string) (result.Result, error) {
	if j := m.local(ref); j != nil {
		return j.journal.latest(), nil
	}
	if err := m.Reap(); err != nil {
		return result.Result{}, err
	}
	return m.store.Get(ref)
}

// Wait returns a result once it has ended, or as it stands when ctx ends.
// Meanwhile it shows the result to watch, unless that is nil.
func (m *Manager) Wait(ctx context.Context, ref string, watch func(result.Result)) (result.Result, error) {
	ticks := time.NewTicker(2 * pollEvery)
	defer ticks.Stop()
	for {
		r, err := m.Get(ref)
		if err != nil || !r.Status.Active() || ctx.Err() != nil {
			return r, err
		}
		if ref = r.ID; watch != nil {
			watch(r)
		}
		var done <-chan struct{}
		if j := m.local(ref); j != nil {
			done = j.done
		}
		select {
		case <-ticks.C:
		case <-done:
		case <-ctx.Done():
		}
	}
}

// Stop asks a result to stop, whichever process owns it.
func (m *Manager) Stop(id string) error {
	if j := m.local(id); j != nil {
		j.stop()
		return nil
	}
	return m.store.RequestStop(id)
}

// Close stops this process's jobs, and waits until they have stored what they measured.
func (m *Manager) Close() {
	m.mu.Lock()
	m.close()
	m.mu.Unlock()
	m.running.Wait()
	if m.alive != nil {
		release(m.alive)
	}
}
