package wire

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"perflab/analysis/result"
)

var offerHTTP2 = []string{"h2", "http/1.1"}

// errUnprocessed ends a stream that the server has promised not to have acted on.
var errUnprocessed = failf(result.FailStreamReset, "the server refused the stream")

// errLeftOver is errUnprocessed from a server that took earlier streams and then ended the connection in good order.
var errLeftOver = failf(result.FailStreamReset, "the server ended the connection before it came to the stream")

// h2pool holds the connections that a group of users shares. It has more than
// one only while an old one winds down, or if the server allows fewer streams
// than the group has users.
type h2pool struct {
	client *Client
	origin Origin
	users  int // guarded by client.mu

	// dialling is held while a connection is opened, so that the group opens one and not one each.
	dialling sync.Mutex
	// conns is replaced, never changed, so it is read without the lock.
	conns atomic.Pointer[[]*h2conn]
}

func (p *h2pool) open() []*h2conn {
	if conns := p.conns.Load(); conns != nil {
		return *conns
	}
	return nil
}

// h2stream is a Conn over HTTP/2: one user's successive streams.
type h2stream struct {
	pool *h2pool
	// fallback takes over once the server has chosen HTTP/1.1.
	fallback atomic.Pointer[h1conn]
	done     chan struct{}

	// timer watches the deadline. It is moved only when it fires.
	timer   *time.Timer
	watched atomic.Bool
	conn    atomic.Pointer[h2conn]

	// The rest belongs to conn, under its lock, while a request is in flight.
	id      uint32
	req     *Request
	x       *Exchange
	unsent  []byte
	window  int64
	unacked uint32
	length  int64 // from Content-Length, or -1
	reused  bool
	next    func() *Request
	// advanced says that the reader has called next, and req is what that returned.
	advanced bool
}

func newStream(pool *h2pool) *h2stream {
	s := &h2stream{pool: pool, done: make(chan struct{}, 1)}
	s.timer = time.AfterFunc(time.Hour, s.checkDeadline)
	s.timer.Stop()
	return s
}

func (s *h2stream) Connect(ctx context.Context, x *Exchange) { s.connect(ctx, x) }

// connect returns the HTTP/2 connection that it opened, if it had to open one.
func (s *h2stream) connect(ctx context.Context, x *Exchange) *h2conn {
	if h1 := s.fallback.Load(); h1 != nil {
		h1.Connect(ctx, x)
		return nil
	}
	p := s.pool
	p.dialling.Lock()
	defer p.dialling.Unlock()
	if slices.ContainsFunc(p.open(), (*h2conn).hasRoom) {
		return nil
	}
	l, err := p.client.open(ctx, p.origin, offerHTTP2, x)
	if err != nil {
		x.Fail(err)
		return nil
	}
	if p.origin.TLS && l.protocol != "h2" {
		h1 := &h1conn{client: p.client, origin: p.origin}
		s.fallback.Store(h1)
		h1.adopt(ctx, l, x)
		return nil
	}
	conn, err := startHTTP2(ctx, l, x.Deadline, p.client.Wanted)
	if err != nil {
		x.Fail(err)
		return nil
	}
	// A connection beside others that are merely full replaces none.
	if i := slices.IndexFunc(p.open(), (*h2conn).needsReplacing); i >= 0 {
		p.open()[i].replaced = true
		x.Reconnects++
	}
	p.conns.Store(new(append(slices.DeleteFunc(slices.Clone(p.open()), (*h2conn).spent), conn)))
	if err := ctx.Err(); err != nil { // Close may have come just before the Store
		conn.fail(err)
		x.Fail(err)
	}
	return conn
}

func (s *h2stream) Close() {
	if h1 := s.fallback.Load(); h1 != nil {
		h1.Close()
	}
	for _, conn := range s.pool.open() {
		conn.fail(context.Canceled)
	}
	s.timer.Stop()
	s.watched.Store(false)
}

func (s *h2stream) Do(ctx context.Context, req *Request, x *Exchange) {
	s.attempt(ctx, req, x)
	s.replayIfLost(ctx, s.req, x)
}

// replayIfLost gives a request one replay. Being left over does not use that up: a
// server that limits the requests on a connection is healthy, and the timeout still holds.
func (s *h2stream) replayIfLost(ctx context.Context, req *Request, x *Exchange) {
	for replayed := false; x.Err != nil && x.HTTP2 && x.Sent != 0 && ctx.Err() == nil; {
		switch {
		case errors.Is(x.Err, errLeftOver):
		case !replayed && (errors.Is(x.Err, errUnprocessed) || s.reused && req.idempotent && x.lostUnanswered()):
			replayed = true
		default:
			return
		}
		if s.attempt(ctx, req, x); x.Sent != 0 {
			x.Replayed++
		}
	}
}

// Repeat lends next to the connection's reader. It then starts each request
// itself, with no switch of goroutines, and sends all that one read gave rise to in one write.
func (s *h2stream) Repeat(ctx context.Context, req *Request, x *Exchange, next func() *Request) *Request {
	s.next, s.advanced = next, false
	s.attempt(ctx, req, x)
	if s.next = nil; s.advanced {
		return s.req
	}
	s.replayIfLost(ctx, s.req, x)
	return next()
}

// errNoRoom ends a request for which one connection after another had no stream to spare.
var errNoRoom = failf(result.FailStreamReset, "the server accepts connections but no streams on them")

func (s *h2stream) attempt(ctx context.Context, req *Request, x *Exchange) {
	const mostUseless = 3
	x.resetReply()
	var opened *h2conn
	for useless := 0; x.Err == nil; opened = s.connect(ctx, x) {
		if h1 := s.fallback.Load(); h1 != nil {
			h1.Do(ctx, req, x)
			return
		}
		x.HTTP2 = true
		for _, conn := range s.pool.open() {
			if conn.begin(s, req, x) {
				<-s.done
				return
			}
		}
		// That other users were quicker to take its streams says nothing against the server.
		if opened != nil && opened.unused() {
			if useless++; useless == mostUseless {
				x.Fail(errNoRoom)
				return
			}
		}
	}
}

// watch makes sure that checkDeadline runs by the deadline.
func (s *h2stream) watch(deadline time.Duration) {
	if !s.watched.Load() {
		s.watched.Store(true)
		s.timer.Reset(deadline - Now())
	}
}

func (s *h2stream) checkDeadline() {
	s.watched.Store(false)
	if conn := s.conn.Load(); conn != nil {
		conn.expire(s)
	}
}
