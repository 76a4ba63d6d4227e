package load

import (
	"context"
	"errors"
	"slices"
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
	number int
	// runner, shard and actor are those of the segment that the user works in. A fixed plan needs no actor.
	runner *Runner
	shard  *shard
	actor  *actor
	x      wire.Exchange
	hops   []hop
	// lasts is how long the login in the latest reply holds.
	lasts time.Duration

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
	u.conn(u.runner.plan.Steps[0].Message.Origin).Connect(ctx, &u.x)
	u.shard.connected(&u.x)
	return u.x.Err == nil
}

// work sends until the schedule ends.
func (u *user) work(s *segment) {
	ctx, schedule, timeout := s.inFlight, s.schedule, s.load.Timeout.Duration()
	x, p, a := &u.x, u.runner.plan, u.actor
	o, step, current := outcome{first: true, actor: a}, &p.Steps[0], u.runner.source.requests[0]
	// held says that the user has an arrival, and that its login ran out while it waited for that.
	var behind, held bool
	var now time.Duration
	start := func() *wire.Request {
		if a != nil {
			o.step = a.ahead[0]
			step, current = &p.Steps[o.step], a.request(o.step, now)
		}
		x.Reset(now, timeout)
		return current
	}
	begin := func() *wire.Request {
		// The end of the last request is near enough to the present, and spares a look at the clock.
		if behind = a != nil && (len(a.ahead) == 0 && s.restsUntil(u.number, x.Done) > x.Done || !a.ready(x.Done)); behind {
			return nil
		}
		var ok bool
		if o.arrival, now, ok = schedule.next(u); !ok {
			return nil
		}
		if held = a != nil && !a.loggedIn(now); held {
			return nil
		}
		return start()
	}
	next := func() *wire.Request {
		o.unfinished = x.Err != nil && ctx.Err() != nil
		if u.judge(step, current); a != nil {
			if a.advance(step, x, &o); s.load.Think {
				a.think = thinkTime(step)
			}
		}
		u.shard.record(x, &o)
		o.first = false
		x.Release()
		if o.unfinished {
			return nil // past the cut-off nothing can leave, so what is left of a backlog is not sent
		} else if x.Err != nil {
			pause(ctx, schedule, x.Failure)
		}
		return begin()
	}

	// Repeat may call next in the midst of its own work, where next can neither send nor hold up other streams.
	repeat := !slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.FollowRedirects && s.Part == "" }) && (!p.Options.HTTP2 || !schedule.waits())
	schedule.join(u)
	for behind = true; behind && (a == nil || u.catchUp(s)); {
		for req := begin(); req != nil || held; {
			if held {
				u.prepare(ctx)
				took := wire.Now() - now // it is no part of the request's latency
				o.arrival, now, held = o.arrival+took, now+took, false
				req = start()
			}
			if repeat {
				req = u.conn(req.Origin).Repeat(ctx, req, x, next)
			} else {
				u.do(ctx, step, req)
				req = next()
			}
		}
	}
}

// catchUp thinks, waits for the user's stage, and logs in. It reports whether the user is to go on.
func (u *user) catchUp(s *segment) bool {
	for a := u.actor; s.sending.Err() == nil; {
		wait, now := a.think, wire.Now()
		if a.think = 0; len(a.ahead) == 0 {
			wait = max(wait, s.restsUntil(u.number, now+wait)-now)
		}
		if wait > 0 {
			sleep(s.sending, min(wait, s.deadline-now))
		}
		if u.x.Done = wire.Now(); u.x.Done >= s.deadline || s.sending.Err() != nil {
			break
		}
		if u.prepare(s.inFlight); !a.setUp {
			if a.think = loginPause; u.runner.source.exhausted.Load() {
				break
			}
			continue
		}
		u.x.Done = wire.Now()
		return len(a.ahead) > 0 || a.begin()
	}
	return false
}

func (u *user) do(ctx context.Context, step *plan.Step, req *wire.Request) {
	if u.conn(req.Origin).Do(ctx, req, &u.x); step.FollowRedirects {
		u.follow(ctx, step, req)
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

// judge marks a complete reply that is no success, and takes the cookies and the values from it.
func (u *user) judge(step *plan.Step, req *wire.Request) {
	x := &u.x
	if x.Err != nil {
		return
	}
	var values *plan.Values
	if u.actor != nil {
		if values = &u.actor.values; !step.FollowRedirects {
			u.actor.keepCookies(&req.Message, &x.Header)
		}
	}
	read := func(body []byte, err error) error {
		if x.Failure = result.FailCheck; err == nil {
			err = step.Checks.Body(body, values)
		}
		if err == nil {
			x.Failure, err = result.FailExtract, step.Extract(body, &x.Header, values)
		}
		if err == nil {
			if x.Failure = ""; step.Login {
				u.lasts = step.Lasts(body, values)
			}
		}
		return err
	}
	switch {
	case !step.Checks.Status(x.Status):
		x.Failure = result.FailStatus
	case step.Message.Keep < plan.MaxCheckedBody && len(step.Takes) > 0:
		x.Err = read(nil, nil)
	case step.Message.Keep < plan.MaxCheckedBody:
	case int64(len(x.Body)) < x.BodySize:
		x.Err = read(nil, errTooLongToCheck)
	default:
		x.Err = withDecoded(x, plan.MaxCheckedBody, read)
	}
}
