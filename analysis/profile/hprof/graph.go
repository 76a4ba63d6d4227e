package hprof

import (
	"context"
	"math"
)

const (
	none = -1
	// lastEdge marks the end of a node's edges, as the nodes come in no order.
	lastEdge = math.MinInt32
	// lateEdge marks an edge that a path takes only for want of a better one. No node has this bit.
	lateEdge = 1 << 30
)

// graph has the edges of each node in a row. Node 0 leads to the roots.
type graph struct {
	first []int32 // where a node's edges start, or none
	edges []int32
}

// newGraph leaves room for a number a node in edges, which is reused for that.
func newGraph(nodes, edges int) *graph {
	g := &graph{first: make([]int32, nodes), edges: make([]int32, 0, max(nodes, edges))}
	fillNone(g.first)
	return g
}

// close gives v the edges that were appended from start on.
func (g *graph) close(v node, start int) {
	if end := len(g.edges); end > start {
		g.first[v] = int32(start)
		g.edges[end-1] |= lastEdge
	}
}

// edge gives the target of an edge, and the next edge of the same node or none.
func (g *graph) edge(at int32) (target node, next int32) {
	if target = g.edges[at]; target < 0 {
		return target &^ (lastEdge | lateEdge), none
	}
	return target &^ lateEdge, at + 1
}

func fillNone(list []int32) {
	for i := range list {
		list[i] = none
	}
}

// stopped asks the context only now and then, as it is called for every node.
func stopped(ctx context.Context, step int32) bool { return step&0xffff == 0 && ctx.Err() != nil }

// readGraph is the third pass.
func (d *dump) readGraph(edges int) (*graph, error) {
	g := newGraph(d.index.objects+1, edges)
	var source node
	// An array often refers to the same few objects over and over.
	var recent [1 << 12]struct{ source, target node }
	add := func(via labelID, id uint64) {
		target := d.index.find(id)
		seen := &recent[int(target)%len(recent)]
		switch {
		case target == 0 || target == source || seen.source == source && seen.target == target:
		case len(g.edges) == cap(g.edges):
			d.in.fail(errChanged())
		default:
			seen.source, seen.target = source, target
			if d.labels.all[via].late {
				target |= lateEdge
			}
			g.edges = append(g.edges, target)
		}
	}
	for _, r := range d.roots {
		add(r.label, r.id)
	}
	g.close(0, 0)
	return g, d.eachObject(func(v node, e *entry, k *class) {
		if g.first[v] != none {
			return // a class that is listed twice
		}
		start := len(g.edges)
		source = v
		d.eachReference(e, k, add)
		if !k.pinned {
			add(labelClass, k.id)
		}
		g.close(v, start)
	})
}
