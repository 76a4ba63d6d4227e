package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"
)

const prunable = `(status NOT IN ('running', 'queued', 'waiting') OR owner = '')
	AND unixepoch(summary ->> 'created_at', 'subsec') < ?1 / 1000.0 AND (?2 OR name = '' AND summary ->> 'imported' IS NULL)`

// Prunable lists the results that have ended and were created before a time, the oldest first. Those with a name or from a baseline file count only with all.
func (s *Store) Prunable(before time.Time, all bool) ([]string, error) {
	ids, err := collect(s.db, scanText, `SELECT id FROM results WHERE `+prunable+` ORDER BY seq`, before.UnixMilli(), all)
	return ids, s.wrap(err)
}

// Prune removes what Prunable lists, gives its room back to the disk, and returns the ids. If ctx ends, it stops early.
// It works in small steps, so that it needs little room itself and no running test has to wait long.
func (s *Store) Prune(ctx context.Context, before time.Time, all bool) (removed []string, err error) {
	const atOnce = 50
	ids, err := s.Prunable(before, all)
	removed = []string{}
	turn := sharing{since: time.Now()}
	for batch := range slices.Chunk(ids, atOnce) {
		if ctx.Err() != nil || err != nil {
			break
		}
		list, _ := json.Marshal(batch) // strings always encode
		// Another process may have removed or named one since.
		batch, err = collect(s.db, scanText, `DELETE FROM results WHERE id IN (SELECT value FROM json_each(?3)) AND `+prunable+` RETURNING id`, before.UnixMilli(), all, string(list))
		if err == nil {
			removed = append(removed, batch...)
		}
		turn.yield()
	}
	for free, last := 1, 0; free > 0 && free != last && ctx.Err() == nil && err == nil; turn.yield() {
		if _, err = collect(s.db, func(*sql.Rows) (struct{}, error) { return struct{}{}, nil }, `PRAGMA incremental_vacuum(500)`); err == nil {
			last = free
			err = s.db.QueryRow(`PRAGMA freelist_count`).Scan(&free)
		}
	}
	if err == nil {
		_, err = s.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return removed, s.wrap(err)
}

// sharing lets other writers in. SQLite has no queue for them: they look for a gap, ten times a second.
type sharing struct{ since time.Time }

func (s *sharing) yield() {
	const turn, gap = time.Second / 2, 110 * time.Millisecond
	if time.Since(s.since) > turn {
		time.Sleep(gap)
		s.since = time.Now()
	}
}
