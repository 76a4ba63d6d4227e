package hprof

import (
	"slices"
	"strings"
)

// class is a class of the dump, or stands in for one that it does not list.
type class struct {
	number int32 // its place in dump.classes
	name   string
	super  *class

	id, superID, loaderID, signersID, domainID uint64

	// fields and statics are the references that the class itself declares.
	fields  []field
	statics []static
	// declared, inherited and staticShape are its own fields, those of a whole instance, and its static ones.
	declared, inherited, staticShape shape

	instances int
	// pinned is set where the class counts as a root, so that its instances need no edge to it.
	pinned bool
	// repeated is set where several loaders define a class of this name.
	repeated bool
	array    bool
	// link is set for the nodes and entries that the JDK's collections are made of.
	link bool
	// threadLocalEntry is set for the pair of a ThreadLocal and its value in one thread.
	threadLocalEntry bool
}

// shape is what fields take: references are counted, as their size in the heap is not that in the file.
type shape struct{ references, primitiveBytes int64 }

func (s shape) bytes(reference int64) int64 { return s.references*reference + s.primitiveBytes }

func (s *shape) add(kind byte, width int) {
	if kind == typeObject {
		s.references++
	} else {
		s.primitiveBytes += int64(width)
	}
}

type field struct {
	nameID uint64
	offset int64 // among the values that its class declares
	label  labelID
}

type static struct {
	nameID, target uint64
	label          labelID
}

// readClass reads past a class, and keeps it in the first pass.
func (d *dump) readClass() uint64 {
	c := d.in
	k := class{id: c.id()}
	keep := d.passes == 0 && d.byID.get(k.id) == nil
	c.skip(4)
	k.superID, k.loaderID, k.signersID, k.domainID = c.id(), c.id(), c.id(), c.id()
	c.skip(2*c.idSize + 4)
	for n := c.u2(); n > 0 && c.err == nil; n-- { // constants, of which HotSpot writes none
		c.skip(2)
		c.skip(d.width(c.u1()))
	}
	for n := c.u2(); n > 0 && c.err == nil; n-- {
		name, kind := c.id(), c.u1()
		k.staticShape.add(kind, d.width(kind))
		if kind == typeObject && keep {
			k.statics = append(k.statics, static{nameID: name, target: c.id()})
		} else {
			c.skip(d.width(kind))
		}
	}
	for n := c.u2(); n > 0 && c.err == nil; n-- {
		name, kind := c.id(), c.u1()
		if kind == typeObject && keep {
			k.fields = append(k.fields, field{nameID: name, offset: k.declared.bytes(int64(c.idSize))})
		}
		k.declared.add(kind, d.width(kind))
	}
	if keep {
		d.byID.put(k.id, d.addClass(k))
	}
	return k.id
}

func (d *dump) addClass(k class) *class {
	k.number = int32(len(d.classes))
	d.classes = append(d.classes, &k)
	return &k
}

// resolveClasses names the classes and their fields, and joins each to its superclass.
func (d *dump) resolveClasses(classes classNames, names map[uint64]string) error {
	const deepest = 256
	d.labels = newLabels()
	defined := map[string]int{}
	for _, k := range d.classes {
		k.name = sourceName(names[classes.byID[k.id]])
		k.super = d.byID.get(k.superID)
		k.array = strings.HasSuffix(k.name, "[]")
		k.link = isLink(k.name)
		k.threadLocalEntry = k.name == "java.lang.ThreadLocal$ThreadLocalMap$Entry"
		defined[k.name]++
		if k.name == "java.lang.Class" {
			d.mirror = k
		}
	}
	for _, k := range d.classes {
		k.repeated = defined[k.name] > 1
		depth := 0
		for s := k; s != nil; s = s.super {
			if depth++; depth > deepest {
				return errCorrupt("a class inherits from itself")
			}
			k.inherited.references += s.declared.references
			k.inherited.primitiveBytes += s.declared.primitiveBytes
		}
		for i, f := range k.fields {
			k.fields[i].label = d.labels.ofField(k, names[f.nameID])
		}
		for i, s := range k.statics {
			k.statics[i].label = d.labels.ofStatic(k, names[s.nameID])
		}
	}
	for kind, p := range primitives {
		if p.size > 0 {
			d.arrays[kind] = d.addClass(class{name: p.name + "[]", array: true, pinned: true})
		}
	}
	d.unknown = d.addClass(class{name: "?", pinned: true})
	if d.mirror == nil {
		d.mirror = d.addClass(class{name: "java.lang.Class", pinned: true})
	}
	return nil
}

func (d *dump) classOf(e *entry) *class {
	switch e.tag {
	case tagPrimitives:
		return d.arrays[e.element]
	case tagClass:
		return d.mirror
	}
	if k := d.byID.get(e.classID); k != nil {
		return k
	}
	return d.unknown
}

var descriptors = map[string]string{"Z": "boolean", "C": "char", "F": "float", "D": "double", "B": "byte", "S": "short", "I": "int", "J": "long"}

// sourceName turns [Ljava/lang/String; into java.lang.String[]. It drops the
// address in the name of a hidden class, which differs from run to run.
func sourceName(internal string) string {
	name := strings.TrimLeft(internal, "[")
	dimensions := len(internal) - len(name)
	if dimensions > 0 {
		if primitive, ok := descriptors[name]; ok {
			name = primitive
		} else {
			name = strings.TrimSuffix(strings.TrimPrefix(name, "L"), ";")
		}
	}
	name, _, _ = strings.Cut(name, "+0x")
	name, _, _ = strings.Cut(name, "/0x")
	if name == "" {
		name = "?"
	}
	return strings.ReplaceAll(name, "/", ".") + strings.Repeat("[]", dimensions)
}

func isLink(name string) bool {
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return (strings.HasPrefix(name, "java.util.") || strings.HasPrefix(name, "java.lang.ThreadLocal$")) &&
		strings.Contains(name, "$") && slices.ContainsFunc([]string{"Node", "Entry", "TreeBin", "Index"}, ends)
}
