package job

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockPrefix = "owner-"

func (m *Manager) lockOf(owner string) *flock.Flock {
	return flock.New(filepath.Join(m.store.Dir(), lockPrefix+filepath.Base(owner)+".lock"))
}

// Reap marks the results of dead processes as interrupted, which frees the queue.
func (m *Manager) Reap() error {
	owners, err := m.store.Owners()
	for _, owner := range owners {
		if owner != m.owner && abandoned(m.lockOf(owner)) {
			m.store.Interrupt(owner)
		}
	}
	return err
}

// abandoned reports whether a lock's process has died, and then removes its file. When in doubt, it lives.
func abandoned(lock *flock.Flock) bool {
	if _, err := os.Stat(lock.Path()); errors.Is(err, fs.ErrNotExist) {
		return true
	}
	// A shared lock, so that two processes that check at once do not take each other for the owner.
	dead, _ := lock.TryRLock()
	if dead {
		release(lock)
	}
	return dead
}

func release(lock *flock.Flock) {
	_ = lock.Unlock()
	_ = os.Remove(lock.Path()) // one that stays behind is empty and harmless
}

// sweepLocks removes the files of processes that were killed between jobs, to which no result leads.
func (m *Manager) sweepLocks() {
	const settled = time.Minute             // a new file may be one whose process is about to lock it
	entries, _ := os.ReadDir(m.store.Dir()) // they only take room
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), lockPrefix) && time.Since(info.ModTime()) > settled {
			abandoned(flock.New(filepath.Join(m.store.Dir(), entry.Name())))
		}
	}
}
