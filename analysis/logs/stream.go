package logs

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
)

const (
	// longestLine is where a line is cut, and also a record's detail.
	longestLine = 64 << 10
	// chunkSize is how much is read at once. A chunk becomes one string, which its records share.
	chunkSize = 4 * longestLine
)

// Stream joins the lines of one origin into records.
type Stream struct {
	origin *Origin
	visit  func(*Record)
	parser parser
	// lines and offset are those of the line at hand.
	lines, offset int64
	last          Instant

	// The open record is one of the two, and the line at hand is parsed into the other.
	records [2]Record
	open    *Record
	detail  []byte
	// traced says that the open record has reached a stack trace, and unfinished that a traceback still lacks its exception.
	traced, unfinished bool
	// parts holds the start of a split line, for standard output and for standard error.
	parts [2]splitLine
}

type splitLine struct {
	text         []byte
	line, offset int64
	time         Instant
}

// NewStream calls visit with each record, which is valid only during that call.
func NewStream(origin *Origin, visit func(*Record)) *Stream {
	return &Stream{origin: origin, visit: visit, parser: newParser(origin), offset: origin.Offset}
}

// Lines is how many the stream has taken.
func (s *Stream) Lines() int64 { return s.lines }

// ReadFrom takes all the lines of r, which is UTF-8.
func (s *Stream) ReadFrom(r io.Reader) (read int64, err error) {
	buffer := make([]byte, chunkSize)
	held, skipping := 0, false
	for err == nil {
		var n int
		n, err = r.Read(buffer[held:])
		data := buffer[:held+n]
		if read += int64(n); skipping { // the rest of a line that was cut
			end := bytes.IndexByte(data, '\n') + 1
			if skipping = end == 0; skipping {
				end = len(data)
			}
			s.offset, data = s.offset+int64(end), data[end:]
		}
		whole := bytes.LastIndexByte(data, '\n') + 1
		if rest := len(data) - whole; err != nil || rest > longestLine {
			whole, skipping = len(data), skipping || rest > 0
		}
		s.takeChunk(string(data[:whole]))
		held = copy(buffer, data[whole:])
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return read, err
}

func (s *Stream) takeChunk(chunk string) {
	coloured := strings.IndexByte(chunk, 0x1b) >= 0
	var w wrapped
	for chunk != "" {
		n := strings.IndexByte(chunk, '\n') + 1
		if n == 0 {
			n = len(chunk)
		}
		line := chunk[:min(n, longestLine)]
		for line != "" && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
			line = line[:len(line)-1]
		}
		if coloured {
			line = ansi.Strip(line)
		}
		s.lines++
		s.parser.unwrap(strings.TrimPrefix(line, "\ufeff"), &w)
		if s.takeWrapped(&w); n > longestLine && s.open != nil {
			s.open.Cut = true
		}
		s.offset, chunk = s.offset+int64(n), chunk[n:]
	}
}

// Entry takes a text of one or more lines from a system that knows its time, and perhaps its level.
func (s *Stream) Entry(at Instant, level result.LogLevel, text []byte) {
	for line := range strings.Lines(string(text)) {
		s.lines++
		s.takeWrapped(&wrapped{text: strings.TrimRight(line[:min(len(line), longestLine)], "\r\n"), time: at, level: level})
		if len(line) >= longestLine && s.open != nil {
			s.open.Cut = true
		}
	}
}

// Close hands over the last record.
func (s *Stream) Close() {
	for channel := range s.parts {
		if s.parts[channel].line > 0 {
			s.takeWrapped(&wrapped{channel: channel})
		}
	}
	s.flush()
}

// takeWrapped joins the parts of a line that a container's runtime has split.
func (s *Stream) takeWrapped(w *wrapped) {
	line, offset := s.lines, s.offset
	if part := &s.parts[w.channel]; w.partial || part.line > 0 {
		if part.line == 0 {
			part.line, part.offset, part.time = line, offset, w.time
		}
		if part.text = append(part.text, w.text[:min(len(w.text), longestLine-len(part.text))]...); w.partial {
			return
		}
		w.text, w.time, line, offset = string(part.text), part.time, part.line, part.offset
		*part = splitLine{text: part.text[:0]}
	}
	if w.time != 0 && strings.IndexByte(w.text, 0x1b) >= 0 {
		w.text = ansi.Strip(w.text)
	}
	if s.take(w, line, offset); len(w.text) == longestLine && s.open != nil {
		s.open.Cut = true
	}
}

