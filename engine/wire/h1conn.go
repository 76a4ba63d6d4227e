package wire

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// smallRequest fits any socket's send buffer, so writing it cannot block on a server that does not read.
	smallRequest = 16 << 10
	// staleAfter is the idle time after which a connection is checked before use.
	staleAfter = 50 * time.Millisecond
)

var offerHTTP1 = []string{"http/1.1"}

// h1conn is a Conn over HTTP/1.1.
type h1conn struct {
	client *Client
	origin Origin
	link   link
	parser parser
	lane   lane
	// closer is link.socket, for Close on other goroutines.
	closer   atomic.Pointer[socket]
	lastUsed time.Duration
	reused   bool
	everOpen bool
}

func (c *h1conn) Connect(ctx context.Context, x *Exchange) {
	if c.closer.Load() != nil {
		return
	}
	l, err := c.client.open(ctx, c.origin, offerHTTP1, x)
	if err != nil {
		x.Fail(err)
		return
	}
	c.adopt(ctx, l, x)
}

func (c *h1conn) adopt(ctx context.Context, l link, x *Exchange) {
	if c.everOpen {
		x.Reconnects++
	}
	c.link, c.lastUsed, c.reused, c.everOpen = l, Now(), false, true
	c.parser.attach(l.conn)
	if !c.origin.TLS && l.socket.canSkip() {
		c.parser.skip = l.socket.skip
	}
	if l.socket.raw != nil && !c.client.NewConnections {
		l.socket.nap = staleAfter
	}
	c.closer.Store(l.socket)
	if err := ctx.Err(); err != nil { // Close may have come just before the Store
		c.Close()
		x.Fail(err)
	}
}

func (c *h1conn) Close() {
	if s := c.closer.Swap(nil); s != nil {
		_ = s.Close()
	}
}

func (c *h1conn) Do(ctx context.Context, req *Request, x *Exchange) {
	c.attempt(ctx, req, x)
	c.replayIfLost(ctx, req, x)
}

// replayIfLost allows for a server that closes an idle connection just as a request is on its way (RFC 9112, section 9.3.1).
func (c *h1conn) replayIfLost(ctx context.Context, req *Request, x *Exchange) {
	if x.Err != nil && x.Sent != 0 && c.reused && req.idempotent && x.lostUnanswered() && ctx.Err() == nil {
		if c.attempt(ctx, req, x); x.Sent != 0 {
			x.Replayed++
		}
	}
}

func (c *h1conn) attempt(ctx context.Context, req *Request, x *Exchange) {
	now := max(x.Start, x.Done) // after a replay or a redirect, the end of the attempt before
	x.resetReply()
	x.HTTP2 = false
	if s := c.closer.Load(); s != nil && now-c.lastUsed > staleAfter {
		if s.setDeadline(x.Deadline); !s.quiet(c.link.conn, c.parser.buf) {
			c.Close()
		}
	}
	if c.closer.Load() == nil {
		if c.Connect(ctx, x); x.Err != nil {
			return
		}
		now = c.lastUsed
	}

	x.Sent = now
	x.BytesOut += int64(len(req.http1))
	c.link.socket.setDeadline(x.Deadline)
	exchange := c.exchangeSmall
	if len(req.http1) > smallRequest {
		exchange = c.exchangeLarge
	}
	reusable, err := exchange(req, x)
	c.settle(x, reusable && !req.closes, err)
}

// settle ends an exchange, and the connection unless it can carry another.
func (c *h1conn) settle(x *Exchange, reusable bool, err error) {
	if err != nil {
		x.Fail(err)
	} else {
		c.lastUsed, c.reused = x.Done, true
	}
	if err != nil || !reusable {
		c.Close()
	}
}

func (c *h1conn) exchangeSmall(req *Request, x *Exchange) (reusable bool, err error) {
	if err := c.link.socket.hold(c.link.conn, req.http1); err != nil {
		return false, err
	}
	return c.parser.readResponse(req, x)
}

// exchangeLarge reads while it writes, because a server may answer before it has taken the whole upload.
func (c *h1conn) exchangeLarge(req *Request, x *Exchange) (reusable bool, err error) {
	l, written := c.link, make(chan error, 1)
	go func() {
		_, err := l.conn.Write(req.http1)
		written <- err
	}()
	reusable, err = c.parser.readResponse(req, x)
	if reusable && err == nil {
		if len(written) > 0 {
			return <-written == nil, nil
		}
		// After an early success the server goes on reading. After a refusal it may never.
		patience := x.Deadline - Now()
		if x.Status >= http.StatusBadRequest {
			patience = staleAfter
		}
		timer := time.NewTimer(patience)
		defer timer.Stop()
		select {
		case writeErr := <-written:
			return writeErr == nil, nil
		case <-timer.C:
		}
	}
	c.Close()
	<-written
	return false, err
}
