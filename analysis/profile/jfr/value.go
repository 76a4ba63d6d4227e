package jfr

import "iter"

// object is an event or a constant whose fields are located, and decoded only on demand.
type object struct {
	chunk  *chunk
	class  *class
	places []int
}

// value is one field of an object. The zero value stands for one that is absent, and reads as zero or empty.
type value struct {
	chunk *chunk
	class *class
	at    int
	// pooled says that it is a constant, which many events may share.
	pooled bool
}

// object locates the fields at a cursor, reusing places. It has no class if they are corrupt.
func (c *chunk) object(of *class, in *cursor, places []int) object {
	places = places[:0]
	for i := 0; i < len(of.fields) && !in.failed; i++ {
		places = append(places, in.at)
		in.skip(&of.fields[i], 0)
	}
	if in.failed {
		return object{places: places[:0]}
	}
	return object{c, of, places}
}

func (o object) find(name string) (*field, cursor) {
	for i, at := range o.places {
		if f := &o.class.fields[i]; f.name == name {
			return f, o.chunk.cursor(at)
		}
	}
	return nil, cursor{}
}

// get gives a field, from its pool if it has one.
func (o object) get(name string) value {
	f, in := o.find(name)
	switch {
	case f == nil || f.array:
		return value{}
	case f.pooled:
		return o.chunk.constant(f.class, in.long())
	default:
		return value{chunk: o.chunk, class: f.class, at: in.at}
	}
}

// each gives the objects of an array, each valid until the next.
func (o object) each(name string) iter.Seq[object] {
	return func(yield func(object) bool) {
		f, in := o.find(name)
		if f == nil || !f.array || f.pooled || f.class.kind != kindStruct {
			return
		}
		var item object
		for range in.count() {
			if item = o.chunk.object(f.class, &in, item.places); in.failed || !yield(item) {
				return
			}
		}
	}
}

// duration is that of an event, in nanoseconds.
func (o object) duration() int64 { return o.chunk.elapsed(o.get("duration").integer()) }

func (c *chunk) constant(of *class, id int64) value {
	if at, ok := of.constants[id]; ok {
		return value{chunk: c, class: of, at: at, pooled: true}
	}
	return value{}
}

func (v value) object() object {
	if v.class == nil || v.class.kind != kindStruct {
		return object{}
	}
	in := v.chunk.cursor(v.at)
	return v.chunk.object(v.class, &in, make([]int, 0, len(v.class.fields)))
}

func (v value) integer() int64 {
	if v.class == nil || v.class.kind != kindInteger {
		return 0
	}
	in := v.chunk.cursor(v.at)
	n := in.integer(v.class.width)
	if v.class.width == 4 {
		return int64(int32(n))
	}
	return n
}

func (v value) isTrue() bool {
	if v.class == nil || v.class.kind != kindRaw {
		return false
	}
	in := v.chunk.cursor(v.at)
	return in.byte() != 0
}

// text gives a string, or the name of a symbol or a Java class.
func (v value) text() string { return v.textWithin(4) }

func (v value) textWithin(steps int) string {
	if v.class == nil || steps == 0 {
		return ""
	}
	if v.pooled || v.class.kind != kindText {
		return v.remembered(steps - 1)
	}
	return v.decoded(steps - 1)
}

// decoded gives a string that is written in place, or that names a constant.
func (v value) decoded(steps int) string {
	in := v.chunk.cursor(v.at)
	if in.byte() == textPooled {
		return v.chunk.constant(v.class, in.long()).textWithin(steps)
	}
	in.at = v.at
	return in.text()
}

// remembered decodes a constant once, however many events refer to it.
func (v value) remembered(steps int) string {
	text, known := v.chunk.texts[v.at]
	if known {
		return text
	}
	if v.class.kind == kindText {
		text = v.decoded(steps)
	} else if o := v.object(); o.get("string").class != nil {
		text = o.get("string").textWithin(steps)
	} else {
		text = o.get("name").textWithin(steps)
	}
	v.chunk.texts[v.at] = text
	return text
}
