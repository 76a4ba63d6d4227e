package job

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/store"
)

// process is a Manager with a connection of its own to the store in dir.
func process(t *testing.T, dir string) *Manager {
	t.Helper()
	s, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	m := NewManager(s)
	t.Cleanup(func() {
		m.Close()
		_ = s.Close()
	})
	return m
}

func start(t *testing.T, m *Manager, work Work) string {
	t.Helper()
	r, err := m.Start(result.Result{Header: result.Header{Kind: result.KindRun}}, work)
	if err != nil || r.Status != result.Queued {
		t.Fatalf("got %s, %v", r.Status, err)
	}
	return r.ID
}

func complete(_ context.Context, r result.Result, _ *Journal) result.Result {
	r.Status = result.Completed
	return r
}

// untilStopped measures seven requests, and then waits.
func untilStopped(ctx context.Context, r result.Result, journal *Journal) result.Result {
	counts := result.Counts{Sent: 7, Succeeded: 7}
	r.Run = &result.Run{Counts: counts}
	journal.AddInterval(result.Interval{Width: time.Second, Counts: counts})
	journal.Publish(r)
	<-ctx.Done()
	r.Status = result.Stopped
	return r
}

func await(t *testing.T, m *Manager, id string, reached func(result.Result) bool) result.Result {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		r, err := m.Get(id)
		if err == nil && reached(r) {
			return r
		}
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("%s is stuck at %+v, %v", id, r, err)
		}
	}
}

func has(status result.Status) func(result.Result) bool {
	return func(r result.Result) bool { return r.Status == status }
}

func behind(id string) func(result.Result) bool {
	return func(r result.Result) bool { return r.Status == result.Queued && r.QueuedBehind == id }
}

func measuring(r result.Result) bool { return r.Status == result.Running && r.Run != nil }

func stop(t *testing.T, m *Manager, id string) {
	t.Helper()
	if err := m.Stop(id); err != nil {
		t.Fatal(err)
	}
}

func keepsItsNumbers(t *testing.T, m *Manager, r result.Result) {
	t.Helper()
	series, err := m.store.Intervals(r.ID, store.MaxIntervals)
	if err != nil || r.Run == nil || r.Sent != 7 || len(series) != 1 || series[0].Sent != 7 {
		t.Errorf("got %+v with %+v, %v", r.Run, series, err)
	}
}

func TestOneResultRunsAtATimeInTheOrderOfArrival(t *testing.T) {
	dir := t.TempDir()
	managers := []*Manager{process(t, dir), process(t, dir)}
	var ids []string
	for n := range 4 {
		ids = append(ids, start(t, managers[n%2], untilStopped))
	}
	for n, id := range ids {
		other := managers[(n+1)%2]
		await(t, other, id, measuring)
		for _, later := range ids[n+1:] {
			await(t, other, later, behind(id))
		}
		stop(t, other, id)
		r, err := other.Wait(t.Context(), id, nil)
		if err != nil || r.Status != result.Stopped || r.QueuedBehind != "" || r.FinishedAt.IsZero() {
			t.Fatalf("got %+v, %v", r, err)
		}
		keepsItsNumbers(t, other, r)
	}
}

func TestAResultThatIsStoppedInTheQueueNeverRuns(t *testing.T) {
	dir := t.TempDir()
	a, b := process(t, dir), process(t, dir)
	start(t, a, untilStopped)
	id := start(t, a, complete)
	stop(t, b, id)
	if r := await(t, b, id, has(result.Stopped)); !r.StartedAt.IsZero() {
		t.Errorf("it started at %v", r.StartedAt)
	}
}

func TestAJobOutlivesItsWaiterAndEndsWithItsProcess(t *testing.T) {
	dir := t.TempDir()
	a, b := process(t, dir), process(t, dir)
	id := start(t, a, untilStopped)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if r, err := a.Wait(ctx, id, func(result.Result) { cancel() }); err != nil || !r.Status.Active() {
		t.Errorf("got %s, %v", r.Status, err)
	}
	if await(t, b, id, measuring); !a.Busy() || b.Busy() {
		t.Errorf("busy: %v and %v", a.Busy(), b.Busy())
	}
	a.Close()
	keepsItsNumbers(t, b, await(t, b, id, has(result.Stopped)))
	if _, err := a.Start(result.Result{}, complete); err == nil || a.Busy() {
		t.Error("a closed manager still works")
	}
}

func TestADeadOwnersResultIsInterruptedAndFreesTheQueue(t *testing.T) {
	dir := t.TempDir()
	dying, b := process(t, dir), process(t, dir)
	id := start(t, dying, untilStopped)
	await(t, b, id, measuring)
	next := start(t, b, complete)
	await(t, b, next, behind(id))

	// All that other processes see of a death is that the lock is free and nothing more is written.
	if err := errors.Join(dying.store.Close(), dying.alive.Unlock()); err != nil {
		t.Fatal(err)
	}
	await(t, b, next, has(result.Completed))
	keepsItsNumbers(t, b, await(t, b, id, has(result.Interrupted)))
}

func TestAResultThatCannotBeSavedFailsAndFreesTheQueue(t *testing.T) {
	dir := t.TempDir()
	a, b := process(t, dir), process(t, dir)
	id := start(t, a, func(ctx context.Context, r result.Result, journal *Journal) result.Result {
		r.Run = &result.Run{RPS: math.NaN()} // which JSON cannot hold
		return complete(ctx, r, journal)
	})
	await(t, b, start(t, b, complete), has(result.Completed))
	if r := await(t, b, id, has(result.Failed)); r.Error == nil || r.Error.Code != result.CodeStore {
		t.Errorf("got %+v", r.Error)
	}
	if r := await(t, a, id, has(result.Failed)); r.Run == nil {
		t.Error("its own process has lost the numbers")
	}
}

func TestWhatCouldNotBeWrittenKeepsItsPlace(t *testing.T) {
	j := newJournal(result.Result{})
	j.AddInterval(result.Interval{Start: 1})
	failed := j.take()
	j.AddInterval(result.Interval{Start: 2})
	j.Publish(result.Result{Progress: 0.5})
	j.putBack(failed)
	if u := j.take(); len(u.Intervals) != 2 || u.Intervals[0].Start != 1 || u.Result.Progress != 0.5 || j.dirty() {
		t.Errorf("got %+v", u)
	}
}
