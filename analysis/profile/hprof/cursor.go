package hprof

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"perflab/analysis/result"
)

// window is the most that one call of take can return.
const window = 1 << 20

// cursor reads big-endian values through one buffer. After its first error it
// gives zeros, so that a caller checks once for each record.
type cursor struct {
	ctx    context.Context
	file   io.ReaderAt
	size   int64
	idSize int
	pos    int64
	err    error

	buffer   []byte
	from, to int64 // the part of the file that is in the buffer
	zeros    [32]byte
}

func newCursor(ctx context.Context, file io.ReaderAt, size int64) *cursor {
	return &cursor{ctx: ctx, file: file, size: size, buffer: make([]byte, max(0, min(size, window)))}
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.from, c.to = 0, 0
}

// take returns the next n bytes, which are valid until the next read. After an
// error it returns enough zeros for any fixed header.
func (c *cursor) take(n int) []byte {
	if (c.pos < c.from || c.pos+int64(n) > c.to) && !c.fill(n) {
		return c.zeros[:]
	}
	at := int(c.pos - c.from)
	c.pos += int64(n)
	return c.buffer[at : at+n]
}

func (c *cursor) fill(need int) bool {
	if err := c.ctx.Err(); err != nil {
		c.fail(err)
	}
	want := min(int64(len(c.buffer)), c.size-c.pos)
	if want < int64(need) {
		c.fail(errCut())
	}
	if c.err != nil {
		return false
	}
	got, err := c.file.ReadAt(c.buffer[:want], c.pos)
	switch {
	case int64(got) == want:
		c.from, c.to = c.pos, c.pos+want
	case err == nil || errors.Is(err, io.EOF):
		c.fail(errCut())
	default:
		c.fail(result.Invalidf("the heap dump cannot be read: %v", err).WithFix("Check the file and the disk that it is on."))
	}
	return c.err == nil
}

func (c *cursor) skip(n int) { c.pos += int64(n) }
func (c *cursor) u1() byte   { return c.take(1)[0] }
func (c *cursor) u2() uint16 { return binary.BigEndian.Uint16(c.take(2)) }
func (c *cursor) u4() uint32 { return binary.BigEndian.Uint32(c.take(4)) }
func (c *cursor) id() uint64 { return c.idAt(c.take(c.idSize)) }

func (c *cursor) idAt(b []byte) uint64 {
	if c.idSize == 8 {
		return binary.BigEndian.Uint64(b)
	}
	return uint64(binary.BigEndian.Uint32(b))
}
