package logs

import (
	"strings"

	"perflab/analysis/result"
	"perflab/analysis/statement"
)

// Selection says which records count.
type Selection struct {
	// From and Until are the window, which includes From only. A zero leaves that side open.
	From, Until Instant
	// Level is the mildest that counts. A record without one counts as info.
	Level result.LogLevel
	// Text is in lower case.
	Text string
}

// place gives the time at which a record counts, which is zero if it has none in a log that needs one.
func (s *Selection) place(r *Record) Instant {
	if r.Near == 0 && s.From == 0 && s.Until == 0 {
		return Instant(r.Offset + r.Line)
	}
	return r.Near
}

// Unfiltered is the same window with all its records.
func (s *Selection) Unfiltered() Selection { return Selection{From: s.From, Until: s.Until} }

// Filters reports whether some records of the window may not count.
func (s *Selection) Filters() bool { return *s != s.Unfiltered() }

func (s *Selection) passes(r *Record) bool {
	level := r.Level
	if level == 0 {
		level = result.LogInfo
	}
	return level >= s.Level && (s.Text == "" || r.Mentions(s.Text))
}

// Holds reports whether r is in the window and passes the filters.
func (s *Selection) Holds(r *Record) bool {
	at := s.place(r)
	return at != 0 && at >= s.From && (s.Until == 0 || at < s.Until) && s.passes(r)
}

// Digest sums records up in bounded memory. Those before the window are what it is compared with.
// Several can work side by side, and then be merged.
type Digest struct {
	selection Selection
	// tables has one for routine and one for trouble, so that a flood of the first cannot crowd out the second.
	tables [2]table
	shaper shaper
	// all counts every record, whatever the filters.
	all            history
	oldest, newest Instant
	undated, cut   int64
	// answered counts the records of the window that have a status.
	answered int64
	doubts   Doubt
	zone     string
	sql      statement.Tally
}

// NewDigest starts an empty one.
func NewDigest(selection Selection) *Digest { return &Digest{selection: selection} }

// Add takes one record.
func (d *Digest) Add(r *Record) {
	at := d.selection.place(r)
	during := at >= d.selection.From
	if r.Time != 0 {
		d.noteTime(r)
	} else if at == 0 || during && (d.selection.Until == 0 || at < d.selection.Until) {
		d.undated++
	}
	if at == 0 || d.selection.Until != 0 && at >= d.selection.Until {
		return
	}
	if during {
		d.all.during.add(at)
	} else {
		d.all.before.add(at)
	}
	if !d.selection.passes(r) {
		return
	}
	k := d.keyOf(r)
	t := d.tableFor(k.class)
	s := t.find(d.shaper.key)
	if s == nil {
		s = d.newShape(t, k)
	}
	s.compare(k.text, d.shaper.values)
	s.count(at, during, r, k.cause)
	if k.level >= result.LogWarn && !k.route {
		if name := peerIn(k.text, d.shaper.values); name != "" {
			if p := s.peerNamed(name); p != nil {
				p.count(at, during, r, k.cause)
			}
		}
	}
	if during {
		d.tally(r, k)
	}
	t.makeRoom()
}

func (d *Digest) noteTime(r *Record) {
	if d.oldest == 0 || r.Time < d.oldest {
		d.oldest = r.Time
	}
	d.newest = max(d.newest, r.Time)
	if r.Doubts&^d.doubts != 0 {
		d.doubts, d.zone = d.doubts|r.Doubts, zoneName(r.Origin.Zone, r.Time)
	}
}

func (d *Digest) tally(r *Record, k keyed) {
	if r.Cut {
		d.cut++
	}
	if r.Status > 0 {
		d.answered++
	}
	if k.query.sql != "" {
		d.sql.Add(k.query.sql, k.query.executions, k.query.ms)
	}
}

func (h *history) count(at Instant, during bool, r *Record, cause Cause) {
	part, first := &h.before, &h.earliest
	if during {
		part, first = &h.during, &h.example
	}
	if part.total == 0 || at < part.first {
		*first = specimenOf(r, cause)
	}
	part.add(at)
}

// keyed is what was worked out on the way to a record's key, which is left in the shaper.
type keyed struct {
	class
	text  string
	cause Cause
	query query
}

// classWidth is that of a key's first word, with its space.
const classWidth = 5

func (d *Digest) keyOf(r *Record) keyed {
	k := keyed{class: class{level: r.Level, route: r.Route != ""}, text: r.Message}
	if k.route || r.Status >= 500 {
		k.status = r.Status
	}
	var isQuery bool
	if k.route {
		k.text = r.Route
	} else if k.query, isQuery = queryOf(r); !isQuery {
		if k.query.sql = ""; r.Detail != "" || r.Level >= result.LogError {
			k.cause = causeOf(r)
			k.text = withCause(r.Message, k.cause.Text)
		}
	}
	k.text = prefix(k.text, longestText)
	d.shaper.key = append(d.shaper.key[:0], "     "[:classWidth]...)
	d.shaper.shape(k.text, k.route)
	if !k.route && k.status == 0 {
		k.status = d.shaper.status
	}
	k.mark(d.shaper.key)
	return k
}

// mark writes the class over the start of a key.
func (c class) mark(key []byte) {
	key[0], key[1], key[2], key[3] = 'A'+byte(c.level), 'A'+byte(c.status>>5), 'A'+byte(c.status&31), 'm'
	if c.route {
		key[3] = 'r'
	}
}

func (d *Digest) tableFor(c class) *table {
	if c.level >= result.LogWarn || c.status >= 500 {
		return &d.tables[1]
	}
	return &d.tables[0]
}

// otherKey is that of the records of a class for which there is no room.
func otherKey(key []byte) string { return string(key[:classWidth]) + otherText + " " }

func (d *Digest) newShape(t *table, k keyed) *shape {
	if !t.admits(d.shaper.key) {
		key := otherKey(d.shaper.key)
		if t.shapes[key] == nil {
			t.put(&shape{key: key, class: k.class, text: otherText, varied: ^uint64(0)})
		}
		return t.shapes[key]
	}
	s := &shape{key: string(d.shaper.key), class: k.class, text: strings.Clone(k.text), values: append([]span(nil), d.shaper.values...)}
	t.put(s)
	return s
}

// Merge takes over all that other holds, and leaves it empty.
func (d *Digest) Merge(other *Digest) {
	for i := range d.tables {
		for _, s := range other.tables[i].sorted() {
			d.tables[i].put(s)
		}
	}
	d.all.merge(&other.all)
	if d.oldest == 0 || other.oldest != 0 && other.oldest < d.oldest {
		d.oldest = other.oldest
	}
	if d.zone == "" {
		d.zone = other.zone
	}
	d.newest, d.doubts = max(d.newest, other.newest), d.doubts|other.doubts
	d.undated, d.cut, d.answered = d.undated+other.undated, d.cut+other.cut, d.answered+other.answered
	d.sql.Merge(&other.sql)
	*other = Digest{selection: other.selection}
}
