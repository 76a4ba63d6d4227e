package hprof

import (
	"strings"

	"perflab/analysis/result"
)

// eachReference visits the strong references of an object that are not null,
// apart from that to its class. It returns the referent, if the object is a
// java.lang.ref.Reference.
func (d *dump) eachReference(e *entry, k *class, visit func(via labelID, id uint64)) (referent uint64) {
	c := d.in
	switch e.tag {
	case tagInstance:
		return d.eachField(e, k, visit)
	case tagObjects:
		for left := e.length * int64(c.idSize); left > 0; left -= window {
			b := c.take(int(min(left, window)))
			if c.err != nil {
				break
			}
			for ; len(b) > 0; b = b[c.idSize:] {
				if id := c.idAt(b); id != 0 {
					visit(labelElement, id)
				}
			}
		}
	case tagClass:
		if described := d.byID.get(e.id); described != nil {
			described.eachReference(visit)
		}
	}
	return 0
}

func (d *dump) eachField(e *entry, k *class, visit func(via labelID, id uint64)) (referent uint64) {
	c := d.in
	idSize := int64(c.idSize)
	if k != d.unknown && (e.length != k.inherited.bytes(idSize) || e.length > window) {
		c.fail(errCorrupt("an object does not have the fields of its class"))
	}
	if k.inherited.references == 0 || c.err != nil {
		return 0
	}
	values := c.take(int(e.length))
	for ; k != nil && len(values) > 0 && c.err == nil; k = k.super {
		for _, f := range k.fields {
			id := c.idAt(values[f.offset:])
			switch kind := d.labels.all[f.label].kind; {
			case kind == kindReferent:
				referent = id
			case id != 0 && kind != kindCollector:
				visit(f.label, id)
			}
		}
		values = values[k.declared.bytes(idSize):]
	}
	return referent
}

func (k *class) eachReference(visit func(via labelID, id uint64)) {
	implicit := [...]static{
		{target: k.superID, label: labelSuper}, {target: k.loaderID, label: labelLoader},
		{target: k.signersID, label: labelSecurity}, {target: k.domainID, label: labelSecurity},
	}
	for _, list := range [][]static{k.statics, implicit[:]} {
		for _, s := range list {
			if s.target != 0 {
				visit(s.label, s.target)
			}
		}
	}
}

// census is the second pass. It settles the layout and the roots, and returns
// the most edges that the graph can have.
func (d *dump) census() (int, error) {
	// Such a class is in use beyond doubt, and an edge from each instance would cost much memory.
	const crowded = 1_000_000
	var edges int64
	count := func(labelID, uint64) { edges++ }
	votes := newPoll(d.in.idSize)
	lasting := map[uint64]bool{0: true} // the loaders that never unload a class
	builtIn := make([]bool, len(d.classes))
	for i, k := range d.classes {
		builtIn[i] = strings.HasPrefix(k.name, "jdk.internal.loader.ClassLoaders$") || strings.HasPrefix(k.name, "sun.misc.Launcher$")
	}
	err := d.eachEntry(func(e *entry) {
		if !e.isObject() {
			return
		}
		k := d.classOf(e)
		d.eachReference(e, k, count)
		if e.tag != tagClass {
			k.instances++
			votes.ask(d, e, k)
		}
		if builtIn[k.number] {
			lasting[e.id] = true
		}
	})
	if err != nil {
		return 0, err
	}
	d.layout = votes.winner()
	for _, k := range d.classes {
		if k.pinned = lasting[k.loaderID] || k.instances > crowded || k == d.mirror; k.pinned {
			d.roots = append(d.roots, root{id: k.id, tag: tagSystemClass})
		} else {
			edges += int64(k.instances)
		}
	}
	d.rankRoots()
	if edges += int64(len(d.roots)); edges > maxReferences {
		return 0, errTooLarge(result.Plural(maxReferences, "reference"))
	}
	return int(edges), nil
}

// eachObject is a pass over the objects, once they are numbered.
func (d *dump) eachObject(visit func(v node, e *entry, k *class)) error {
	return d.eachEntry(func(e *entry) {
		if !e.isObject() {
			return
		}
		if v := d.index.find(e.id); v != 0 {
			visit(v, e, d.classOf(e))
		} else {
			d.in.fail(errChanged())
		}
	})
}
