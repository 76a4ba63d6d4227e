package engine

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"
	"time"

	"perflab/analysis/result"
	"perflab/engine/job"
	"perflab/engine/recorder"
)

const (
	defaultCapture = result.Seconds(10)
	longestCapture = result.Seconds(3600)
)

// CaptureRequest asks to record a running program. Target is its process id, its URL, or that of its pprof or inspector.
type CaptureRequest struct {
	Target   string
	Duration *result.Seconds
	// Heap takes the heap as it stands, in place of a recording. SQL adds a JVM's statements.
	Heap, SQL bool
	Labels    result.Labels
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
			if req.Heap && made.Heap == nil {
				made.Main = result.ViewLeaks
			} else if req.SQL {
				made.Main = result.ViewSQL
			}
		}
		return withRecording(ctx, r, journal, made, err)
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
