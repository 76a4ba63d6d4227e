package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/load"
	"perflab/engine/plan"
)

// MostWorkers bounds a fleet.
const MostWorkers = 1000

// Fleet is the coordinator of one test. It claims its workers when the first segment is sent, and keeps them until Release.
type Fleet struct {
	NATS config.NATS
	Size int
	// Together and Confined are those of the parcel.
	Together, Confined bool
	Patience           Patience

	senders int
	plans   []*plan.Bundle
	link    *link
	test    subjects
	// members are by their index in the Share. problem is set if they could not be claimed.
	members []*member
	problem *result.Error

	outbox  *outbox
	ordered int
	round   int
	reports chan report
	// givenUp is what the pulse says.
	givenUp atomic.Pointer[[]int]
	// alive ends with Release, after which hangUps are called.
	alive   context.Context
	end     context.CancelFunc
	hangUps []func()
}

type member struct {
	presence
	// reported is the number of its last report, and quiet how long the coordinator has listened for the next.
	reported int
	quiet    time.Duration
	// gone says why it is lost, if it is.
	gone string
}

// Check finds out at once what would keep the test from starting. Busy workers count, since the test may have to queue.
func (f *Fleet) Check(ctx context.Context) error {
	if f.Size < 1 || f.Size > MostWorkers {
		return result.Invalidf("%d workers is out of range", f.Size).WithFix("Set --workers from 1 to 1000, or leave it out to send from this machine.")
	}
	l, err := dial(f.NATS, "perflab")
	if err != nil {
		return err
	}
	defer l.Close()
	if err := l.ensureStream(ctx); err != nil {
		return err
	}
	_, err = f.muster(ctx, l, f.Size, true)
	return err
}

func (l *link) ensureStream(ctx context.Context) error {
	const kept = 2 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	_, err := l.js.Stream(ctx, streamName) // one that an operator has made, such as with replicas, stays as it is
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = l.js.CreateStream(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{"perflab.log.>"}, MaxAge: kept, Duplicates: kept})
	}
	if err != nil {
		return result.Errorf(result.CodeUnreachable, "JetStream cannot be used: %v", err).WithFix("Start nats-server with -js, and allow this user the subjects perflab.>, $JS.API.> and _INBOX.>.")
	}
	return nil
}

// muster calls the roll until enough workers have answered.
func (f *Fleet) muster(ctx context.Context, l *link, size int, evenBusy bool) ([]presence, error) {
	const rolls, each = 8, 250 * time.Millisecond
	inbox, err := l.SubscribeSync(l.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	all := map[string]presence{}
	var fit []presence
	for range rolls { // one that has just been released is free by the next
		_ = l.PublishRequest(rollCall, inbox.Subject, nil) // a link that fails gives no answers
		for end := time.Now().Add(each); len(fit) < size && time.Now().Before(end) && ctx.Err() == nil; {
			var p presence
			if m, err := inbox.NextMsg(time.Until(end)); err != nil || json.Unmarshal(m.Data, &p) != nil {
				continue
			}
			p.Name = result.Clip(p.Name, 60)
			if all[p.ID] = p; p.Protocol == Protocol && (evenBusy || !p.Busy) && !slices.ContainsFunc(fit, func(o presence) bool { return o.ID == p.ID }) {
				fit = append(fit, p)
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if len(fit) == size {
			slices.SortFunc(fit, func(a, b presence) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID)) })
			return fit, nil
		}
	}
	for _, p := range all {
		if p.Protocol != Protocol {
			return nil, mismatch(p.Name, p.Protocol, Protocol)
		}
	}
	said := fmt.Sprintf("the test needs %s, and NATS at %s has %d", result.Plural(size, "worker"), shown(f.NATS.URL), len(all))
	if busy := len(all) - len(fit); busy > 0 {
		said += fmt.Sprintf(", of which %d run another test", busy)
	}
	return nil, result.Errorf(result.CodeConflict, "%s", said).WithFix("Lower --workers, or start more with `perflab worker`.").WithLimit(float64(len(fit)))
}

// Expect comes before the first segment. Only the workers that the load has work for are claimed, since an idle one would keep its rows of data unused.
func (f *Fleet) Expect(l result.Load) { f.senders = senders(l, f.Size) }

// claim is done once. The workers then have the plans, and have agreed to send them. Two
// coordinators may reach for the same worker. One that is refused lets all of its own go, and tries again.
func (f *Fleet) claim(ctx context.Context) *result.Error {
	const tries = 6
	if f.test != "" {
		return f.problem
	}
	for try := 1; ; try++ {
		f.test = subjects(rand.Text())
		err := f.open(ctx)
		if err == nil {
			return nil
		}
		if problem := result.AsError(err); try == tries || !strings.HasSuffix(problem.Message, justTaken) {
			f.problem = problem
			return problem
		}
		f.Release()
		select {
		case <-time.After(mathrand.N(time.Duration(try) * pulseEvery)): //nolint:gosec // the pause is no secret
		case <-ctx.Done():
		}
	}
}

