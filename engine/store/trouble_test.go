package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"perflab/analysis/result"
)

func says(t *testing.T, err error, want trouble) {
	t.Helper()
	if codeOf(err) != result.CodeStore || !strings.Contains(err.Error(), want.state) {
		t.Errorf("got %v, want that it %s", err, want.state)
	}
}

func TestAFullStoreSaysSoAndKeepsWhatItHas(t *testing.T) {
	s := open(t, t.TempDir())
	r := create(t, s, result.Completed, result.Labels{})
	_, err := s.db.Exec(`PRAGMA max_page_count = 1`) // as many as it has
	must(t, err)
	says(t, s.Save(Update{Result: r, Recording: make([]byte, 1<<20)}), full)
	_, err = s.Record(r.ID)
	must(t, err)
}

func TestDamageIsNamed(t *testing.T) {
	for name, damage := range map[string]func(file []byte) []byte{
		"garbage": func(file []byte) []byte { return slices.Repeat([]byte("garbage"), len(file)) },
		"cut":     func(file []byte) []byte { return file[:len(file)/3] },
		"pages":   func(file []byte) []byte { clear(file[2*4096:]); return file },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, t.TempDir())
			id, path := create(t, s, result.Completed, result.Labels{}).ID, filepath.Join(s.dir, "perflab.db")
			must(t, s.Close())
			file, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, damage(file), 0o600))
			if s, err = Open(s.dir); err == nil {
				_, err = s.Get(id)
				must(t, s.Close())
			}
			says(t, err, damaged)
		})
	}
}

func TestAStoreThatCannotBeWrittenCanBeRead(t *testing.T) {
	s := open(t, t.TempDir())
	r := create(t, s, result.Running, result.Labels{})
	must(t, s.Close())
	// Unlike permissions, this keeps root from making the side file too.
	if err := os.Symlink(filepath.Join(s.dir, "missing", "file"), filepath.Join(s.dir, "perflab.db-wal")); err != nil {
		t.Skip(err)
	}
	s = open(t, s.dir)
	s.Interrupt("owner")
	got, err := s.Get(r.ID)
	must(t, err)
	page, _, err := s.List(Filter{Limit: 1})
	must(t, err)
	if got.Status != result.Interrupted || page[0].Status != result.Interrupted {
		t.Errorf("a dead owner's result reads %s, and is listed as %s", got.Status, page[0].Status)
	}
	says(t, s.Save(Update{Result: r}), readOnly)
}

func TestPrunesAtOnceRemoveEachResultOnceAndShrinkTheFile(t *testing.T) {
	const count = 60
	s := open(t, t.TempDir())
	for range count {
		create(t, s, result.Completed, result.Labels{})
	}
	must(t, s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO recordings SELECT seq, zeroblob(20000) FROM results;
			UPDATE results SET summary = json_set(summary, '$.created_at', '2020-01-01T00:00:00Z')`)
		return err
	}))
	running := create(t, s, result.Running, result.Labels{})
	var removed [2][]string
	var errs [2]error
	var pruning sync.WaitGroup
	for i, process := range []*Store{s, open(t, s.dir)} {
		pruning.Go(func() { removed[i], errs[i] = process.Prune(t.Context(), time.Now(), true) })
	}
	pruning.Wait()
	var pages int
	must(t, s.db.QueryRow(`PRAGMA page_count`).Scan(&pages))
	if _, err := s.Get(running.ID); err != nil || errs != [2]error{} || len(removed[0])+len(removed[1]) != count || pages > 40 {
		t.Errorf("they removed %d and %d, and left %d pages: %v, %v", len(removed[0]), len(removed[1]), pages, errs, err)
	}
}
