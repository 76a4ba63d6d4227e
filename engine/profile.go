package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/names"
	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/job"
	"perflab/engine/recorder"
)

// Profile takes req's target as a file if there is one, then as a stored result, and else as a running program.
func (l *Lab) Profile(ctx context.Context, caller Caller, req CaptureRequest) (result.Result, error) {
	_, missing := os.Stat(req.Target)
	isNumber := strings.Trim(req.Target, "0123456789") == ""
	stored, notStored := l.store.Get(req.Target)
	switch {
	case missing != nil && (isNumber || notStored != nil && strings.Contains(req.Target[min(len(req.Target), 2):], ":")) || strings.HasPrefix(req.Target, ":"):
		return l.Capture(ctx, caller, req)
	case req.Duration != nil || req.Heap || req.SQL:
		return result.Result{}, result.Invalidf("%s is no running program", req.Target).WithFix("Drop --duration, --heap and --sql. Choose what to see with --view.")
	case missing != nil && notStored == nil && awaitsProgram(stored):
		return l.Wait(ctx, stored.ID, nil)
	case missing != nil && notStored == nil:
		return l.Result(stored.ID)
	default:
		return l.LoadProfile(ctx, caller, req.Target, req.Labels)
	}
}

// LoadProfile starts to read a file of any format of profile, and returns at once.
func (l *Lab) LoadProfile(ctx context.Context, caller Caller, path string, labels result.Labels) (result.Result, error) {
	if err := l.checkNotOurs(path); err != nil {
		return result.Result{}, err
	}
	file, err := l.policy.For(caller).Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = l.noSuchProfile(caller, path, failure.Err)
	}
	if err != nil {
		return result.Result{}, err
	}
	r := result.Result{Header: result.Header{Kind: result.KindProfile, Labels: labels, Target: result.Clip(path, 300)}}
	r, err = l.start(ctx, caller, l.guard(caller), r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		defer func() { _ = file.Close() }()
		recording, err := recorder.ReadFile(ctx, file, progressOf(r, journal))
		return withRecording(ctx, r, journal, recording, err)
	})
	if err != nil {
		_ = file.Close()
	}
	return r, err
}

func (l *Lab) noSuchProfile(caller Caller, path string, why error) error {
	if r, err := l.store.Get(path); err == nil {
		return result.Invalidf("%s is a stored result, and no file", r.ID).WithFix("Give its id to `perflab profile ID`.")
	}
	problem := result.Errorf(result.CodeNotFound, "cannot read %s: %v", mask.Name(path), why).
		WithFix("Check the path. To record a running program, give `perflab profile TARGET` its pid or its URL with the port. `perflab list` has the ids of results.")
	siblings, _ := l.policy.For(caller).Glob(filepath.Join(filepath.Dir(path), "*")) // without them there is no suggestion
	for _, near := range names.Nearest(filepath.Base(path), siblings, func(s string) []string { return []string{filepath.Base(s)} }, 1) {
		if names.Distance(filepath.Base(path), filepath.Base(near)) <= 0.4 && errors.Is(why, fs.ErrNotExist) {
			problem.Nearest = []string{filepath.Join(filepath.Dir(path), filepath.Base(near))}
			problem.Message += "; the nearest is " + problem.Nearest[0]
		}
	}
	return problem
}

func progressOf(r result.Result, journal *job.Journal) func(done float64) {
	return func(done float64) {
		if done-r.Progress >= 0.02 {
			r.Progress = result.Round(done)
			journal.Publish(r)
		}
	}
}

// withRecording ends the job of a profile.
func withRecording(ctx context.Context, r result.Result, journal *job.Journal, recording *result.Recording, err error) result.Result {
	if err == nil {
		r.Profile, err = profile.Answer(recording, Question{})
	}
	switch {
	case err != nil && ctx.Err() != nil:
		r.Status = result.Stopped
	case err != nil:
		r.Status, r.Error = result.Failed, result.AsError(err)
	default:
		if r.Status, r.Notes = result.Completed, append(r.Notes, recording.Notes...); ctx.Err() != nil {
			r.Status = result.Stopped
		}
		journal.AddRecording(recording.Pack())
	}
	return r
}

// checkNotOurs refuses the files of a recording that perflab set up, which may be unfinished and belong to a result already.
func (l *Lab) checkNotOurs(path string) error {
	absolute, _ := filepath.Abs(path) // without a working folder it is empty
	inside, err := filepath.Rel(l.recordings(), absolute)
	if err != nil || !filepath.IsLocal(inside) {
		return nil //nolint:nilerr // it is on another drive
	}
	id, _, _ := strings.Cut(filepath.ToSlash(inside), "/")
	return result.Invalidf("%s belongs to the result %s, which loads it by itself", path, id).WithFix("End the program, and then give that id to `perflab show`.")
}
