package job

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"perflab/analysis/result"
)

func TestAnEndThatFoundNoRoomIsStoredLaterAndFreesTheQueue(t *testing.T) {
	dir := t.TempDir()
	a, b := process(t, dir), process(t, dir)
	db, err := sql.Open("sqlite", filepath.Join(dir, "perflab.db")+"?_pragma=busy_timeout(10000)")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	change := func(statement string) {
		if _, err := db.Exec(statement); err != nil {
			t.Error(err)
		}
	}
	id := start(t, a, func(ctx context.Context, r result.Result, journal *Journal) result.Result {
		change(`CREATE TRIGGER no_room BEFORE UPDATE ON results BEGIN SELECT raise(ABORT, 'no room'); END`)
		r.Run = &result.Run{RPS: 5}
		return complete(ctx, r, journal)
	})
	await(t, a, id, has(result.Failed))
	change(`DROP TRIGGER no_room`)
	await(t, b, start(t, b, complete), has(result.Completed))
	await(t, b, id, has(result.Failed))
}

func TestLocksOfDeadProcessesAreSwept(t *testing.T) {
	dir := t.TempDir()
	living, next := process(t, dir), process(t, dir)
	await(t, living, start(t, living, complete), has(result.Completed))
	dead, starting, past := next.lockOf("dead").Path(), next.lockOf("starting").Path(), time.Now().Add(-time.Hour)
	if err := errors.Join(os.WriteFile(dead, nil, 0o600), os.WriteFile(starting, nil, 0o600), os.Chtimes(dead, past, past),
		os.Chtimes(starting, past, time.Now().Add(time.Hour)), os.Chtimes(living.alive.Path(), past, past)); err != nil {
		t.Fatal(err)
	}
	start(t, next, complete)
	for path, stays := range map[string]bool{dead: false, starting: true, living.alive.Path(): true} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: stays should be %v: %v", path, stays, err)
		}
	}
}
