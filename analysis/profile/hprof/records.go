package hprof

import (
	"encoding/binary"
	"fmt"
	"strings"

	"perflab/analysis/result"
)

// The tags of the file's records.
const (
	tagText      = 0x01
	tagLoadClass = 0x02
	tagFrame     = 0x04
	tagTrace     = 0x05
	tagHeap      = 0x0c
	tagSegment   = 0x1c
	tagHeapEnd   = 0x2c
)

// The tags of the entries in a heap or a segment of one.
const (
	tagJNIGlobal   = 0x01
	tagJNILocal    = 0x02
	tagLocal       = 0x03
	tagNativeStack = 0x04
	tagSystemClass = 0x05
	tagThreadBlock = 0x06
	tagMonitor     = 0x07
	tagThread      = 0x08
	tagClass       = 0x20
	tagInstance    = 0x21
	tagObjects     = 0x22
	tagPrimitives  = 0x23
	tagOtherRoot   = 0xff
)

const typeObject = 2

// primitives is indexed by the format's code for a type.
var primitives = [...]struct {
	name string
	size int
}{4: {"boolean", 1}, 5: {"char", 2}, 6: {"float", 4}, 7: {"double", 8}, 8: {"byte", 1}, 9: {"short", 2}, 10: {"int", 4}, 11: {"long", 8}}

// entry is an object or a root. While it is visited, the cursor is at its contents.
type entry struct {
	tag     byte
	element byte   // the type in a primitive array
	id      uint64 // its address
	classID uint64
	length  int64 // the elements of an array, or the bytes of an instance's fields
	// A root on a stack has a thread and a depth.
	thread, depth uint32
}

func (e *entry) isObject() bool { return e.tag >= tagClass && e.tag <= tagPrimitives }

func (d *dump) readHeader() error {
	const magic = "JAVA PROFILE 1.0.2\x00"
	c := d.in
	version := string(c.take(int(max(0, min(c.size, int64(len(magic)))))))
	if c.err != nil {
		return c.err
	}
	if strings.HasPrefix(version, "\x1f\x8b") {
		return result.Invalidf("the file is compressed with gzip").
			WithFix("Unpack it with `gunzip` first: a heap dump is read several times over.")
	}
	if version != magic && version != "JAVA PROFILE 1.0.1\x00" {
		return result.Invalidf("the file is not a heap dump in HPROF 1.0.1 or 1.0.2").
			WithFix("Take one with `jcmd PID GC.heap_dump FILE` on a HotSpot JVM.")
	}
	idSize := c.u4()
	c.take(8) // the time
	if c.err == nil && idSize != 4 && idSize != 8 {
		return errCorrupt("its identifiers have neither 4 nor 8 bytes")
	}
	c.idSize, d.body = int(idSize), c.pos
	return c.err
}

// eachRecord visits the file's records, with the cursor at the body of each.
func (d *dump) eachRecord(visit func(tag byte, end int64)) error {
	c := d.in
	for c.pos = d.body; c.pos < c.size && c.err == nil; {
		head := c.take(9)
		tag, end := head[0], c.pos+int64(binary.BigEndian.Uint32(head[5:]))
		switch {
		case end > c.size:
			c.fail(errCut())
		case tag == 0 || tag > 0x0e && tag != tagSegment && tag != tagHeapEnd:
			c.fail(errCorrupt(fmt.Sprintf("a record has the unknown tag %#x", tag)))
		default:
			visit(tag, end)
		}
		if c.pos > end {
			c.fail(errCorrupt("a record is longer than it says"))
		}
		c.pos = end
	}
	return c.err
}

// eachEntry is one pass over the heap.
func (d *dump) eachEntry(visit func(*entry)) error {
	const passes, stride = 6, 16 << 20
	c := d.in
	var e entry
	var reportAt int64
	err := d.eachRecord(func(tag byte, end int64) {
		for (tag == tagHeap || tag == tagSegment) && c.pos < end && c.err == nil {
			if c.pos >= reportAt {
				d.progress((float64(d.passes) + float64(c.pos)/float64(c.size)) / passes)
				reportAt = c.pos + stride
			}
			contents := d.readEntry(&e)
			next := c.pos + contents
			if next > end {
				c.fail(errCorrupt("an object runs past the end of its record"))
			}
			if c.err == nil {
				visit(&e)
				c.pos = next
			}
		}
	})
	d.passes++
	return err
}

// readEntry reads the head of an entry, and returns the size of its contents.
func (d *dump) readEntry(e *entry) int64 {
	c := d.in
	w := c.idSize
	switch e.tag = c.u1(); e.tag {
	case tagInstance:
		b := c.take(2*w + 8)
		e.id, e.classID, e.length = c.idAt(b), c.idAt(b[w+4:]), int64(binary.BigEndian.Uint32(b[2*w+4:]))
		return e.length
	case tagObjects:
		b := c.take(2*w + 8)
		e.id, e.length, e.classID = c.idAt(b), int64(binary.BigEndian.Uint32(b[w+4:])), c.idAt(b[w+8:])
		return e.length * int64(w)
	case tagPrimitives:
		b := c.take(w + 9)
		e.id, e.length, e.element = c.idAt(b), int64(binary.BigEndian.Uint32(b[w+4:])), b[w+8]
		if e.element == typeObject {
			c.fail(errCorrupt("an array of primitives holds references"))
		}
		return e.length * int64(d.width(e.element))
	case tagClass:
		e.id = d.readClass()
	case tagOtherRoot, tagSystemClass, tagMonitor:
		e.id = c.id()
	case tagJNIGlobal:
		e.id = c.id()
		c.skip(w)
	case tagNativeStack, tagThreadBlock:
		e.id, e.thread = c.id(), c.u4()
	case tagLocal, tagJNILocal, tagThread:
		e.id, e.thread, e.depth = c.id(), c.u4(), c.u4()
	default:
		c.fail(errCorrupt(fmt.Sprintf("an object has the unknown tag %#x", e.tag)))
	}
	return 0
}

// width is the size of a value in the file.
func (d *dump) width(kind byte) int {
	if kind == typeObject {
		return d.in.idSize
	}
	if int(kind) >= len(primitives) || primitives[kind].size == 0 {
		d.in.fail(errCorrupt("a value has an unknown type"))
		return 0
	}
	return primitives[kind].size
}
