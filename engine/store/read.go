package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// Latest refers to the newest result wherever an id is expected.
const Latest = "latest"

// find resolves an id, a name (its newest result), "latest" or the unique start of an id.
func find(q querier, ref string) (int64, error) {
	const listFix = "Find the id with `perflab list`."
	if ref = strings.TrimSpace(ref); ref == "" {
		return 0, result.Invalidf("no result id was given").WithFix(listFix)
	}
	var seq sql.NullInt64
	err := q.QueryRow(`SELECT coalesce(
		(SELECT seq FROM results WHERE id = ?1),
		(SELECT max(seq) FROM results WHERE ?1 = ?2),
		(SELECT max(seq) FROM results WHERE name = ?1))`, ref, Latest).Scan(&seq)
	if err != nil || seq.Valid {
		return seq.Int64, err
	}
	ids, err := collect(q, scanText, `SELECT id FROM results WHERE id >= ?1 AND id < ?1 || '~' AND length(?1) >= 3 LIMIT 4`, strings.ToLower(ref))
	switch {
	case err != nil:
		return 0, err
	case len(ids) == 1:
		return find(q, ids[0])
	case len(ids) > 1:
		return 0, result.Invalidf("%q is the start of several ids: %s", ref, result.Join(ids)).WithFix("Give the whole id.")
	case ref == Latest:
		return 0, result.Errorf(result.CodeNotFound, "there is no result yet").WithFix("Make one first, with `perflab run`.")
	default:
		return 0, result.Errorf(result.CodeNotFound, "there is no result %q", result.Clip(mask.Name(ref), 80)).WithFix(listFix)
	}
}

// Get reads a result by its id, its name, "latest" or the start of its id.
func (s *Store) Get(ref string) (result.Result, error) {
	var r result.Result
	seq, err := find(s.db, ref)
	if err != nil {
		return r, s.wrap(err)
	}
	var status result.Status
	var owner string
	var document, asked []byte
	err = s.db.QueryRow(`SELECT status, owner, documents.json, requests.json FROM results
		JOIN documents ON documents.result = seq JOIN requests ON requests.result = seq WHERE seq = ?`, seq).Scan(&status, &owner, &document, &asked)
	if err == nil {
		err = errors.Join(json.Unmarshal(document, &r), json.Unmarshal(asked, &r.Asked))
	}
	r.Status = s.statusOf(status, owner) // a dead process cannot have written "interrupted" into its document
	return r, s.wrap(err)
}

// Filter selects results. What is empty selects all.
type Filter struct {
	Kind result.Kind
	// Status may also be a verdict.
	Status result.Status
	// Text is part of the target or of the name.
	Text string
	// Target is the whole of one.
	Target        string
	Tag           string
	Order         Order
	Limit, Offset int
}

// Order is what a list is sorted by. Results without the figure come last.
type Order string

// The orders. Figures fall, and targets rise.
const (
	ByAge        Order = ""
	ByThroughput Order = "rps"
	ByLatency    Order = "p99"
	ByErrors     Order = "errors"
	ByTarget     Order = "target"
)

var orderings = map[Order]string{ByThroughput: "rps DESC, ", ByLatency: "p99 DESC, ", ByErrors: "errors DESC, ", ByTarget: "target, "}

// List returns one page of the results that match, newest first unless sorted, and how many match in all.
func (s *Store) List(f Filter) (page []result.Summary, total int, err error) {
	const matching = ` FROM results WHERE ?1 IN ('', kind) AND (?2 IN ('', status) OR kind IN ('run', 'comparison') AND ?2 = summary ->> 'verdict')
		AND (?3 = '' OR instr(lower(target || ' ' || name), lower(?3)))
		AND (?4 = '' OR EXISTS (SELECT 1 FROM json_each(summary, '$.tags') WHERE value = ?4)) AND ?5 IN ('', target)`
	order := ` ORDER BY ` + orderings[f.Order] + `seq DESC`
	count, args := `SELECT count(*)`+matching, []any{f.Kind, f.Status, f.Text, f.Tag, f.Target}
	page, err = collect(s.db, func(rows *sql.Rows) (summary result.Summary, err error) {
		var status result.Status
		var owner string
		var encoded []byte
		if err = rows.Scan(&status, &owner, &encoded, &summary.Spark); err == nil {
			err = json.Unmarshal(encoded, &summary)
		}
		summary.Status = s.statusOf(status, owner)
		return summary, err
	}, `SELECT status, owner, summary, spark FROM results WHERE seq IN (SELECT seq`+matching+order+` LIMIT ?6 OFFSET ?7)`+order, append(args, f.Limit, f.Offset)...)
	if f == (Filter{Order: f.Order, Limit: f.Limit, Offset: f.Offset}) {
		count, args = `SELECT count(*) FROM results`, nil // reads an index and no rows
	}
	if err == nil {
		err = s.db.QueryRow(count, args...).Scan(&total)
	}
	return page, total, s.wrap(err)
}

// Segments reads the segments of a result that have ended.
func (s *Store) Segments(id string) ([]result.Segment, error) {
	segments, err := collect(s.db, scanJSON[result.Segment], `SELECT json FROM segments JOIN results ON result = seq WHERE id = ? ORDER BY segment`, id)
	return segments, s.wrap(err)
}

// Record reads a result with all that was measured for it.
func (s *Store) Record(ref string) (record result.Record, err error) {
	if record.Result, err = s.Get(ref); err == nil {
		record.Segments, err = s.Segments(record.Result.ID)
	}
	if err == nil {
		record.Intervals, err = s.Intervals(record.Result.ID, MaxIntervals)
	}
	if err == nil && record.Result.Profile != nil {
		err = s.db.QueryRow(`SELECT (SELECT packed FROM recordings WHERE result = seq) FROM results WHERE id = ?`, record.Result.ID).Scan((*[]byte)(&record.Recording))
	}
	return record, s.wrap(err)
}

// Activity reads the latest tool calls, newest first.
func (s *Store) Activity(limit int) ([]result.Activity, error) {
	calls, err := collect(s.db, scanJSON[result.Activity], `SELECT json FROM activity ORDER BY seq DESC LIMIT ?`, limit)
	return calls, s.wrap(err)
}

func scanJSON[T any](rows *sql.Rows) (value T, err error) {
	var encoded []byte
	if err = rows.Scan(&encoded); err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	return value, err
}
