package hprof

import (
	"maps"
	"math/bits"
	"slices"
)

// node numbers the objects from 1, in the order of their addresses. Node 0
// stands for null, and in the graph for the source of all roots.
type node = int32

// lookup is a map behind a small cache, for keys that recur millions of times.
type lookup[V any] struct {
	all    map[uint64]*V
	recent [1 << 12]struct {
		key   uint64
		value *V
	}
}

func (l *lookup[V]) get(key uint64) *V {
	slot := &l.recent[key*0x9e3779b97f4a7c15>>52]
	if slot.key != key || slot.value == nil {
		slot.key, slot.value = key, l.all[key]
	}
	return slot.value
}

func (l *lookup[V]) put(key uint64, value *V) {
	if l.all == nil {
		l.all = map[uint64]*V{}
	}
	l.all[key] = value
}

const (
	word      = 8 // every object starts at a multiple of this
	pageShift = 15
	pageCost  = 800 // bytes of memory
)

// page has a bit for each word in 32 KiB of the heap, set where an object starts.
type page [1 << pageShift / word / 64]struct {
	// Two halves keep the struct at 12 bytes, with the count beside its bits.
	low, high uint32
	before    int32
}

// index turns an address into a node by counting the objects before it. That
// needs no sorting and takes a fortieth of the heap's size.
type index struct {
	pages   lookup[page]
	objects int
}

// add reports whether the address is new.
func (x *index) add(id uint64) bool {
	p := x.pages.get(id >> pageShift)
	if p == nil {
		p = new(page)
		x.pages.put(id>>pageShift, p)
	}
	cell, bit := &p[id>>9&63], uint64(1)<<(id>>3&63)
	if cell.low&uint32(bit)|cell.high&uint32(bit>>32) != 0 {
		return false
	}
	cell.low |= uint32(bit)
	cell.high |= uint32(bit >> 32)
	x.objects++
	return true
}

// seal numbers the objects, once all are added.
func (x *index) seal() {
	var count int32
	for _, key := range slices.Sorted(maps.Keys(x.pages.all)) {
		p := x.pages.all[key]
		for i := range p {
			p[i].before = count
			count += int32(bits.OnesCount32(p[i].low) + bits.OnesCount32(p[i].high))
		}
	}
}

// find gives 0 for an address at which the dump has no object.
func (x *index) find(id uint64) node {
	p := x.pages.get(id >> pageShift)
	if p == nil || id%word != 0 {
		return 0
	}
	cell := &p[id>>9&63]
	upTo := (uint64(cell.high)<<32 | uint64(cell.low)) << (63 - id>>3&63)
	if upTo>>63 == 0 {
		return 0
	}
	return cell.before + int32(bits.OnesCount64(upTo))
}

// gap is the distance to the next object, or 0 if that is above limit.
func (x *index) gap(id uint64, limit int64) int64 {
	for distance := int64(word); distance <= limit; distance += word {
		if x.find(id+uint64(distance)) != 0 {
			return distance
		}
	}
	return 0
}
