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
	if recording.Runtime == result.Node {
		s.scaleToCPU(recording, from)
	}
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

// scaleToCPU corrects a profile of V8, which goes on counting while a busy machine keeps its process from running.
func (s *sequence) scaleToCPU(r *result.Recording, from time.Duration) {
	var used result.Usage
	for _, i := range s.intervals {
		if i.Start >= from && i.Start+i.Width <= from+r.Duration.Duration() {
			used.Merge(i.Usage)
		}
	}
	if t := profile.NewTree(r, result.MeasureCPU); t != nil && t.Unit == result.Nanoseconds && used.CPU > 0 {
		share := min(used.Cores()*float64(r.Duration.Duration())/float64(t.Total), 1)
		for n, weight := range t.Self {
			t.Self[n] = int64(share * float64(weight))
		}
	}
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