func (f *Fleet) open(ctx context.Context) (err error) {
	if f.link, err = dial(f.NATS, "perflab"); err != nil {
		return err
	}
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	reports := make(chan report, outboxSize)
	f.alive, f.end, f.reports, f.hangUps, f.members = alive, end, reports, nil, nil
	f.outbox = newOutbox(alive, f.link, f.test.orders())
	if err := f.link.ensureStream(ctx); err != nil {
		return err
	}
	present, err := f.muster(ctx, f.link, f.senders, false)
	if err != nil {
		return err
	}
	stop, err := follow(ctx, f.link, f.test.reports(), func(r report) {
		select {
		case reports <- r:
		case <-alive.Done():
		}
	})
	if err != nil {
		return err
	}
	f.hangUps = append(f.hangUps, stop)
	go f.keepPulse(alive, f.link, f.test)

	packed, err := f.pack()
	if err != nil {
		return err
	}
	largest := int(f.link.MaxPayload() / 4)
	pieces, err := f.link.Subscribe(f.test.bundle(), func(m *nats.Msg) {
		from, _ := strconv.Atoi(string(m.Data))
		rest := packed[min(max(from, 0), len(packed)):]
		_ = m.Respond(rest[:min(len(rest), largest)]) // the worker reports what it does not get
	})
	if err != nil {
		return err
	}
	defer func() { _ = pieces.Unsubscribe() }()
	seen := map[string]int{}
	for _, p := range present {
		if seen[p.Name]++; seen[p.Name] > 1 {
			p.Name += fmt.Sprintf(" #%d", seen[p.Name])
		}
		f.members = append(f.members, &member{presence: p})
	}
	const slowestLink = 1 << 20 // bytes a second
	patience := 3*callPatience + time.Duration(len(packed)*f.senders/slowestLink)*time.Second
	if problem := f.askAll(ctx, patience, func(i int) call {
		return call{Claim: &claim{Protocol, load.Share{Index: i, Of: f.senders}, len(packed)}}
	}); problem != nil {
		return problem
	}
	return nil
}

func (f *Fleet) pack() ([]byte, error) {
	var packed bytes.Buffer
	w, _ := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // the options are valid
	if err := errors.Join(json.NewEncoder(w).Encode(parcel{f.plans, f.Together, f.Confined}), w.Close()); err != nil || packed.Len() > largestParcel {
		return nil, result.Invalidf("the plan and its files are too large to send to workers").WithFix("Use smaller files.")
	}
	return packed.Bytes(), nil
}

// askAll gives the first refusal, by the order of the workers.
func (f *Fleet) askAll(ctx context.Context, patience time.Duration, of func(index int) call) *result.Error {
	problems := make([]*result.Error, len(f.members))
	var calls sync.WaitGroup
	for i, m := range f.members {
		calls.Go(func() {
			c := of(i)
			c.Test = f.test
			_, problems[i] = f.link.ask(ctx, m.presence, c, patience)
		})
	}
	calls.Wait()
	return cmp.Or(problems...)
}

func (f *Fleet) keepPulse(alive context.Context, l *link, test subjects) {
	ticks := time.NewTicker(pulseEvery)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			f.pulse(l, test)
		case <-alive.Done():
			return
		}
	}
}

// pulse is silent while the link is down, so that no old one is delivered later.
func (f *Fleet) pulse(l *link, test subjects) {
	if l != nil && l.IsConnected() {
		_ = l.Publish(test.pulse(), encode(f.givenUp.Load())) // the next one follows
	}
}

// survivor is the index of the first worker that is not lost, or -1.
func (f *Fleet) survivor() int {
	return slices.IndexFunc(f.members, func(m *member) bool { return m.gone == "" })
}

// giveUp tells a worker that may still be sending to leave, since nobody waits for its reports any more.
func (f *Fleet) giveUp(m *member, reason string) {
	m.gone = reason
	var all []int
	for i, m := range f.members {
		if m.gone != "" {
			all = append(all, i)
		}
	}
	f.givenUp.Store(&all)
	f.pulse(f.link, f.test)
}

func (f *Fleet) order(o order) {
	f.ordered++
	o.Round = f.round
	f.outbox.send(fmt.Sprintf("%s.%d", f.test, f.ordered), encode(o))
}

// Release frees the workers. One that does not hear of it frees itself.
func (f *Fleet) Release() {
	const patience = 2 * time.Second
	if f.link == nil || f.link.IsClosed() {
		return
	}
	defer f.link.Close()
	defer time.AfterFunc(patience, f.end).Stop()
	if !f.link.IsConnected() && f.survivor() < 0 {
		f.end()
	}
	f.order(order{Verb: release})
	f.outbox.flush()
	if stream, err := f.link.js.Stream(f.alive, streamName); err == nil {
		_ = stream.Purge(f.alive, jetstream.WithPurgeSubject(f.test.reports())) // otherwise they expire
	}
	f.end()
	for _, hangUp := range f.hangUps {
		hangUp()
	}
}
