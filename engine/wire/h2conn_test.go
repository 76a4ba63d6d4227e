package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"perflab/analysis/result"
)

// status200 is a header block of one static entry.
var status200 = []byte{0x88}

// h2peer is a scripted server's end of a connection. Its writes fail only once the client has gone, which the next read reports.
type h2peer struct {
	*http2.Framer
	conn net.Conn
}

func greet(conn net.Conn, settings ...http2.Setting) h2peer {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	p := h2peer{http2.NewFramer(conn, conn), conn}
	_ = p.WriteSettings(settings...)
	return p
}

// each calls answer for every request, until the client goes.
func (p h2peer) each(answer func(id uint32)) {
	for frame, err := p.ReadFrame(); err == nil; frame, err = p.ReadFrame() {
		if frame.Header().Type == http2.FrameHeaders {
			answer(frame.Header().StreamID)
		}
	}
}

func (p h2peer) head(id uint32, block []byte, end bool) {
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block, EndHeaders: true, EndStream: end})
}

// answerHTTP2 reads frames by hand, because a Framer would add its allocations to the client's.
func answerHTTP2(conn net.Conn) {
	p, in := greet(conn), bufio.NewReader(conn)
	for header := make([]byte, frameHeaderSize); ; {
		if _, err := io.ReadFull(in, header); err != nil {
			return
		}
		_, _ = in.Discard(int(binary.BigEndian.Uint32(header) >> 8))
		if id := binary.BigEndian.Uint32(header[5:]); http2.FrameType(header[3]) == http2.FrameHeaders {
			p.head(id, status200, false)
			_ = p.WriteData(id, true, header)
		}
	}
}

func http2Caller(t *testing.T, method string, body []byte, script func(net.Conn)) *caller {
	t.Helper()
	return newCaller(t, NewClient(Options{HTTP2: true, Streams: 1}, System()), Message{Origin: serve(t, script), Method: method, Body: body})
}

func TestHTTP2FaultsHaveTheirCauses(t *testing.T) {
	for name, c := range map[string]struct {
		answer  func(p h2peer, id uint32)
		failure result.Failure
		replays int64
	}{
		"no status":           {func(p h2peer, id uint32) { p.head(id, literal(false, "a", "b"), true) }, result.FailBadResponse, 0},
		"only an interim":     {func(p h2peer, id uint32) { p.head(id, literal(false, ":status", "103"), true) }, result.FailBadResponse, 0},
		"data before headers": {func(p h2peer, id uint32) { _ = p.WriteData(id, true, []byte("x")) }, result.FailBadResponse, 0},
		"damaged HPACK":       {func(p h2peer, id uint32) { p.head(id, indexed(100), true) }, result.FailBadResponse, 0},
		"an oversized frame":  {func(p h2peer, id uint32) { _ = p.WriteData(id, true, make([]byte, 20_000)) }, result.FailBadResponse, 0},
		"a push": {func(p h2peer, id uint32) {
			_ = p.WritePushPromise(http2.PushPromiseParam{StreamID: id, PromiseID: 2, BlockFragment: status200, EndHeaders: true})
		}, result.FailBadResponse, 0},
		"endless headers": {func(p h2peer, id uint32) {
			_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: status200})
			for range 100 {
				_ = p.WriteContinuation(id, false, make([]byte, defaultFrameSize))
			}
		}, result.FailBadResponse, 0},
		"a hang-up in the body": {func(p h2peer, id uint32) {
			p.head(id, status200, false)
			_ = p.conn.(*net.TCPConn).CloseWrite()
		}, result.FailCutShort, 0},
		"a reset":               {func(p h2peer, id uint32) { _ = p.WriteRSTStream(id, http2.ErrCodeInternal) }, result.FailStreamReset, 0},
		"always REFUSED_STREAM": {func(p h2peer, id uint32) { _ = p.WriteRSTStream(id, http2.ErrCodeRefusedStream) }, result.FailStreamReset, 1},
		"always GOAWAY":         {func(p h2peer, _ uint32) { _ = p.WriteGoAway(0, http2.ErrCodeNo, nil) }, result.FailStreamReset, 1},
		"GOAWAY that may have processed it": {func(p h2peer, id uint32) {
			_ = p.WriteGoAway(id, http2.ErrCodeInternal, nil)
			_ = p.conn.(*net.TCPConn).CloseWrite()
		}, result.FailClosed, 0},
		"REFUSED_STREAM after the reply began": {func(p h2peer, id uint32) {
			p.head(id, status200, false)
			_ = p.WriteRSTStream(id, http2.ErrCodeRefusedStream)
		}, result.FailStreamReset, 0},
		"padding, a ping and an unknown frame": {func(p h2peer, id uint32) {
			p.head(id, append(status200[:1:1], literal(false, "content-length", "2")...), false)
			_, _ = p.WritePing(false, [8]byte{}), p.WriteRawFrame(0xf0, 0, id, []byte("?"))
			_ = p.WriteDataPadded(id, true, []byte("ok"), make([]byte, 9))
		}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			x := http2Caller(t, "POST", nil, func(conn net.Conn) {
				p := greet(conn)
				p.each(func(id uint32) { c.answer(p, id) })
			}).do(t.Context())
			if x.Failure != c.failure || x.Replayed != c.replays {
				t.Errorf("it ended as %q (%v) after %d replays, want %q after %d", x.Failure, x.Err, x.Replayed, c.failure, c.replays)
			}
		})
	}
}

