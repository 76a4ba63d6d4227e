package wire

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"

	"golang.org/x/net/http2"

	"perflab/analysis/result"
)

const h2ReadBuffer = 8 << 10

var (
	errNoStatus   = failf(result.FailBadResponse, "the response has no valid :status")
	errBodyLength = failf(result.FailCutShort, "the body's size differs from its Content-Length")
	errPush       = failf(result.FailBadResponse, "the server pushed a stream although push is off")
)

// h2reader is the goroutine that reads a connection's frames and ends its streams.
type h2reader struct {
	conn    *h2conn
	framer  *http2.Framer
	headers headerDecoder
	// block gathers a header block that spans frames; endsStream comes from the first of them.
	block      []byte
	endsStream bool
	unacked    uint32
}

func newH2Reader(conn *h2conn, src *bufio.Reader) *h2reader {
	r := &h2reader{conn: conn, framer: http2.NewFramer(nil, src)}
	r.framer.SetReuseFrames()
	r.framer.SetMaxReadFrameSize(defaultFrameSize)
	r.headers.init(conn.wanted)
	return r
}

// readPreface reads the SETTINGS frame with which a server begins.
func (r *h2reader) readPreface() error {
	frame, err := r.framer.ReadFrame()
	if err != nil {
		return err
	}
	settings, ok := frame.(*http2.SettingsFrame)
	if !ok {
		return io.ErrUnexpectedEOF
	}
	r.conn.mu.Lock()
	defer r.conn.flushAndUnlock()
	return r.onSettings(settings)
}

func (r *h2reader) run() {
	c := r.conn
	for {
		frame, err := r.framer.ReadFrame()
		c.mu.Lock()
		if err == nil {
			err = r.handle(frame)
		} else if bad, ok := errors.AsType[http2.StreamError](err); ok {
			if s := c.stream(bad.StreamID); s != nil {
				c.cancel(s, &failure{result.FailBadResponse, bad})
			}
			err = nil
		}
		c.mu.Unlock()
		if err != nil {
			c.fail(err)
			return
		}
	}
}

// handle acts on one frame, with the connection locked. An error ends the connection.
func (r *h2reader) handle(frame http2.Frame) error {
	c := r.conn
	s := c.stream(frame.Header().StreamID)
	if s != nil {
		s.x.BytesIn += frameHeaderSize + int64(frame.Header().Length)
	}
	switch f := frame.(type) {
	case *http2.DataFrame:
		r.onData(s, f)
	case *http2.HeadersFrame:
		r.block, r.endsStream = r.block[:0], f.StreamEnded()
		return r.onHeaders(s, f.HeaderBlockFragment(), f.HeadersEnded())
	case *http2.ContinuationFrame:
		return r.onHeaders(s, f.HeaderBlockFragment(), f.HeadersEnded())
	case *http2.RSTStreamFrame:
		r.onReset(s, f.ErrCode)
	case *http2.WindowUpdateFrame:
		r.onWindowUpdate(s, f)
	case *http2.SettingsFrame:
		return r.onSettings(f)
	case *http2.PingFrame:
		if !f.IsAck() {
			_ = c.framer.WritePing(true, f.Data)
		}
	case *http2.GoAwayFrame:
		r.onGoAway(f.LastStreamID)
	case *http2.PushPromiseFrame:
		return errPush
	}
	return nil
}

func (r *h2reader) onHeaders(s *h2stream, fragment []byte, complete bool) error {
	if !complete || len(r.block) > 0 {
		if r.block = append(r.block, fragment...); len(r.block) > maxHead {
			return errHeadTooLong
		}
		fragment = r.block
	}
	if !complete {
		return nil
	}
	// The block is decoded even if its stream is gone, to keep the table in step with the server's.
	head, err := r.headers.decode(fragment)
	if err != nil || s == nil {
		return err
	}
	x := s.x
	if x.FirstByte == 0 {
		x.FirstByte = Now()
		r.conn.lastHeard = x.FirstByte
	}
	if x.Status < http.StatusOK { // otherwise these are trailers
		x.Status, s.length = head.status, head.length
		x.Header.reset()
	}
	for _, field := range head.noted {
		note(&x.Header, field.Name, field.Value)
	}
	switch {
	case x.Status < http.StatusContinue:
		r.conn.cancel(s, errNoStatus)
	case r.endsStream:
		r.complete(s)
	}
	return nil
}

