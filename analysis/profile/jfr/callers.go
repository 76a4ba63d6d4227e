package jfr

import (
	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// callers weighs the nodes that something happened in.
type callers map[int32]int64

// heaviestOwn gives the user's own code with the most weight under it, or nil.
func (c callers) heaviestOwn(own *ownCode) *result.Frame {
	byFrame := map[int32]int64{}
	for node, weight := range c {
		if caller := own.innermost(node); caller > 0 {
			byFrame[own.tree.Nodes[caller].Frame] += weight
		}
	}
	best := int32(-1)
	for number, weight := range byFrame {
		if best < 0 || weight > byFrame[best] || weight == byFrame[best] && number < best {
			best = number
		}
	}
	if best < 0 {
		return nil
	}
	return new(own.tree.Frames[best])
}

// ownCode knows the innermost call of the user's own code for each node, without a walk up each stack.
type ownCode struct {
	tree   *profile.Builder
	frames []bool
	nodes  []int32
}

// innermost gives that call's node, or 0.
func (o *ownCode) innermost(node int32) int32 {
	for _, f := range o.tree.Frames[len(o.frames):] {
		o.frames = append(o.frames, profile.IsOwn(result.JVM, f))
	}
	for n := int32(len(o.nodes)); n <= node; n++ {
		if call := o.tree.Nodes[n]; n == 0 || o.frames[call.Frame] {
			o.nodes = append(o.nodes, n)
		} else {
			o.nodes = append(o.nodes, o.nodes[call.Parent])
		}
	}
	return o.nodes[node]
}
