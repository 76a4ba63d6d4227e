package store

import (
	"database/sql"
	"errors"
)

// Claim starts a queued result if its turn has come. Otherwise it returns the id of the one to wait for.
func (s *Store) Claim(id string) (behind string, err error) {
	// Only the first in line can find nothing ahead of it, so two can never both claim.
	err = s.db.QueryRow(`SELECT id FROM results WHERE id != ?1 AND status IN ('running', 'queued')
		AND (status = 'running' OR seq < (SELECT seq FROM results WHERE id = ?1)) ORDER BY seq LIMIT 1`, id).Scan(&behind)
	if errors.Is(err, sql.ErrNoRows) {
		_, err = s.db.Exec(`UPDATE results SET status = 'running' WHERE id = ?`, id)
	}
	return behind, s.wrap(err)
}

// RequestStop asks whichever process owns a result to stop it.
func (s *Store) RequestStop(id string) error {
	_, err := s.db.Exec(`UPDATE results SET stop = 1 WHERE id = ? AND status IN ('running', 'queued')`, id)
	return s.wrap(err)
}

// StopRequested reports whether someone has asked to stop a result.
func (s *Store) StopRequested(id string) (stop bool, err error) {
	err = s.db.QueryRow(`SELECT stop FROM results WHERE id = ?`, id).Scan(&stop)
	return stop, s.wrap(err)
}

// Owners names the processes that have results queued or running.
func (s *Store) Owners() ([]string, error) {
	owners, err := collect(s.db, scanText, `SELECT DISTINCT owner FROM results WHERE status IN ('running', 'queued')`)
	return owners, s.wrap(err)
}

// Interrupt ends the results of a process that has died.
func (s *Store) Interrupt(owner string) error {
	_, err := s.db.Exec(`UPDATE results SET status = 'interrupted' WHERE owner = ? AND status IN ('running', 'queued')`, owner)
	return s.wrap(err)
}
