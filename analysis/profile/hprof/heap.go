package hprof

import (
	"cmp"
	"slices"

	"perflab/analysis/result"
)

// words is a size in units of 8 bytes. It is read without a sign, and is an
// int32 so that one array can serve for nodes and then for sizes.
type words = int32

func inBytes(w words) int64 { return int64(uint32(w)) * word }

// heap is what is known of each object, by node.
type heap struct {
	*dump
	before   []node    // the one before it on its path from a root, or none if there is no path
	via      []labelID // the last reference of that path
	class    []int32
	shallow  []words
	retained []words
	group    []groupID
}

func (d *dump) buildHeap() (*heap, error) {
	edges, err := d.census()
	if err != nil {
		return nil, err
	}
	g, err := d.readGraph(edges)
	if err != nil {
		return nil, err
	}
	scratch := make([]int32, len(g.first))
	h := &heap{dump: d, before: g.shortestPaths(d.in.ctx, d.origins(), scratch)}
	tree, err := g.dominators(d.in.ctx, scratch)
	if err != nil {
		return nil, err
	}
	if err := h.retain(tree); err != nil {
		return nil, err
	}
	h.via, h.group = tree.number, tree.parent[:len(scratch)]
	return h, h.readPaths()
}

// retain is the fourth pass. It sums the sizes up the dominator tree.
func (h *heap) retain(tree dominatorTree) error {
	h.shallow, h.retained, h.class = tree.spare[0], tree.spare[1], tree.spare[2]
	clear(h.shallow)
	var total int64
	err := h.eachObject(func(v node, e *entry, k *class) {
		size := h.sizeOf(&h.layout, e, k)
		h.shallow[v] = words(size / word)
		total += size
	})
	if err != nil {
		return err
	}
	if total > maxBytes {
		return errTooLarge(result.FormatBytes(maxBytes) + " of objects")
	}
	sums := h.class // which is not filled until the next pass
	for v, number := range tree.number {
		if number != none {
			sums[number] = h.shallow[v]
		}
	}
	for w := len(tree.parent) - 1; w > 0; w-- {
		sums[tree.parent[w]] += sums[w]
	}
	for v, number := range tree.number {
		if number != none {
			h.retained[v] = sums[number]
		}
	}
	return nil
}

// readPaths is the fifth pass. It finds which field each step of a path is.
func (h *heap) readPaths() error {
	clear(h.via)
	clear(h.class)
	var source, named node
	name := func(via labelID, id uint64) {
		if v := h.index.find(id); v != 0 && h.before[v] == source && h.via[v] == labelNone {
			h.via[v], named = via, v
		}
	}
	for _, r := range h.roots {
		name(r.label, r.id)
	}
	var values []threadLocalValue
	err := h.eachObject(func(v node, e *entry, k *class) {
		h.class[v] = k.number
		if h.before[v] == none {
			return
		}
		source, named = v, 0
		key := h.eachReference(e, k, name)
		if k.threadLocalEntry && named != 0 {
			values = append(values, threadLocalValue{key: h.index.find(key), value: named})
		}
		if !k.pinned {
			name(labelClass, k.id)
		}
	})
	h.nameThreadLocals(values)
	return err
}

type threadLocalValue struct{ key, value node }

// nameThreadLocals labels each value by the field that holds its ThreadLocal,
// which is on no path to the value: a thread refers to it only weakly.
func (h *heap) nameThreadLocals(values []threadLocalValue) {
	const reach = 4 // enough to see past a library's wrapper
	for _, t := range values {
		best := label{name: "java.lang.Thread.threadLocals"}
		for v, steps := t.key, 0; v > 0 && h.before[v] != none && steps < reach; v, steps = h.before[v], steps+1 {
			x := h.labels.all[h.via[v]]
			if (x.kind == kindField || x.kind == kindStatic) && x.origin > best.origin {
				best = x
			}
			if x.kind == kindStatic {
				break
			}
		}
		h.via[t.value] = h.labels.intern(label{name: best.name, kind: kindThreadLocal, origin: best.origin, top: true})
	}
}

func (h *heap) classAt(v node) *class { return h.classes[h.class[v]] }

// totals counts what is reachable, and lists the classes that take most.
func (h *heap) totals() *result.HeapDump {
	const listed = 20
	report := &result.HeapDump{Classes: []result.HeapClass{}}
	tallies := make([]result.HeapClass, len(h.classes))
	for v := 1; v < len(h.before); v++ {
		if h.before[v] != none {
			tallies[h.class[v]].Objects++
			tallies[h.class[v]].Bytes += inBytes(h.shallow[v])
		}
	}
	places := map[string]int{}
	for i, t := range tallies {
		if t.Objects == 0 {
			continue
		}
		name := h.classes[i].name
		if _, ok := places[name]; !ok {
			places[name] = len(report.Classes)
			report.Classes = append(report.Classes, result.HeapClass{Class: name})
		}
		report.Classes[places[name]].Objects += t.Objects
		report.Classes[places[name]].Bytes += t.Bytes
		report.Objects += t.Objects
		report.Bytes += t.Bytes
	}
	slices.SortFunc(report.Classes, func(a, b result.HeapClass) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Class, b.Class))
	})
	report.Classes = slices.Clone(report.Classes[:min(listed, len(report.Classes))])
	return report
}
