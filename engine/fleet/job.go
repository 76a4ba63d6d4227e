package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// job is a worker's part in one test.
type job struct {
	worker  *Worker
	test    subjects
	share   load.Share
	plans   []*plan.Plan
	runners []*load.Runner
	// using is held by whatever uses a runner. ended cuts that short.
	using sync.Mutex
	ended context.Context
	end   context.CancelFunc
	// settingUp ends with the job, or when the coordinator no longer waits for the set-up.
	settingUp context.Context
	abandon   context.CancelFunc

	orders  chan order
	heard   atomic.Int64
	givenUp atomic.Bool
	hangUp  func()

	reporting sync.Mutex
	outbox    *outbox
	reported  int
	lastWord  time.Duration
}

func confined(network wire.Network, plans []*plan.Plan) wire.Network {
	dial := network.Dial
	network.Dial = func(ctx context.Context, host string, to netip.AddrPort) (net.Conn, error) {
		for _, p := range plans {
			if slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Message.Origin.Host == host && s.Message.Origin.Port == to.Port() }) {
				return dial(ctx, host, to)
			}
		}
		return nil, result.Errorf(result.CodeForbidden, "an agent's test on a worker stays on the hosts of its plan, and %s:%d is not one", host, to.Port()).WithFix("Test the final URL.")
	}
	return network
}

func (j *job) listen(ctx context.Context) error {
	l := j.worker.link
	j.orders = make(chan order)
	j.ended, j.end = context.WithCancel(ctx)
	j.settingUp, j.abandon = context.WithCancel(j.ended)
	j.heard.Store(int64(wire.Now()))
	pulse, err := l.Subscribe(j.test.pulse(), func(m *nats.Msg) {
		var givenUp []int
		if j.heard.Store(int64(wire.Now())); json.Unmarshal(m.Data, &givenUp) == nil && slices.Contains(givenUp, j.share.Index) {
			j.givenUp.Store(true)
		}
	})
	if err != nil {
		j.end()
		return err
	}
	stop, err := follow(ctx, l, j.test.orders(), func(o order) {
		select {
		case j.orders <- o:
		case <-j.ended.Done():
		}
	})
	if err != nil {
		j.end()
		_ = pulse.Unsubscribe()
		return result.Errorf(result.CodeUnreachable, "it cannot read the stream %s: %v", streamName, err).WithFix("Allow its user the subjects perflab.>, $JS.API.> and _INBOX.>.")
	}
	j.hangUp = func() {
		j.end()
		_ = pulse.Unsubscribe()
		stop()
	}
	return nil
}

func (j *job) answer(c call) (r reply) {
	j.using.Lock()
	defer j.using.Unlock()
	runner := j.runners[c.Plan]
	if c.Join != nil {
		runner.Join(*c.Join)
		return r
	}
	defer context.AfterFunc(j.settingUp, runner.Close)()
	taken, problem := runner.SetUp(j.settingUp, c.SetUp)
	return reply{problem, &taken}
}

func (j *job) report(r report) {
	j.reporting.Lock()
	defer j.reporting.Unlock()
	j.reported, j.lastWord = j.reported+1, wire.Now()
	r.Worker, r.Number = j.share.Index, j.reported
	j.outbox.send(fmt.Sprintf("%s.%d.%d", j.test, r.Worker, r.Number), encode(r))
}

// showLife reports if nothing else has been for a while.
func (j *job) showLife() {
	j.reporting.Lock()
	quiet := wire.Now()-j.lastWord > 2*pulseEvery
	if j.reporting.Unlock(); quiet {
		j.report(report{})
	}
}

// work follows the orders until the test ends, the coordinator falls silent or ctx ends. It calls leave once the worker is free for another.
func (j *job) work(ctx context.Context, leave func()) {
	const lastDelivery = time.Minute
	delivering, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	j.outbox = newOutbox(delivering, j.worker.link, j.test.reports())
	var rounds sync.WaitGroup
	gone := j.obey(ctx, &rounds)
	j.hangUp()
	rounds.Wait()
	if gone != "" {
		j.report(report{Gone: gone})
	}
	j.using.Lock()
	for _, runner := range j.runners {
		runner.Finish() // of its own users: only the coordinator can tell that no other worker needs the rest any more
	}
	j.using.Unlock()
	leave()
	j.worker.Say("Left the test: %s.", cmp.Or(gone, "it is over"))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, giveUp) })()
	defer time.AfterFunc(lastDelivery, giveUp).Stop()
	j.outbox.flush()
}

// obey says why the worker leaves, unless it was released.
func (j *job) obey(ctx context.Context, rounds *sync.WaitGroup) (gone string) {
	ticks := time.NewTicker(pulseEvery)
	defer ticks.Stop()
	begin, halt := func() {}, func() {}
	for {
		select {
		case <-ctx.Done():
			return "it was shut down"
		case <-ticks.C:
			if j.showLife(); wire.Now()-time.Duration(j.heard.Load()) > j.worker.Patience.filled().Coordinator {
				return "it heard nothing from the coordinator, and stopped"
			} else if j.givenUp.Load() {
				return "the coordinator had given it up"
			}
		case o := <-j.orders:
			switch {
			case o.Verb == release || o.Plan < 0 || o.Plan >= len(j.runners):
				return ""
			case o.Verb == start:
				begin()
			case o.Verb == stop:
				halt()
			case o.Verb == abandon:
				j.abandon()
			case o.Verb == disconnect:
				j.runners[o.Plan].Close()
			case o.Verb == finish:
				rounds.Go(func() { j.finish(o) })
			case o.Verb == prepare && o.Load != nil:
				halt()
				round, cancel := context.WithCancel(j.ended)
				begun := make(chan struct{})
				begin, halt = sync.OnceFunc(func() { close(begun) }), cancel
				rounds.Go(func() { j.run(round, o, begun) })
			}
		}
	}
}

func (j *job) finish(o order) {
	j.using.Lock()
	defer j.using.Unlock()
	if o.Lead == j.share.Index {
		j.runners[o.Plan].Lead()
	}
	j.report(report{Round: o.Round, Reading: j.runners[o.Plan].Finish(), Outcome: &load.Outcome{}})
}

func (j *job) run(ctx context.Context, o order, begun <-chan struct{}) {
	byRows := slices.ContainsFunc(j.plans[o.Plan].Tables, func(t *plan.Table) bool { return t.Order == plan.Once && !t.PerUser })
	part, _ := Divide(*o.Load, j.share, byRows)
	if part.Users == 0 {
		return
	}
	j.using.Lock()
	defer j.using.Unlock()
	runner := j.runners[o.Plan]
	runner.Ready = func() {
		j.report(report{Round: o.Round, Ready: true})
		select {
		case <-begun:
		case <-ctx.Done():
		}
	}
	var until time.Duration
	outcome := runner.Run(ctx, part, func(reading *load.Reading) {
		until += reading.Width
		j.report(reportOf(o.Round, reading, until))
	})
	if outcome.Measured <= timetable(part) { // one arrival more than others makes its timetable longer than the fleet's
		outcome.Measured = min(outcome.Measured, timetable(*o.Load))
	}
	if j.ended.Err() == nil { // otherwise the coordinator learns that the round was cut short
		j.report(report{Round: o.Round, Outcome: &outcome})
	}
}
