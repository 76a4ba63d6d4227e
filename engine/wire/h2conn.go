package wire

import (
	"bufio"
	"bytes"
	"context"
	"math"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"perflab/analysis/result"
)

const (
	// receiveWindow is so large that flow control never slows a download. Bodies are not stored, so it costs nothing.
	receiveWindow = 1 << 30
	// The defaults of RFC 9113, section 6.5.2.
	defaultWindow    = 65535
	defaultFrameSize = 16 << 10
	defaultTableSize = 4096

	frameHeaderSize = 9
	lastStreamID    = math.MaxInt32 - 2
)

// h2conn is the sending half of an HTTP/2 connection; h2reader is the other.
// Frames gather in out, and whoever finds no write in progress sends them all.
type h2conn struct {
	wanted []string
	link   link

	mu       sync.Mutex
	framer   *http2.Framer // writes to out
	out      *bytes.Buffer
	spare    *bytes.Buffer
	flushing bool

	encoder *hpack.Encoder
	block   bytes.Buffer
	// repeatable is the request whose header block can be sent again as it stands.
	repeatable *Request

	streams       []*h2stream // in flight, by rising id
	nextID        uint32
	maxStreams    uint32
	maxFrame      int
	window        int64
	initialWindow int64

	answered  bool          // some stream has had its reply
	lastHeard time.Duration // when the last reply began or ended
	retired   bool          // takes no more streams, and closes after the last
	err       error

	// replaced says that a later connection has been counted as this one's reconnect. The pool's dialling lock guards it.
	replaced bool
}

// Write lets the framer append to whichever buffer is current.
func (c *h2conn) Write(p []byte) (int, error) { return c.out.Write(p) }

// flushGathered sends what the frames read so far have given rise to. The socket
// calls it before each read, below TLS, so that records which came together are answered together.
func (c *h2conn) flushGathered() {
	c.mu.Lock()
	c.flushAndUnlock()
}

// startHTTP2 exchanges the prefaces on l, or closes it.
func startHTTP2(ctx context.Context, l link, deadline time.Duration, wanted []string) (*h2conn, error) {
	c := &h2conn{
		link: l, wanted: wanted, out: bytes.NewBufferString(http2.ClientPreface), spare: new(bytes.Buffer),
		nextID: 1, maxStreams: math.MaxUint32, maxFrame: defaultFrameSize, window: defaultWindow, initialWindow: defaultWindow,
	}
	c.encoder = hpack.NewEncoder(&c.block)
	c.framer = http2.NewFramer(c, nil)
	// Writes to a buffer cannot fail, here or below.
	_ = c.framer.WriteSettings(
		http2.Setting{ID: http2.SettingEnablePush},
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow})
	_ = c.framer.WriteWindowUpdate(0, receiveWindow-defaultWindow)

	defer context.AfterFunc(ctx, func() { _ = l.socket.Close() })()
	_ = l.socket.SetDeadline(epoch.Add(deadline))
	l.socket.beforeRead = c.flushGathered
	reader := newH2Reader(c, bufio.NewReaderSize(l.conn, h2ReadBuffer))
	if err := reader.readPreface(); err != nil {
		_ = l.socket.Close()
		if cause := classify(err, false); cause == result.FailTimeout || cause == result.FailHandshake {
			return nil, err
		}
		return nil, failf(result.FailNoHTTP2, "the server did not answer the HTTP/2 preface")
	}
	_ = l.socket.SetDeadline(time.Time{})
	go reader.run()
	return c, nil
}

func (c *h2conn) roomLocked() bool { return !c.retired && uint32(len(c.streams)) < c.maxStreams }

func (c *h2conn) hasRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.maxStreams == 0 {
		c.retire()
	}
	return c.roomLocked()
}

// spent reports whether the pool has no more use for the connection.
func (c *h2conn) spent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err != nil && c.replaced
}

func (c *h2conn) needsReplacing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.retired && !c.replaced
}

func (c *h2conn) unused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nextID == 1
}

// begin sends req on a new stream if there is room for one. s.done then gets a value when the stream ends.
func (c *h2conn) begin(s *h2stream, req *Request, x *Exchange) bool {
	c.mu.Lock()
	if !c.roomLocked() {
		c.mu.Unlock()
		return false
	}
	c.start(s, req, x)
	if !c.flushing && s.pool.client.Streams > 1 {
		// The other users of this connection were woken by the same read. Letting them run first puts all their requests in one write.
		c.flushing = true
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
		c.flushing = false
	}
	c.flushAndUnlock()
	return true
}

func (c *h2conn) start(s *h2stream, req *Request, x *Exchange) {
	s.id, s.req, s.x, s.unsent = c.nextID, req, x, req.Body
	s.window, s.unacked, s.length, s.reused = c.initialWindow, 0, -1, c.answered
	s.conn.Store(c)
	s.watch(x.Deadline)
	c.streams = append(c.streams, s)
	c.nextID += 2
	c.retired = req.closes || c.nextID > lastStreamID

	x.Sent = Now()
	c.writeHeaders(s)
	c.writeBody(s)
}

