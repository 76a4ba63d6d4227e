package experiment

import (
	"maps"
	"slices"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
	"perflab/engine/load"
)

// workers is what a sequence knows of a fleet. It is empty for a test from this machine.
type workers struct {
	tallies map[string]*result.WorkerTally
	losses  []result.Loss
}

// add takes a reading of a segment. As in the totals, a warm-up does not count.
func (w *workers) add(segment *result.Segment, reading *load.Reading) {
	for i := range reading.Workers {
		from := &reading.Workers[i]
		if w.tallies == nil {
			w.tallies = map[string]*result.WorkerTally{}
		}
		if w.tallies[from.Name] == nil {
			w.tallies[from.Name] = &result.WorkerTally{Name: from.Name}
		}
		if segment.Role != result.RoleWarmUp {
			w.tallies[from.Name].Tally.Merge(&from.Tally)
		}
	}
	for _, loss := range reading.Lost {
		loss.From += result.SecondsOf(segment.Start)
		w.losses = append(slices.DeleteFunc(w.losses, func(old result.Loss) bool { return old.Worker == loss.Worker }), loss)
	}
}

func (w *workers) describe(r *result.Result) {
	r.Workers, r.Missing = nil, result.MissingOf(w.losses)
	for _, name := range slices.Sorted(maps.Keys(w.tallies)) {
		figures := diagnose.Worker(w.tallies[name])
		figures.Lost = slices.ContainsFunc(w.losses, func(loss result.Loss) bool { return loss.Worker == name })
		r.Workers = append(r.Workers, figures)
	}
}

// publish shows r as it stands.
func (s *sequence) publish(r result.Result) {
	s.workers.describe(&r)
	s.journal.Publish(r)
}
