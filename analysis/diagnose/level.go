package diagnose

import (
	"time"

	"perflab/analysis/result"
)

// level is what a server did at one load. Latencies are in milliseconds.
type level struct {
	*result.Segment
	latency        result.Histogram
	rps, mean, p50 float64
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func levelOf(s *result.Segment) *level {
	latency, seconds := s.Steady()
	// A wait that was cut off is no latency.
	if t := &s.Tally; t.Succeeded == 0 || t.Censored.Count > 4*t.Succeeded || latency.Span().Count == 0 || seconds <= 0 {
		return nil
	}
	return &level{s, latency, float64(s.Tally.Succeeded) / seconds, millis(latency.Span().Mean()), millis(latency.Quantile(0.5))}
}

func (l *level) users() int { return l.Load.Users }

// cost is the target's CPU for one request, in milliseconds, and zero if that was not seen.
func (l *level) cost() float64 {
	if l.Usage.Watched == 0 || l.Tally.Sent == 0 {
		return 0
	}
	return millis(l.Usage.CPU) / float64(l.Tally.Sent)
}

// queues reports whether requests at l wait for each other, given the latency without load.
// A tail moves the mean by chance, so the median has to agree, unless the mean has moved a long way.
func (l *level) queues(mean, p50 float64) bool {
	return l.mean > 1.6*mean && l.p50 > 1.3*p50 || l.mean > 3*mean && l.latency.Quantile(0.9) > time.Duration(3*mean*float64(time.Millisecond))
}

// FailsMore reports whether a segment fails clearly more than the same server did under one user.
func FailsMore(s, alone *result.Segment) bool {
	const few, points = 3, 10
	lost := func(s *result.Segment) float64 {
		return 100 * float64(s.Tally.Failed+s.Tally.Unfinished) / float64(max(s.Tally.Sent, 1))
	}
	return s.Tally.Failed+s.Tally.Unfinished >= few && (lost(s) > lost(alone)+points || lost(s) > 50)
}

// SeenEnough reports whether a ramp that multiplies its users by factor has shown all that it will.
func SeenEnough(record result.Record, factor int) bool {
	const longestWait = 3000
	e := gather(record, "")
	if len(e.levels) == 0 {
		return true
	}
	last := e.levels[len(e.levels)-1]
	queued := e.queued()
	if len(queued) > 0 && queued[len(queued)-1] == last && last.mean*float64(factor) > longestWait {
		return true
	}
	// Under an objective, the ramp goes on until that breaks.
	return len(queued) >= 2 && (e.objective == nil || e.breach != "")
}
