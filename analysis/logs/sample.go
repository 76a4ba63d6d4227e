package logs

import (
	"io"
	"slices"
)

// Sample is what a short look at some place in a log shows.
type Sample struct {
	// Start is the offset of a line that surely begins a record, or -1 if none was seen.
	Start int64
	// Typical is the median time, which a stray date does not move. It is zero if no record had a time.
	Typical, First, Last Instant
}

// SampleOf reads about so many records from r, which may begin in the middle of one.
func SampleOf(origin Origin, r io.Reader, records int) Sample {
	const mostUndated = 300
	sample := Sample{Start: -1}
	var times []Instant
	seen, anyStart := 0, int64(-1)
	stream := NewStream(&origin, func(r *Record) {
		// The first may be the tail of a record, and the second the rest of its trace.
		if seen++; seen == 1 && origin.Offset > 0 {
			return
		}
		if seen == 3 {
			anyStart = r.Offset
		}
		if r.Time != 0 {
			if times = append(times, r.Time); sample.Start < 0 && seen > 2 {
				sample.Start = r.Offset
			}
		}
	})
	// What cannot be read here is reported when the log is read in earnest.
	_, _ = stream.ReadFrom(sips{r, func() bool { return len(times) >= records || seen-len(times) > mostUndated }})
	if stream.Close(); sample.Start < 0 {
		sample.Start = anyStart
	}
	if len(times) > 0 {
		sample.First, sample.Last = times[0], times[len(times)-1]
		slices.Sort(times)
		sample.Typical = times[len(times)/2]
	}
	return sample
}

// sips reads a little at a time, until it has had enough.
type sips struct {
	r      io.Reader
	enough func() bool
}

func (s sips) Read(p []byte) (int, error) {
	if s.enough() {
		return 0, io.EOF
	}
	return s.r.Read(p[:min(len(p), 8<<10)])
}
