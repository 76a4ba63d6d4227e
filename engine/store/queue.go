package store

import (
	"database/sql"
	"errors"

	"perflab/analysis/result"
)

// Claim starts a queued result if its turn has come. Otherwise it returns the id of the one to wait for.
func (s *Store) Claim(id string) (behind string, err error) {
	const ahead = `SELECT id FROM results WHERE id != ?1 AND kind != 'profile' AND status IN ('running', 'queued')
		AND (status = 'running' OR seq < (SELECT seq FROM results WHERE id = ?1)) ORDER BY status DESC, seq LIMIT 1`
	// One statement, because a result that has just been allowed joins the queue ahead of newer ones.
	claimed, err := s.db.Exec(`UPDATE results SET status = 'running' WHERE id = ?1 AND NOT EXISTS (`+ahead+`)`, id)
	if err != nil {
		return "", s.wrap(err)
	}
	if n, err := claimed.RowsAffected(); n > 0 || err != nil {
		return "", s.wrap(err)
	}
	if err = s.db.QueryRow(ahead, id).Scan(&behind); errors.Is(err, sql.ErrNoRows) {
		if _, err := find(s.db, id); err != nil {
			return "", s.wrap(err)
		}
		return s.Claim(id) // it has ended in between
	}
	return behind, s.wrap(err)
}

// RequestStop asks whichever process owns a result to stop it.
func (s *Store) RequestStop(id string) error {
	_, err := s.db.Exec(`UPDATE results SET stop = 1 WHERE id = ? AND status IN ('running', 'queued', 'waiting')`, id)
	return s.wrap(err)
}

// StopRequested reports whether someone has asked to stop a result.
func (s *Store) StopRequested(id string) (stop bool, err error) {
	err = s.db.QueryRow(`SELECT stop FROM results WHERE id = ?`, id).Scan(&stop)
	return stop, s.wrap(err)
}

// Owners names the processes that have results queued or running.
func (s *Store) Owners() ([]string, error) {
	owners, err := collect(s.db, scanText, `SELECT DISTINCT owner FROM results WHERE status IN ('running', 'queued', 'waiting') AND owner != ''`)
	return owners, s.wrap(err)
}

// Interrupt ends the results of a process that has died. If that cannot be written, they still read as interrupted here.
func (s *Store) Interrupt(owner string) {
	if _, err := s.db.Exec(`UPDATE results SET status = 'interrupted' WHERE owner = ? AND status IN ('running', 'queued', 'waiting')`, owner); err != nil {
		s.lost.Store(owner, true)
	}
}

func (s *Store) statusOf(stored result.Status, owner string) result.Status {
	if _, lost := s.lost.Load(owner); lost && stored.Active() {
		return result.Interrupted
	}
	return stored
}

// Decision is a person's answer to a result that is waiting.
type Decision int

// The decisions.
const (
	Undecided Decision = iota
	Allowed
	Refused
)

// Decide answers a result that is waiting. The first answer stands.
func (s *Store) Decide(id string, d Decision) error {
	_, err := s.db.Exec(`UPDATE results SET decision = ? WHERE id = ? AND status = 'waiting' AND decision = 0`, d, id)
	return s.wrap(err)
}

// Decision reads the answer to a result.
func (s *Store) Decision(id string) (d Decision, err error) {
	err = s.db.QueryRow(`SELECT decision FROM results WHERE id = ?`, id).Scan(&d)
	return d, s.wrap(err)
}

// Unanswered lists the results that wait for a decision, oldest first.
func (s *Store) Unanswered() ([]string, error) {
	ids, err := collect(s.db, scanText, `SELECT id FROM results WHERE status = 'waiting' AND decision = 0 AND owner != '' ORDER BY seq`)
	return ids, s.wrap(err)
}
