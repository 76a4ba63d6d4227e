package wire

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/http2/hpack"
)

// literal encodes a field whose name is in the static table or spelt out, as nginx does: it never reads the dynamic table.
func literal(add bool, name, value string) []byte {
	block := []byte{map[bool]byte{true: 0x40}[add]}
	if name == "location" {
		block = map[bool][]byte{true: {0x40 | 46}, false: {0x0f, 46 - 15}}[add]
	} else {
		block = append(append(block, byte(len(name))), name...)
	}
	return append(append(block, byte(len(value))), value...)
}

func indexed(index int) []byte {
	if index < 0x7f {
		return []byte{0x80 | byte(index)}
	}
	return []byte{0xff, byte(index - 0x7f)}
}

func randomBlock(random *rand.Rand, readChance float64, entries int) []byte {
	var block []byte
	if random.Float64() < readChance/8 {
		block = [][]byte{{0x20}, {0x3f, 0x61}, {0x3f, 0xe1, 0x1f}, {0x3f, 0xe1, 0x1f}}[random.IntN(4)] // a table of 0, 128 or 4096 bytes
		entries = 0
	}
	block = append(block, indexed(8+random.IntN(7))...) // a :status
	if entries > 0 && random.Float64() < readChance {
		for range 1 + random.IntN(3) {
			block = append(block, indexed(staticEntries+1+random.IntN(entries))...)
		}
	}
	for range random.IntN(4) {
		name := []string{"location", "age", "x-request-id", "content-length", "x"}[random.IntN(5)]
		block = append(block, literal(random.IntN(4) > 0, name, strings.Repeat(strconv.Itoa(random.IntN(1000)), 1+random.IntN(4)))...)
	}
	return block
}

// headOf is what a decoder without shortcuts makes of the fields.
func headOf(fields []hpack.HeaderField) h2head {
	head := h2head{length: -1}
	for _, f := range fields {
		switch {
		case f.Name == ":status":
			head.status, _ = strconv.Atoi(f.Value)
		case f.Name == "content-length":
			head.length, _ = strconv.ParseInt(f.Value, 10, 64)
		case worthNoting(f, nil):
			head.noted = append(head.noted, f)
		}
	}
	return head
}

// tableOf reads a decoder's dynamic table, newest first.
func tableOf(d *hpack.Decoder) (table []hpack.HeaderField) {
	for {
		fields, err := d.DecodeFull(indexed(staticEntries + 1 + len(table)))
		if err != nil {
			_ = d.Close()
			return table
		}
		table = append(table, fields...)
	}
}

func TestHeaderDecoderAgreesWithPlainHPACK(t *testing.T) {
	for seed := range uint64(90) {
		random := rand.New(rand.NewPCG(seed, 0))
		readChance := []float64{0.02, 0.15, 0.6}[seed%3]
		var d headerDecoder
		d.init(nil)
		plain := hpack.NewDecoder(defaultTableSize, nil)
	connection:
		for step := range 80 {
			block := randomBlock(random, readChance, len(tableOf(plain)))
			for range []int{1, 1, 2, 5, 40, 150}[random.IntN(6)] {
				fields, wantErr := plain.DecodeFull(block)
				got, err := d.decode(block)
				if (err != nil) != (wantErr != nil) {
					t.Fatalf("seed %d, step %d: the error is %v, want %v", seed, step, err, wantErr)
				} else if err != nil {
					break connection
				}
				if want := headOf(fields); got.status != want.status || got.length != want.length || !slices.Equal(got.noted, want.noted) {
					t.Fatalf("seed %d, step %d: got %+v, want %+v", seed, step, *got, want)
				}
			}
			if len(d.owed) > tableEntries+1 {
				t.Fatalf("seed %d, step %d: %d blocks are owed", seed, step, len(d.owed))
			}
		}
	}
}

// FuzzScanBlock holds scanBlock to the two promises on which skipping a block rests.
func FuzzScanBlock(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		f.Add(randomBlock(random, 0.5, 3))
	}
	f.Add([]byte{0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01})
	var filler []byte
	for n := range 3 {
		filler = append(filler, literal(true, "filler", fmt.Sprint(n))...)
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		use := scanBlock(block)
		if use.reads || len(block) > 100 { // a short block cannot overflow the table
			return
		}
		empty, filled := hpack.NewDecoder(defaultTableSize, nil), hpack.NewDecoder(defaultTableSize, nil)
		_, _ = filled.DecodeFull(filler)
		want, wantErr := empty.DecodeFull(block)
		got, err := filled.DecodeFull(bytes.Clone(block))
		if !slices.Equal(got, want) || (err != nil) != (wantErr != nil) {
			t.Fatalf("%x is said not to read the table, but gives %v (%v) or %v (%v)", block, got, err, want, wantErr)
		}
		if added := len(tableOf(empty)); err == nil && added != use.adds {
			t.Fatalf("%x is said to add %d entries, but adds %d", block, use.adds, added)
		}
	})
}
