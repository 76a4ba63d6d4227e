package wire

import (
	"bytes"
	"iter"
)

// Header holds the few response headers that results report. Each is empty
// when the response lacks it.
type Header struct {
	Encoding     []byte
	Location     []byte
	ServerTiming []byte
	TraceID      []byte
	// CacheHit is the header, with its name, which shows that a cache answered.
	CacheHit []byte
	// EventStream says that the body is server-sent events.
	EventStream bool

	// Wanted names more headers to keep, in lower case, or is AllHeaders. It lasts from one response to the next.
	Wanted []string
	// kept has a line for each of them: its name, a colon and its value.
	kept []byte
}

// AllHeaders is wanted by those who show a response.
var AllHeaders = []string{"*"}

// All gives the name and the value of each wanted header. They are valid until the next request.
func (h *Header) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for line := range bytes.Lines(h.kept) {
			if name, value, _ := bytes.Cut(line[:len(line)-1], []byte{':'}); !yield(name, value) {
				return
			}
		}
	}
}

// Get gives the first value of a wanted header, by its name in lower case.
func (h *Header) Get(lower string) ([]byte, bool) {
	for name, value := range h.All() {
		if is(name, lower) {
			return value, true
		}
	}
	return nil, false
}

// maxKeptValue bounds each of a Header's fields.
const maxKeptValue = 8 << 10

func (h *Header) reset() {
	h.Encoding, h.Location, h.ServerTiming = h.Encoding[:0], h.Location[:0], h.ServerTiming[:0]
	h.TraceID, h.CacheHit, h.kept, h.EventStream = h.TraceID[:0], h.CacheHit[:0], h.kept[:0], false
}

func (h *Header) empty() bool {
	return len(h.Encoding)+len(h.Location)+len(h.ServerTiming)+len(h.TraceID)+len(h.CacheHit)+len(h.kept) == 0 && !h.EventStream
}

// text lets HTTP/1.1's bytes and HPACK's strings share code without a copy.
type text interface{ string | []byte }

// note keeps a header if results report it. Most are dismissed by their first letter.
func note[T text](h *Header, name, value T) {
	for _, wanted := range h.Wanted {
		if (is(name, wanted) || wanted == AllHeaders[0]) && len(h.kept)+len(value) < 8*maxKeptValue {
			h.kept = append(append(append(append(h.kept, name...), ':'), value...), '\n')
			break
		}
	}
	if len(name) < len("age") || len(value) > maxKeptValue {
		return
	}
	switch name[0] | 0x20 {
	case 'a':
		if is(name, "age") && !is(value, "0") {
			noteCacheHit(h, name, value)
		}
	case 'c':
		switch {
		case is(name, "content-encoding"):
			h.Encoding = appendToList(h.Encoding, value)
		case is(name, "content-type"):
			h.EventStream = is(value[:min(len(value), len("text/event-stream"))], "text/event-stream")
		case (is(name, "cf-cache-status") || is(name, "cache-status")) && saysHit(value):
			noteCacheHit(h, name, value)
		}
	case 'l':
		if is(name, "location") {
			h.Location = append(h.Location[:0], value...)
		}
	case 'r':
		if is(name, "request-id") {
			h.TraceID = append(h.TraceID[:0], value...)
		}
	case 's':
		if is(name, "server-timing") {
			h.ServerTiming = appendToList(h.ServerTiming, value)
		}
	case 't':
		if is(name, "traceparent") || is(name, "traceresponse") || is(name, "trace-id") {
			h.TraceID = append(h.TraceID[:0], value...)
		}
	case 'x':
		switch {
		case is(name, "x-request-id"), is(name, "x-trace-id"), is(name, "x-correlation-id"),
			is(name, "x-b3-traceid"), is(name, "x-amzn-trace-id"), is(name, "x-cloud-trace-context"):
			h.TraceID = append(h.TraceID[:0], value...)
		case contains(name, "cache") && saysHit(value):
			noteCacheHit(h, name, value)
		}
	}
}

// saysHit finds a word that ends in "hit", as in TCP_HIT and RefreshHit, and not a cache named "white".
func saysHit[T text](value T) bool {
	for end := len("hit"); end <= len(value); end++ {
		if is(value[end-len("hit"):end], "hit") && (end == len(value) || (value[end]|0x20)-'a' >= 26) {
			return true
		}
	}
	return false
}

func noteCacheHit[T text](h *Header, name, value T) {
	h.CacheHit = append(append(append(h.CacheHit[:0], name...), ": "...), value...)
}

func appendToList[T text](list []byte, value T) []byte {
	if len(list)+len(value) > maxKeptValue {
		return list
	}
	if len(list) > 0 {
		list = append(list, ',')
	}
	return append(list, value...)
}

// is compares s with a lower-case word, ignoring ASCII case.
func is[T text](s T, lower string) bool {
	if len(s) != len(lower) {
		return false
	}
	for i := range len(lower) {
		c := s[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != lower[i] {
			return false
		}
	}
	return true
}

func contains[T text](s T, lower string) bool {
	for i := 0; i+len(lower) <= len(s); i++ {
		if is(s[i:i+len(lower)], lower) {
			return true
		}
	}
	return false
}

// decimal reads digits only, and at most 18 of them, so that it cannot overflow.
func decimal[T text](s T) (int64, bool) {
	if len(s) == 0 || len(s) > 18 {
		return 0, false
	}
	var n int64
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	return n, true
}
