package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"

	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/load"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// largestParcel bounds a test's plans with their files.
const largestParcel = 512 << 20

const justTaken = "it has just taken another test"

// Worker sends load for any coordinator on its NATS, one test at a time.
type Worker struct {
	Name string
	NATS config.NATS
	// Admit compiles a plan if this worker may send it. Network is its only way to the target.
	Admit   func(ctx context.Context, b *plan.Bundle) (*plan.Plan, error)
	Network wire.Network
	// Say is told of each test and of each change of the link.
	Say      func(format string, args ...any)
	Patience Patience

	link *link
	mu   sync.Mutex
	// claimed is the test that the worker belongs to, and job is set once it has that test's plans.
	claimed subjects
	job     *job
	working sync.WaitGroup
}

// Serve returns once ctx has ended and the coordinator has been told.
func (w *Worker) Serve(ctx context.Context) (err error) {
	w.link, err = dial(w.NATS, "perflab worker "+w.Name,
		nats.DisconnectErrHandler(func(c *nats.Conn, _ error) {
			if !c.IsClosed() {
				w.Say("NATS is out of reach. Trying again.")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { w.Say("NATS is back.") }))
	if err != nil {
		return err
	}
	defer w.link.Close()
	id := rand.Text()
	present, err := w.link.Subscribe(rollCall, func(m *nats.Msg) {
		w.mu.Lock()
		defer w.mu.Unlock()
		_ = m.Respond(encode(presence{Protocol, id, w.Name, w.claimed != ""})) // the coordinator then does without it
	})
	if err == nil {
		_, err = w.link.Subscribe(callsOf(id), func(m *nats.Msg) { go func() { _ = m.Respond(encode(w.answer(ctx, m.Data))) }() })
	}
	if err == nil {
		err = w.link.Flush()
	}
	if err != nil || w.link.LastError() != nil {
		return result.Errorf(result.CodeCredentials, "NATS does not let this worker listen: %v", w.link.LastError()).WithFix("Allow its user the subjects perflab.>, $JS.API.> and _INBOX.>.")
	}
	w.Say("The worker %s is ready on %s.", w.Name, shown(w.NATS.URL))
	<-ctx.Done()
	_ = present.Unsubscribe()
	w.mu.Lock() // a claim that is under way has been counted once this is passed
	w.claimed = "none"
	w.mu.Unlock()
	w.working.Wait()
	return nil
}

func (w *Worker) answer(ctx context.Context, data []byte) (r reply) {
	var c call
	err := json.Unmarshal(data, &c)
	w.mu.Lock()
	j := w.job
	w.mu.Unlock()
	switch {
	case err != nil:
	case c.Claim != nil:
		if err = w.claim(ctx, c.Test, c.Claim); err != nil {
			w.Say("Refused a test: %v.", err)
		}
	case j == nil || j.test != c.Test || c.Plan < 0 || c.Plan >= len(j.runners):
		err = result.Errorf(result.CodeConflict, "it has left the test").WithFix("Try again.")
	default:
		return j.answer(c)
	}
	if err != nil {
		r.Error = result.AsError(err)
	}
	return r
}

func (w *Worker) claim(ctx context.Context, test subjects, c *claim) error {
	if c.Protocol != Protocol || c.Share.Index < 0 || c.Share.Index >= c.Share.Of {
		return mismatch(w.Name, Protocol, c.Protocol)
	}
	w.mu.Lock()
	free := w.claimed == ""
	if free {
		w.claimed = test
		w.working.Add(1)
	}
	w.mu.Unlock()
	if !free {
		return result.Errorf(result.CodeConflict, justTaken).WithFix("Try again once that has ended, or start more workers.")
	}
	leave := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.job = nil; w.claimed == test {
			w.claimed = ""
		}
	}
	j, err := w.newJob(ctx, test, c)
	if err != nil {
		leave()
		w.working.Done()
		return err
	}
	w.mu.Lock()
	w.job = j
	w.mu.Unlock()
	go func() {
		defer w.working.Done()
		j.work(ctx, leave)
	}()
	return nil
}

func mismatch(worker string, its, coordinators int) *result.Error {
	return result.Errorf(result.CodeConflict, "the worker %s speaks protocol %d, and the coordinator %d", worker, its, coordinators).WithFix("Run the same version of perflab on all of them.")
}

func (w *Worker) newJob(ctx context.Context, test subjects, c *claim) (*job, error) {
	p, err := w.fetch(ctx, test, c.Size)
	if err != nil {
		return nil, result.Errorf(result.CodeUnreachable, "it could not fetch the plan: %v", err).WithFix("Check its link to NATS, and try again.")
	}
	j := &job{worker: w, test: test, share: c.Share}
	var plans []*plan.Plan
	for _, b := range p.Plans {
		compiled, err := w.Admit(ctx, b)
		if err != nil {
			return nil, err
		}
		plans = append(plans, compiled)
	}
	j.plans = plans
	network := w.Network
	if p.Confined {
		network = confined(network, plans)
	}
	for i, compiled := range plans {
		runner := load.New(compiled, network)
		if i > 0 && p.Together {
			runner = j.runners[0].With(compiled)
		}
		runner.Divide(c.Share)
		j.runners = append(j.runners, runner)
		w.Say("Taking part %d of %d of %s.", c.Share.Index+1, c.Share.Of, compiled.Target())
	}
	return j, j.listen(ctx)
}

// fetch asks the coordinator for the parcel piece by piece, since a message has a limit.
func (w *Worker) fetch(ctx context.Context, test subjects, size int) (p parcel, err error) {
	var packed []byte
	for len(packed) < min(size, largestParcel) {
		ctx, cancel := context.WithTimeout(ctx, 3*callPatience)
		piece, err := w.link.RequestWithContext(ctx, test.bundle(), []byte(strconv.Itoa(len(packed))))
		if cancel(); err != nil || len(piece.Data) == 0 {
			return p, fmt.Errorf("it broke off after %d bytes: %w", len(packed), cmp.Or(err, io.ErrUnexpectedEOF))
		}
		packed = append(packed, piece.Data...)
	}
	unpacked, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(largestParcel))
	if err != nil {
		return p, err
	}
	defer unpacked.Close()
	err = json.NewDecoder(unpacked).Decode(&p)
	return p, err
}
