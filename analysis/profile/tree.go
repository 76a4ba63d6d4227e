package profile

import (
	"cmp"
	"slices"

	"perflab/analysis/result"
)

// Tree is one track of a recording, with its frames gathered into functions.
type Tree struct {
	*result.Recording
	result.Track
	Total int64

	functions []function
	// ofFrame gives each frame's function.
	ofFrame []int32
	// below has each node's weight with that of its callees.
	below []int64
	// child and sibling link the nodes that have any weight. Zero ends a list.
	child, sibling []int32
	// ownAbove is the nearest node, from each upwards, that is the user's own code. It is the root where there is none.
	ownAbove []int32
}

type function struct {
	// Frame has the line with the most weight of its own, or else with the most under it.
	result.Frame
	own         bool
	self, total int64
	// charged is its self, and that of the libraries under it. Where no own code is above, a library is charged its self.
	charged     int64
	chargedLine int
}

// NewTree returns nil if the recording has none of the measures. It takes the first that it has.
func NewTree(r *result.Recording, measures ...result.Measure) *Tree {
	for _, m := range measures {
		if i := slices.IndexFunc(r.Tracks, func(t result.Track) bool { return t.Measure == m }); i >= 0 {
			t := &Tree{Recording: r, Track: r.Tracks[i]}
			t.gather()
			t.link()
			t.weigh()
			t.sumTotals()
			return t
		}
	}
	return nil
}

func (t *Tree) gather() {
	known := make(map[result.Frame]int32, len(t.Frames))
	t.ofFrame = make([]int32, len(t.Frames))
	for i, f := range t.Frames {
		f.Line = 0
		n, found := known[f]
		if !found {
			n = int32(len(t.functions))
			known[f], t.functions = n, append(t.functions, function{Frame: f, own: IsOwn(t.Runtime, f)})
		}
		t.ofFrame[i] = n
	}
}

// functionAt is -1 for the root.
func (t *Tree) functionAt(node int32) int32 {
	if node == 0 {
		return -1
	}
	return t.ofFrame[t.Nodes[node].Frame]
}

func (t *Tree) link() {
	t.below, t.child, t.sibling = slices.Clone(t.Self), make([]int32, len(t.Nodes)), make([]int32, len(t.Nodes))
	for n := int32(len(t.Nodes)) - 1; n > 0; n-- {
		if parent := t.Nodes[n].Parent; t.below[n] > 0 {
			t.below[parent] += t.below[n]
			t.child[parent], t.sibling[n] = n, t.child[parent]
		}
	}
	t.Total = t.below[0]
}

// weigh works by frame first, to find each function's heaviest line.
func (t *Tree) weigh() {
	type weights struct{ self, below, charged int64 }
	frames := make([]weights, len(t.Frames))
	t.ownAbove = make([]int32, len(t.Nodes))
	for n := int32(1); int(n) < len(t.Nodes); n++ {
		call := t.Nodes[n]
		if t.ownAbove[n] = t.ownAbove[call.Parent]; t.functions[t.ofFrame[call.Frame]].own {
			t.ownAbove[n] = n
		}
		frames[call.Frame].self += t.Self[n]
		frames[call.Frame].below = max(frames[call.Frame].below, t.below[n])
		frames[t.Nodes[cmp.Or(t.ownAbove[n], n)].Frame].charged += t.Self[n]
	}
	best := make([]weights, len(t.functions))
	for i, w := range frames {
		f, b := &t.functions[t.ofFrame[i]], &best[t.ofFrame[i]]
		f.self, f.charged = f.self+w.self, f.charged+w.charged
		if w.self > b.self || b.self == 0 && w.below > b.below {
			f.Line, b.self, b.below = t.Frames[i].Line, w.self, w.below
		}
		if w.charged > b.charged {
			f.chargedLine, b.charged = t.Frames[i].Line, w.charged
		}
	}
}

// sumTotals counts a stack once for a function that is on it several times. It does not recurse, since a file chooses the depth.
func (t *Tree) sumTotals() {
	open := make([]int32, len(t.functions))
	for n := t.child[0]; n != 0; {
		f := t.functionAt(n)
		if open[f]++; open[f] == 1 {
			t.functions[f].total += t.below[n]
		}
		next := t.child[n]
		for ; next == 0 && n != 0; n = t.Nodes[n].Parent {
			open[t.functionAt(n)]--
			next = t.sibling[n]
		}
		n = next
	}
}

// Pct is a weight's share of the whole.
func (t *Tree) Pct(weight int64) float64 { return pct(weight, t.Total) }

func pct(part, whole int64) float64 {
	return float64(int64(10000*(float64(part)/float64(max(whole, 1)))+0.5)) / 100
}

// ranked gives the functions with the most weight, and none without any.
func (t *Tree) ranked(most int, weight func(*function) int64) []int32 {
	var order []int32
	for i := range t.functions {
		if weight(&t.functions[i]) > 0 {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		x, y := &t.functions[a], &t.functions[b]
		if c := cmp.Or(cmp.Compare(weight(y), weight(x)), cmp.Compare(y.self, x.self)); c != 0 {
			return c
		}
		return cmp.Compare(a, b)
	})
	return order[:min(len(order), most)]
}
