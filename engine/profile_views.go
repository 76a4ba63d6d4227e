package engine

import (
	"cmp"
	"context"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// Question asks for one view of a recording.
type Question = profile.Question

// recording reads the one that a result holds.
func (l *Lab) recording(ref string) (result.Result, *result.Recording, error) {
	if _, err := l.Result(ref); err != nil { // which loads one that has just come
		return result.Result{}, nil, err
	}
	record, err := l.record(ref)
	r := record.Result
	switch {
	case err != nil:
		return r, nil, err
	case record.Recording == nil && r.Profile != nil && r.Drift != nil:
		return r, nil, result.Invalidf("%s compares the recordings %s and %s", r.ID, r.Drift.Before, r.Drift.After).WithFix("Give one of those two.")
	case record.Recording == nil && r.Kind == result.KindProfile:
		return r, nil, result.Invalidf("%s is %s, and holds no recording", r.ID, r.Status).WithFix("Read why with `perflab show`.")
	case record.Recording == nil:
		return r, nil, result.Invalidf("%s is a %s that recorded no profile", r.ID, r.Kind).
			WithFix("Use `perflab run` with --profile, or record the program with `perflab profile TARGET`.")
	}
	recording, err := record.Recording.Unpack()
	return r, recording, err
}

// Recording reads all of a result's recording.
func (l *Lab) Recording(ref string) (*result.Recording, error) {
	_, recording, err := l.recording(ref)
	return recording, err
}

// AnalyseProfile gives one view of a result's recording, without what else the result has measured.
func (l *Lab) AnalyseProfile(ref string, q Question) (result.Result, error) {
	r, recording, err := l.recording(ref)
	view := result.Result{Header: r.Header, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt, Findings: []result.Finding{}}
	if err == nil {
		view.Notes = recording.Notes
		view.Profile, err = profile.Answer(recording, q)
	}
	return present(view, err)
}

// compareProfiles stores how one recording differs from an earlier one.
func (l *Lab) compareProfiles(ctx context.Context, caller Caller, req CompareRequest) (result.Result, error) {
	for _, ref := range []string{req.Baseline, req.Candidate} {
		if r, err := l.store.Get(ref); err == nil && r.Kind != result.KindProfile && r.Profile == nil {
			return result.Result{}, result.Invalidf("%s is a %s, and the other side is a profile", r.ID, r.Kind).WithFix("Find two of the same kind with `perflab list`.")
		}
	}
	before, old, beforeErr := l.recording(req.Baseline)
	after, now, afterErr := l.recording(req.Candidate)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return result.Result{}, err
	}
	if before.ID == after.ID {
		return result.Result{}, result.Invalidf("the profile %s is on both sides", before.ID).WithFix("Name two different ones. `perflab list` gives their ids.")
	}
	change, err := profile.Compare(old, now, before.ID, after.ID)
	if err != nil {
		return result.Result{}, err
	}
	r := result.Result{Header: result.Header{Kind: result.KindProfile, Labels: req.Labels, Target: before.Target + " vs " + after.Target}, Profile: change, Findings: []result.Finding{}}
	if req.Rule.FailOnRegression {
		r.Gates = []result.Gate{{Threshold: "no function grew", Passed: len(change.Drift.Grew) == 0, Detail: change.Gist}}
	}
	return l.keep(ctx, caller, result.Record{Result: r})
}
