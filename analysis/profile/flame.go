package profile

import (
	"cmp"
	"slices"

	"perflab/analysis/result"
)

// Flame is a box of a flame graph: a function under one chain of callers.
type Flame struct {
	// Frame has the heaviest line. The root has no name.
	result.Frame
	Own         bool
	Self, Total int64
	// Callees are the heaviest first. They and Self fall short of Total by what was too small or too deep to keep.
	Callees []*Flame
}

// Flame gives the graph, without the boxes under a share of the whole, which is from 0 to 1.
func (t *Tree) Flame(least float64) *Flame {
	root := &Flame{Self: t.Self[0], Total: t.Total}
	t.grow(root, []int32{0}, max(int64(least*float64(t.Total)), 1), 0)
	return root
}

// grow adds the callees of the nodes that make up box, which differ only in their lines.
func (t *Tree) grow(box *Flame, nodes []int32, least int64, depth int) {
	const deepest = 400
	var children []int32
	for _, n := range nodes {
		for c := t.child[n]; c != 0 && depth < deepest; c = t.sibling[c] {
			children = append(children, c)
		}
	}
	slices.SortFunc(children, func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.functionAt(a), t.functionAt(b)), cmp.Compare(t.below[b], t.below[a]), cmp.Compare(a, b))
	})
	for len(children) > 0 {
		f := t.functionAt(children[0])
		callee, same := Flame{Frame: t.Frames[t.Nodes[children[0]].Frame], Own: t.functions[f].own}, 0
		for ; same < len(children) && t.functionAt(children[same]) == f; same++ {
			callee.Self, callee.Total = callee.Self+t.Self[children[same]], callee.Total+t.below[children[same]]
		}
		if callee.Total >= least {
			t.grow(&callee, children[:same], least, depth+1)
			box.Callees = append(box.Callees, &callee)
		}
		children = children[same:]
	}
	slices.SortStableFunc(box.Callees, func(a, b *Flame) int { return cmp.Compare(b.Total, a.Total) })
}
