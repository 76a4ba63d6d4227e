package hprof

import (
	"cmp"
	"slices"
)

// root is a reference from outside the heap.
type root struct {
	id            uint64
	thread, depth uint32
	label         labelID
	tag           byte
}

// fleeting reports whether the root lasts only as long as a call.
func (r root) fleeting() bool {
	return r.tag != tagSystemClass && r.tag != tagThread && r.tag != tagJNIGlobal && r.tag != tagOtherRoot
}

var rootNames = map[byte]string{
	tagJNIGlobal: "a global reference of native code", tagJNILocal: "a local reference of native code", tagNativeStack: "a native stack",
	tagSystemClass: "a loaded class", tagThreadBlock: "a blocked thread", tagMonitor: "a lock that is held",
	tagThread: "a live thread", tagOtherRoot: "the JVM", tagLocal: "a local variable",
}

func (d *dump) addRoot(e *entry) {
	if e.tag == tagThread {
		d.stacks.traceOf[e.thread] = e.depth // a thread has the number of its trace there
	}
	d.roots = append(d.roots, root{id: e.id, tag: e.tag, thread: e.thread, depth: e.depth})
}

// rankRoots labels the roots and puts first those that explain most: classes,
// then other lasting ones, then the outermost frames of the user's own code.
func (d *dump) rankRoots() {
	for i, r := range d.roots {
		x := label{name: rootNames[r.tag], kind: kindRoot}
		if r.tag == tagLocal {
			x.kind = kindLocal
			if f := d.stacks.frameAt(r.thread, r.depth); f != nil {
				x.name, x.origin = "a local variable in "+f.class+"."+f.method, originOf(f.class)
			}
		}
		d.roots[i].label = d.labels.intern(x)
	}
	rank := func(r root) int {
		switch {
		case r.tag == tagSystemClass:
			return 0
		case !r.fleeting():
			return 1
		default:
			return 2 + int(fromUser-d.labels.all[r.label].origin)
		}
	}
	slices.SortStableFunc(d.roots, func(a, b root) int {
		if order := cmp.Compare(rank(a), rank(b)); order != 0 || a.tag != tagLocal || b.tag != tagLocal {
			return order
		}
		return cmp.Compare(b.depth, a.depth)
	})
}

// stacks tells which method has a local variable.
type stacks struct {
	frames  map[uint64]*frame
	traces  map[uint32][]uint64
	traceOf map[uint32]uint32
}

type frame struct {
	methodID      uint64
	classSerial   uint32
	class, method string
}

func newStacks() stacks {
	return stacks{map[uint64]*frame{}, map[uint32][]uint64{}, map[uint32]uint32{}}
}

func (s *stacks) readFrame(c *cursor) {
	id, method := c.id(), c.id()
	c.skip(2 * c.idSize) // the signature and the source file
	s.frames[id] = &frame{methodID: method, classSerial: c.u4()}
}

func (s *stacks) readTrace(c *cursor, end int64) {
	serial := c.u4()
	c.skip(4)
	var trace []uint64
	for n := c.u4(); n > 0 && c.pos <= end && c.err == nil; n-- {
		trace = append(trace, c.id())
	}
	s.traces[serial] = trace
}

func (s *stacks) nameFrames(classes classNames, names map[uint64]string) {
	for _, f := range s.frames {
		f.class, f.method = sourceName(names[classes.bySerial[f.classSerial]]), names[f.methodID]
	}
}

func (s *stacks) frameAt(thread, depth uint32) *frame {
	trace := s.traces[s.traceOf[thread]]
	if int64(depth) >= int64(len(trace)) {
		return nil
	}
	return s.frames[trace[depth]]
}
