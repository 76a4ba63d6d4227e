package hprof

import "cmp"

// groupID is a place in a list of groups. Each comes after its parent, and the first is their root.
type groupID = int32

// group is the objects that are reached by the same fields in the same order,
// together with their insides, such as the table and the nodes of a map.
//
// The dominator tree cannot name a leak that two fields share or that is spread
// over many holders, as no one object dominates it. The tree of groups can.
type group struct {
	id, parent groupID
	heaviest   groupID // the child that weighs most, or 0
	via        labelID
	depth      int32
	// members are the objects that the field refers to, and links the further ones in a chain of their class.
	members, links int32
	largest        node // the member that retains most
	// weight is all that is reached through the group first, and retained what its members dominate.
	weight, retained int64
}

// chained reports whether a group is mostly objects that lead to one another.
func (g *group) chained() bool { return g.links > g.members }

// grouping builds the tree of groups.
type grouping struct {
	*heap
	groups []*group
	steps  lookup[group] // by the group and the label that lead to it
	room   int
}

// groupObjects puts every reachable object in a group.
func (h *heap) groupObjects() ([]*group, error) {
	const unknown = none
	t := &grouping{heap: h, groups: []*group{{}}, room: 1<<17 + int(h.in.size>>11)}
	fillNone(h.group)
	h.group[0] = 0
	for start := range node(len(h.group)) {
		if stopped(h.in.ctx, start) {
			return nil, h.in.ctx.Err()
		}
		if h.group[start] != unknown || h.before[start] == none {
			continue
		}
		// On the way up to an object that has a group, each one notes the way back down.
		v := start
		for up := h.before[v]; h.group[up] == unknown; v, up = up, h.before[up] {
			h.group[up] = v
		}
		for v != unknown {
			down := h.group[v]
			g := t.place(v)
			g.weight += inBytes(h.shallow[v])
			h.group[v], v = g.id, down
		}
	}
	for i := len(t.groups) - 1; i > 0; i-- {
		g := t.groups[i]
		parent := t.groups[g.parent]
		parent.weight += g.weight
		if parent.heaviest == 0 || g.weight >= t.groups[parent.heaviest].weight {
			parent.heaviest = g.id
		}
	}
	return t.groups, nil
}

// place finds the group of an object from that of the one before it.
func (t *grouping) place(v node) *group {
	up := t.before[v]
	from, via := t.groups[t.group[up]], &t.labels.all[t.via[v]]
	if via.top {
		from = t.groups[0]
	} else if up != 0 {
		holder, k := t.classAt(up), t.classAt(v)
		switch {
		case k.link, via.kind == kindBacking, k.array && via.kind == kindField && via.origin == fromJDK:
			return from
		case k == holder && via.kind == kindField:
			from.links++
			return from
		}
	}
	g := t.step(from, cmp.Or(via.otherEnd, t.via[v]))
	if g.depth <= from.depth || via.otherEnd != labelNone {
		g.links++
		g.largest = cmp.Or(g.largest, v)
		return g
	}
	g.members++
	g.retained += inBytes(t.retained[v])
	if g.members == 1 || inBytes(t.retained[v]) > inBytes(t.retained[g.largest]) {
		g.largest = v
	}
	return g
}

// step gives the child of a group, or an ancestor where a structure is recursive.
func (t *grouping) step(from *group, via labelID) *group {
	const deepest = 48
	key := uint64(from.id)<<32 | uint64(via)
	if g := t.steps.get(key); g != nil {
		return g
	}
	if from.id != 0 && (from.depth == deepest || len(t.steps.all) >= t.room) {
		return from
	}
	// The JDK's fields recur without that, as in a map of maps.
	if t.labels.all[via].origin > fromJDK {
		for g := from; g.id != 0; g = t.groups[g.parent] {
			if g.via == via {
				t.steps.put(key, g)
				return g
			}
		}
	}
	g := &group{id: groupID(len(t.groups)), parent: from.id, via: via, depth: from.depth + 1}
	t.groups = append(t.groups, g)
	t.steps.put(key, g)
	return g
}
