package load

import (
	"slices"
	"time"

	"perflab/analysis/result"
)

// silences finds the times in which no user got a reply. A server that stalls
// leaves them; one that is slow for a few requests does not.
type silences struct {
	heard []time.Duration
	last  time.Duration
	meter result.Meter
}

func (s *silences) drainInto(h *result.Histogram) {
	const shortest = 10 * time.Millisecond
	slices.Sort(s.heard)
	for _, at := range s.heard {
		if s.last > 0 && at-s.last >= shortest {
			s.meter.Record(at - s.last)
		}
		s.last = max(s.last, at)
	}
	s.heard = s.heard[:0]
	s.meter.DrainInto(h)
}
