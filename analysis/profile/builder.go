// Package profile builds the one model that every format of profile is read into, and answers questions on it.
package profile

import (
	"slices"

	"perflab/analysis/result"
)

// MostNodes bounds the tree of calls. A stack that would grow it further ends at the deepest call that is known.
const MostNodes = 4 << 20

// MostWeight bounds the whole of a track, so that no sum of its weights overflows.
const MostWeight = 1 << 62

// Builder gathers a recording.
type Builder struct {
	result.Recording
	frames map[result.Frame]int32
	nodes  map[uint64]int32
	// totals has the weight of each track.
	totals []int64
	// lost says that some weight did not fit its track.
	lost bool
}

// NewBuilder starts with the root of the tree, which is node 0.
func NewBuilder(format string, runtime result.Runtime) *Builder {
	return &Builder{
		Recording: result.Recording{Format: format, Runtime: runtime, Nodes: []result.Call{{Frame: -1}}},
		frames:    map[result.Frame]int32{}, nodes: map[uint64]int32{},
	}
}

// Frame gives the number of f, which it keeps.
func (b *Builder) Frame(f result.Frame) int32 {
	n, known := b.frames[f]
	if !known {
		n = int32(len(b.Frames))
		b.frames[f], b.Frames = n, append(b.Frames, f)
	}
	return n
}

// Call gives the node of a frame that parent calls.
func (b *Builder) Call(parent, frame int32) int32 {
	key := uint64(parent)<<32 | uint64(frame)
	n, known := b.nodes[key]
	if !known {
		if len(b.Nodes) >= MostNodes {
			return parent
		}
		n = int32(len(b.Nodes))
		b.nodes[key], b.Nodes = n, append(b.Nodes, result.Call{Parent: parent, Frame: frame})
	}
	return n
}

// Add gives a node more weight, from so many samples. A measure keeps the unit that it first came in, and takes no other.
func (b *Builder) Add(measure result.Measure, unit result.Unit, node int32, weight, samples int64) {
	if weight <= 0 {
		return
	}
	i := slices.IndexFunc(b.Tracks, func(t result.Track) bool { return t.Measure == measure })
	if i < 0 {
		i, b.Tracks, b.totals = len(b.Tracks), append(b.Tracks, result.Track{Measure: measure, Unit: unit}), append(b.totals, 0)
	}
	t := &b.Tracks[i]
	if unit != t.Unit {
		b.lost = true
		return
	}
	if room := MostWeight - b.totals[i]; weight > room {
		weight, b.lost = room, true
	}
	if int(node) >= len(t.Self) {
		t.Self = append(t.Self, make([]int64, len(b.Nodes)-len(t.Self))...)
	}
	t.Self[node] += weight
	b.totals[i] += weight
	t.Samples += min(max(samples, 0), MostWeight-t.Samples)
}

// Done gives the recording, with its main track first. Nothing can be added afterwards.
func (b *Builder) Done() *result.Recording {
	for i := range b.Tracks {
		t := &b.Tracks[i]
		t.Self = append(t.Self, make([]int64, len(b.Nodes)-len(t.Self))...)
	}
	slices.SortFunc(b.Tracks, func(x, y result.Track) int {
		return slices.Index(result.Measures, x.Measure) - slices.Index(result.Measures, y.Measure)
	})
	if len(b.Nodes) >= MostNodes {
		b.Notes = append(b.Notes, "The recording has too many different stacks, so the later ones are cut short.")
	}
	if b.lost {
		b.Notes = append(b.Notes, "Some samples are left out, because they are too heavy to add up or come in another unit than the rest.")
	}
	return &b.Recording
}
