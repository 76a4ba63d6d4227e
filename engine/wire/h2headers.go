package wire

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/net/http2/hpack"
)

const (
	staticEntries = 61
	// tableEntries is the most that the dynamic table holds, at 32 bytes or more for each (RFC 7541, section 4.1).
	tableEntries = defaultTableSize / 32
)

// h2head is what a header block said.
type h2head struct {
	status int
	length int64
	noted  []hpack.HeaderField
}

// headerDecoder decodes a connection's header blocks, in order, and spares the
// work when one repeats the last.
//
// A repeated block means the same unless it both reads and adds to the dynamic
// table. What a skipped block would have added is owed to the table, and paid
// before the next block that reads it. nginx adds with every response and
// never reads, so it is never paid.
type headerDecoder struct {
	decoder *hpack.Decoder
	head    h2head
	last    []byte
	use     tableUse
	owed    []debt
}

// debt is a block that does not read the table, and how often it came.
type debt struct {
	block       []byte
	adds, times int
}

func (d *headerDecoder) init(wanted []string) {
	d.decoder = hpack.NewDecoder(defaultTableSize, func(field hpack.HeaderField) {
		switch field.Name {
		case ":status":
			if status, _ := decimal(field.Value); len(field.Value) == 3 {
				d.head.status = int(status)
			}
		case "content-length":
			if length, ok := decimal(field.Value); ok {
				d.head.length = length
			}
		default:
			if worthNoting(field, wanted) {
				d.head.noted = append(d.head.noted, field)
			}
		}
	})
	d.decoder.SetMaxStringLength(maxHead)
}

func worthNoting(field hpack.HeaderField, wanted []string) bool {
	h := Header{Wanted: wanted}
	note(&h, field.Name, field.Value)
	return !h.empty()
}

// decode's result is valid until the next call.
func (d *headerDecoder) decode(block []byte) (*h2head, error) {
	if len(block) > 0 && bytes.Equal(block, d.last) && (d.use.adds == 0 || !d.use.reads) {
		if d.use.adds > 0 {
			d.owe(block)
		}
		return &d.head, nil
	}
	d.last, d.use = append(d.last[:0], block...), scanBlock(block)
	if d.use.reads {
		if err := d.pay(); err != nil {
			return nil, err
		}
	} else if len(d.owed) > 0 && d.use.adds > 0 {
		// Its entries belong behind those that are owed. Decoding it now puts them in
		// too early, which is harmless only once the debts fill the table by themselves.
		if d.owedEntries() < tableEntries {
			if err := d.pay(); err != nil {
				return nil, err
			}
		} else {
			d.owe(block)
		}
	}
	return &d.head, d.read(block)
}

func (d *headerDecoder) read(block []byte) error {
	d.head = h2head{length: -1, noted: d.head.noted[:0]}
	if _, err := d.decoder.Write(block); err != nil {
		return err
	}
	return d.decoder.Close()
}

func (d *headerDecoder) owedEntries() (entries int) {
	for _, debt := range d.owed {
		entries += debt.adds * debt.times
	}
	return entries
}

// owe forgets debts that newer ones would push out of the table anyway.
func (d *headerDecoder) owe(block []byte) {
	if last := len(d.owed) - 1; last >= 0 && bytes.Equal(d.owed[last].block, block) {
		d.owed[last].times = min(d.owed[last].times+1, tableEntries)
		return
	}
	for len(d.owed) > 0 && d.owedEntries()-d.owed[0].adds*d.owed[0].times >= tableEntries {
		d.owed = d.owed[1:]
	}
	d.owed = append(d.owed, debt{bytes.Clone(block), d.use.adds, 1})
}

func (d *headerDecoder) pay() error {
	for _, debt := range d.owed {
		for range debt.times {
			if err := d.read(debt.block); err != nil {
				return err
			}
		}
	}
	d.owed = d.owed[:0]
	return nil
}

// tableUse is what a block does with the dynamic table.
type tableUse struct {
	reads bool
	adds  int
}

// scanBlock walks a block's fields without decoding them (RFC 7541, section 6).
// A change of the table's size, and anything malformed, counts as reading and adding.
func scanBlock(block []byte) (use tableUse) {
	unsure := tableUse{reads: true, adds: 1}
	integer := func(mask byte) (uint64, bool) {
		if len(block) == 0 {
			return 0, false
		}
		value, rest, n := uint64(block[0]&mask), uint64(0), 0
		if value == uint64(mask) {
			if rest, n = binary.Uvarint(block[1:]); n <= 0 || rest > maxHead {
				return 0, false
			}
		}
		block = block[1+n:]
		return value + rest, true
	}
	for len(block) > 0 {
		mask, literals := byte(0x0f), 1
		switch first := block[0]; {
		case first&0x80 != 0:
			mask, literals = 0x7f, 0
		case first&0x40 != 0:
			mask = 0x3f
			use.adds++
		case first&0x20 != 0:
			return unsure
		}
		index, ok := integer(mask)
		if use.reads = use.reads || index > staticEntries; index == 0 {
			literals++ // the name too
		}
		for ; ok && literals > 0; literals-- {
			var length uint64
			length, ok = integer(0x7f)
			ok = ok && length <= uint64(len(block))
			block = block[min(length, uint64(len(block))):]
		}
		if !ok {
			return unsure
		}
	}
	return use
}
