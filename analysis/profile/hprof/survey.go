package hprof

import (
	"strings"

	"perflab/analysis/result"
)

// survey is the first pass. It learns the addresses, the classes and the roots.
func (d *dump) survey(objectLimit int) error {
	if err := d.readHeader(); err != nil {
		return err
	}
	if d.in.size > maxBytes {
		return errTooLarge(result.FormatBytes(maxBytes))
	}
	// This skips the objects, so that a cut file is refused at once.
	classNames, err := d.readTables()
	if err != nil {
		return err
	}
	err = d.eachEntry(func(e *entry) {
		if e.isObject() {
			d.admit(e, objectLimit)
		} else {
			d.addRoot(e)
		}
	})
	if err != nil {
		return err
	}
	if len(d.classes) == 0 {
		return errCorrupt("it has no classes")
	}
	d.index.seal()
	names, err := d.readNames(classNames)
	if err != nil {
		return err
	}
	if err := d.resolveClasses(classNames, names); err != nil {
		return err
	}
	d.stacks.nameFrames(classNames, names)
	return nil
}

func (d *dump) admit(e *entry, objectLimit int) {
	// Far-flung addresses must not buy more memory than the file's size warrants.
	const sparseAllowance = 64 << 20
	switch {
	case e.id == 0 || e.id%word != 0:
		d.in.fail(errCorrupt("an object has an address that HotSpot does not give"))
	case !d.index.add(e.id) && e.tag != tagClass:
		d.in.fail(errCorrupt("two objects have one address"))
	case d.index.objects > objectLimit:
		d.in.fail(errTooLarge(result.Plural(objectLimit, "object")))
	case int64(len(d.index.pages.all))*pageCost > d.in.size+sparseAllowance:
		d.in.fail(errCorrupt("its addresses are too far apart for a heap"))
	}
}

// classNames gives the identifier of a class's name.
type classNames struct {
	byID     map[uint64]uint64
	bySerial map[uint32]uint64
}

// readTables reads the records around the heap, and checks that the heap is whole.
func (d *dump) readTables() (classNames, error) {
	c := d.in
	names := classNames{map[uint64]uint64{}, map[uint32]uint64{}}
	d.stacks = newStacks()
	whole := false
	err := d.eachRecord(func(tag byte, end int64) {
		switch tag {
		case tagLoadClass:
			serial, id, _, name := c.u4(), c.id(), c.u4(), c.id()
			names.byID[id], names.bySerial[serial] = name, name
		case tagFrame:
			d.stacks.readFrame(c)
		case tagTrace:
			d.stacks.readTrace(c, end)
		case tagHeap, tagHeapEnd:
			whole = true
		case tagSegment:
			whole = false
		}
	})
	if err == nil && !whole {
		err = errCut()
	}
	return names, err
}

// readNames reads only the texts that name a class, a field or a method. The
// others include the program's string constants.
func (d *dump) readNames(classes classNames) (map[uint64]string, error) {
	const unnamed, longest = "?", 400
	names := map[uint64]string{}
	for _, id := range classes.byID {
		names[id] = unnamed
	}
	for _, k := range d.classes {
		for _, f := range k.fields {
			names[f.nameID] = unnamed
		}
		for _, s := range k.statics {
			names[s.nameID] = unnamed
		}
	}
	for _, f := range d.stacks.frames {
		names[f.methodID] = unnamed
	}
	c := d.in
	err := d.eachRecord(func(tag byte, end int64) {
		if tag != tagText {
			return
		}
		if id := c.id(); names[id] == unnamed && c.pos < end {
			names[id] = strings.Map(printable, string(c.take(int(min(end-c.pos, longest)))))
		}
	})
	return names, err
}

// printable keeps a name from steering a terminal.
func printable(r rune) rune {
	if r < ' ' || r >= 0x7f && r < 0xa0 {
		return '?'
	}
	return r
}
