package store

import (
	"database/sql"
	"time"
)

// Prunable lists the results that have ended and were created before a time, the oldest first. Those with a name or from a baseline file count only with all.
func (s *Store) Prunable(before time.Time, all bool) ([]string, error) {
	ids, err := collect(s.db, scanText, `SELECT id FROM results WHERE (status NOT IN ('running', 'queued', 'waiting') OR owner = '')
		AND unixepoch(summary ->> 'created_at', 'subsec') < ?1 AND (?2 OR name = '' AND summary ->> 'imported' IS NULL) ORDER BY seq`, float64(before.UnixMilli())/1000, all)
	return ids, s.wrap(err)
}

// Shrink gives the room of removed results back to the disk, a little at a time, so that no running test has to wait long.
func (s *Store) Shrink() error {
	for free, last := 1, 0; free > 0 && free != last; {
		if _, err := collect(s.db, func(*sql.Rows) (struct{}, error) { return struct{}{}, nil }, `PRAGMA incremental_vacuum(5000)`); err != nil {
			return s.wrap(err)
		}
		last = free
		if err := s.db.QueryRow(`PRAGMA freelist_count`).Scan(&free); err != nil {
			return s.wrap(err)
		}
	}
	_, err := s.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return s.wrap(err)
}
