// Package logs turns lines into records, records into patterns, and patterns
// into a root cause. A Stream does the first, and a Digest the rest.
package logs

import (
	"strings"
	"time"

	"perflab/analysis/result"
)

// Instant is a time in nanoseconds since 1970. Zero is no time.
type Instant int64

// InstantOf gives zero for the zero time.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixNano())
}

// Time gives the zero time for what is no date.
func (i Instant) Time() time.Time {
	if !i.dated() {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).UTC()
}

// dated is false for zero, and for the byte offsets that order a log without any date.
func (i Instant) dated() bool { return i >= 1e16 }

// Origin is one run of lines: a file, a part of one, or one writer in a remote system.
type Origin struct {
	Name string
	// Zone is that of times which name none.
	Zone *time.Location
	// Written is a time that no line is later than. It gives the year to dates without one.
	Written time.Time
	// Offset is where the run starts in its file.
	Offset int64
	// Numbered says that LinesBefore is known. Both may be set until the result is asked for.
	Numbered    bool
	LinesBefore int64
}

// Record is one event, with the lines that continue it. Its strings share memory
// with a large buffer, so one that is kept has to be cloned.
type Record struct {
	Origin *Origin
	// Line counts from 1 within the origin, and Offset from the start of the file.
	Line, Offset int64
	// Time is the record's own. Near is that, or else the time of the record before it.
	Time, Near Instant
	Level      result.LogLevel
	// Status is that of the HTTP response that the record reports, if it does.
	Status  int
	Message string
	// Route is the method and path of an access line.
	Route string
	// Detail holds the lines after the first, or the error and stack fields.
	Detail string
	// Head is the first line as it was written, without its wrapper.
	Head string
	// Cut says that a part of a very long record is missing.
	Cut bool
	// Doubts are what had to be assumed about Time.
	Doubts Doubt

	format format
}

// Doubt is a set of assumptions about a time.
type Doubt uint8

// The assumptions.
const (
	NoZone Doubt = 1 << iota
	DayOrMonthFirst
)

// format is what the lines after a record's first depend on.
type format uint8

const (
	bare      format = iota // nothing was recognised
	plainText               // a time or a level leads the message
	closed                  // JSON, logfmt or an access line, which say all in one line
	addendum                // PostgreSQL's DETAIL and its like, which belong to the record before
	slowQuery               // MySQL's slow log
)

// Mentions reports whether the record holds text, which is in lower case, in any case.
func (r *Record) Mentions(text string) bool {
	return containsFold(r.Head, text) || containsFold(r.Detail, text) || containsFold(r.Message, text)
}

func containsFold(s, lower string) bool {
	if lower == "" || lower[0] >= 0x80 {
		return strings.Contains(strings.ToLower(s), lower)
	}
	for i := 0; i+len(lower) <= len(s); i++ {
		if s[i]|0x20 == lower[0]|0x20 && strings.EqualFold(s[i:i+len(lower)], lower) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

func trimBlanks(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	return s
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