func (r *h2reader) onData(s *h2stream, f *http2.DataFrame) {
	r.acknowledge(0, &r.unacked, f.Length)
	if s == nil {
		return
	}
	s.x.keep(f.Data(), s.req.Keep)
	if f.StreamEnded() {
		r.complete(s)
	} else {
		r.acknowledge(s.id, &s.unacked, f.Length)
	}
}

// acknowledge reopens a receive window once half of it is used.
func (r *h2reader) acknowledge(id uint32, unacked *uint32, n uint32) {
	if *unacked += n; *unacked >= receiveWindow/2 {
		_ = r.conn.framer.WriteWindowUpdate(id, *unacked)
		*unacked = 0
	}
}

func (r *h2reader) complete(s *h2stream) {
	c, x := r.conn, s.x
	x.Done = Now()
	c.answered, c.lastHeard = true, x.Done
	bodiless := s.req.bodiless || x.Status == http.StatusNoContent || x.Status == http.StatusNotModified
	switch {
	case x.Status < http.StatusOK:
		c.cancel(s, errNoStatus)
	case s.length >= 0 && s.length != x.BodySize && !bodiless:
		c.cancel(s, errBodyLength)
	case len(s.unsent) > 0:
		c.cancel(s, nil) // the server answered before the upload ended
	default:
		c.advance(s)
	}
}

func (r *h2reader) onReset(s *h2stream, code http2.ErrCode) {
	switch {
	case s == nil:
	case code == http2.ErrCodeRefusedStream && s.x.FirstByte == 0: // a reply that has begun belies the refusal
		r.conn.end(s, errUnprocessed)
	default:
		r.conn.end(s, failf(result.FailStreamReset, "the server reset the stream: %v", code))
	}
}

func (r *h2reader) onGoAway(lastProcessed uint32) {
	c, reason := r.conn, errLeftOver
	if lastProcessed == 0 {
		reason = errUnprocessed
	}
	c.retire()
	for _, s := range slices.Clone(c.streams) {
		if s.id > lastProcessed {
			c.end(s, reason)
		}
	}
}

func (r *h2reader) onWindowUpdate(s *h2stream, f *http2.WindowUpdateFrame) {
	if s != nil {
		s.window += int64(f.Increment)
	} else if f.StreamID == 0 {
		r.conn.window += int64(f.Increment)
	}
	r.resumeUploads()
}

func (r *h2reader) resumeUploads() {
	for _, s := range r.conn.streams {
		r.conn.writeBody(s)
	}
}

func (r *h2reader) onSettings(f *http2.SettingsFrame) error {
	if f.IsAck() {
		return nil
	}
	c := r.conn
	err := f.ForeachSetting(func(setting http2.Setting) error {
		if err := setting.Valid(); err != nil {
			return err
		}
		switch setting.ID {
		case http2.SettingMaxConcurrentStreams:
			c.maxStreams = setting.Val
		case http2.SettingMaxFrameSize:
			c.maxFrame = int(setting.Val)
		case http2.SettingHeaderTableSize:
			c.encoder.SetMaxDynamicTableSize(setting.Val)
			c.repeatable = nil
		case http2.SettingInitialWindowSize:
			for _, s := range c.streams {
				s.window += int64(setting.Val) - c.initialWindow
			}
			c.initialWindow = int64(setting.Val)
		default:
		}
		return nil
	})
	_ = c.framer.WriteSettingsAck()
	r.resumeUploads()
	return err
}
