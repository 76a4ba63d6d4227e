package load

import (
	"context"
	"sync/atomic"
	"time"

	"perflab/engine/wire"
)

// A schedule tells users when to send.
type schedule interface {
	// next blocks until a request is to go. It returns the instant from which
	// its latency counts, and the present. It fails once the sending is over.
	next(u *user) (arrival, now time.Duration, ok bool)
	// join comes before a user's first next.
	join(u *user)
	// waits reports whether next ever blocks.
	waits() bool
}

// closedSchedule lets each user send as soon as it has its last reply.
type closedSchedule struct {
	sending context.Context
	// end wakes the users that think.
	end      func()
	stopped  atomic.Bool
	deadline time.Duration
	counted  bool
	left     atomic.Int64
	throttle
}

func newClosedSchedule(ctx context.Context, s *segment) *closedSchedule {
	c := &closedSchedule{sending: ctx, end: s.stopSending, deadline: s.deadline, counted: s.load.Requests > 0}
	c.left.Store(s.load.Requests)
	c.gap, c.nextSlot = gapAt(s.load.RateCap), s.start
	context.AfterFunc(ctx, func() { c.stopped.Store(true) })
	return c
}

func (c *closedSchedule) next(u *user) (arrival, now time.Duration, ok bool) {
	if c.counted {
		if left := c.left.Add(-1); left < 0 {
			return 0, 0, false
		} else if left == 0 {
			c.end()
		}
	}
	now = wire.Now()
	if c.gap > 0 {
		if slot := c.takeSlot(now); slot > now {
			u.shard.throttled()
			sleep(c.sending, min(slot, c.deadline)-now)
			now = wire.Now()
		}
	}
	return now, now, now < c.deadline && !c.stopped.Load() && (c.gap == 0 || c.sending.Err() == nil)
}

func (*closedSchedule) join(*user) {}

func (c *closedSchedule) waits() bool { return c.gap > 0 }

func sleep(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
