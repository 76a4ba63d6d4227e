package wire

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"sync"
	"time"

	"perflab/analysis/result"
)

const (
	readBuffer = 4 << 10
	// maxHead bounds a response's status lines and headers, and again its trailers.
	maxHead  = 1 << 20
	untilEOF = math.MaxInt64
)

// bulkBuffers serve long bodies, so that each connection's own buffer stays small.
var bulkBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// parser reads HTTP/1.x responses in constant memory, and allocates nothing for one.
type parser struct {
	src io.Reader
	// skip drops bytes without copying them, where the source can.
	skip       func(n int) (int, error)
	buf        []byte
	start, end int // the unread part of buf
	budget     int // bytes left for lines
	x          *Exchange
	reads      int  // how many the response has taken
	dry        bool // forbids reading
}

// framing is what the headers say about the end of the body and of the connection.
type framing struct {
	length    int64 // -1 when not given
	encoded   bool  // there is a Transfer-Encoding
	chunked   bool
	closes    bool
	keepAlive bool
}

func (p *parser) attach(src io.Reader) {
	if len(p.buf) != readBuffer {
		p.buf = make([]byte, readBuffer)
	}
	p.src, p.skip, p.start, p.end = src, nil, 0, 0
}

// readResponse reads one final response into x, and reports whether the connection can carry another.
func (p *parser) readResponse(req *Request, x *Exchange) (reusable bool, err error) {
	p.x, p.reads, p.budget = x, min(p.end-p.start, 1), maxHead
	var f framing
	for x.Status < http.StatusOK && x.Status != http.StatusSwitchingProtocols {
		x.Header.reset()
		if f, err = p.recallOrReadHead(req); err != nil {
			return false, err
		}
	}
	switch {
	case x.Status == http.StatusSwitchingProtocols:
		f.closes = true
	case req.bodiless || x.Status == http.StatusNoContent || x.Status == http.StatusNotModified:
	case f.chunked:
		err = p.readChunks(req.Keep)
	case f.length >= 0 && !f.encoded:
		err = p.readBody(f.length, req.Keep)
	default:
		f.closes = true
		if err = p.readBody(untilEOF, req.Keep); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if x.Done = x.FirstByte; p.reads > 1 {
		x.Done = Now()
	}
	// Bytes past the end of the response would be taken for the next one.
	return !f.closes && p.start == p.end, err
}

// knownHead is a status line and headers, and what they mean.
type knownHead struct {
	raw     []byte
	status  int
	framing framing
	learnt  time.Duration
}

// recallOrReadHead spares the parsing when a server repeats its headers byte
// for byte, as most do within each second of their Date.
func (p *parser) recallOrReadHead(req *Request) (framing, error) {
	// A server whose headers always differ costs one copy in this time.
	const relearnAfter = 20 * time.Millisecond
	if p.start == p.end {
		if err := p.fill(); err != nil {
			return framing{}, err
		}
	}
	known := req.knownHead.Load()
	if known != nil && bytes.HasPrefix(p.buf[p.start:p.end], known.raw) && len(known.raw) <= p.budget {
		p.start, p.budget, p.x.Status = p.start+len(known.raw), p.budget-len(known.raw), known.status
		return known.framing, nil
	}
	start, reads := p.start, p.reads
	f, err := p.readHead()
	if err == nil && p.reads == reads && p.x.Header.empty() && (known == nil || p.x.FirstByte-known.learnt > relearnAfter) {
		req.knownHead.Store(&knownHead{bytes.Clone(p.buf[start:p.start]), p.x.Status, f, p.x.FirstByte})
	}
	return f, err
}

func (p *parser) readHead() (framing, error) {
	f := framing{length: -1}
	old, err := p.readStatus()
	for err == nil {
		var line []byte
		if line, err = p.line(); len(line) == 0 {
			break
		}
		err = p.readField(line, &f)
	}
	f.closes = f.closes || old && !f.keepAlive
	return f, err
}

// readStatus reads "HTTP/1.1 200 OK", and reports whether the version is 1.0.
func (p *parser) readStatus() (old bool, err error) {
	const prefix = "HTTP/1."
	// Judging the first bytes spares the wait for a line end that another protocol never sends.
	for {
		unread := p.buf[p.start:p.end]
		if len(unread) > 0 && (unread[0] == '\r' || unread[0] == '\n') && p.budget > 0 {
			p.start, p.budget = p.start+1, p.budget-1 // left over from a sloppy earlier response
			continue
		}
		if n := min(len(unread), len(prefix)); string(unread[:n]) != prefix[:n] {
			return false, p.notHTTP(unread)
		} else if n == len(prefix) {
			break
		}
		if err := p.fill(); err != nil {
			return false, err
		}
	}
	line, err := p.line()
	if err != nil {
		return false, err
	}
	if len(line) < len("HTTP/1.1 200") || line[7]-'0' > 9 || line[8] != ' ' {
		return false, p.notHTTP(line)
	}
	code := trim(line[9:])
	status, ok := decimal(code[:min(len(code), 3)])
	if !ok || status < http.StatusContinue || len(code) > 3 && code[3] != ' ' {
		return false, p.notHTTP(line)
	}
	p.x.Status = int(status)
	return line[7] == '0', nil
}

// notHTTP keeps what came as the body, where the samples of a result show it.
func (p *parser) notHTTP(reply []byte) error {
	p.x.keep(reply, readBuffer/8)
	return errNotHTTP
}

var (
	errNotHTTP     = failf(result.FailBadResponse, "the reply is not HTTP/1.x")
	errHeaderLine  = failf(result.FailBadResponse, "a header line has no colon")
	errLength      = failf(result.FailBadResponse, "the Content-Length is not one whole number")
	errChunk       = failf(result.FailBadResponse, "the chunked body is malformed")
	errHeadTooLong = failf(result.FailBadResponse, "the headers are longer than 1 MiB")
)

func (p *parser) readField(line []byte, f *framing) error {
	if line[0] == ' ' || line[0] == '\t' {
		return nil // the folded rest of the header before
	}
	colon := bytes.IndexByte(line, ':')
	if colon < 0 {
		return errHeaderLine
	}
	name, value := line[:colon], trim(line[colon+1:])
	switch {
	case is(name, "content-length"):
		length, ok := decimal(value)
		if !ok || f.length >= 0 && f.length != length {
			return errLength
		}
		f.length = length
	case is(name, "connection"):
		if is(value, "keep-alive") {
			f.keepAlive = true
		} else {
			f.closes = f.closes || contains(value, "close")
			f.keepAlive = f.keepAlive || contains(value, "keep-alive")
		}
	case is(name, "transfer-encoding"):
		f.encoded = !is(value, "identity")
		f.chunked = is(trim(value[bytes.LastIndexByte(value, ',')+1:]), "chunked")
	default:
		note(&p.x.Header, name, value)
	}
	return nil
}

func (p *parser) readChunks(keep int) error {
	for {
		p.budget = maxHead
		line, err := p.line()
		if err != nil {
			return err
		}
		size, ok := chunkSize(line)
		if !ok {
			return errChunk
		}
		if size == 0 {
			return p.readTrailers()
		}
		if err := p.readBody(size, keep); err != nil {
			return err
		}
		if line, err = p.line(); err != nil {
			return err
		} else if len(line) > 0 {
			return errChunk
		}
	}
}

func (p *parser) readTrailers() error {
	for {
		line, err := p.line()
		if len(line) == 0 {
			return err
		}
		if name, value, ok := bytes.Cut(line, []byte{':'}); ok {
			note(&p.x.Header, name, trim(value))
		}
	}
}

// chunkSize reads the hexadecimal number before any extension.
func chunkSize(line []byte) (size int64, ok bool) {
	if end := bytes.IndexByte(line, ';'); end >= 0 {
		line = line[:end]
	}
	line = trim(line)
	for _, c := range line {
		digit := c - '0'
		if letter := (c | 0x20) - 'a'; letter < 6 {
			digit = letter + 10
		} else if digit > 9 {
			return 0, false
		}
		if size >= 1<<56 {
			return 0, false
		}
		size = size<<4 | int64(digit)
	}
	return size, len(line) > 0
}

// readBody consumes size bytes, of which x keeps the first.
func (p *parser) readBody(size int64, keep int) error {
	for {
		n := int(min(size, int64(p.end-p.start)))
		p.x.keep(p.buf[p.start:p.start+n], keep)
		p.start += n
		if size -= int64(n); size == 0 {
			return nil
		}
		for size > readBuffer && !p.dry && !p.x.Header.EventStream {
			n, err := p.readBulk(int(min(size, 1<<30)), keep)
			if size -= int64(n); size == 0 {
				return nil
			} else if n == 0 && err != nil {
				return err
			}
		}
		if err := p.fill(); err != nil {
			return err
		}
	}
}

// readBulk consumes up to limit bytes of a body, past the connection's buffer.
func (p *parser) readBulk(limit, keep int) (n int, err error) {
	x := p.x
	switch room := cap(x.Body) - len(x.Body); {
	case len(x.Body) >= keep && p.skip != nil:
		n, err = p.skip(limit)
		x.BodySize += int64(n)
	case room > readBuffer && keep-len(x.Body) >= room:
		n, err = p.src.Read(x.Body[len(x.Body):][:min(room, limit)])
		x.Body, x.BodySize = x.Body[:len(x.Body)+n], x.BodySize+int64(n)
	default:
		bulk := bulkBuffers.Get().(*[32 << 10]byte)
		n, err = p.src.Read(bulk[:min(len(bulk), limit)])
		x.keep(bulk[:n], keep)
		bulkBuffers.Put(bulk)
	}
	p.received(n)
	return n, err
}

// line returns the next line without its end. It is valid until the next read.
func (p *parser) line() ([]byte, error) {
	for searched := 0; ; {
		unread := p.buf[p.start:p.end]
		if i := bytes.IndexByte(unread[searched:], '\n'); i >= 0 {
			n := searched + i
			p.start += n + 1
			if p.budget -= n + 1; p.budget < 0 {
				return nil, errHeadTooLong
			}
			if n > 0 && unread[n-1] == '\r' {
				n--
			}
			return unread[:n], nil
		}
		if searched = len(unread); searched >= p.budget {
			return nil, errHeadTooLong
		}
		if err := p.fill(); err != nil {
			return nil, err
		}
	}
}

// fill reads at least one more byte, and keeps what is unread.
func (p *parser) fill() error {
	if p.dry {
		return errIncomplete
	}
	if p.start > 0 {
		p.start, p.end = 0, copy(p.buf, p.buf[p.start:p.end])
	}
	if p.end == len(p.buf) {
		p.buf = append(p.buf, make([]byte, len(p.buf))...)
	}
	for {
		n, err := p.src.Read(p.buf[p.end:])
		if n > 0 {
			p.end += n
			p.received(n)
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) received(n int) {
	if p.reads++; p.x.FirstByte == 0 {
		p.x.FirstByte = Now()
	}
	p.x.BytesIn += int64(n)
}

func trim(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	for len(b) > 0 && (b[len(b)-1] == ' ' || b[len(b)-1] == '\t') {
		b = b[:len(b)-1]
	}
	return b
}
