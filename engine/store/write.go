package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"

	"perflab/analysis/result"
)

// Update is what a job has to write since it last did.
type Update = result.Record

// newID avoids characters that look alike, and starts with a letter so that nothing takes it for a number.
func newID() string {
	const letters, all = "abcdfghjkmnpqrstuvwxyz", "abcdfghjkmnpqrstuvwxyz23456789"
	id := []byte{letters[rand.N(len(letters))], "23456789"[rand.N(8)]} //nolint:gosec // an id is no secret
	for range 4 {
		id = append(id, all[rand.N(len(all))]) //nolint:gosec // as above
	}
	return string(id)
}

// Create stores a new result for the process named owner, and returns its id.
// That is the one that the result comes with, if it has one and it is free.
func (s *Store) Create(u Update, owner string) (id string, err error) {
	r := &u.Result
	err = s.write(func(tx *sql.Tx) error {
		var seq int64
		err := sql.ErrNoRows
		for next := cmp.Or(r.ID, newID()); errors.Is(err, sql.ErrNoRows); next = newID() { // until an id is free
			r.ID = next
			err = tx.QueryRow(`INSERT INTO results (id, kind, status, name, target, owner, summary) VALUES (?, ?, ?, ?, ?, ?, '')
				ON CONFLICT (id) DO NOTHING RETURNING seq`, r.ID, r.Kind, r.Status, r.Name, r.Target, owner).Scan(&seq)
		}
		if err != nil {
			return err
		}
		if err := insertJSON(tx, r.Asked, `INSERT INTO requests (json, result) VALUES (?, ?)`, seq); err != nil {
			return err
		}
		return apply(tx, seq, u)
	})
	return r.ID, err
}

// Save writes u in one transaction.
func (s *Store) Save(u Update) error {
	return s.write(func(tx *sql.Tx) error {
		seq, err := find(tx, u.Result.ID)
		if err != nil {
			return err
		}
		return apply(tx, seq, u)
	})
}

func apply(tx *sql.Tx, seq int64, u Update) error {
	document := u.Result
	document.Asked = result.Asked{}
	if len(u.Intervals) > 0 {
		if err := cmp.Or(insertIntervals(tx, seq, u.Intervals), compact(tx, seq)); err != nil {
			return err
		}
	}
	spark, err := sparkOf(tx, seq, u.Result.Status.Active())
	summary := u.Result.Summary()
	err = errors.Join(err,
		insertJSON(tx, summary, `UPDATE results SET summary = ?, status = ?, rps = ?, p99 = ?, errors = ?, spark = ? WHERE seq = ?`,
			summary.Status, summary.RPS, summary.P99, summary.ErrorPct, spark, seq),
		insertJSON(tx, document, `INSERT OR REPLACE INTO documents (json, result) VALUES (?, ?)`, seq))
	for _, segment := range u.Segments {
		err = errors.Join(err, insertJSON(tx, segment, `INSERT OR REPLACE INTO segments (json, result, segment) VALUES (?, ?, ?)`, seq, segment.Index))
	}
	if err == nil && u.Recording != nil {
		_, err = tx.Exec(`INSERT OR REPLACE INTO recordings VALUES (?, ?)`, seq, []byte(u.Recording))
	}
	return err
}

// Rename gives a result that has ended another name, or none.
func (s *Store) Rename(id, name string) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE results SET name = ?1, summary = json_set(summary, '$.name', ?1) WHERE id = ?2`, name, id)
		if err == nil {
			_, err = tx.Exec(`UPDATE documents SET json = json_set(json, '$.name', ?1) WHERE result = (SELECT seq FROM results WHERE id = ?2)`, name, id)
		}
		return err
	})
}

// insertJSON runs a statement whose first parameter is value as JSON.
func insertJSON[T any](tx *sql.Tx, value T, statement string, args ...any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = tx.Exec(statement, append([]any{string(encoded)}, args...)...)
	}
	return err
}

// Delete removes results that have ended, all of them or none, and returns their ids.
func (s *Store) Delete(refs []string) (ids []string, err error) {
	err = s.write(func(tx *sql.Tx) error {
		seqs := map[int64]bool{}
		for _, ref := range refs {
			seq, err := find(tx, ref)
			if err != nil {
				return err
			}
			seqs[seq] = true
		}
		for seq := range seqs {
			var id, owner string
			var status result.Status
			if err := tx.QueryRow(`DELETE FROM results WHERE seq = ? RETURNING id, status, owner`, seq).Scan(&id, &status, &owner); err != nil {
				return err
			}
			if ids = append(ids, id); status.Active() && owner != "" {
				return result.Errorf(result.CodeConflict, "%s is still %s, so nothing was removed", id, status).WithFix("End it first with `perflab stop`.")
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// AddActivity records a tool call, and forgets the oldest beyond a thousand.
func (s *Store) AddActivity(a result.Activity) error {
	return s.write(func(tx *sql.Tx) error {
		if err := insertJSON(tx, a, `INSERT INTO activity (json) VALUES (?)`); err != nil {
			return err
		}
		_, err := tx.Exec(`DELETE FROM activity WHERE seq <= last_insert_rowid() - 1000`)
		return err
	})
}
