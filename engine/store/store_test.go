package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"perflab/analysis/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func create(t *testing.T, s *Store, status result.Status, labels result.Labels) result.Result {
	t.Helper()
	r := result.Result{Header: result.Header{Kind: result.KindRun, Status: status, Labels: labels, Target: "GET http://api.test/"}}
	var err error
	r.ID, err = s.Create(Update{Result: r}, "owner")
	must(t, err)
	return r
}

func codeOf(err error) result.Code {
	if err == nil {
		return ""
	}
	return result.AsError(err).Code
}

func sameJSON[T any](t *testing.T, got, want T) {
	t.Helper()
	gotJSON, gotErr := json.Marshal(got)
	wantJSON, wantErr := json.Marshal(want)
	must(t, errors.Join(gotErr, wantErr))
	if !bytes.Equal(gotJSON, wantJSON) {
		t.Errorf("got %s\nwant %s", gotJSON, wantJSON)
	}
}

// intervals are consecutive, and span several segments. Only some hold a latency, which keeps a long series cheap.
func intervals(count int) []result.Interval {
	const width = 250 * time.Millisecond
	all := make([]result.Interval, count)
	var m result.Meter
	for n := range all {
		all[n] = result.Interval{
			Segment: n / 1001, Role: result.RoleMeasured, Start: time.Duration(n) * width, Width: width,
			Counts: result.Counts{Sent: 6, Succeeded: 1, Failed: 2, Unfinished: 3, NotSent: 4},
		}
		if n%50 == 0 {
			m.Record(time.Duration(n+1) * time.Millisecond)
			m.DrainInto(&all[n].Latency)
		}
	}
	return all
}

func TestRoundTrip(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 näme")
	s, series := open(t, dir), intervals(3)
	segment := result.Segment{Role: result.RoleMeasured, Measured: time.Second, Tally: result.Tally{Counts: series[0].Counts, Latency: series[0].Latency}}
	r := result.Result{
		Header: result.Header{Kind: result.KindRun, Status: result.Queued, Labels: result.Labels{Name: "it's", Tags: []string{"a"}}, CreatedAt: time.Unix(1e9, 0).UTC()},
		Asked:  result.Asked{Request: &result.Request{URL: "http://api.test/", Body: "é\x00"}, Load: &result.Load{Users: 3}},
	}
	var err error
	r.ID, err = s.Create(Update{Result: r}, "owner")
	must(t, err)
	before, err := s.Revision()
	must(t, err)
	r.Status, r.Run = result.Completed, result.RunOf(&segment)
	must(t, s.Save(Update{Result: r, Segments: []result.Segment{segment}, Intervals: series}))
	must(t, s.Close())

	s = open(t, dir)
	got, getErr := s.Get(r.ID)
	segments, segmentsErr := s.Segments(r.ID)
	all, allErr := s.Intervals(r.ID, MaxIntervals)
	newest, newestErr := s.Intervals(r.ID, 2)
	page, _, listErr := s.List(Filter{Limit: 5})
	after, err := s.Revision()
	must(t, errors.Join(getErr, segmentsErr, allErr, newestErr, listErr, err))
	sameJSON(t, got, r)
	sameJSON(t, segments, []result.Segment{segment})
	sameJSON(t, all, series)
	sameJSON(t, newest, series[1:])
	sameJSON(t, page, []result.Summary{r.Summary()})
	if after == before {
		t.Error("the revision has not changed")
	}
}

func TestReferences(t *testing.T) {
	s := open(t, t.TempDir())
	if _, err := s.Get(Latest); codeOf(err) != result.CodeNotFound {
		t.Errorf("the latest of none: %v", err)
	}
	for _, row := range [][2]string{{"a2bbbb", "nightly"}, {"a2bccc", "nightly"}, {"b3dddd", "a2bbbb"}} {
		r := create(t, s, result.Completed, result.Labels{Name: row[1]})
		_, err := s.db.Exec(`UPDATE results SET id = ? WHERE id = ?`, row[0], r.ID)
		must(t, err)
		r.ID = row[0]
		must(t, s.Save(Update{Result: r}))
	}
	for ref, want := range map[string]string{"a2bbbb": "a2bbbb", "A2BC": "a2bccc", "b3d": "b3dddd", "nightly": "a2bccc", Latest: "b3dddd"} {
		if r, err := s.Get(ref); err != nil || r.ID != want {
			t.Errorf("%q: got %q, %v, want %s", ref, r.ID, err, want)
		}
	}
	for ref, want := range map[string]result.Code{"": result.CodeInvalid, "a2b": result.CodeInvalid, "b3": result.CodeNotFound, "b3%": result.CodeNotFound, "night": result.CodeNotFound} {
		if _, err := s.Get(ref); codeOf(err) != want {
			t.Errorf("%q: got %v, want %s", ref, err, want)
		}
	}
}

