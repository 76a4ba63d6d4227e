package load

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

const (
	// Tick is the time between readings.
	Tick = 250 * time.Millisecond
	// stopDrain bounds the wait for requests in flight when someone has asked to stop.
	stopDrain = time.Second
	// never leaves room above it, so that adding a drain or a margin cannot overflow.
	never = time.Duration(math.MaxInt64 / 2)
)

// segment is the life of one stretch of load:
//
//	start ── sending ── deadline or stop ── draining ── cut off
//
// At the deadline the schedule ends and requests in flight go on. Those that
// outlast the drain have their connections closed, and count as unfinished.
type segment struct {
	runner   *Runner
	load     result.Load
	schedule schedule
	start    time.Duration
	deadline time.Duration

	// sending ends with a stop, and once nothing more will be sent.
	sending     context.Context
	stopSending context.CancelFunc
	// inFlight is cancelled at the cut-off.
	inFlight context.Context
	cutOff   context.CancelFunc
	working  sync.WaitGroup
	// Of the users that were added, active have not left.
	users, active atomic.Int64

	lastReading time.Duration
	lastCPU     time.Duration
}

func newSegment(r *Runner, load result.Load) *segment {
	s := &segment{runner: r, load: load, start: wire.Now(), deadline: never, lastCPU: processCPU()}
	s.lastReading = s.start
	if load.Duration > 0 {
		s.deadline = s.start + load.Duration.Duration()
	}
	s.inFlight, s.cutOff = context.WithCancel(context.Background())
	return s
}

// addUser puts one more user to work, unless all are. Only one goroutine calls it at a time.
func (s *segment) addUser() bool {
	if int(s.users.Load()) == s.load.Users || s.runner.source.exhausted.Load() && s.users.Load() >= int64(startingUsers(s.load)) {
		return false
	}
	u := s.runner.user(int(s.users.Add(1)) - 1)
	s.active.Add(1)
	s.working.Go(func() {
		u.work(s)
		s.leave()
	})
	return true
}

// leave ends the sending when the last user has run out of data.
func (s *segment) leave() {
	if s.active.Add(-1) == 0 && s.runner.source.exhausted.Load() {
		s.stopSending()
	}
}

// restsUntil gives the first instant from now on at which the stages have work for a user.
func (s *segment) restsUntil(user int, now time.Duration) time.Duration {
	if s.load.Stages == nil || s.load.Rate > 0 {
		return now
	}
	elapsed := (now - s.start).Seconds()
	if at := s.load.Stages.Reaches(float64(s.runner.source.share.nth(int64(user))), elapsed); at > elapsed {
		return s.start + time.Duration(min(at, never.Seconds()/2)*float64(time.Second)) + 1
	}
	return now
}

func (s *segment) run(ctx context.Context, emit func(*Reading)) Outcome {
	defer s.cutOff()
	if ctx.Err() != nil {
		s.read(emit)
		return Outcome{}
	}
	s.sending, s.stopSending = context.WithCancel(ctx)
	defer s.stopSending()
	var paced *pacedSchedule
	if s.load.Rate > 0 {
		paced = newPacedSchedule(s)
		s.schedule = paced
	} else {
		s.schedule = newClosedSchedule(ctx, s)
	}
	s.active.Add(1) // so that the first to leave is not taken for the last
	for range startingUsers(s.load) {
		s.addUser()
	}
	s.leave()
	if paced != nil {
		s.working.Go(func() { paced.pace(s.sending) })
	}
	done := make(chan struct{})
	go func() {
		s.working.Wait()
		close(done)
	}()
	supervised := make(chan window)
	go func() { supervised <- s.supervise(ctx, done) }()

	for ticks := time.NewTicker(Tick); ; {
		select {
		case <-ticks.C:
			// A reading just before the end would leave a sliver of an interval, too short to have a rate.
			if (wire.Now() - s.deadline).Abs() > Tick/2 {
				s.read(emit)
			}
		case w := <-supervised:
			ticks.Stop()
			s.read(emit)
			outcome := Outcome{Measured: w.measured(s.load.Rate > 0), Exhausted: s.runner.usedUp()}
			if paced != nil {
				outcome.Overrun = paced.overrun()
			}
			return outcome
		}
	}
}

// supervise sees the segment through its deadline and its drain, and returns once every user has.
func (s *segment) supervise(ctx context.Context, done <-chan struct{}) window {
	var w window
	length := s.deadline - s.start
	if s.load.Rate > 0 && s.load.Requests > 0 {
		length = min(length, time.Duration(min(float64(s.load.Requests)/s.load.Rate*float64(time.Second), float64(never/2))))
	}
	recorder := s.runner.recorder
	waitUntil := func(at time.Duration, cancelled <-chan struct{}) bool {
		timer := time.NewTimer(at - wire.Now())
		defer timer.Stop()
		select {
		case <-timer.C:
			return true
		case <-cancelled:
		case <-done:
		}
		return false
	}

	if waitUntil(s.start+length/2, ctx.Done()) {
		w.half = wire.Now() - s.start
		w.byHalf, _ = recorder.successes()
	}
	waitUntil(s.start+length, ctx.Done())
	w.length = min(wire.Now()-s.start, length)
	w.byEnd, _ = recorder.successes()
	if s.load.Rate > 0 && !s.load.Poisson && ctx.Err() == nil && !s.runner.source.exhausted.Load() {
		w.length = length // the last arrival comes one gap before the end of its schedule
	}

	// A stop ends the wait for the deadline, and shortens the drain.
	waitUntil(s.deadline+s.load.Drain.Duration(), ctx.Done())
	if ctx.Err() != nil {
		waitUntil(wire.Now()+min(stopDrain, s.load.Drain.Duration()), nil)
	}
	select {
	case <-done:
	default:
		s.cutOff()
		s.runner.Close()
		<-done
	}
	w.all, w.last = recorder.successes()
	w.last -= s.start
	return w
}

func (s *segment) read(emit func(*Reading)) {
	now, cpu := wire.Now(), processCPU()
	reading := &Reading{Start: time.Now().Add(s.lastReading - now), Width: now - s.lastReading}
	s.runner.recorder.take(reading, s.lastReading)
	reading.Tally.CPU, reading.Tally.CPUAvailable = cpu-s.lastCPU, reading.Width*time.Duration(runtime.GOMAXPROCS(0))
	reading.Tally.Users = int(s.users.Load())
	s.lastReading, s.lastCPU = now, cpu
	emit(reading)
}

// window is when a segment's successes came. Times count from its start.
type window struct {
	half, length, last time.Duration
	byHalf, byEnd, all int64
}

// measured is the time that successes are divided by. Dividing by the sending
// time alone would flatter a server that answers its backlog during the drain.
// Dividing by the whole time would let one straggler dilute a fast run. So the
// drain counts for as long as its successes would take at the run's own pace.
func (w window) measured(fixedRate bool) time.Duration {
	if w.last <= w.length {
		return w.length
	}
	pace := result.PerSecond(w.byEnd, w.length)
	if fixedRate && w.half > 0 {
		// The first replies come one latency late and so do the last, which is no loss of throughput.
		pace = max(pace, result.PerSecond(w.byEnd-w.byHalf, w.length-w.half))
	}
	if pace == 0 {
		return w.last
	}
	return min(max(time.Duration(float64(w.all)/pace*float64(time.Second)), w.length), w.last)
}
