package jfr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
)

const (
	magic      = "FLR\x00"
	headerSize = 68

	metadataEvent   = 0
	checkpointEvent = 1
)

// These complete a sentence that starts with "the recording".
var (
	errCut     = errors.New("is cut short")
	errCorrupt = errors.New("is corrupt")
)

// chunk is a part of a recording that stands alone, with its own classes and constants.
type chunk struct {
	data           []byte
	compressed     bool
	nanoseconds    int64
	ticksPerSecond int64
	classes        map[int64]*class
	// texts has the pooled strings that were decoded, by their place.
	texts map[int]string
}

// readChunk reads the chunk that a file starts with, into buffer if it fits, and checks all its events.
func readChunk(file *io.SectionReader, buffer []byte) (*chunk, error) {
	var header [headerSize]byte
	if err := fill(header[:], file); err != nil {
		return nil, err
	}
	long := func(at int) int64 { return int64(binary.BigEndian.Uint64(header[at:])) }
	size, metadataAt := long(8), long(24)
	c := &chunk{compressed: header[67]&1 != 0, nanoseconds: long(40), ticksPerSecond: long(56), texts: map[int]string{}}
	switch major := binary.BigEndian.Uint16(header[4:]); {
	case string(header[:len(magic)]) != magic:
		return nil, errCorrupt
	case major != 1 && major != 2:
		return nil, fmt.Errorf("has version %d of the format, where 1 and 2 are known", major)
	case size > file.Size() || metadataAt == 0:
		return nil, errCut
	case size > math.MaxInt32 || metadataAt < headerSize || metadataAt >= size || c.ticksPerSecond <= 0 || c.nanoseconds < 0:
		return nil, errCorrupt
	}
	c.data = slices.Grow(buffer[:0], int(size))[:size]
	if err := fill(c.data, file); err != nil {
		return nil, err
	}
	id, in := c.event(int(metadataAt))
	var ok bool
	if c.classes, ok = readClasses(in); !ok || id != metadataEvent || !c.index() {
		return nil, errCorrupt
	}
	return c, nil
}

func fill(p []byte, file io.ReaderAt) error {
	switch n, err := file.ReadAt(p, 0); {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return errCut
	default:
		return fmt.Errorf("cannot be read: %w", err)
	}
}

func (c *chunk) cursor(at int) cursor { return cursor{data: c.data, at: at, compressed: c.compressed} }

// event gives the class of the event at a place, and a cursor on its fields that ends where it does.
func (c *chunk) event(at int) (int64, cursor) {
	in := c.cursor(at)
	size := in.integer(4)
	if size <= int64(in.at-at) || size > int64(len(c.data)-at) {
		in.fail()
		return 0, in
	}
	in.data = in.data[:at+int(size)]
	id := in.long()
	return id, in
}

// index finds the constants, and reports whether the events fill the chunk exactly.
func (c *chunk) index() bool {
	for at := headerSize; at < len(c.data); {
		id, in := c.event(at)
		if id == checkpointEvent {
			c.indexCheckpoint(&in)
		}
		if in.failed {
			return false
		}
		at = len(in.data)
	}
	return true
}

func (c *chunk) indexCheckpoint(in *cursor) {
	in.long() // start
	in.long() // duration
	in.long() // distance to the one before
	in.byte() // purpose
	for range in.count() {
		of := c.classes[in.long()]
		if of == nil || in.failed {
			in.fail()
			return
		}
		if of.constants == nil {
			of.constants = map[int64]int{}
		}
		for n := in.count(); n > 0 && !in.failed; n-- {
			id := in.long()
			of.constants[id] = in.at
			in.skipValue(of, 0)
		}
	}
}

// events gives those of the wanted classes, each valid until the next. One that does not fit its class has none.
func (c *chunk) events(wanted func(*class) bool) iter.Seq[object] {
	return func(yield func(object) bool) {
		var (
			places []int
			of     *class
			last   int64
		)
		for at := headerSize; at < len(c.data); {
			id, in := c.event(at)
			if at = len(in.data); id == metadataEvent || id == checkpointEvent {
				continue
			}
			if id != last {
				last, of = id, c.classes[id]
			}
			if of == nil || !wanted(of) {
				continue
			}
			event := c.object(of, &in, places)
			if places = event.places; !yield(event) {
				return
			}
		}
	}
}

// elapsed converts ticks to nanoseconds.
func (c *chunk) elapsed(ticks int64) int64 {
	return int64(min(max(float64(ticks)*1e9/float64(c.ticksPerSecond), 0), heaviest))
}
