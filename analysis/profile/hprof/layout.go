package hprof

// layout is how a JVM lays out objects. A dump does not state it, but the
// distances between its addresses give it away.
type layout struct{ header, arrayHeader, reference, alignment int64 }

// layouts lists what HotSpot can use, the default first.
func layouts(idSize int) []layout {
	if idSize == 4 {
		return []layout{{8, 12, 4, 8}}
	}
	var all []layout
	for _, alignment := range []int64{8, 16, 32, 64} {
		for _, reference := range []int64{4, 8} {
			// Compressed class pointers, compact headers, and full pointers before and since JDK 22.
			for _, headers := range [][2]int64{{12, 16}, {8, 12}, {16, 24}, {16, 20}} {
				all = append(all, layout{headers[0], headers[1], reference, alignment})
			}
		}
	}
	return all
}

// sizeOf is an object's shallow size.
func (d *dump) sizeOf(l *layout, e *entry, k *class) int64 {
	var size int64
	switch e.tag {
	case tagObjects:
		size = l.arrayHeader + e.length*l.reference
	case tagPrimitives:
		size = l.arrayHeader + e.length*int64(primitives[e.element].size)
	default:
		size = l.header + k.inherited.bytes(l.reference)
		if e.tag == tagClass {
			if described := d.byID.get(e.id); described != nil {
				size += described.staticShape.bytes(l.reference)
			}
		}
	}
	return (size + l.alignment - 1) &^ (l.alignment - 1)
}

// poll finds the layout by which most objects end where the next one starts.
type poll struct {
	candidates []layout
	votes      []int
}

func newPoll(idSize int) *poll {
	candidates := layouts(idSize)
	return &poll{candidates, make([]int, len(candidates))}
}

func (p *poll) ask(d *dump, e *entry, k *class) {
	// A few objects of each class tell more than millions of one.
	const perClass, longestGap = 200, 512
	if k.instances > perClass {
		return
	}
	gap := d.index.gap(e.id, longestGap)
	for i := range p.candidates {
		if d.sizeOf(&p.candidates[i], e, k) == gap {
			p.votes[i]++
		}
	}
}

func (p *poll) winner() layout {
	best := 0
	for i, votes := range p.votes {
		if votes > p.votes[best] {
			best = i
		}
	}
	return p.candidates[best]
}
