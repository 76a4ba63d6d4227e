// Package load sends a plan's requests from this machine. A schedule says when
// to send, a source says what, a user sends it on its connections, and a
// recorder counts the outcome. It knows no store.
package load

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// Reading is all that was measured since the reading before.
type Reading struct {
	Start time.Time
	Width time.Duration
	Tally result.Tally
	Heard Heard
	// These come only from a fleet. The times of losses count from the start of the segment.
	Workers []result.WorkerTally `json:"-"`
	Lost    []result.Loss        `json:"-"`
}

// Outcome is what only the end of a segment can tell: see result.Segment.
type Outcome struct {
	Measured, Overrun time.Duration
	// Exhausted says that the plan's data has run out. Error is set if the segment could not be sent.
	Exhausted bool
	Error     *result.Error
}

// Runner sends one plan. Its users keep their connections from one segment to
// the next, until Close. Segments run one at a time.
type Runner struct {
	// Ready, unless nil, is called when the users are about to start. They do once it returns.
	Ready func()

	plan     *plan.Plan
	source   *source
	recorder *recorder
	*crew
	// actors belong to the users of the same number, under the crew's lock.
	actors []*actor
	// keeper sends the steps that run once.
	keeper  *user
	timeout time.Duration
	// follows says that the steps of the tear-down that run once are not for this one to send.
	follows bool
}

// crew is the users and their connections.
type crew struct {
	client *wire.Client
	// sequence counts the generated numbers, so that two plans on one server never repeat one.
	sequence atomic.Int64

	mu    sync.Mutex
	users []*user
}

// New returns a Runner that reaches servers through network only.
func New(p *plan.Plan, network wire.Network) *Runner {
	return (&Runner{crew: &crew{client: wire.NewClient(p.Options, network)}}).With(p)
}

// With returns a Runner for another plan with the same options, which takes
// turns with r on the same connections. A server's workers differ in speed and
// keep their connections, so two plans with their own could differ by that alone.
func (r *Runner) With(p *plan.Plan) *Runner {
	with := &Runner{plan: p, crew: r.crew, source: newSource(p, r.client), recorder: newRecorder(p, runtime.GOMAXPROCS(0))}
	with.keeper = &user{runner: with, shard: with.recorder.shard(0), actor: with.newActor(0)}
	with.keeper.x.Header.Wanted = r.client.Wanted
	return with
}

// Run sends one segment of load, and hands emit a Reading every 250 ms and at
// the end. Cancelling ctx stops the sending; requests in flight still get a
// moment to finish. A slow emit delays the next Reading, never the load.
func (r *Runner) Run(ctx context.Context, load result.Load, emit func(*Reading)) Outcome {
	r.recorder.begin(load.Rate > 0)
	reserveDescriptors(load.Users)
	abandon := context.AfterFunc(ctx, r.Close) // a stop does not wait for a slow set-up
	defer abandon()
	problem := r.source.seat(&load)
	if problem == nil {
		_, problem = r.SetUp(ctx, load.Timeout.Duration())
	}
	if problem == nil && !r.plan.Fixed() && load.Users > 0 {
		// If the first user cannot log in, hardly any will.
		if failure := r.user(0).prepare(ctx); failure != nil {
			problem = r.setUpError(failure)
		}
	}
	if problem != nil && ctx.Err() == nil {
		newSegment(r, load).read(emit)
		return Outcome{Error: problem}
	}
	r.connect(ctx, load)
	abandon()
	if load.Settle > 0 {
		sleep(ctx, load.Settle.Duration())
	}
	if r.Ready != nil {
		r.Ready()
	}
	return newSegment(r, load).run(ctx, emit)
}

// usedUp reports, while no user works, whether the data has run out and no user still holds a row of it.
func (r *Runner) usedUp() bool {
	return r.source.exhausted.Load() && !slices.ContainsFunc(r.actors, func(a *actor) bool { return len(a.ahead) > 0 })
}

// SpeaksTLS reports whether a plan's plain HTTP goes to a port that expects TLS.
func (r *Runner) SpeaksTLS(ctx context.Context) bool {
	origin := r.plan.Steps[0].Message.Origin
	return !origin.TLS && r.client.SpeaksTLS(ctx, origin)
}

// Close closes every connection.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range r.users {
		u.close()
	}
	r.keeper.close()
}

// user takes the nth user into r's service, and creates it if need be.
func (r *Runner) user(n int) *user {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.users) <= n {
		r.users = append(r.users, &user{number: len(r.users)})
	}
	u := r.users[n]
	u.runner, u.shard, u.actor, u.x.Header.Wanted = r, r.recorder.shard(n), nil, r.client.Wanted
	if !r.plan.Fixed() {
		for len(r.actors) <= n {
			r.actors = append(r.actors, r.newActor(len(r.actors)))
		}
		u.actor = r.actors[n]
	}
	return u
}

// startingUsers is how many users a segment begins with.
func startingUsers(load result.Load) int {
	switch {
	case load.GrowUsers:
		// Enough for a quick server, which gets the arrivals of a whole quantum at once.
		users := min(1+int64(2*load.Rate*quantum.Seconds()), int64(load.Users))
		return int(min(users, cmp.Or(load.Requests, users)))
	case load.Requests > 0:
		return int(min(int64(load.Users), load.Requests))
	default:
		return load.Users
	}
}

// connect opens the users' connections before the clock starts, a few at a
// time. Thousands at once would overflow the server's accept queue, and the
// first second would measure that. It gives up at the first failure or when
// nothing moves; the remaining users then connect as they send, and count what goes wrong.
// Each user then sets itself up, if the plan has it do so.
func (r *Runner) connect(ctx context.Context, load result.Load) {
	const patience = time.Second
	users := startingUsers(load)
	if load.Stages != nil && load.Rate == 0 {
		return // they come one by one
	}
	connecting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	stalled := time.AfterFunc(patience, giveUp)
	defer stalled.Stop()
	if !r.plan.Options.NewConnections {
		inBatches(connecting, users, func(n int) {
			if !r.user(n).connect(connecting, load.Timeout.Duration()) {
				giveUp()
			}
			stalled.Reset(patience)
		})
	}
	if !r.plan.Fixed() && connecting.Err() == nil {
		inBatches(ctx, users, func(n int) { r.user(n).prepare(ctx) })
	}
}

// inBatches does some work for each of so many users, a few at a time.
func inBatches(ctx context.Context, users int, work func(n int)) {
	const atOnce = 64
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(atOnce, users) {
		workers.Go(func() {
			for n := int(next.Add(1)); n <= users && ctx.Err() == nil; n = int(next.Add(1)) {
				work(n - 1)
			}
		})
	}
	workers.Wait()
}
