package logsource

import (
	"time"

	"perflab/analysis/logs"
)

const (
	// smallFile is the size up to which a file is read whole, so that no order of its lines is assumed.
	smallFile = 16 << 20
	// A larger one is read with a margin for lines out of order: five minutes, but within these sizes.
	disorder                = 5 * time.Minute
	leastMargin, mostMargin = 1 << 20, 16 << 20
)

type mark struct {
	offset int64
	time   logs.Instant
}

// choose sets the bytes that hold the window.
func (f *file) choose(w Window) {
	const tiny = 256 << 10
	f.start, f.end = 0, f.size
	from, until := logs.InstantOf(w.From), logs.InstantOf(w.Until)
	switch {
	case f.size <= tiny || from == 0 && until == 0:
	case until != 0 && f.head.Typical > until+logs.Instant(disorder) && f.decode != nil:
		f.end = 0
	case f.endsBefore(w.From):
		f.start = f.size
	case f.decode == nil && f.size > smallFile && f.ordered():
		if from != 0 {
			exact := f.offsetOf(from)
			f.start = f.recordAt(min(max(f.offsetOf(from-logs.Instant(disorder)), exact-mostMargin), exact-leastMargin))
		}
		if until != 0 {
			exact := f.offsetOf(until)
			f.end = f.recordAt(max(min(f.offsetOf(until+logs.Instant(disorder)), exact+mostMargin), exact+leastMargin))
		}
	}
}

// endsBefore goes by when the file was last written, and by its last lines where those can be had.
func (f *file) endsBefore(at time.Time) bool {
	at = at.Add(-disorder)
	return f.head.Typical != 0 && f.origin.Written.Before(at) && max(f.head.Typical, f.tail().Last) < logs.InstantOf(at)
}

// ordered reports whether time runs forwards through the file. It does not in logs that were put together with cat.
func (f *file) ordered() bool {
	const steps = 32
	if f.marks == nil {
		for i := range int64(steps) {
			offset := f.size / steps * i
			f.marks = append(f.marks, mark{offset, f.sample(offset).Typical})
		}
		f.marks = append(f.marks, mark{f.size, f.tail().Typical})
	}
	var latest logs.Instant
	for _, m := range f.marks {
		if m.time == 0 && m.offset < f.size || m.time != 0 && m.time < latest-logs.Instant(disorder) {
			return false
		}
		latest = max(latest, m.time)
	}
	return true
}

// offsetOf gives a place in an ordered file shortly before the records reach a time.
func (f *file) offsetOf(at logs.Instant) int64 {
	const nearEnough = 64 << 10
	low, high := int64(0), f.size
	for _, m := range f.marks[:len(f.marks)-1] {
		if m.time >= at {
			high = m.offset
			break
		}
		low = m.offset
	}
	for high-low > nearEnough {
		if middle := (low + high) / 2; f.sample(middle).Typical >= at {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// earlier gives where to start for the records from since on, reading at most so many bytes more, and what that costs.
func (f *file) earlier(since time.Time, most int64) (start, cost int64) {
	const packing = 8 // about what logs shrink by
	switch {
	case f.start == 0 || f.endsBefore(since):
		return f.start, 0
	case f.decode != nil:
		if cost = packing * f.size; cost > most {
			return f.start, most
		}
		return 0, cost
	case f.size > smallFile && f.ordered():
		start = f.offsetOf(logs.InstantOf(since))
	}
	start = min(f.recordAt(max(start, f.start-most)), f.start)
	return start, f.start - start
}
