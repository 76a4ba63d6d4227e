package hprof

import "context"

// dominatorTree numbers the reachable nodes so that each comes after its dominator.
type dominatorTree struct {
	number []int32 // of each node, or none
	parent []int32 // the number of the immediate dominator, by number
	// spare has room for a value a node, three times, for the caller to reuse.
	spare [3][]int32
}

// dominators is the Semi-NCA algorithm, with jump pointers in its second phase
// so that both take O(m log n). It uses up the graph, and scratch, which has
// room for a value a node.
func (g *graph) dominators(ctx context.Context, scratch []int32) (dominatorTree, error) {
	number, parent := g.depthFirst(ctx, scratch)
	if err := ctx.Err(); err != nil {
		return dominatorTree{}, err
	}
	sources := g.predecessors(ctx, number, parent, scratch)
	if err := ctx.Err(); err != nil {
		return dominatorTree{}, err
	}
	a, b := g.first, g.edges[:len(number)]
	semidominators(ctx, parent, sources, scratch, a, b)
	if err := ctx.Err(); err != nil {
		return dominatorTree{}, err
	}
	nearestAncestors(ctx, parent, scratch, a, b)
	*g = graph{}
	return dominatorTree{number, parent, [3][]int32{scratch, a, b}}, ctx.Err()
}

// depthFirst numbers the nodes in preorder. The chain of parents is its stack,
// and resume keeps the next edge of each node on it.
func (g *graph) depthFirst(ctx context.Context, resume []int32) (number, parent []int32) {
	number, parent = make([]int32, len(g.first)), make([]int32, 1, len(g.first))
	fillNone(number)
	number[0], resume[0] = 0, g.first[0]
	for v := int32(0); v != 0 || resume[0] != none; {
		if resume[v] == none {
			v = parent[v]
			continue
		}
		var w node
		if w, resume[v] = g.edge(resume[v]); number[w] == none {
			next := int32(len(parent))
			number[w], resume[next], parent = next, g.first[w], append(parent, v)
			if v = next; stopped(ctx, v) {
				break
			}
		}
	}
	return number, parent
}

// predecessors lists the sources of the edges into each node, by number, from
// start[w] on. It leaves out the edges of the tree, which most edges are.
func (g *graph) predecessors(ctx context.Context, number, parent, start []int32) []int32 {
	each := func(visit func(v, w int32)) {
		for source, v := range number {
			if stopped(ctx, int32(source)) {
				return
			}
			for at := g.first[source]; at != none && v != none; {
				var target node
				target, at = g.edge(at)
				if w := number[target]; parent[w] != v {
					visit(v, w)
				}
			}
		}
	}
	clear(start)
	each(func(_, w int32) { start[w]++ })
	var total int32
	for w := range parent {
		total += start[w]
		start[w] = total
	}
	sources := make([]int32, total)
	each(func(v, w int32) {
		start[w]--
		sources[start[w]] = v
	})
	return sources
}

// semidominators replaces the start of each node's sources with its semidominator.
func semidominators(ctx context.Context, parent, sources, semi, ancestor, least []int32) {
	copy(ancestor, parent)
	end := int32(len(sources))
	for w := int32(len(parent)) - 1; w > 0 && !stopped(ctx, w); w-- {
		best := parent[w]
		for _, v := range sources[semi[w]:end] {
			if v <= w {
				best = min(best, v)
			}
			// The nodes above w are in the forest. Halving a path needs no stack.
			for ; v > w; v = ancestor[v] {
				if up := ancestor[v]; up > w {
					least[v], ancestor[v] = min(least[v], least[up]), ancestor[up]
				}
				best = min(best, least[v])
			}
		}
		end, semi[w], least[w] = semi[w], best, best
	}
}

// nearestAncestors replaces each parent with the dominator: the nearest of the
// parent's dominators that is not after the semidominator. Climbing step by step
// would be quadratic on a long list whose items an array holds too.
func nearestAncestors(ctx context.Context, parent, semi, jump, depth []int32) {
	jump[0], depth[0] = 0, 0
	for w := int32(1); int(w) < len(parent) && !stopped(ctx, w); w++ {
		v := parent[w]
		for v > semi[w] {
			if jump[v] > semi[w] {
				v = jump[v]
			} else {
				v = parent[v]
			}
		}
		parent[w], jump[w], depth[w] = v, v, depth[v]+1
		if far := jump[v]; depth[v]-depth[far] == depth[far]-depth[jump[far]] {
			jump[w] = jump[far]
		}
	}
}
