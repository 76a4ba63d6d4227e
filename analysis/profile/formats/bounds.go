package formats

import (
	"bytes"
	"encoding/binary"

	"perflab/analysis/result"
)

// A part of two bytes in a file takes a hundred in memory, so parts are counted before they are decoded.
const (
	mostRecords = 4 << 20
	mostDetails = 16 << 20
	deepest     = 1 << 16
)

func tooManyParts() error {
	return result.Invalidf("the profile has too many samples and frames to be read").WithFix("Record for a shorter time.")
}

// crowdedJSON reports whether content has more objects than a profile of its size can.
func crowdedJSON(content []byte) bool {
	const harmless, smallestObject = 1 << 20, 16
	return bytes.Count(content, []byte("{")) > max(harmless, len(content)/smallestObject)
}

// crowdedPprof counts a profile's records, and the labels and lines within them.
func crowdedPprof(content []byte) bool {
	const sample, location = 2, 4
	records, details := 0, 0
	eachField(content, func(number uint64, record []byte) bool {
		if records++; number == sample || number == location {
			eachField(record, func(uint64, []byte) bool {
				details++
				return details <= mostDetails
			})
		}
		return records <= mostRecords && details <= mostDetails
	})
	return records > mostRecords || details > mostDetails
}

// eachField visits those fields of a protocol buffer that have a length. It ends at damage, which the decoder then reports.
func eachField(message []byte, visit func(number uint64, value []byte) (more bool)) {
	const varint, fixed64, delimited, fixed32 = 0, 1, 2, 5
	next := func() uint64 {
		value, n := binary.Uvarint(message)
		if n <= 0 {
			n = len(message)
		}
		message = message[n:]
		return value
	}
	for len(message) > 0 {
		var length uint64
		key := next()
		switch key & 7 {
		case varint:
			next()
		case fixed64:
			length = 8
		case fixed32:
			length = 4
		case delimited:
			length = next()
		default:
			return
		}
		if length > uint64(len(message)) || key&7 == delimited && !visit(key>>3, message[:length]) {
			return
		}
		message = message[length:]
	}
}
