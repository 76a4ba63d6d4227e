package result

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// Every histogram covers the same range, so that any two merge.
const (
	finestTime  = 64 * time.Nanosecond
	longestTime = 4 * time.Hour

	totalDigits    = 3
	intervalDigits = 2
)

// Span accumulates durations where their distribution does not matter.
type Span struct {
	Count int64         `json:"count"`
	Min   time.Duration `json:"min"`
	Max   time.Duration `json:"max"`
	// Sum is in nanoseconds. An integer would overflow in a day with many users.
	Sum float64 `json:"sum"`
}

// Add counts one duration.
func (s *Span) Add(d time.Duration) {
	if s.Count == 0 || d < s.Min {
		s.Min = d
	}
	s.Max = max(s.Max, d)
	s.Sum += float64(d)
	s.Count++
}

// Merge adds all that other has counted.
func (s *Span) Merge(other Span) {
	if other.Count == 0 {
		return
	}
	if s.Count == 0 || other.Min < s.Min {
		s.Min = other.Min
	}
	s.Max = max(s.Max, other.Max)
	s.Sum += other.Sum
	s.Count += other.Count
}

// Mean is exact, and zero for an empty span.
func (s Span) Mean() time.Duration {
	if s.Count == 0 {
		return 0
	}
	return min(max(time.Duration(s.Sum/float64(s.Count)), s.Min), s.Max)
}

// Meter records durations without allocating, and hands them on as a Histogram.
// The zero value is ready, and takes its 230 KB on first use.
type Meter struct {
	// Coarse keeps two digits, in a seventh of the memory.
	Coarse bool
	span   Span
	dense  *hdr.Histogram
}

func (m *Meter) digits() int {
	if m.Coarse {
		return intervalDigits
	}
	return totalDigits
}

func (m *Meter) prepare() {
	if m.dense == nil {
		m.dense = hdr.New(int64(finestTime), int64(longestTime), m.digits())
	}
}

// Record counts one duration.
func (m *Meter) Record(d time.Duration) {
	m.prepare()
	d = min(max(d, 0), longestTime)
	m.span.Add(d)
	_ = m.dense.RecordValue(int64(d)) // d is within the range
}

// DrainInto moves all that m has recorded to h.
func (m *Meter) DrainInto(h *Histogram) {
	if m.span.Count == 0 {
		return
	}
	h.prepare(m.digits())
	h.buckets.MergeFrom(m.dense)
	h.span.Merge(m.span)
	m.dense.Reset()
	m.span = Span{}
}

// Histogram is a mergeable distribution of durations whose count, minimum,
// mean and maximum are exact. The zero value is empty. Copies share their
// buckets, so only a histogram's owner merges into it.
type Histogram struct {
	span    Span
	buckets *hdr.PackedHistogram
}

func (h *Histogram) prepare(digits int) {
	if h.buckets == nil {
		h.buckets = hdr.NewPacked(int64(finestTime), int64(longestTime), digits)
	}
}

// Span gives the exact figures.
func (h Histogram) Span() Span { return h.span }

// Merge adds other. An empty histogram takes other's precision.
func (h *Histogram) Merge(other Histogram) {
	if other.span.Count == 0 {
		return
	}
	h.prepare(int(other.buckets.SignificantFigures()))
	h.buckets.Merge(other.buckets)
	h.span.Merge(other.span)
}

// Coarse returns a copy with the two digits that intervals keep.
func (h Histogram) Coarse() Histogram {
	var coarse Histogram
	coarse.prepare(intervalDigits)
	coarse.Merge(h)
	return coarse
}

// Buckets yields each bucket's lowest value and its count, in rising order.
func (h Histogram) Buckets() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		if h.buckets != nil {
			h.buckets.ForEachBucket(func(value, count int64) bool { return yield(time.Duration(value), count) })
		}
	}
}

