// Package wire sends prebuilt HTTP requests and reads just enough of the
// replies, over HTTP/1.1 and HTTP/2. It has codecs of its own because net/http
// costs three times the CPU for each request.
package wire

import (
	"context"
	"sync"
	"time"

	"perflab/analysis/result"
)

var epoch = time.Now()

// Now reads the monotonic clock, on which all of this package's instants lie.
// It costs half of time.Now and ignores jumps of the wall clock.
func Now() time.Duration { return time.Since(epoch) }

// Conn is one user's way to one origin. It carries one request at a time, and
// connects again whenever it has to.
type Conn interface {
	// Connect opens the connection ahead of the first request.
	Connect(ctx context.Context, x *Exchange)
	// Do sends req and fills x. The caller resets x first, always with the same timeout.
	Do(ctx context.Context, req *Request, x *Exchange)
	// Repeat is Do followed by next, which takes the outcome from x, resets it
	// and returns the request to send after it, or nil. Repeat may go on to send
	// those too, and returns the first that it has not. next must not use the Conn,
	// and under HTTP/2 it must not wait after a complete reply.
	Repeat(ctx context.Context, req *Request, x *Exchange, next func() *Request) *Request
	// Close may be called from any goroutine. With ctx cancelled first, it ends a Do in progress.
	Close()
}

// Exchange is one request's outcome. A user reuses it, with its buffers.
type Exchange struct {
	Start, Deadline time.Duration
	// Sent and FirstByte are instants, and zero if they never came.
	Sent, FirstByte, Done time.Duration

	Status int
	Header Header
	// Body is the start of the body, up to the request's Keep, of BodySize bytes in all.
	Body     []byte
	BodySize int64
	HTTP2    bool
	Events   Events

	// These add up over replays and redirects.
	result.Traffic
	DNS, Connect, TLS time.Duration

	Failure result.Failure
	Err     error

	own      []byte
	borrowed *[]byte
}

// Reset prepares x for a request that starts now.
func (x *Exchange) Reset(now, timeout time.Duration) {
	x.Start, x.Deadline, x.Traffic = now, now+timeout, result.Traffic{}
	x.DNS, x.Connect, x.TLS = 0, 0, 0
	x.resetReply()
}

func (x *Exchange) resetReply() {
	x.Sent, x.FirstByte, x.Done = 0, 0, 0
	x.Status, x.Body, x.BodySize = 0, x.Body[:0], 0
	x.Header.reset()
	x.Events.reset()
	x.Failure, x.Err = "", nil
}

// Fail ends the exchange with err.
func (x *Exchange) Fail(err error) {
	x.Failure, x.Err, x.Done = classify(err, x.FirstByte != 0), err, Now()
}

// keep counts a piece of the body and holds on to it, up to limit bytes in all.
func (x *Exchange) keep(piece []byte, limit int) {
	if x.BodySize += int64(len(piece)); x.Header.EventStream && len(x.Header.Encoding) == 0 {
		x.Events.scan(piece)
	}
	piece = piece[:max(min(limit-len(x.Body), len(piece)), 0)]
	if len(x.Body)+len(piece) > ownBody && x.borrowed == nil {
		x.own, x.borrowed = x.Body, longBodies.Get().(*[]byte)
		x.Body = (*x.borrowed)[:0]
		x.Body = append(x.Body, x.own...)
	}
	x.Body = append(x.Body, piece...)
}

// ownBody is the most body that an Exchange holds between requests. A longer
// one borrows a buffer, so that memory follows the bodies being read and not
// the number of users.
const ownBody = 1 << 10

var longBodies = sync.Pool{New: func() any { return new([]byte) }}

// Release gives up Body once the caller has no more use for it.
func (x *Exchange) Release() {
	if x.borrowed != nil {
		*x.borrowed = x.Body
		longBodies.Put(x.borrowed)
		x.Body, x.borrowed = x.own[:0], nil
	}
}

// lostUnanswered reports whether the connection went away before any of the reply came.
func (x *Exchange) lostUnanswered() bool {
	return x.FirstByte == 0 && (x.Failure == result.FailClosed || x.Failure == result.FailReset)
}
