package hprof

import "context"

// origins are the roots, in the order in which a path from one explains most.
type origins struct{ lasting, ownLocals, others []node }

// origins puts the stacks last: a thread at work on a leaking map is nearer to
// it than its field, and says less.
func (d *dump) origins() origins {
	var o origins
	for _, r := range d.roots {
		switch v := d.index.find(r.id); {
		case !r.fleeting():
			o.lasting = append(o.lasting, v)
		case d.labels.all[r.label].origin == fromUser:
			o.ownLocals = append(o.ownLocals, v)
		default:
			o.others = append(o.others, v)
		}
	}
	return o
}

// shortestPaths gives each node the one before it on a shortest path from a
// root, or none. A later kind of root gets only what the earlier cannot reach,
// and the late edges have their turn just before the last kind.
func (g *graph) shortestPaths(ctx context.Context, from origins, queue []node) []node {
	before := make([]node, len(g.first))
	fillNone(before)
	before[0], queue = 0, queue[:0]
	reach := func(v, w node) {
		if before[w] == none {
			before[w], queue = v, append(queue, w)
		}
	}
	var head int32
	var postponed [][2]node
	spread := func(roots []node, postpone bool) {
		for _, w := range roots {
			reach(0, w)
		}
		for ; int(head) < len(queue) && !stopped(ctx, head); head++ {
			v := queue[head]
			for at := g.first[v]; at != none; {
				late := g.edges[at]&lateEdge != 0
				var w node
				if w, at = g.edge(at); late && postpone {
					postponed = append(postponed, [2]node{v, w})
				} else {
					reach(v, w)
				}
			}
		}
	}
	spread(from.lasting, true)
	spread(from.ownLocals, true)
	for _, edge := range postponed {
		reach(edge[0], edge[1])
	}
	spread(nil, false)
	spread(from.others, false)
	return before
}
