package mcp

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"perflab/analysis/result"
)

// fingerprint tells calls apart without keeping their credentials.
type fingerprint [sha256.Size]byte

func fingerprintOf[T any](parts T) fingerprint { return sha256.Sum256(result.JSON(parts)) }

// repeats remembers enough of earlier calls to recognise one that is made again.
type repeats struct {
	mu       sync.Mutex
	tests    map[fingerprint]*test
	failures map[fingerprint]failure
}

// test is what a call has started. Its id is set, and is empty if nothing was, before known is closed.
type test struct {
	id      string
	known   chan struct{}
	waiters int
}

type failure struct {
	count int
	last  time.Time
}

const mostRemembered = 1000

// join gives the test that an identical call has started, if that is still active. Otherwise the caller has to start the one that it gets.
func (r *repeats) join(ctx context.Context, call fingerprint, active func(id string) bool) (t *test, joined bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t = r.tests[call]; t != nil && ctx.Err() == nil; t = r.tests[call] {
		r.mu.Unlock()
		<-t.known
		running := t.id != "" && active(t.id)
		r.mu.Lock()
		if running {
			t.waiters++
			return t, true
		}
		if r.tests[call] == t {
			break
		}
	}
	if r.tests == nil || len(r.tests) >= mostRemembered {
		r.tests = map[fingerprint]*test{}
	}
	r.tests[call] = &test{known: make(chan struct{}), waiters: 1}
	return r.tests[call], false
}

// leave reports whether no other call waits for t.
func (r *repeats) leave(t *test) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.waiters--
	return t.waiters == 0
}

// failed counts how often a call has lately ended in the same error.
func (r *repeats) failed(outcome fingerprint) int {
	const lately = 5 * time.Minute
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures == nil || len(r.failures) >= mostRemembered {
		r.failures = map[fingerprint]failure{}
	}
	f := r.failures[outcome]
	if time.Since(f.last) > lately {
		f.count = 0
	}
	r.failures[outcome] = failure{f.count + 1, time.Now()}
	return f.count + 1
}
