package jfr

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
)

// longestText is how much of a string is kept, in characters.
const longestText = 8 << 10

// The encodings of a string.
const (
	textNull byte = iota
	textEmpty
	textPooled
	textUTF8
	textUTF16
	textLatin1
)

// cursor decodes the bytes of a chunk. Once it has failed it gives zeros, so that callers check only at the end.
type cursor struct {
	data       []byte
	at         int
	compressed bool
	failed     bool
}

func (c *cursor) fail() { c.at, c.failed = len(c.data), true }

func (c *cursor) take(n int) []byte {
	if n > len(c.data)-c.at {
		c.fail()
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) byte() byte {
	if c.at >= len(c.data) {
		c.fail()
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

// integer reads one of a Java type that is width bytes wide.
func (c *cursor) integer(width int) int64 {
	var n uint64
	if !c.compressed {
		var wide [8]byte
		copy(wide[8-width:], c.take(width))
		return int64(binary.BigEndian.Uint64(wide[:]))
	}
	for shift := 0; shift < 56; shift += 7 {
		b := c.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return int64(n)
		}
	}
	return int64(n | uint64(c.byte())<<56)
}

func (c *cursor) long() int64 { return c.integer(8) }

// count reads how many things follow. Each takes a byte at least, which bounds the number.
func (c *cursor) count() int {
	n := c.integer(4)
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.fail()
		return 0
	}
	return int(n)
}

// text reads a string that is written in place.
func (c *cursor) text() string {
	switch c.byte() {
	case textNull, textEmpty:
	case textUTF8:
		raw := c.take(c.count())
		return strings.ToValidUTF8(string(raw[:min(len(raw), longestText)]), "\uFFFD")
	case textUTF16:
		return c.characters(func() uint16 { return uint16(c.integer(2)) })
	case textLatin1:
		return c.characters(func() uint16 { return uint16(c.byte()) })
	default:
		c.fail()
	}
	return ""
}

func (c *cursor) characters(next func() uint16) string {
	count := c.count()
	// Nearly all text is ASCII, which then stands byte for byte.
	if raw := c.data[c.at : c.at+count]; c.compressed && !slices.ContainsFunc(raw, func(b byte) bool { return b >= 0x80 }) {
		return string(c.take(count)[:min(count, longestText)])
	}
	units := make([]uint16, 0, 256)
	for range count {
		if unit := next(); len(units) < longestText {
			units = append(units, unit)
		}
	}
	return string(utf16.Decode(units))
}

func (c *cursor) skipText() {
	switch c.byte() {
	case textNull, textEmpty:
	case textPooled:
		c.long()
	case textUTF8, textLatin1:
		c.take(c.count())
	case textUTF16:
		for range c.count() {
			c.integer(2)
		}
	default:
		c.fail()
	}
}

// deepest bounds how far values and metadata nest, since a corrupt type can contain itself.
const deepest = 16

// skip passes over the value of a field.
func (c *cursor) skip(f *field, depth int) {
	n := 1
	if f.array {
		n = c.count()
	}
	for ; n > 0 && !c.failed; n-- {
		if f.pooled {
			c.long()
		} else {
			c.skipValue(f.class, depth)
		}
	}
}

func (c *cursor) skipValue(of *class, depth int) {
	switch {
	case of.kind == kindInteger:
		c.integer(of.width)
	case of.kind == kindRaw:
		c.take(of.width)
	case of.kind == kindText:
		c.skipText()
	case depth > deepest || len(of.fields) == 0: // values of no bytes would allow endless work
		c.fail()
	default:
		for i := 0; i < len(of.fields) && !c.failed; i++ {
			c.skip(&of.fields[i], depth+1)
		}
	}
}