// Quantile is the nearest-rank quantile, for q from 0 to 1.
func (h Histogram) Quantile(q float64) time.Duration {
	if h.span.Count == 0 {
		return 0
	}
	count := float64(h.span.Count)
	// The library rounds a rank to the nearest, which would put p90 of four samples below the largest.
	rank := max(math.Ceil(q*count-1e-9), 1)
	value := time.Duration(h.buckets.ValueAtPercentile(100 * rank / count))
	return min(max(value, h.span.Min), h.span.Max)
}

// MarshalBinary writes varints: digits, minimum, maximum and the bits of the
// sum, then for each bucket its distance from the last one and its count.
func (h Histogram) MarshalBinary() ([]byte, error) {
	if h.span.Count == 0 {
		return []byte{}, nil
	}
	out := binary.AppendUvarint(nil, uint64(h.buckets.SignificantFigures()))
	out = binary.AppendUvarint(out, uint64(h.span.Min))
	out = binary.AppendUvarint(out, uint64(h.span.Max))
	out = binary.AppendUvarint(out, math.Float64bits(h.span.Sum))
	var last time.Duration
	for value, count := range h.Buckets() {
		out = binary.AppendUvarint(out, uint64((value-last)/finestTime))
		out = binary.AppendUvarint(out, uint64(count))
		last = value
	}
	return out, nil
}

var errDamagedHistogram = errors.New("damaged histogram")

// UnmarshalBinary reads what MarshalBinary wrote.
func (h *Histogram) UnmarshalBinary(data []byte) (err error) {
	var read Histogram
	read.span, err = decodeHistogram(data, func(digits int) func(value, count int64) error {
		read.prepare(digits)
		return read.buckets.RecordValues
	})
	if *h = read; err != nil {
		*h = Histogram{}
	}
	return err
}

// AddBinary counts all that a Histogram's MarshalBinary wrote. It takes a fraction of the time of unmarshalling and merging that.
func (m *Meter) AddBinary(data []byte) error {
	span, err := decodeHistogram(data, func(int) func(value, count int64) error {
		m.prepare()
		return m.dense.RecordValues
	})
	m.span.Merge(span)
	return err
}

// decodeHistogram hands each bucket to what open returns, and gives the exact figures.
func decodeHistogram(data []byte, open func(digits int) (record func(value, count int64) error)) (span Span, err error) {
	if len(data) == 0 {
		return span, nil
	}
	damaged := false
	next := func(limit uint64) uint64 {
		value, n := binary.Uvarint(data)
		if n <= 0 || value > limit {
			damaged, data = true, nil
			return 0
		}
		data = data[n:]
		return value
	}
	record := open(int(max(next(totalDigits), intervalDigits)))
	span.Min = time.Duration(next(uint64(longestTime)))
	span.Max = time.Duration(next(uint64(longestTime)))
	span.Sum = math.Float64frombits(next(math.Float64bits(math.MaxFloat64)))
	var first, value time.Duration
	for len(data) > 0 {
		value += time.Duration(next(uint64(longestTime/finestTime))) * finestTime
		count := int64(next(1 << 44))
		if count == 0 || span.Count > math.MaxInt64-count || record(int64(value), count) != nil {
			return Span{}, errDamagedHistogram
		}
		if span.Count == 0 {
			first = value
		}
		span.Count += count
	}
	// Data that is cut between two buckets shows only in that the maximum lies beyond the last.
	if damaged || span.Count == 0 || span.Min > span.Max || !near(first, span.Min) || !near(value, span.Max) {
		return Span{}, errDamagedHistogram
	}
	return span, nil
}

// near reports whether d can belong to the bucket at value, at the coarsest precision.
func near(value, d time.Duration) bool { return (d - value).Abs() <= value/50+2*finestTime }

// MarshalText is MarshalBinary in base 64.
func (h Histogram) MarshalText() ([]byte, error) {
	raw, err := h.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText reads what MarshalText wrote.
func (h *Histogram) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return errDamagedHistogram
	}
	return h.UnmarshalBinary(raw)
}
