// Package store keeps results in one SQLite file that many processes share.
package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver, in pure Go

	"perflab/analysis/result"
)

// Store is safe for concurrent use. Its calls are short, and take no context.
type Store struct {
	db  *sql.DB
	dir string
	// frozen is why the store could be opened only for reading, if that is so.
	frozen error
	// lost holds the owners that have died, where that could not be written down.
	lost sync.Map
}

// Open opens the store in dir, and creates or migrates it as needed. One that cannot be written can still be read.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	path := filepath.Join(dir, "perflab.db")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, s.wrap(err)
	}
	// SQLite would make the file readable by everyone, and gives its side files the same mode.
	// An existing file is left alone, because closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close()
	}
	err := s.connect(path, "_pragma=foreign_keys(1)&_pragma=synchronous(normal)&_txlock=immediate")
	// Even a reader has to write the side files of WAL. Without a log, nobody is writing and the file alone holds everything.
	if t := troubleOf(err); (t == full || t == readOnly) && sizeOf(path) > 0 && sizeOf(path+"-wal") == 0 {
		if s.connect(path, "mode=ro&immutable=1") == nil {
			s.frozen, err = err, nil
		}
	}
	if err != nil {
		return nil, s.wrap(err)
	}
	return s, nil
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (s *Store) connect(path, options string) (err error) {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(10000)&" + options}
	if s.db, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	// One lasting connection keeps the store working when a test has used up every file descriptor.
	s.db.SetMaxOpenConns(1)
	if err = s.migrate(); err != nil {
		_ = s.db.Close()
	}
	return err
}

// Dir is the folder that holds the store.
func (s *Store) Dir() string { return s.dir }

// Close ends the use of the store.
func (s *Store) Close() error { return s.wrap(s.db.Close()) }

func (s *Store) migrate() error {
	version, err := schemaVersion(s.db)
	if err != nil || version == len(migrations) {
		return err
	}
	// The switch to WAL does not wait for other processes, so first starts take turns.
	lock := flock.New(filepath.Join(s.dir, "migrate.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := s.db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		version, err := schemaVersion(tx)
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.Exec(migrations[version] + fmt.Sprintf("PRAGMA user_version = %d;", version+1))
		}
		return err
	})
}

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
}

func schemaVersion(q querier) (version int, err error) {
	if err := q.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, result.Errorf(result.CodeStore, "the store has format %d, and this perflab knows only up to %d", version, len(migrations)).
			WithFix("Upgrade perflab, or set PERFLAB_HOME to another folder. The store was left untouched.")
	}
	return version, nil
}

func (s *Store) write(work func(tx *sql.Tx) error) error {
	tx, err := s.db.BeginTx(context.Background(), nil)
	if err != nil {
		return s.wrap(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return s.wrap(err)
	}
	return s.wrap(tx.Commit())
}

// collect scans every row of a query.
func collect[T any](q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	all := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// Revision is a number that changes whenever any process changes a result.
func (s *Store) Revision() (revision int64, err error) {
	err = s.db.QueryRow(`SELECT value FROM revision`).Scan(&revision)
	return revision, s.wrap(err)
}
