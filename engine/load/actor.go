package load

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// actor is a user's place in a plan that is not fixed. It lasts from one segment to the next, so that short ones cut no iteration off.
type actor struct {
	source *source
	client *wire.Client
	values plan.Values
	jar    *jar
	// own has the requests that this user fills in, by step.
	own    []*wire.Request
	buffer []byte

	// ahead are the steps that the iteration has left, and failed says that one has failed.
	ahead  []int
	failed bool
	turn   int64
	// think is the pause that is due.
	think time.Duration

	// session is the shared one that values has, and login the user's own.
	session *session
	login   login
	setUp   bool
}

func (r *Runner) newActor(number int) *actor {
	p, s := r.plan, r.source
	a := &actor{source: s, client: r.client, own: make([]*wire.Request, len(p.Steps))}
	a.values = plan.Values{
		Slots: make([]plan.Value, len(p.Slots)), Rows: make([]int, len(p.Tables)), User: s.share.nth(int64(number)) + 1,
		Next: func() int64 { return s.share.nth(r.sequence.Add(1)-1) + 1 },
	}
	for i, table := range p.Tables {
		if table.PerUser && table.Order == plan.Random {
			a.values.Rows[i], _ = s.row(i)
		} else if table.PerUser {
			a.values.Rows[i] = int((a.values.User - 1) % int64(table.Rows()))
		}
	}
	a.turn = a.values.User - 1
	a.setUp = !slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Part == result.SetUp && s.PerUser })
	return a
}

// ready reports whether the next step can be sent at once. Otherwise the user has to catch up, away from its connection.
func (a *actor) ready(now time.Duration) bool {
	return a.think == 0 && a.setUp && a.loggedIn(now) && (len(a.ahead) > 0 || a.begin())
}

func (a *actor) loggedIn(now time.Duration) bool {
	shared := a.source.session.Load()
	return shared == a.session && !shared.due(now) && !a.login.due(now)
}

// begin starts an iteration, unless the data has run out.
func (a *actor) begin() (ok bool) {
	scenario := a.source.scenario(a.turn)
	for _, table := range scenario.Tables {
		if a.values.Rows[table], ok = a.source.row(table); !ok {
			return false
		}
	}
	a.ahead, a.failed, a.turn = scenario.Steps, false, a.turn+1
	return true
}

func (a *actor) request(index int, now time.Duration) *wire.Request {
	step := &a.source.plan.Steps[index]
	if a.jar == nil && !step.Changes() {
		return a.source.requests[index]
	}
	req, changed := a.own[index], step.Changes()
	if req == nil {
		req = a.client.Prepare(step.OwnMessage())
		a.own[index] = req
	}
	if changed {
		a.buffer = step.Fill(&req.Message, &a.values, a.buffer)
	}
	if a.jar != nil && a.jar.offer(index, step, &req.Message, now) || changed {
		a.client.Renew(req)
	}
	return req
}

// advance moves past a step of the load. One that has failed ends the iteration if later steps may need its values.
func (a *actor) advance(step *plan.Step, x *wire.Exchange, o *outcome) {
	if x.Failure.Shortage() {
		return // it was never sent
	}
	if a.ahead = a.ahead[1:]; x.Failure != "" {
		if a.failed = true; len(step.Takes) > 0 {
			a.ahead = nil
		}
		if x.Status == http.StatusUnauthorized && x.Failure == result.FailStatus {
			a.login.refused(x.Start)
			a.session.refused(x.Start)
		}
	}
	o.last, o.failed = len(a.ahead) == 0, a.failed
}

func thinkTime(step *plan.Step) time.Duration {
	return step.Think[0] + rand.N(step.Think[1]-step.Think[0]+1) //nolint:gosec // a pause is no secret
}

// secrets knows the user's cookies and the credentials among its values. With all, whatever it has extracted counts as one.
func (a *actor) secrets(all bool) *mask.Masker {
	var m mask.Masker
	if a != nil {
		a.source.plan.Hide(&m, &a.values, all)
		for _, c := range a.jar.all() {
			m.Learn(c.Cookie.Value)
		}
		// Basic credentials are encoded, so the values that went into them do not give them away.
		for _, req := range a.own {
			for i := 0; req != nil && i < len(req.Header); i++ {
				if f := req.Header[i]; f.Is("authorization") {
					m.Value(f.Value)
				}
			}
		}
	}
	return &m
}
