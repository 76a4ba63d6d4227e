package wire

import (
	"context"
	"errors"
	"os"
	"syscall"
)

// lane runs one simple exchange after another inside a single wait on the
// socket: plain HTTP, a small request, and a reply that comes in one piece.
//
// A goroutine that wakes deep in Do returns through a dozen frames that have
// left the cache and the branch predictor, which is most of what a request
// costs outside the kernel. In the lane it wakes one call away from its work.
// Anything unusual leaves the lane, and the ordinary path finishes that exchange.
type lane struct {
	req      *Request
	x        *Exchange
	next     func() *Request
	inFlight bool
	err      error
	// step is the connection's stepLane, bound once.
	step func(fd uintptr) bool
}

func (c *h1conn) Repeat(ctx context.Context, req *Request, x *Exchange, next func() *Request) *Request {
	l := &c.lane
	l.req, l.x, l.next, l.inFlight, l.err = req, x, next, false, nil
	if c.fitsLane() {
		if l.step == nil {
			l.step = c.stepLane
		}
		c.link.socket.setDeadline(x.Deadline)
		_ = c.link.socket.raw.Read(l.step) // the ordinary path meets the same timeout or closed socket
	}
	switch {
	case l.inFlight:
		reusable, err := false, l.err
		if err == nil {
			reusable, err = c.parser.readResponse(l.req, x)
		}
		c.settle(x, reusable, err)
		c.replayIfLost(ctx, l.req, x)
	case l.req == nil || l.req.Origin != c.origin:
		return l.req
	default:
		c.Do(ctx, l.req, x)
	}
	return next()
}

func (c *h1conn) fitsLane() bool {
	req := c.lane.req
	return req != nil && req.simple && c.closer.Load() != nil && c.link.socket.raw != nil &&
		c.parser.reads <= 1 && c.lane.x.Start-c.lastUsed <= staleAfter
}

// stepLane returns false to wait for the socket, and true to leave the lane.
func (c *h1conn) stepLane(fd uintptr) bool {
	l, x := &c.lane, c.lane.x
	if l.inFlight {
		n, errno := receive(fd, c.parser.buf, 0)
		if errno == syscall.EAGAIN {
			return false
		} else if errno != 0 {
			l.err = os.NewSyscallError("read", errno)
		}
		if n == 0 || !c.parser.tryResponse(l.req, x, n) {
			return true
		}
		c.lastUsed, c.reused, l.inFlight = x.Done, true, false
		last := l.req
		if l.req = l.next(); !c.fitsLane() || l.req != last && l.req.Origin != c.origin {
			return true
		}
	}

	s, request := c.link.socket, l.req.http1
	x.Sent, x.BytesOut, x.HTTP2 = x.Start, int64(len(request)), false
	s.deadline, l.inFlight = x.Deadline, true
	n, _ := send(fd, request) // whatever is left goes out, or fails again, with the ordinary path's read
	if n < len(request) {
		s.held = append(s.held, request[n:]...)
	}
	return n < len(request)
}

var errIncomplete = errors.New("the response has not all come")

// tryResponse takes the first n bytes of the buffer as one whole response on a
// connection that stays open. If they are not, it leaves them for readResponse.
func (p *parser) tryResponse(req *Request, x *Exchange, n int) bool {
	p.start, p.end, p.dry = 0, n, true
	x.FirstByte, x.BytesIn = Now(), int64(n)
	reusable, err := p.readResponse(req, x)
	if p.dry = false; reusable && err == nil {
		return true
	}
	p.start, x.Status, x.Body, x.BodySize = 0, 0, x.Body[:0], 0
	x.Events.reset()
	return false
}
