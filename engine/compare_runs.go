package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"perflab/analysis/compare"
	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/store"
)

const maxRunsASide = 20

// CompareRuns compares stored runs, and stores the comparison. It sends no load.
// Each side is references separated by commas, of which "tag:x" stands for all completed runs with that tag.
func (l *Lab) CompareRuns(ctx context.Context, caller Caller, req CompareRequest) (result.Result, error) {
	if l.namesProfile(req.Baseline) || l.namesProfile(req.Candidate) {
		return l.compareProfiles(ctx, caller, req)
	}
	rule, err := req.Rule.Resolve(compare.DefaultRule)
	var sides [2][]result.Record
	for i, refs := range []string{req.Baseline, req.Candidate} {
		if err == nil {
			sides[i], err = l.runs(refs)
		}
	}
	if err == nil {
		err = compare.CheckMetric(rule, *sides[0][0].Result.Load)
	}
	if err != nil {
		return result.Result{}, err
	}
	o := compare.Stored(sides[0], sides[1], rule)
	before, after := o.Comparison.Baseline, o.Comparison.Candidate
	if i := slices.IndexFunc(before.Runs, func(id string) bool { return slices.Contains(after.Runs, id) }); i >= 0 {
		return result.Result{}, result.Invalidf("the run %s is on both sides", before.Runs[i]).
			WithFix("Name two different runs; a name means its newest run. To measure one again and compare, use `perflab rerun`.")
	}

	record := sideBySide(sides)
	record.Result = result.Result{
		Header: result.Header{Kind: result.KindComparison, Labels: req.Labels, Target: versus(before.Target, after.Target)}, Asked: result.Asked{Rule: &rule},
		Comparison: o.Comparison, Findings: o.Findings, Notes: o.Notes, Gates: o.Gates,
	}
	record.Result.Profile = profile.Change(sides[0][len(sides[0])-1], sides[1][len(sides[1])-1])
	return l.keep(ctx, caller, record)
}

// namesProfile reports whether ref is a result that can be compared only by its recording.
func (l *Lab) namesProfile(ref string) bool {
	r, err := l.store.Get(ref)
	return err == nil && (r.Kind == result.KindProfile || r.Kind == result.KindDiagnosis && r.Profile != nil)
}

// Swapped is a comparison that has ended, judged with its sides exchanged. It is not stored.
func (l *Lab) Swapped(ref string) (result.Result, error) {
	record, err := l.record(ref)
	r := record.Result
	if err != nil {
		return r, err
	}
	if r.Comparison == nil || r.Status == result.Failed {
		return r, result.Invalidf("%s has no sides to swap", r.ID).WithFix("Choose a comparison that has measured both.")
	}
	var o compare.Outcome
	if r.Paired {
		o = compare.Swapped(record)
	} else {
		baseline, baselineErr := l.runs(strings.Join(r.Candidate.Runs, ","))
		candidate, candidateErr := l.runs(strings.Join(r.Baseline.Runs, ","))
		if err := cmp.Or(baselineErr, candidateErr); err != nil {
			return r, err
		}
		o = compare.Stored(baseline, candidate, *r.Rule)
	}
	o.Comparison.Baseline.Server, o.Comparison.Candidate.Server = r.Candidate.Server, r.Baseline.Server
	if r.Comparison, r.Notes, r.Gates = o.Comparison, o.Notes, nil; r.Kind == result.KindComparison {
		r.Target, r.Request, r.Rival, r.Findings = versus(r.Baseline.Target, r.Candidate.Target), r.Rival, r.Request, o.Findings
	}
	return present(r, nil)
}

// sideBySide lays runs on one time axis, so that their comparison stays whole when they are removed.
func sideBySide(sides [2][]result.Record) (all result.Record) {
	var start time.Duration
	for i, runs := range sides {
		for _, run := range runs {
			total := run.Totals("")
			total.Index, total.Side, total.Start = len(all.Segments), result.Sides[i], start
			all.Segments = append(all.Segments, total)
			for _, interval := range run.Intervals {
				if interval.Role != result.RoleWarmUp {
					interval.Segment, interval.Side, interval.Start = total.Index, total.Side, start
					all.Intervals = append(all.Intervals, interval)
					start += interval.Width
				}
			}
		}
	}
	return all
}

// runs reads the runs that one side of a comparison names.
func (l *Lab) runs(refs string) (records []result.Record, err error) {
	ids, err := l.expand(refs)
	for _, id := range ids {
		var record result.Record
		if record, err = l.record(id); err == nil {
			err = checkComparable(record)
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(records, func(r result.Record) bool { return r.Result.ID == record.Result.ID }) {
			records = append(records, record)
		}
	}
	return records, err
}

func (l *Lab) expand(refs string) (ids []string, err error) {
	if strings.Contains(refs, "://") {
		return nil, result.Invalidf("a URL was given in place of a result's id").WithFix("Compare two URLs with `perflab compare`, or find the id with `perflab list`.")
	}
	for ref := range strings.SplitSeq(refs, ",") {
		tag, isTag := strings.CutPrefix(strings.TrimSpace(ref), tagPrefix)
		if !isTag {
			ids = append(ids, ref)
			continue
		}
		tagged, _, err := l.store.List(store.Filter{Kind: result.KindRun, Status: result.Completed, Tag: tag, Limit: maxRunsASide + 1})
		if err != nil {
			return nil, err
		}
		if len(tagged) == 0 || tag == "" {
			return nil, result.Errorf(result.CodeNotFound, "no completed run has the tag %q", result.Clip(tag, 60)).WithFix("Give runs that tag with --tag, or find their ids with `perflab list`.")
		}
		for _, summary := range slices.Backward(tagged) {
			ids = append(ids, summary.ID)
		}
	}
	if len(ids) > maxRunsASide {
		return nil, result.Invalidf("a side has more than %d runs", maxRunsASide).WithFix("Name fewer, or use a tag that fewer runs have.")
	}
	return ids, nil
}

// record reads a result that has ended, with its measurements.
func (l *Lab) record(ref string) (result.Record, error) {
	if err := l.jobs.Reap(); err != nil {
		return result.Record{}, err
	}
	record, err := l.store.Record(ref)
	if err == nil {
		err = checkEnded(record.Result)
	}
	return record, err
}

func checkComparable(record result.Record) error {
	switch r := record.Result; {
	case r.Kind != result.KindRun:
		return result.Invalidf("%s is a %s, not a run", r.ID, r.Kind).WithFix("Read it with `perflab show`, or repeat it with `perflab rerun`. Runs come from `perflab run`.")
	case record.Totals("").Tally.Sent == 0:
		return result.Invalidf("the run %s is %s, and has no totals to compare", r.ID, r.Status).WithFix("Repeat it with `perflab rerun`, and compare the new run.")
	default:
		return nil
	}
}
