package hprof

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"perflab/analysis/result"
)

// builder writes a dump of a JVM with the default layout.
type builder struct {
	idSize       int
	tables, heap []byte
	texts        uint64
	next         uint64 // the first free address
}

// held is a static field.
type held struct {
	name   string
	target uint64
}

func newBuilder(idSize int) *builder { return &builder{idSize: idSize, next: 0x1000} }

// encode writes a uint64 as an identifier, and the other numbers in their own width.
func (b *builder) encode(values ...any) []byte {
	var out []byte
	for _, value := range values {
		if id, ok := value.(uint64); ok && b.idSize == 4 {
			value = uint32(id)
		}
		var err error
		if out, err = binary.Append(out, binary.BigEndian, value); err != nil {
			panic(err)
		}
	}
	return out
}

func (b *builder) record(tag byte, body []byte) []byte {
	return b.encode(tag, uint32(0), uint32(len(body)), body)
}

func (b *builder) entry(tag byte, values ...any) {
	b.heap = append(append(b.heap, tag), b.encode(values...)...)
}

func (b *builder) text(s string) uint64 {
	b.texts++
	b.tables = append(b.tables, b.record(tagText, b.encode(b.texts, []byte(s)))...)
	return b.texts
}

func (b *builder) allocate(size int) uint64 {
	id := b.next
	b.next += uint64(size+word-1) &^ (word - 1)
	return id
}

// class defines a class whose fields are all references.
func (b *builder) class(name string, super uint64, fields []string, statics ...held) uint64 {
	id, null := b.allocate(512), uint64(0)
	nameID := b.text(name)
	b.tables = append(b.tables, b.record(tagLoadClass, b.encode(uint32(id), id, uint32(0), nameID))...)
	values := []any{id, uint32(0), super, null, null, null, null, null, uint32(0), uint16(0), uint16(len(statics))}
	for _, s := range statics {
		values = append(values, b.text(s.name), byte(typeObject), s.target)
	}
	values = append(values, uint16(len(fields)))
	for _, f := range fields {
		values = append(values, b.text(f), byte(typeObject))
	}
	b.entry(tagClass, values...)
	return id
}

func (b *builder) ids(targets []uint64) []byte {
	var out []byte
	for _, id := range targets {
		out = append(out, b.encode(id)...)
	}
	return out
}

func (b *builder) instance(class uint64, fields ...uint64) uint64 {
	id := b.allocate(12 + 4*len(fields))
	b.entry(tagInstance, id, uint32(0), class, uint32(len(fields)*b.idSize), b.ids(fields))
	return id
}

func (b *builder) array(class uint64, elements ...uint64) uint64 {
	id := b.allocate(16 + 4*len(elements))
	b.entry(tagObjects, id, uint32(0), uint32(len(elements)), class, b.ids(elements))
	return id
}

const typeByte byte = 8

func (b *builder) byteArray(contents []byte) uint64 {
	id := b.allocate(16 + len(contents))
	b.entry(tagPrimitives, id, uint32(0), uint32(len(contents)), typeByte, contents)
	return id
}

// local roots an object in the only frame of a thread.
func (b *builder) local(class uint64, method string, target uint64) {
	const serial, frameID = uint32(1), uint64(1)
	name := b.text(method)
	b.tables = slices.Concat(b.tables,
		b.record(tagFrame, b.encode(frameID, name, name, name, uint32(class), uint32(1))),
		b.record(tagTrace, b.encode(serial, serial, uint32(1), frameID)))
	b.entry(tagThread, uint64(0), serial, serial)
	b.entry(tagLocal, target, serial, uint32(0))
}

func (b *builder) file() []byte {
	header := b.encode([]byte("JAVA PROFILE 1.0.2\x00"), uint32(b.idSize), int64(0))
	return slices.Concat(header, b.tables, b.record(tagSegment, b.heap), b.record(tagHeapEnd, nil))
}

// orders writes an array of 20 orders, each with 24 bytes of its own.
func (b *builder) orders() uint64 {
	order := b.class("shop/Order", 0, []string{"body"})
	var all []uint64
	for range 20 {
		all = append(all, b.instance(order, b.byteArray([]byte("a secret value of 24 B.."))))
	}
	return b.array(b.class("[Lshop/Order;", 0, nil), all...)
}

// cache is a dump in which shop.Cache.ORDERS holds 20 orders.
func cache(idSize int) *builder {
	b := newBuilder(idSize)
	b.text("a secret constant")
	b.class("shop/Cache", 0, nil, held{"ORDERS", b.orders()})
	return b
}

// readSmall lowers the threshold, so that a few objects make a suspect.
func readSmall(t *testing.T, file []byte) (*result.HeapDump, error) {
	t.Helper()
	return read(t.Context(), bytes.NewReader(file), int64(len(file)), nil, 200)
}
