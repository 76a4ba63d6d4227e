package load

import (
	"context"
	"errors"
	"sync"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

const (
	// A failure to connect takes microseconds. Without a pause, a server that is down would be counted, and hit, a million times.
	connectPause  = 10 * time.Millisecond
	shortagePause = 100 * time.Millisecond
)

// user sends one request at a time, on a connection of its own to each origin.
type user struct {
	// runner and shard are those of the segment that the user works in.
	runner   *Runner
	shard    *shard
	position int
	// fresh is set until the user first asks its schedule.
	fresh bool
	x     wire.Exchange
	hops  []hop

	// Only the user changes conns. mu lets close read it from elsewhere.
	mu    sync.Mutex
	conns []originConn
}

type originConn struct {
	origin wire.Origin
	conn   wire.Conn
}

func (u *user) conn(origin wire.Origin) wire.Conn {
	const mostOrigins = 8
	for i := range u.conns {
		if u.conns[i].origin == origin {
			return u.conns[i].conn
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if last := len(u.conns) - 1; last+1 == mostOrigins { // redirects can name ever new hosts
		u.conns[last].conn.Close()
		u.conns = u.conns[:last]
	}
	u.conns = append(u.conns, originConn{origin, u.runner.client.Conn(origin)})
	return u.conns[len(u.conns)-1].conn
}

func (u *user) close() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, c := range u.conns {
		c.conn.Close()
	}
}

// connect opens the user's first connection ahead of its first request.
func (u *user) connect(ctx context.Context, timeout time.Duration) bool {
	u.x.Reset(wire.Now(), timeout)
	u.conn(u.runner.source.requests[0].Origin).Connect(ctx, &u.x)
	u.shard.connected(&u.x)
	return u.x.Err == nil
}

// work sends until the schedule ends. ctx is cancelled at the cut-off.
func (u *user) work(ctx context.Context, schedule schedule, timeout time.Duration) {
	x := &u.x
	var arrival time.Duration
	var current request
	first := true
	begin := func() *wire.Request {
		var now time.Duration
		var ok bool
		if arrival, now, ok = schedule.next(u); !ok {
			return nil
		}
		current = u.runner.source.next(&u.position)
		x.Reset(now, timeout)
		return current.Request
	}
	next := func() *wire.Request {
		unfinished := x.Err != nil && ctx.Err() != nil
		if x.Err == nil {
			judge(current.checks, x)
		}
		u.shard.record(x, arrival, first, unfinished)
		first = false
		x.Release()
		if unfinished {
			return nil // past the cut-off nothing can leave, so what is left of a backlog is not sent
		} else if x.Err != nil {
			pause(ctx, schedule, x.Failure)
		}
		return begin()
	}

	// Repeat may call next in the midst of its own work, where next can neither send nor hold up other streams.
	p := u.runner.plan
	repeat := !p.FollowRedirects && (!p.Options.HTTP2 || !schedule.waits())
	u.fresh = true
	for req := begin(); req != nil; {
		if repeat {
			req = u.conn(req.Origin).Repeat(ctx, req, x, next)
			continue
		}
		u.conn(req.Origin).Do(ctx, req, x)
		if p.FollowRedirects {
			u.follow(ctx, req)
		}
		req = next()
	}
}

// pause holds a user back after a failure that would otherwise repeat at once. A fixed rate paces itself.
func pause(ctx context.Context, schedule schedule, failure result.Failure) {
	if _, closedLoop := schedule.(*closedSchedule); failure.Shortage() {
		sleep(ctx, shortagePause)
	} else if closedLoop && failure.NoConnection() {
		sleep(ctx, connectPause)
	}
}

var errTooLongToCheck = errors.New("the body is longer than the 16 MiB that checks read")

// judge marks a complete reply that is no success.
func judge(checks *plan.Checks, x *wire.Exchange) {
	if !checks.Status(x.Status) {
		x.Failure = result.FailStatus
		return
	}
	if !checks.ReadBody() {
		return
	}
	if int64(len(x.Body)) < x.BodySize {
		x.Err = errTooLongToCheck
	} else {
		x.Err = withDecoded(x, plan.MaxCheckedBody, func(body []byte, err error) error {
			if err != nil {
				return err
			}
			return checks.Body(body)
		})
	}
	if x.Err != nil {
		x.Failure = result.FailCheck
	}
}