// advance ends a stream that is complete, and starts the user's next one if it has lent the means.
func (c *h2conn) advance(s *h2stream) {
	if s.next == nil || c.retired {
		c.end(s, nil)
		return
	}
	c.remove(s)
	c.mu.Unlock()
	req := s.next()
	c.mu.Lock()
	if req != nil && req.Origin == s.pool.origin && c.roomLocked() {
		s.x.HTTP2 = true
		c.start(s, req, s.x)
		return
	}
	s.req, s.advanced = req, true
	s.done <- struct{}{}
}

func (c *h2conn) remove(s *h2stream) {
	i := slices.Index(c.streams, s)
	c.streams = slices.Delete(c.streams, i, i+1)
}

func (c *h2conn) writeHeaders(s *h2stream) {
	if c.repeatable != s.req {
		c.block.Reset()
		for _, field := range s.req.http2 {
			_ = c.encoder.WriteField(field)
		}
		// With one byte for each field, the block only points into the table and leaves it unchanged.
		if c.repeatable = nil; c.block.Len() == len(s.req.http2) && !s.req.changes {
			c.repeatable = s.req
		}
	}
	before := c.out.Len()
	for block, first := c.block.Bytes(), true; len(block) > 0; first = false {
		piece := block[:min(len(block), c.maxFrame)]
		block = block[len(piece):]
		if first {
			_ = c.framer.WriteHeaders(http2.HeadersFrameParam{
				StreamID: s.id, BlockFragment: piece, EndHeaders: len(block) == 0, EndStream: len(s.unsent) == 0,
			})
		} else {
			_ = c.framer.WriteContinuation(s.id, len(block) == 0, piece)
		}
	}
	s.x.BytesOut += int64(c.out.Len() - before)
}

// writeBody sends as much of the body as flow control allows.
func (c *h2conn) writeBody(s *h2stream) {
	for {
		n := min(int64(len(s.unsent)), int64(c.maxFrame), s.window, c.window)
		if n <= 0 {
			return
		}
		_ = c.framer.WriteData(s.id, n == int64(len(s.unsent)), s.unsent[:n])
		s.unsent, s.window, c.window = s.unsent[n:], s.window-n, c.window-n
		s.x.BytesOut += frameHeaderSize + n
	}
}

// flushAndUnlock sends what has gathered, unless another goroutine is already at it.
func (c *h2conn) flushAndUnlock() {
	if c.flushing || c.out.Len() == 0 {
		c.mu.Unlock()
		return
	}
	c.flushing = true
	if c.out.Len() > smallRequest {
		// A long write may block, and must keep neither a user from its reply nor the reader from reading.
		go c.flush()
		return
	}
	c.flush()
}

// flush is entered with the lock held, and releases it.
func (c *h2conn) flush() {
	for c.out.Len() > 0 {
		batch := c.out
		c.out, c.spare = c.spare, batch
		c.mu.Unlock()
		// After a failed write the reader finds the end of the connection, behind any replies that did arrive.
		_, _ = c.link.conn.Write(batch.Bytes())
		c.mu.Lock()
		batch.Reset()
	}
	c.flushing = false
	c.mu.Unlock()
}

func (c *h2conn) stream(id uint32) *h2stream {
	for _, s := range c.streams {
		if s.id == id {
			return s
		}
	}
	return nil
}

// end hands the stream back to its user, as failed if err is not nil.
func (c *h2conn) end(s *h2stream, err error) {
	c.remove(s)
	if err != nil {
		s.x.Fail(err)
	}
	s.done <- struct{}{}
	if c.retired {
		c.retire()
	}
}

// cancel tells the server to drop the stream, and ends it.
func (c *h2conn) cancel(s *h2stream, err error) {
	_ = c.framer.WriteRSTStream(s.id, http2.ErrCodeCancel)
	c.end(s, err)
}

func (c *h2conn) retire() {
	if c.retired = true; len(c.streams) == 0 && c.err == nil {
		c.err = net.ErrClosed
		_ = c.link.socket.Close()
	}
}

// expire ends s if it is in flight here and past its deadline.
func (c *h2conn) expire(s *h2stream) {
	c.mu.Lock()
	defer c.flushAndUnlock()
	switch {
	case !slices.Contains(c.streams, s):
	case Now() < s.x.Deadline:
		s.watch(s.x.Deadline)
	default:
		// A connection that has said nothing for a whole timeout is probably dead.
		c.retired = c.retired || c.lastHeard < s.x.Sent
		c.cancel(s, errTimeout)
	}
}

// fail ends every stream with err, and closes the connection.
func (c *h2conn) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.streams) > 0 {
		c.end(c.streams[0], err)
	}
	c.retire()
}