func TestHTTP2LostConnectionIsReplayedOnlyIfIdempotent(t *testing.T) {
	for method, want := range map[string]result.Failure{"GET": "", "POST": result.FailClosed} {
		c := http2Caller(t, method, nil, func(conn net.Conn) {
			p := greet(conn)
			p.each(func(id uint32) {
				if id == 1 {
					p.head(id, status200, true)
				} else {
					_ = conn.(*net.TCPConn).CloseWrite()
				}
			})
		})
		c.do(t.Context())
		if x := c.do(t.Context()); x.Failure != want {
			t.Errorf("%s ended as %q, want %q", method, x.Failure, want)
		}
	}
}

func TestHTTP2ServerThatAllowsNoStreams(t *testing.T) {
	x := http2Caller(t, "GET", nil, func(conn net.Conn) {
		greet(conn, http2.Setting{ID: http2.SettingMaxConcurrentStreams}).each(func(uint32) { t.Error("a stream was opened") })
	}).do(t.Context())
	if x.Failure != result.FailStreamReset || x.Connections != 3 {
		t.Errorf("it ended as %q after %d connections", x.Failure, x.Connections)
	}
}

func TestHTTP2UsersWhoRaceForOneStreamAllGetOne(t *testing.T) {
	const users = 40
	origin := serve(t, func(conn net.Conn) {
		p := greet(conn, http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 1})
		p.each(func(id uint32) {
			_ = p.WriteGoAway(id, http2.ErrCodeNo, nil)
			p.head(id, status200, true)
		})
	})
	client := NewClient(Options{HTTP2: true, Streams: users}, System())
	var working sync.WaitGroup
	for range users {
		c := newCaller(t, client, Message{Origin: origin, Method: "POST"})
		working.Go(func() {
			for range 5 {
				if x := c.do(t.Context()); x.Err != nil {
					t.Error(x.Err)
				}
			}
		})
	}
	working.Wait()
}

func TestHTTP2UploadToAServerThatStopsReadingTimesOut(t *testing.T) {
	t.Parallel()
	c := http2Caller(t, "POST", make([]byte, 16<<20), func(conn net.Conn) {
		_ = greet(conn, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30}).WriteWindowUpdate(0, 1<<30)
		<-t.Context().Done()
	})
	c.timeout = 500 * time.Millisecond
	for range 2 {
		if x := c.do(t.Context()); x.Failure != result.FailTimeout {
			t.Errorf("it ended as %q, want a timeout", x.Failure)
		}
	}
}

func TestHTTP2DownloadLargerThanTheReceiveWindow(t *testing.T) {
	const perBatch = 64 * defaultFrameSize
	const size = receiveWindow + perBatch
	c := http2Caller(t, "GET", nil, func(conn net.Conn) {
		p := greet(conn)
		var batch bytes.Buffer
		for range perBatch / defaultFrameSize {
			_ = http2.NewFramer(&batch, nil).WriteData(1, false, make([]byte, defaultFrameSize))
		}
		opened := false
		windows, sent := [2]int64{defaultWindow, receiveWindow}, int64(0) // of the connection and of stream 1
		for frame, err := p.ReadFrame(); err == nil; frame, err = p.ReadFrame() {
			switch f := frame.(type) {
			case *http2.WindowUpdateFrame:
				windows[f.StreamID] += int64(f.Increment)
			case *http2.HeadersFrame:
				opened = true
				p.head(1, status200, false)
			}
			for opened && sent+perBatch <= min(windows[0], windows[1], size) {
				_, _ = conn.Write(batch.Bytes())
				if sent += perBatch; sent == size {
					_ = p.WriteData(1, true, nil)
				}
			}
		}
	})
	c.timeout = time.Minute
	x := c.do(t.Context())
	if x.Err != nil || x.BodySize != size || len(x.Body) != 512 {
		t.Errorf("it kept %d of %d bytes, with error %v", len(x.Body), x.BodySize, x.Err)
	}
}
