// Package job is a result's life: it queues, starts, stops and waits, across
// the processes that share a store. A job belongs to its process, and not to
// the call that started it.
package job

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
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

	mu sync.Mutex
	// alive is held from the first job on. The system releases it however the process ends.
	alive   *flock.Flock
	jobs    map[string]*job
	closed  bool
	running sync.WaitGroup
}

// NewManager returns a Manager with no jobs.
func NewManager(s *store.Store) *Manager {
	return &Manager{store: s, owner: rand.Text(), jobs: map[string]*job{}}
}

func (m *Manager) lockOf(owner string) *flock.Flock {
	return flock.New(filepath.Join(m.store.Dir(), "owner-"+filepath.Base(owner)+".lock"))
}

// Start stores r as queued and returns at once. work runs when no earlier result sends load,
// and only once a person has allowed the hosts that r is waiting for.
func (m *Manager) Start(r result.Result, work Work) (result.Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return r, result.Errorf(result.CodeConflict, "perflab is shutting down").WithFix("Start it again.")
	}
	if m.alive == nil {
		lock := m.lockOf(m.owner)
		if err := lock.Lock(); err != nil {
			return r, result.Errorf(result.CodeStore, "cannot lock %s: %v", lock.Path(), err).WithFix("Set PERFLAB_HOME to a writable folder on a local disk.")
		}
		m.alive = lock
	}
	if r.Status, r.CreatedAt, r.Findings = result.Queued, Now(), []result.Finding{}; len(r.WaitingFor) > 0 {
		r.Status = result.Waiting
	}
	var err error
	if r.ID, err = m.store.Create(store.Update{Result: r}, m.owner); err != nil {
		return r, err
	}
	ctx, stop := context.WithCancel(context.Background())
	j := &job{manager: m, journal: newJournal(r), stop: stop, done: make(chan struct{})}
	m.jobs[r.ID] = j
	m.running.Go(func() {
		defer close(j.done)
		// A result that could not be saved stays, so that its numbers can still be read here.
		if j.live(ctx, work) {
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.jobs, r.ID)
		}
	})
	return r, nil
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

// Reap marks the results of dead processes as interrupted, which frees the queue.
func (m *Manager) Reap() error {
	owners, err := m.store.Owners()
	for _, owner := range owners {
		if owner == m.owner {
			continue
		}
		// A shared lock, so that two processes that check at once do not take each other for the owner.
		lock := m.lockOf(owner)
		if dead, _ := lock.TryRLock(); dead { // when in doubt, it lives
			err = m.store.Interrupt(owner)
			release(lock)
		}
	}
	return err
}

func release(lock *flock.Flock) {
	_ = lock.Unlock()
	_ = os.Remove(lock.Path()) // one that stays behind is empty and harmless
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
	m.closed = true
	for _, j := range m.jobs {
		j.stop()
	}
	m.mu.Unlock()
	m.running.Wait()
	if m.alive != nil {
		release(m.alive)
	}
}
