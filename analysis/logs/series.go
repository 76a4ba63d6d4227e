package logs

import (
	"cmp"
	"slices"
)

const mostBins = 160

// series counts over time in bounded memory. It keeps only bins that hold
// something, so one line dated 2066 costs one bin and blurs nothing.
type series struct {
	// A bin is 1<<shift nanoseconds wide.
	shift       uint8
	bins        []bin
	total       int64
	first, last Instant
}

type bin struct {
	index Instant
	count int64
}

func (s *series) add(at Instant) {
	if s.total++; s.total == 1 || at < s.first {
		s.first = at
	}
	s.last = max(s.last, at)
	if n := len(s.bins); n > 0 && s.bins[n-1].index == at>>s.shift {
		s.bins[n-1].count++
		return
	}
	s.insert(at, 1)
}

func (s *series) insert(at Instant, count int64) {
	i, found := slices.BinarySearchFunc(s.bins, at>>s.shift, func(b bin, index Instant) int { return cmp.Compare(b.index, index) })
	if found {
		s.bins[i].count += count
		return
	}
	s.bins = slices.Insert(s.bins, i, bin{at >> s.shift, count})
	for len(s.bins) > mostBins {
		s.widen()
	}
}

func (s *series) widen() {
	s.shift++
	kept := s.bins[:0]
	for _, b := range s.bins {
		if n := len(kept); n > 0 && kept[n-1].index == b.index>>1 {
			kept[n-1].count += b.count
		} else {
			kept = append(kept, bin{b.index >> 1, b.count})
		}
	}
	s.bins = kept
}

func (s *series) merge(other *series) {
	if other.total == 0 {
		return
	}
	if s.total == 0 || other.first < s.first {
		s.first = other.first
	}
	s.total, s.last = s.total+other.total, max(s.last, other.last)
	for s.shift < other.shift {
		s.widen()
	}
	for _, b := range other.bins {
		s.insert(other.start(b), b.count)
	}
}

func (s *series) start(b bin) Instant { return b.index << s.shift }

// spread counts in n equal parts of a span. A bin that straddles parts is shared between them.
func (s *series) spread(from, until Instant, n int) []int64 {
	parts := make([]int64, n)
	place := func(at Instant) float64 {
		return min(max(float64(at-from)/float64(max(until-from, 1)), 0), 0.999999) * float64(n)
	}
	for _, b := range s.bins {
		low, high := place(max(s.start(b), s.first)), place(min(s.start(b)+1<<s.shift-1, s.last))
		left := b.count
		for part := int(low); part < int(high); part++ {
			share := min(int64(float64(b.count)*(float64(part+1)-max(low, float64(part)))/(high-low)+0.5), left)
			parts[part], left = parts[part]+share, left-share
		}
		parts[int(high)] += left
	}
	return parts
}

// history is some records' course before the window and during it, with the first of each time.
type history struct {
	before, during series
	// earliest is set only if there were records before.
	earliest, example *specimen
}

func (h *history) merge(other *history) {
	if other.before.total > 0 && (h.before.total == 0 || other.before.first < h.before.first) {
		h.earliest = other.earliest
	}
	if other.during.total > 0 && (h.during.total == 0 || other.during.first < h.during.first) {
		h.example = other.example
	}
	h.before.merge(&other.before)
	h.during.merge(&other.during)
}

// opening is the first record of all, and when it came.
func (h *history) opening() (*specimen, Instant) {
	if h.before.total > 0 {
		return h.earliest, h.before.first
	}
	return h.example, h.during.first
}
