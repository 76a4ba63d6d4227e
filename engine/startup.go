package engine

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/job"
	"perflab/engine/recorder"
)

// PrepareProfile gives the arguments with which a program records itself from its start. The result waits for that
// recording without a process, so that it outlives the one that asked.
func (l *Lab) PrepareProfile(ctx context.Context, caller Caller, name string, labels result.Labels) (result.Result, error) {
	runtime, err := recorder.RuntimeNamed(name)
	r := result.Result{
		Header:   result.Header{Kind: result.KindProfile, Status: result.Waiting, Labels: labels, Target: string(runtime) + " from its start", CreatedAt: job.Now()},
		Prepared: &result.Prepared{Runtime: runtime}, Findings: []result.Finding{},
	}
	if err == nil {
		err = l.sign(ctx, caller, &r.Header)
	}
	if err == nil {
		r.ID, err = l.store.Create(result.Record{Result: r}, "")
	}
	if err != nil {
		return result.Result{}, err
	}
	if r.Prepared, r.Notes, err = l.startup(r).Prepare(); err != nil {
		_, _ = l.Remove([]string{r.ID}) // the first error is the one to report
		return result.Result{}, err
	}
	return present(r, l.store.Save(result.Record{Result: r}))
}

func (l *Lab) startup(r result.Result) recorder.Startup {
	return recorder.Startup{Runtime: r.Prepared.Runtime, Dir: filepath.Join(l.recordings(), r.ID)}
}

func awaitsProgram(r result.Result) bool { return r.Prepared != nil && r.Status.Active() }

// collect loads the recording that r waits for, if that has come, and otherwise says why it has not. With giveUp, r then waits no longer.
func (l *Lab) collect(ctx context.Context, r result.Result, giveUp bool) (result.Result, error) {
	s := l.startup(r)
	var recording *result.Recording
	var written time.Time
	var err error
	if r.Prepared.Underway = s.Running(ctx); r.Prepared.Underway {
		r.Prepared.Awaiting = "The program is still running. It writes the recording when it ends."
	} else {
		recording, written, r.Prepared.Awaiting, err = s.Collect(context.WithoutCancel(ctx))
	}
	record := result.Record{}
	switch {
	case err != nil:
		if stored, err := l.store.Get(r.ID); err != nil || !stored.Status.Active() {
			return stored, err // another process has loaded the files, and removed them
		}
		r.Status, r.Error = result.Failed, result.AsError(err)
	case recording != nil:
		l.countLoad(recording, program{runtime: s.Runtime}, written.Add(-recording.Duration.Duration()), written)
		r.Status, r.Notes, record.Recording = result.Completed, recording.Notes, recording.Pack()
		r.Profile, _ = profile.Answer(recording, Question{}) // every recording has a first view
	case giveUp:
		r.Status, r.Notes = result.Stopped, nil
	default:
		return r, nil
	}
	r.Prepared, r.StartedAt, r.FinishedAt = nil, r.CreatedAt, job.Now()
	record.Result = r
	if err = l.store.Save(record); err == nil {
		_ = os.RemoveAll(s.Dir) // what stays behind only takes room
	}
	return r, err
}

// awaitProgram gives a program that has just been told to end the time to write its recording.
func (l *Lab) awaitProgram(ctx context.Context, r result.Result) (result.Result, error) {
	const patience = 3 * time.Second
	for end := time.Now().Add(patience); time.Now().Before(end) && ctx.Err() == nil && l.startup(r).Running(ctx); {
		time.Sleep(patience / 30)
	}
	return l.collect(context.WithoutCancel(ctx), r, false)
}
