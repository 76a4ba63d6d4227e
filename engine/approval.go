package engine

import (
	"perflab/analysis/result"
	"perflab/engine/store"
)

// Attend says that a person watches, so that an agent's test of a host that is not allowed waits for them in place of being refused.
func (l *Lab) Attend() (leave func(), err error) { return l.jobs.Attend() }

// Unanswered reads the results that wait for a person, oldest first.
func (l *Lab) Unanswered() (waiting []result.Result, err error) {
	ids, err := l.store.Unanswered()
	for _, id := range ids {
		if r, err := l.store.Get(id); err == nil { // it may have been stopped and removed since
			waiting = append(waiting, r)
		}
	}
	return waiting, err
}

// Answer allows or refuses the hosts that a result waits for, for that result alone.
func (l *Lab) Answer(id string, allow bool) error {
	if allow {
		return l.store.Decide(id, store.Allowed)
	}
	return l.store.Decide(id, store.Refused)
}
