package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/store"
)

const (
	defaultPage = 20
	maxPage     = 10_000
	// AllIntervals asks for a result's whole series.
	AllIntervals = store.MaxIntervals
)

// present gives a result the form that every interface shares.
func present(r result.Result, err error) (result.Result, error) {
	if err != nil {
		return r, err
	}
	r.NextStep = report.NextStep(r, report.Commands)
	return r.Bounded(), nil
}

// Result reads a result as it stands. ref is an id, the start of one, a name or "latest".
func (l *Lab) Result(ref string) (result.Result, error) {
	r, err := l.jobs.Get(ref)
	if err == nil && awaitsProgram(r) {
		return present(l.collect(context.Background(), r, false))
	}
	return present(r, err)
}

// Command is the command line that asks for what a result did.
func (l *Lab) Command(ref string) (string, error) {
	r, err := l.jobs.Get(ref) // whole, since a request that was clipped is another request
	return report.Command(r), err
}

// Wait returns a result once it has ended, or as it stands when ctx ends.
// Meanwhile it shows the result to watch, unless that is nil.
func (l *Lab) Wait(ctx context.Context, ref string, watch func(result.Result)) (result.Result, error) {
	if r, err := l.jobs.Get(ref); err == nil && awaitsProgram(r) {
		return present(l.awaitProgram(ctx, r))
	}
	return present(l.jobs.Wait(ctx, ref, watch))
}

// Stop ends a result, whichever process runs it, and returns it with what it has measured.
func (l *Lab) Stop(ref string) (result.Result, error) {
	r, err := l.jobs.Get(ref)
	if err == nil && awaitsProgram(r) {
		return present(l.collect(context.Background(), r, true))
	}
	if err == nil && r.Status.Active() {
		err = l.jobs.Stop(r.ID)
	}
	if err != nil {
		return r, err
	}
	patience := 5 * time.Second
	if r.Request != nil && r.Request.Planned() {
		patience += load.TearDownPatience
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if r, err = l.Wait(ctx, r.ID, nil); err == nil && r.Status.Active() {
		err = result.Errorf(result.CodeConflict, "the process that runs %s (%s) has not reacted for %v", r.ID, r.StartedBy, patience).
			WithFix("It may be suspended: resume it or end it. The request to stop stays in force.")
	}
	return r, err
}

// List returns one page of results, newest first.
func (l *Lab) List(f Filter) (result.List, error) {
	switch {
	case f.Kind != "" && !slices.Contains(result.Kinds, f.Kind):
		return result.List{}, result.Invalidf("%q is not a kind of result", f.Kind).WithFix("Set --kind to one of " + result.Join(result.Kinds) + ".")
	case f.Status != "" && !slices.Contains(result.Statuses, f.Status) && !slices.Contains(result.Verdicts, result.Verdict(f.Status)):
		return result.List{}, result.Invalidf("%q is not a status", f.Status).WithFix("Set --status to one of " + result.Join(result.Statuses) + ".")
	case f.Limit < 0 || f.Limit > maxPage || f.Offset < 0:
		return result.List{}, result.Invalidf("the page is out of range").WithFix("Set --limit from 1 to 10000, and --offset to 0 or more.")
	case f.Limit == 0:
		f.Limit = defaultPage
	}
	if err := l.jobs.Reap(); err != nil {
		return result.List{}, err
	}
	page, total, err := l.store.List(f)
	list := result.List{Results: page, Total: total}
	list.NextStep = report.NextStepOfList(list, f.Offset, report.Commands)
	return list, err
}

// Intervals reads the newest intervals of a result, in the order of time.
func (l *Lab) Intervals(ref string, newest int) ([]result.Interval, error) {
	return l.store.Intervals(ref, newest)
}

// Remove deletes results that have ended, all of them or none, and returns their ids.
func (l *Lab) Remove(refs []string) ([]string, error) {
	if err := l.jobs.Reap(); err != nil {
		return nil, err
	}
	ids, err := l.store.Delete(refs)
	l.removeFolders(ids)
	slices.Sort(ids)
	return ids, err
}

// Rename gives a result that has ended another name. An empty one removes it.
func (l *Lab) Rename(ref, name string) (result.Result, error) {
	r, err := l.jobs.Get(ref)
	if err == nil {
		err = cmp.Or(checkEnded(r), checkLabels(result.Labels{Name: name}))
	}
	if err == nil {
		r.Name, err = name, l.store.Rename(r.ID, name)
	}
	return present(r, err)
}

func checkEnded(r result.Result) error {
	if r.Status.Active() {
		return result.Errorf(result.CodeConflict, "%s is still %s", r.ID, r.Status).WithFix("Wait for its end with `perflab show`, or end it with `perflab stop`.")
	}
	return nil
}

// Revision changes whenever anything in the store does, so that a screen can tell cheaply when to read again.
func (l *Lab) Revision() (int64, error) {
	if err := l.jobs.Reap(); err != nil {
		return 0, err
	}
	return l.store.Revision()
}

// RecordActivity keeps a tool call, for the dashboard of any process.
func (l *Lab) RecordActivity(a result.Activity) error { return l.store.AddActivity(a) }

// Activity reads the latest tool calls, newest first.
func (l *Lab) Activity(limit int) ([]result.Activity, error) { return l.store.Activity(limit) }

// Series reads a result together with all of its intervals.
func (l *Lab) Series(ref string) (result.Series, error) {
	r, err := l.Result(ref)
	if err != nil {
		return result.Series{}, err
	}
	intervals, err := l.store.Intervals(r.ID, AllIntervals)
	return result.Series{Result: r, Intervals: result.Points(intervals)}, err
}
