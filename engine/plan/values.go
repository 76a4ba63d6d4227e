package plan

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"perflab/analysis/result"
)

// Values are what one user's requests are filled with.
type Values struct {
	// Slots hold what steps have extracted or set. Rows has the current row of each table.
	Slots []Value
	Rows  []int
	// User counts from 1. Next gives the next number of a sequence that all users share.
	User int64
	Next func() int64

	// scratch holds the value that was made last, and bare says whether that is JSON.
	scratch []byte
	bare    bool
}

// Value is one that a step has extracted or set.
type Value struct {
	Text  []byte
	Known bool
	// Bare says that it is JSON, and no string: a number, for one.
	Bare bool
}

// source appends a value to out, and reports whether that is bare JSON.
type source func(out []byte, v *Values) (_ []byte, bare bool)

const generatorsFix = "The generators are uuid(), seq(), user(), random(1,100), text(8), pick(a,b,c), now(), unix() and unix_ms(). To send the text itself, start it with $${."

//nolint:gosec // the values of a test need not be hard to guess
func generator(name string, arguments []string) (source, error) {
	numbers := make([]int64, len(arguments))
	numeric := true
	for i, argument := range arguments {
		var err error
		numbers[i], err = strconv.ParseInt(argument, 10, 64)
		numeric = numeric && err == nil && numbers[i] > -1<<61 && numbers[i] < 1<<61
	}
	number := func(next func(*Values) int64) (source, error) {
		return func(out []byte, v *Values) ([]byte, bool) { return strconv.AppendInt(out, next(v), 10), true }, nil
	}
	switch bare := len(arguments) == 0; {
	case name == "uuid" && bare:
		return appendUUID, nil
	case name == "seq" && bare:
		return number(func(v *Values) int64 { return v.Next() })
	case name == "user" && bare:
		return number(func(v *Values) int64 { return v.User })
	case name == "unix" && bare:
		return number(func(*Values) int64 { return time.Now().Unix() })
	case name == "unix_ms" && bare:
		return number(func(*Values) int64 { return time.Now().UnixMilli() })
	case name == "now" && bare:
		return func(out []byte, _ *Values) ([]byte, bool) {
			return time.Now().UTC().AppendFormat(out, "2006-01-02T15:04:05.000Z"), false
		}, nil
	case name == "random" && numeric && len(numbers) == 2 && numbers[0] <= numbers[1]:
		return number(func(*Values) int64 { return numbers[0] + rand.Int64N(numbers[1]-numbers[0]+1) })
	case name == "text" && numeric && len(numbers) == 1 && numbers[0] > 0 && numbers[0] <= 1<<20:
		return func(out []byte, _ *Values) ([]byte, bool) {
			for range numbers[0] {
				out = append(out, 'a'+byte(rand.N(26)))
			}
			return out, false
		}, nil
	case name == "pick" && !bare:
		return func(out []byte, _ *Values) ([]byte, bool) {
			return append(out, arguments[rand.N(len(arguments))]...), numeric
		}, nil
	}
	return nil, result.Invalidf("there is no generator %s(%s)", name, result.Clip(strings.Join(arguments, ","), 40)).WithFix(generatorsFix)
}

// appendUUID writes one of version 4.
func appendUUID(out []byte, _ *Values) ([]byte, bool) {
	var id [16]byte
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())  //nolint:gosec // as above
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64()) //nolint:gosec // as above
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	out = hex.AppendEncode(out, id[:4])
	for _, group := range [][2]int{{4, 6}, {6, 8}, {8, 10}, {10, 16}} {
		out = hex.AppendEncode(append(out, '-'), id[group[0]:group[1]])
	}
	return out, false
}
