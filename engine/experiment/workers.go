package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
	"perflab/engine/load"
)

// workers is what a sequence knows of a fleet. It is empty for a test from this machine.
type workers struct {
	byName map[string]*worker
	losses []result.Loss
	// silent are those that the last reading lacked. While there are any, intervals are held for their reports.
	silent []string
	held   []result.Interval
	// unfinished are those whose tear-down is unknown.
	unfinished []string
}

type worker struct {
	result.WorkerTally
	// lately is of the segment that is running, without its latency. limit is the last that a segment has shown.
	lately result.Tally
	limit  string
}

func (w *workers) named(name string) *worker {
	if w.byName == nil {
		w.byName = map[string]*worker{}
	}
	if w.byName[name] == nil {
		w.byName[name] = &worker{WorkerTally: result.WorkerTally{Name: name}}
	}
	return w.byName[name]
}

// isLate reports whether a reading only makes up for a worker that was silent.
func isLate(reading *load.Reading) bool { return len(reading.Workers) > 0 && reading.Workers[0].Late }

// add takes a reading of a segment. As in the totals, a warm-up does not count.
func (w *workers) add(segment *result.Segment, reading *load.Reading) {
	if !isLate(reading) {
		w.silent = nil
	}
	for i := range reading.Workers {
		from := &reading.Workers[i]
		if to := w.named(from.Name); from.Silent {
			w.silent = append(w.silent, from.Name)
		} else if segment.Role != result.RoleWarmUp {
			t := &from.Tally
			to.Tally.Merge(t)
			to.lately.Merge(&result.Tally{Counts: t.Counts, CPU: t.CPU, CPUAvailable: t.CPUAvailable, Lateness: t.Lateness})
		}
	}
	for _, loss := range reading.Lost {
		w.named(loss.Worker) // it may never have reported
		loss.From += result.SecondsOf(segment.Start)
		w.losses = append(slices.DeleteFunc(w.losses, func(old result.Loss) bool { return old.Worker == loss.Worker }), loss)
	}
}

// settle takes the interval of the reading that was added last, and gives those that are whole by now.
func (w *workers) settle(i result.Interval, late bool) (whole []result.Interval) {
	if (late || i.Width == 0) && len(w.held) > 0 {
		at := slices.IndexFunc(w.held[1:], func(next result.Interval) bool { return next.Start > i.Start })
		if at < 0 {
			at = len(w.held) - 1
		}
		w.held[at].Counts.Merge(i.Counts)
		w.held[at].Latency.Merge(i.Latency)
		w.held[at].Usage.Merge(i.Usage)
	} else {
		w.held = append(w.held, i)
	}
	if len(w.silent) == 0 {
		whole, w.held = w.held, nil
	}
	return whole
}

// endSegment judges each worker by that segment alone, since the light steps of a curve would hide its limit at the top.
func (w *workers) endSegment(measured time.Duration) {
	for _, one := range w.byName {
		if measured >= time.Second {
			one.limit = cmp.Or(diagnose.WorkerLimit(&one.lately), one.limit)
		}
		one.lately = result.Tally{}
	}
}

// tornDown takes the reading of a tear-down.
func (w *workers) tornDown(reading *load.Reading) *load.Reading {
	for _, loss := range reading.Lost {
		if !slices.Contains(w.unfinished, loss.Worker) {
			w.unfinished = append(w.unfinished, loss.Worker)
		}
	}
	return reading
}

func (w *workers) describe(r *result.Result) {
	const named = 3
	r.Workers, r.Missing = nil, result.MissingOf(w.losses)
	for _, name := range slices.Sorted(maps.Keys(w.byName)) {
		figures := diagnose.Worker(&w.byName[name].WorkerTally)
		figures.Limit, figures.Silent = cmp.Or(figures.Limit, w.byName[name].limit), slices.Contains(w.silent, name)
		figures.Lost = slices.Contains(w.unfinished, name) || slices.ContainsFunc(w.losses, func(loss result.Loss) bool { return loss.Worker == name })
		r.Workers = append(r.Workers, figures)
	}
	if n := len(w.unfinished); n > 0 {
		who := result.Join(w.unfinished)
		if n > named {
			who = result.Plural(n, "worker")
		}
		r.Notes = append(slices.Clone(r.Notes), fmt.Sprintf("Part of the tear-down is not counted and may not have been sent, for want of a report from %s.", who))
	}
}

// publish shows r as it stands.
func (s *sequence) publish(r result.Result) {
	s.workers.describe(&r)
	s.journal.Publish(r)
}
