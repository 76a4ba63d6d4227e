package wire

import "time"

// Events says when the server-sent events of a reply came.
type Events struct {
	Count       int64
	First, Last time.Duration
	// Gaps are the times between the first of them, up to mostGaps.
	Gaps []time.Duration

	// column counts the bytes of the line so far. The line may still be a data field while isData holds.
	column          int
	isData, hasData bool
	afterReturn     bool
	// bytesBefore counts up to the length of the byte order mark that a stream may start with.
	bytesBefore int
}

const mostGaps = 1 << 14

func (e *Events) reset() { *e = Events{Gaps: e.Gaps[:0]} }

// scan finds the ends of events as the HTML standard defines them: a blank line after at least one field of data.
func (e *Events) scan(piece []byte) {
	const field, bom = "data", "\ufeff"
	now := Now()
	for _, c := range piece {
		skip := c == '\n' && e.afterReturn
		e.afterReturn = c == '\r'
		switch {
		case skip:
		case e.bytesBefore < len(bom) && c == bom[e.bytesBefore]:
			e.bytesBefore++
			continue
		case c != '\n' && c != '\r':
			if e.column < len(field) {
				e.isData = c == field[e.column] && (e.column == 0 || e.isData)
			} else if e.column == len(field) {
				e.isData = e.isData && c == ':'
			}
			e.column++
		case e.column > 0:
			e.hasData, e.column = e.hasData || e.isData && e.column >= len(field), 0
		case e.hasData:
			e.hasData = false
			e.add(now)
		}
		e.bytesBefore = len(bom)
	}
}

func (e *Events) add(now time.Duration) {
	if e.Count++; e.Count == 1 {
		e.First = now
	} else if len(e.Gaps) < mostGaps {
		e.Gaps = append(e.Gaps, now-e.Last)
	}
	e.Last = now
}