func TestList(t *testing.T) {
	s := open(t, t.TempDir())
	a := create(t, s, result.Completed, result.Labels{Name: "Checkout", Tags: []string{"ci", "v1"}}).ID
	b := create(t, s, result.Failed, result.Labels{Tags: []string{"ci"}}).ID
	c := create(t, s, result.Completed, result.Labels{}).ID
	for _, want := range []struct {
		filter Filter
		ids    []string
		total  int
	}{
		{Filter{Limit: 9}, []string{c, b, a}, 3},
		{Filter{Limit: 1, Offset: 1}, []string{b}, 3},
		{Filter{Limit: 1, Status: result.Completed}, []string{c}, 2},
		{Filter{Limit: 9, Tag: "ci"}, []string{b, a}, 2},
		{Filter{Limit: 9, Text: "CHECK"}, []string{a}, 1},
		{Filter{Limit: 9, Text: "%"}, nil, 0},
		{Filter{Limit: 9, Kind: result.KindComparison}, nil, 0},
	} {
		page, total, err := s.List(want.filter)
		var ids []string
		for _, summary := range page {
			ids = append(ids, summary.ID)
		}
		if err != nil || total != want.total || !slices.Equal(ids, want.ids) {
			t.Errorf("got %v of %d, %v, want %+v", ids, total, err, want)
		}
	}
}

func TestDeleteRemovesAllOrNone(t *testing.T) {
	s := open(t, t.TempDir())
	done, running := create(t, s, result.Completed, result.Labels{Name: "done"}), create(t, s, result.Running, result.Labels{})
	must(t, s.Save(Update{Result: done, Segments: []result.Segment{{}}, Intervals: intervals(2)}))
	for other, want := range map[string]result.Code{running.ID: result.CodeConflict, "missing": result.CodeNotFound} {
		if _, err := s.Delete([]string{done.ID, other}); codeOf(err) != want {
			t.Errorf("with %s: got %v, want %s", other, err, want)
		}
		if _, total, err := s.List(Filter{}); err != nil || total != 2 {
			t.Errorf("with %s: %d are left, %v", other, total, err)
		}
	}
	if ids, err := s.Delete([]string{done.ID, "done"}); err != nil || !slices.Equal(ids, []string{done.ID}) {
		t.Errorf("got %v, %v", ids, err)
	}
	for table, want := range map[string]int{"results": 1, "requests": 1, "documents": 1, "segments": 0, "intervals": 0} {
		var rows int
		if err := s.db.QueryRow(`SELECT count(*) FROM ` + table).Scan(&rows); err != nil || rows != want {
			t.Errorf("%s has %d rows, %v, want %d", table, rows, err, want)
		}
	}
}

func TestCompactionLosesNoCount(t *testing.T) {
	s := open(t, t.TempDir())
	r, series := create(t, s, result.Running, result.Labels{}), intervals(3200)
	for batch := range slices.Chunk(series, 1050) {
		must(t, s.Save(Update{Result: r, Intervals: batch}))
	}
	stored, err := s.Intervals(r.ID, len(series))
	must(t, err)
	if len(stored) > MaxIntervals {
		t.Errorf("%d intervals are kept", len(stored))
	}
	type total struct {
		result.Counts
		Latency result.Span
		Width   time.Duration
	}
	totals := func(series []result.Interval) (bySegment [4]total) {
		var end time.Duration
		for _, i := range series {
			if i.Start != end {
				t.Fatalf("an interval starts at %v, and the one before ends at %v", i.Start, end)
			}
			sum := &bySegment[i.Segment]
			sum.Merge(i.Counts)
			sum.Latency.Merge(i.Latency.Span())
			sum.Width, end = sum.Width+i.Width, end+i.Width
		}
		return bySegment
	}
	sameJSON(t, totals(stored), totals(series))
	sameJSON(t, stored[len(stored)-newIntervals:], series[len(series)-newIntervals:])
}

func TestAStoreThatCannotBeReadIsLeftUntouched(t *testing.T) {
	newer, damaged := t.TempDir(), t.TempDir()
	s := open(t, newer)
	_, err := s.db.Exec(`PRAGMA user_version = 999`)
	must(t, errors.Join(err, s.Close(), os.WriteFile(filepath.Join(damaged, "perflab.db"), bytes.Repeat([]byte("junk"), 500), 0o600)))
	for dir, fix := range map[string]string{newer: "Upgrade", damaged: "damaged"} {
		before, beforeErr := os.ReadFile(filepath.Join(dir, "perflab.db"))
		if _, err := Open(dir); codeOf(err) != result.CodeStore || !strings.Contains(result.AsError(err).Fix, fix) {
			t.Errorf("got %v, want a fix with %q", err, fix)
		}
		after, afterErr := os.ReadFile(filepath.Join(dir, "perflab.db"))
		if must(t, errors.Join(beforeErr, afterErr)); !bytes.Equal(before, after) {
			t.Errorf("the file has changed (%s)", fix)
		}
	}
}

func TestOnlyTheOwnerMayRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "data")
	create(t, open(t, dir), result.Completed, result.Labels{})
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	if !slices.Contains(paths, filepath.Join(dir, "perflab.db-wal")) {
		t.Errorf("there is no write-ahead log in %v", paths)
	}
	for _, path := range append(paths, dir) {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestConcurrentFirstOpens(t *testing.T) {
	const openers = 8
	dir := filepath.Join(t.TempDir(), "data")
	var all sync.WaitGroup
	for range openers {
		all.Go(func() {
			s, err := Open(dir)
			if err == nil {
				_, err = s.Create(Update{}, "owner")
				err = errors.Join(err, s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if _, total, err := open(t, dir).List(Filter{}); err != nil || total != openers {
		t.Errorf("got %d results, %v", total, err)
	}
}