func (s *Stream) take(w *wrapped, line, offset int64) {
	text := trimBlanks(w.text)
	indent := len(w.text) - len(text)
	if text == "" && (!w.syslog || s.traced) {
		return
	}
	next := &s.records[0]
	if next == s.open {
		next = &s.records[1]
	}
	// A level that is padded on the left indents a line by a space or two.
	indented := s.open != nil && indent > 0 && (!w.syslog || s.traced || isFrame(text))
	if *next = (Record{}); text != "" && (!indented || indent <= 2 && w.text[0] == ' ') {
		s.parser.parse(text, next)
	}
	if s.open != nil && s.continues(text, next, indented) {
		s.extend(w.text, text, next)
		return
	}
	s.flush()
	if next.Time == 0 && next.format != closed {
		s.markTrouble(text, next)
	}
	if w.time != 0 && (w.doubts == 0 || next.Time == 0) {
		next.Time, next.Doubts = w.time, w.doubts
	}
	if next.Level == 0 {
		next.Level = w.level
	}
	next.Origin, next.Line, next.Offset = s.origin, line, offset
	s.open = next
}

// markTrouble gives a level to a crash or an exception that no logger has written.
func (s *Stream) markTrouble(text string, r *Record) {
	level := crashLevel(text)
	if s.unfinished = strings.HasPrefix(text, traceback); level == 0 && (s.unfinished || exceptionType(text) != "") {
		level = result.LogError
	}
	if level != 0 {
		r.Level, r.Message, r.format, s.traced = level, text, bare, true
	}
}

// continues reports whether a line, which has been parsed into next, belongs to the open record.
func (s *Stream) continues(text string, next *Record, indented bool) bool {
	open := s.open
	switch {
	case open.format == slowQuery:
		return next.format != slowQuery || len(s.detail) == 0 && strings.HasPrefix(open.Head, "# Time") && strings.HasPrefix(text, "# User")
	case next.format == addendum:
		return true
	case next.Time != 0 || next.format == closed && !indented:
		return false
	case indented:
		return true
	case next.format == slowQuery || crashLevel(text) != 0 && len(s.detail)+len(open.Message) > 0 && !strings.HasPrefix(open.Message, "runtime: "):
		return false
	case s.unfinished || joinsTrace(text):
		return true
	case strings.HasPrefix(text, traceback):
		return s.traced && bytes.HasSuffix(s.detail, []byte(":\n")) || !s.traced && open.format != closed && (open.Level == 0 || open.Level >= result.LogWarn)
	case exceptionType(text) != "":
		// After a whole trace, or after a line that says all, it is a new one.
		return !s.traced && open.format != closed && (open.Level >= result.LogWarn || open.Level == 0 || strings.Contains(exceptionType(text), "."))
	case next.format != bare:
		return isJavaUtilHeader(open) && len(s.detail) == 0
	default:
		// The lines of a message, the functions of a Go stack, and the later lines of an exception's text.
		return s.traced && open.format != closed && (open.format != bare || open.Level == result.LogFatal || strings.HasSuffix(text, ")")) ||
			open.format == plainText && (open.Message == "" || len(s.detail) > 0 || strings.HasSuffix(open.Message, ":") || isCommandLog(open.Message))
	}
}

// isJavaUtilHeader knows the first of the two lines that java.util.logging writes: a time, a class and a method.
func isJavaUtilHeader(r *Record) bool {
	return r.Level == 0 && r.Time != 0 && strings.Count(r.Message, " ") <= 1 && (strings.Contains(r.Head, "AM ") || strings.Contains(r.Head, "PM "))
}

func (s *Stream) extend(line, text string, parsed *Record) {
	open := s.open
	switch {
	case parsed.format == addendum:
		line = parsed.Message
	case parsed.Level != 0 && len(s.detail) == 0 && isJavaUtilHeader(open):
		open.Level, open.Message = parsed.Level, parsed.Message
		return
	case open.Message == "": // .NET puts the message on a line of its own, after any scopes
		if !strings.HasPrefix(text, "=> ") {
			open.Message = text
		}
		return
	}
	frame := isFrame(text)
	if strings.HasPrefix(text, traceback) {
		s.unfinished = true
	} else if len(line) == len(text) {
		s.unfinished = false
	}
	s.traced = s.traced || frame || s.unfinished || strings.HasPrefix(text, "goroutine ")
	// Frames go first, because the innermost cause comes last.
	if len(s.detail)+len(line) > 2*longestLine || frame && len(s.detail) > longestLine {
		open.Cut = true
		return
	}
	s.detail = append(append(s.detail, line...), '\n')
}

func (s *Stream) flush() {
	r := s.open
	if r == nil {
		return
	}
	if len(s.detail) > 0 {
		r.Detail = strings.Trim(r.Detail+"\n"+string(s.detail), "\n")
	}
	if r.format == slowQuery {
		s.parser.finishSlowQuery(r)
	}
	for n := len(r.Message); n > 0 && isBlank(r.Message[n-1]); n-- {
		r.Message = r.Message[:n-1]
	}
	if r.Level == 0 && s.traced {
		if r.Level = result.LogError; strings.Contains(r.Detail, "\nNode.js v") {
			r.Level = result.LogFatal
		}
	}
	if r.Time != 0 {
		s.last = r.Time
	}
	r.Near = s.last
	s.visit(r)
	s.open, s.detail, s.traced, s.unfinished = nil, s.detail[:0], false, false
}
