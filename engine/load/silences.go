package load

import (
	"iter"
	"slices"
	"time"

	"perflab/analysis/result"
)

// Silences finds the times in which no user got a reply. A server that stalls
// leaves them; one that is slow for a few requests does not.
type Silences struct {
	heard []time.Duration
	last  time.Duration
	meter result.Meter
}

// Hear takes instants at which replies came, in any order.
func (s *Silences) Hear(instants []time.Duration) { s.heard = append(s.heard, instants...) }

// DrainInto adds the silences between all that was heard since the last call.
func (s *Silences) DrainInto(h *result.Histogram) {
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

// Heard has a bit for each millisecond of a Reading, which is set if a reply came in it.
type Heard []byte

func heardSince(start time.Duration, instants []time.Duration) (h Heard) {
	for _, at := range instants {
		ms := int(max(at-start, 0) / time.Millisecond)
		h = append(h, make(Heard, max(ms/8+1-len(h), 0))...)
		h[ms/8] |= 1 << (ms % 8)
	}
	return h
}

// All gives those milliseconds.
func (h Heard) All() iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for ms := range 8 * len(h) {
			if h[ms/8]&(1<<(ms%8)) != 0 && !yield(time.Duration(ms)*time.Millisecond) {
				return
			}
		}
	}
}
