package experiment

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/profile"
	"perflab/analysis/result"
	"perflab/engine/recorder"
)

// Profiler finds the program behind a target. What was watched of it may be nil.
type Profiler func(ctx context.Context, server *result.Server) (recorder.Source, error)

// whileRecording sends load, which takes about length, while source is recorded. It adds the first of the views that the recording has to r.
func (s *sequence) whileRecording(source recorder.Source, length result.Seconds, r *result.Result, views []result.View, load func()) {
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	var recording *result.Recording
	var err error
	var began time.Time
	var done sync.WaitGroup
	started := make(chan struct{})
	begin := sync.OnceFunc(func() { began = time.Now(); close(started) })
	done.Go(func() {
		defer begin()
		recording, err = source.Record(ctx, length.Duration(), begin)
	})
	<-started
	load()
	stop()
	if done.Wait(); err != nil {
		r.Notes = append(r.Notes, noProfile(err))
		return
	}
	from := began.Sub(s.start)
	recording.Requests = result.SentBetween(s.intervals, from, from+recording.Duration.Duration())
	var q profile.Question
	if i := slices.IndexFunc(views, func(v result.View) bool { return slices.Contains(profile.Views(recording), v) }); i >= 0 {
		q.View = views[i]
	}
	r.Profile, _ = profile.Answer(recording, q) // it has that view
	r.Profile, r.Notes = r.Shortened(profile.RowsBesideLoad), append(r.Notes, recording.Notes...)
	r.Heaviest = nil
	s.recording = recording.Pack()
	s.journal.AddRecording(s.recording)
}

func noProfile(err error) string {
	problem := result.AsError(err)
	return "There is no profile, because " + problem.Message + ". " + problem.Fix
}

// profile records the target under load if the diagnosis so far blames its code. It comes last, so that it cannot disturb what is measured.
func (s *stepper) profile() {
	const share, longest = 0.13, 10
	s.sumUp()
	views := diagnose.ViewsFor(diagnose.Analyse(s.record(s.r), "").Findings)
	if views == nil || s.ctx.Err() != nil {
		return
	}
	source, err := s.target.Profiler(s.ctx, s.r.Server)
	if err != nil {
		s.r.Notes = append(s.r.Notes, noProfile(err))
		return
	}
	// The fewest users that keep it busy leave it room to answer the recorder. One that leaks gets the rate that it was held at.
	var peak float64
	for _, step := range s.r.Curve {
		peak = max(peak, step.RPS)
	}
	i := slices.IndexFunc(s.segments, func(segment result.Segment) bool {
		if views[0] == result.ViewLeaks {
			return segment.Role == result.RoleSustained
		}
		return result.StepOf(&segment).RPS >= 0.85*peak
	})
	l := s.segments[max(i, 0)].Load
	l.Duration = min(max(result.Seconds(math.Round(share*float64(s.r.Load.Duration))), 1), longest)
	s.whileRecording(source, l.Duration, &s.r, views, func() { s.step(result.RoleProfiled, l, nil) })
}
