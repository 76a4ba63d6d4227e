package jfr

import (
	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// heaviest bounds a weight, so that sums of corrupt ones do not overflow.
const heaviest = 1 << 52

func plus(sum, weight int64) int64 { return min(sum+min(max(weight, 0), heaviest), heaviest) }

// samples are those of one class of event. They wait for the end, which shows whether a better class is there.
type samples struct {
	nodes            []sampled
	count, truncated int64
	// unweighed says that some have no weight, so that only their number means anything.
	unweighed bool
}

type sampled struct{ weight, count int64 }

func (s *samples) add(t trace, weight int64) {
	if missing := int(t.node) + 1 - len(s.nodes); missing > 0 {
		s.nodes = append(s.nodes, make([]sampled, missing)...)
	}
	n := &s.nodes[t.node]
	n.weight, n.count = plus(n.weight, weight), n.count+1
	s.count++
	s.unweighed = s.unweighed || weight <= 0
	if t.truncated {
		s.truncated++
	}
}

// or gives s, or other if s is empty.
func (s *samples) or(other *samples) *samples {
	if s.count == 0 {
		return other
	}
	return s
}

func (s *samples) addTo(tree *profile.Builder, measure result.Measure, unit result.Unit) {
	for node, n := range s.nodes {
		if unit == result.Samples {
			n.weight = n.count
		}
		tree.Add(measure, unit, int32(node), n.weight, n.count)
	}
}

// allocations are the samples of jdk.ObjectAllocationSample. Each weighs what its thread has allocated since the one
// before, so a thread's first may carry hours from before the recording. It counts for no more than the largest later one.
type allocations struct {
	samples
	first   map[int64]allocation
	largest int64
}

type allocation struct {
	trace       trace
	time, bytes int64
}

func (a *allocations) take(thread int64, next allocation) {
	first, seen := a.first[thread]
	if !seen || next.time < first.time {
		a.first[thread], next = next, first
	}
	if seen {
		a.largest = max(a.largest, next.bytes)
		a.add(next.trace, next.bytes)
	}
}

func (a *allocations) settled() *samples {
	for _, first := range a.first {
		if a.largest > 0 {
			first.bytes = min(first.bytes, a.largest)
		}
		a.add(first.trace, first.bytes)
	}
	return &a.samples
}
