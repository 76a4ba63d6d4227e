package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/job"
	"perflab/engine/plan"
	"perflab/engine/recorder"
	"perflab/engine/store"
)

const (
	defaultCapture = result.Seconds(10)
	longestCapture = result.Seconds(3600)
)

// Question asks for one view of a recording.
type Question = profile.Question

// CaptureRequest asks to record a running program. Target is its process id, its URL, or that of its pprof or inspector.
type CaptureRequest struct {
	Target   string
	Duration *result.Seconds
	// Heap takes the heap as it stands, in place of a recording. SQL adds a JVM's statements.
	Heap, SQL bool
	Labels    result.Labels
}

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
		err = result.Errorf(result.CodeNotFound, "cannot read %s: %v", path, failure.Err).
			WithFix("Check the path. To record a running program, give `perflab profile TARGET` its pid or its URL with the port.")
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

// Capture starts to record a running program, and returns at once.
func (l *Lab) Capture(ctx context.Context, caller Caller, req CaptureRequest) (result.Result, error) {
	g := l.guard(caller)
	duration := *or(req.Duration, g.AtMost(cmp.Or(secondsIn(req.Target), defaultCapture)))
	if !(duration >= 1 && duration <= longestCapture) {
		return result.Result{}, result.Invalidf("a recording cannot last %g s", duration).WithFix("Set --duration from 1 second to 1 hour.")
	}
	if err := cmp.Or(g.CheckDuration(duration), g.CheckIntrusion(req.Heap || req.SQL)); err != nil {
		return result.Result{}, err
	}
	find, shown, err := l.programNamed(ctx, g, strings.TrimSpace(req.Target))
	if err != nil {
		return result.Result{}, err
	}
	r := result.Result{Header: result.Header{Kind: result.KindProfile, Labels: req.Labels, Target: result.Clip(shown, 300)}}
	return l.start(ctx, caller, g, r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		p, err := find(ctx)
		if err != nil {
			return withRecording(ctx, r, journal, nil, err)
		}
		r.Notes = req.adapt(p.Source, progressOf(r, journal))
		var began time.Time
		var ticking sync.WaitGroup
		recording, stopTicking := context.WithCancel(ctx)
		made, err := p.Record(ctx, duration.Duration(), func() {
			if began = time.Now(); !req.Heap {
				ticking.Go(func() { tick(recording, duration.Duration(), progressOf(r, journal)) })
			}
		})
		stopTicking()
		if ticking.Wait(); err == nil {
			l.countLoad(made, p, began, began.Add(made.Duration.Duration()))
		}
		if r = withRecording(ctx, r, journal, made, err); req.Heap && r.Profile != nil && slices.Contains(r.Views, result.ViewLeaks) {
			r.Profile, _ = profile.Answer(made, Question{View: result.ViewLeaks}) // it has that view
		}
		return r
	})
}

// secondsIn reads the time from a URL as go tool pprof takes it.
func secondsIn(target string) result.Seconds {
	_, query, _ := strings.Cut(target, "?")
	values, _ := url.ParseQuery(query)
	seconds, _ := result.ParseSeconds(values.Get("seconds")) // zero without one
	return seconds
}

// adapt sets a source up for the request, and says what it cannot do.
func (req CaptureRequest) adapt(source recorder.Source, progress func(done float64)) (notes []string) {
	switch s := source.(type) {
	case *recorder.JVM:
		if s.Heap, s.SQL, s.Progress = req.Heap, req.SQL, progress; req.Heap {
			return []string{"The JVM was paused while it wrote the heap dump. The dump was removed after it had been read."}
		}
		return nil
	case *recorder.Pprof:
		if req.Heap {
			s.Only = "heap"
		}
	default:
		if req.Heap {
			notes = append(notes, "Node shows the memory that was allocated during the recording and was still in use at its end.")
		}
	}
	if req.SQL {
		notes = append(notes, "Only a JVM can be set up to record SQL.")
	}
	return notes
}

func tick(ctx context.Context, duration time.Duration, progress func(done float64)) {
	for began := time.Now(); ; {
		select {
		case <-time.After(time.Second / 4):
			progress(min(time.Since(began).Seconds()/duration.Seconds(), 0.99))
		case <-ctx.Done():
			return
		}
	}
}

// countLoad adds the requests that tests in this store sent to a program between two times.
func (l *Lab) countLoad(recording *result.Recording, p program, from, until time.Time) {
	const recent = 50
	tests, _, _ := l.store.List(store.Filter{Limit: recent}) // without them, the recording is compared by shares
	for _, test := range tests {
		if test.Kind == result.KindProfile || test.CreatedAt.After(until) {
			continue
		}
		r, err := l.store.Get(test.ID)
		if err != nil || r.Request == nil || r.StartedAt.IsZero() || !r.FinishedAt.IsZero() && r.FinishedAt.Before(from) || r.Imported || !p.serves(r) {
			continue
		}
		intervals, _ := l.store.Intervals(r.ID, AllIntervals)
		recording.Requests += result.SentBetween(intervals, from.Sub(r.StartedAt), until.Sub(r.StartedAt))
	}
}

// serves reports whether a test's load went to p. Of a program that is known by neither its process nor its host, it goes by the runtime.
func (p program) serves(r result.Result) bool {
	server := cmp.Or(r.Server, &result.Server{})
	if p.pid != 0 && server.PID != 0 {
		return p.pid == server.PID
	}
	if p.runtime != "" {
		return p.runtime == server.Runtime
	}
	location, err := plan.ParseURL(r.Request.URL)
	return err == nil && r.Rival == nil && location.Origin.Host == p.host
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
