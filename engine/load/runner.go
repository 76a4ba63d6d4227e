// Package load sends a plan's requests from this machine. A schedule says when
// to send, a source says what, a user sends it on its connections, and a
// recorder counts the outcome. It knows no store.
package load

import (
	"cmp"
	"context"
	"runtime"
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
}

// Outcome is what only the end of a segment can tell: see result.Segment.
type Outcome struct {
	Measured, Overrun time.Duration
}

// Runner sends one plan. Its users keep their connections from one segment to
// the next, until Close. Segments run one at a time.
type Runner struct {
	plan     *plan.Plan
	source   *source
	recorder *recorder
	*crew
}

// crew is the users and their connections.
type crew struct {
	client *wire.Client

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
	return &Runner{plan: p, crew: r.crew, source: newSource(p, r.client), recorder: newRecorder(p.Secrets, runtime.GOMAXPROCS(0))}
}

// Run sends one segment of load, and hands emit a Reading every 250 ms and at
// the end. Cancelling ctx stops the sending; requests in flight still get a
// moment to finish. A slow emit delays the next Reading, never the load.
func (r *Runner) Run(ctx context.Context, load result.Load, emit func(*Reading)) Outcome {
	r.recorder.begin(load.Rate > 0)
	reserveDescriptors(load.Users)
	r.connect(ctx, load)
	if load.Settle > 0 {
		sleep(ctx, load.Settle.Duration())
	}
	return newSegment(r, load).run(ctx, emit)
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
}

// user takes the nth user into r's service, and creates it if need be.
func (r *Runner) user(n int) *user {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.users) <= n {
		r.users = append(r.users, &user{})
	}
	u := r.users[n]
	u.runner, u.shard, u.position = r, r.recorder.shard(n), 0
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
func (r *Runner) connect(ctx context.Context, load result.Load) {
	const atOnce, patience = 64, time.Second
	if r.plan.Options.NewConnections {
		return
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	stalled := time.AfterFunc(patience, giveUp)
	defer stalled.Stop()

	users := startingUsers(load)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(atOnce, users) {
		workers.Go(func() {
			for n := int(next.Add(1)); n <= users && ctx.Err() == nil; n = int(next.Add(1)) {
				if !r.user(n-1).connect(ctx, load.Timeout.Duration()) {
					giveUp()
				}
				stalled.Reset(patience)
			}
		})
	}
	workers.Wait()
}
