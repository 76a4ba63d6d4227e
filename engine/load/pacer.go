package load

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

const (
	// maxBacklog bounds the arrivals that wait for a user. Later ones are not sent.
	maxBacklog = 1 << 20
	// quantum is the least time between releases. Waking this process and the server costs more than a request.
	quantum = time.Millisecond
	// lastCall is how long the final arrivals get to find a user.
	lastCall = 20 * time.Millisecond
)

// arrivals is a fixed rate's timetable, in seconds from its start.
type arrivals struct {
	rate    float64
	poisson bool
	count   int64
	due     float64
	stages  result.Stages
	// accrued is how far the rate has to add up for the next arrival.
	accrued float64
	// phase is the part of a gap by which even arrivals come later.
	phase float64
}

// advance moves on to the next arrival. Even ones are computed from their
// number, so that rounding never adds up.
func (a *arrivals) advance() {
	if a.count++; a.poisson {
		a.accrued += rand.ExpFloat64()
	} else {
		a.accrued = float64(a.count) + a.phase
	}
	a.schedule()
}

func (a *arrivals) schedule() {
	if a.due = a.accrued / a.rate; a.stages != nil {
		a.due = min(a.stages.Accrues(a.accrued), never.Seconds()/2)
	}
}

// pacedSchedule releases requests at a fixed rate, whatever the server does.
// An arrival's latency counts from its release, so a wait for a free user is
// the server's doing and the pacer's own lateness is not.
type pacedSchedule struct {
	segment *segment
	shard   *shard
	// backlog holds the instants of release of arrivals that have no user yet.
	backlog chan time.Duration
	// patience is the wait after which an arrival is given up.
	patience time.Duration
	// starting counts users that were added for the backlog and have not reached it yet.
	starting        atomic.Int64
	quickestConnect atomic.Int64
	lastWaiting     int64
	// lastRelease is written by the pacer alone; lastWaited is when the latest arrival that had to wait left.
	lastRelease time.Duration
	lastWaited  atomic.Int64
}

func newPacedSchedule(s *segment) *pacedSchedule {
	p := &pacedSchedule{segment: s, shard: s.runner.recorder.shard(0), patience: s.load.Timeout.Duration()}
	size := s.load.Rate * float64(s.load.Timeout)
	if s.load.Requests > 0 {
		size, p.patience = float64(s.load.Requests), never // an exact number was asked for
	}
	if s.load.Duration > 0 {
		size = min(size, s.load.Rate*float64(s.load.Duration))
	}
	p.backlog = make(chan time.Duration, int(min(1.1*size+1024, maxBacklog)))
	return p
}

func (p *pacedSchedule) next(u *user) (arrival, now time.Duration, ok bool) {
	for arrival = range p.backlog {
		now = wire.Now()
		if now-arrival > lastCall {
			p.lastWaited.Store(int64(now))
		}
		if now-arrival <= p.patience {
			return arrival, now, true
		}
		u.shard.notSent(1)
	}
	return 0, 0, false
}

func (*pacedSchedule) waits() bool { return true }

// pace releases every arrival that is due, and sleeps until the next. It
// sleeps to the timetable and not for the gap, so lateness never adds up.
func (p *pacedSchedule) pace(sending context.Context) {
	s := p.segment
	p.starting.Add(s.users.Load())
	timetable := arrivals{rate: s.load.Rate, poisson: s.load.Poisson, stages: s.load.Stages, phase: s.load.Phase, accrued: s.load.Phase}
	timetable.schedule()
	dueAt := func() time.Duration { return s.start + time.Duration(timetable.due*float64(time.Second)) }
	counted := func() bool { return s.load.Requests > 0 && timetable.count >= s.load.Requests }

	for now := wire.Now(); !counted() && dueAt() < s.deadline && sending.Err() == nil; now = wire.Now() {
		if now > s.deadline+lastCall {
			p.shard.notSent(int64((s.deadline - dueAt()).Seconds() * s.load.Rate)) // the pacer itself could not keep up
			break
		}
		for burst := 0; burst < 1024 && !counted() && dueAt() <= now && dueAt() < s.deadline; burst++ {
			p.release(now, now-dueAt())
			timetable.advance()
		}
		p.grow()
		wake := dueAt()
		if wake > now {
			wake = max(wake, now+quantum)
		}
		if wait := min(wake, s.deadline) - wire.Now(); wait > Tick && !counted() {
			sleep(sending, wait)
		} else if !counted() {
			time.Sleep(wait)
		}
	}
	if !counted() {
		sleep(sending, s.deadline-wire.Now())
	}
	p.finish(sending)
}

func (p *pacedSchedule) release(now, lateness time.Duration) {
	p.lastRelease = now
	p.shard.released(lateness)
	select {
	case p.backlog <- now:
	default:
		p.shard.notSent(1)
	}
}

// grow adds users for the arrivals that found none waiting. A connection costs
// as much CPU as ten requests, so opening too many at once would feed the very
// backlog that asks for them. Only as many connect at a time as it takes to
// keep up with the arrivals, and none while the backlog shrinks by itself.
func (p *pacedSchedule) grow() {
	s, waiting := p.segment, int64(len(p.backlog))
	shrinking := waiting < p.lastWaiting && waiting > int64(2*s.load.Rate*quantum.Seconds())
	if p.lastWaiting = waiting; !s.load.GrowUsers || shrinking {
		return
	}
	atOnce := 8 + int64(2*s.load.Rate*(quantum+time.Duration(p.quickestConnect.Load())).Seconds())
	for p.starting.Load() < min(waiting, atOnce) && s.addUser() {
		p.starting.Add(1)
	}
}

// join connects a user, and sets it up, before it takes an arrival, which another user may be free for sooner.
func (p *pacedSchedule) join(u *user) {
	defer p.starting.Add(-1)
	s := p.segment
	if u.actor != nil {
		defer u.prepare(s.inFlight)
	}
	if s.runner.plan.Options.NewConnections || !u.connect(s.inFlight, s.load.Timeout.Duration()) || u.x.Connections == 0 {
		return
	}
	if took, quickest := int64(u.x.DNS+u.x.Connect+u.x.TLS), p.quickestConnect.Load(); quickest == 0 || took < quickest {
		p.quickestConnect.Store(took)
	}
}

// finish lets the backlog clear until just past the deadline, and counts what is left as not sent.
func (p *pacedSchedule) finish(sending context.Context) {
	for len(p.backlog) > 0 && sending.Err() == nil && wire.Now()-lastCall < p.segment.deadline {
		time.Sleep(time.Millisecond)
	}
	close(p.backlog)
	p.segment.stopSending()
	for range p.backlog {
		if !p.segment.runner.source.exhausted.Load() { // then there was nothing left to send
			p.shard.notSent(1)
		}
	}
}

func (p *pacedSchedule) overrun() time.Duration {
	return max(time.Duration(p.lastWaited.Load())-p.lastRelease, 0)
}
