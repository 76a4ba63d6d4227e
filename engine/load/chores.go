package load

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// Chores are the steps that set up and tear down. They are sent one at a time, outside the schedule, and counted apart.

const (
	// loginPause keeps a server that refuses every token from being sent nothing but logins.
	loginPause = time.Second
	// briefestLogin lets some load be sent even if to log in takes as long as a token lasts.
	briefestLogin = 50 * time.Millisecond
	// TearDownPatience bounds all of a tear-down.
	TearDownPatience = 30 * time.Second
)

// login says when the steps that log in have to be sent again. Its instants are zero where there is none.
type login struct {
	tried, renewAt atomic.Int64
}

// made takes one that holds for so long, or else for all that is known.
func (l *login) made(lasts time.Duration) {
	now := wire.Now()
	l.tried.Store(int64(now))
	if l.renewAt.Store(0); lasts != 0 {
		l.renewAt.Store(int64(max(now+lasts, 1)))
	}
}

func (l *login) due(now time.Duration) bool {
	at := l.renewAt.Load()
	return at != 0 && int64(now) >= at
}

// refused takes a 401 to a request that started at an instant.
func (l *login) refused(start time.Duration) {
	if tried := time.Duration(l.tried.Load()); tried != 0 && start >= tried && !l.due(tried+loginPause) {
		l.renewAt.Store(int64(tried + loginPause))
	}
}

// Session is what the steps that run once have given.
type Session struct {
	Slots   []plan.Value `json:"slots"`
	Cookies []Cookie     `json:"cookies"`
	// Lasts is the time until its login has to be renewed, or zero.
	Lasts time.Duration `json:"lasts"`
}

type session struct {
	Session
	login
}

// chores sends those of a part that are the user's own, or else those that run once. With logins it sends only those. It returns the first failure.
func (u *user) chores(ctx context.Context, part result.Part, perUser, logins bool, l *login) (failure *result.Sample) {
	a, start := u.actor, wire.Now()
	var lasts time.Duration
	var loggedIn bool
	for i := range u.runner.plan.Steps {
		step := &u.runner.plan.Steps[i]
		if step.Part != part || step.PerUser != perUser || logins && !step.Login || !step.Ready(&a.values) || !a.source.chores.pass(ctx) {
			continue
		}
		u.send(ctx, i)
		if failure = u.shard.recordChore(&u.x, i, a); failure == nil && step.Login {
			if t := u.lasts; t > 0 && (lasts == 0 || t < lasts) {
				lasts = t
			}
			loggedIn = true
		}
		if u.x.Release(); failure != nil && part == result.SetUp {
			return failure
		}
	}
	if loggedIn {
		if lasts > 0 { // a fifth of its life is left for the requests that are on their way
			lasts = max(start+lasts*4/5-wire.Now(), briefestLogin)
		}
		l.made(lasts)
	}
	return nil
}

// send makes one exchange outside the schedule, and judges it.
func (u *user) send(ctx context.Context, index int) *wire.Request {
	step := &u.runner.plan.Steps[index]
	u.x.Reset(wire.Now(), u.runner.timeout)
	req := u.actor.request(index, u.x.Start)
	u.do(ctx, step, req)
	u.judge(step, req)
	return req
}

// prepare does what the user must before its next step, other than to think. After a login
// that could not be renewed it goes on with the old one, and the server's replies tell the rest.
func (u *user) prepare(ctx context.Context) (failure *result.Sample) {
	a := u.actor
	if a.adopt(u.runner.renew(ctx)); !a.setUp {
		failure = u.chores(ctx, result.SetUp, true, false, &a.login)
		a.setUp = failure == nil && ctx.Err() == nil
	} else if a.login.due(wire.Now()) && u.chores(ctx, result.SetUp, true, true, &a.login) != nil {
		a.login.made(loginPause)
	}
	return failure
}

// adopt takes what is new in a session.
func (a *actor) adopt(s *session) {
	if s == a.session {
		return
	}
	for i, value := range s.Slots {
		if value.Known && (a.session == nil || !slices.Equal(a.session.Slots[i].Text, value.Text)) {
			a.values.Slots[i] = plan.Value{Text: slices.Clone(value.Text), Known: true, Bare: value.Bare}
		}
	}
	for _, c := range s.Cookies {
		a.keepCookie(c)
	}
	a.session = s
}

// share sends the steps of the set-up that run once, or only the logins among them, and gives every user what they took.
func (r *Runner) share(ctx context.Context, logins bool) *result.Sample {
	k, s := r.keeper, &session{}
	defer k.close()
	failure := k.chores(ctx, result.SetUp, false, logins, &s.login)
	if failure != nil && logins {
		r.source.session.Load().made(loginPause)
		return failure
	}
	for _, value := range k.actor.values.Slots {
		value.Text = slices.Clone(value.Text)
		s.Slots = append(s.Slots, value)
	}
	s.Cookies = slices.Clone(k.actor.jar.all())
	r.source.session.Store(s)
	return failure
}

// renew gives the session, after logging in again if that is due.
func (r *Runner) renew(ctx context.Context) *session {
	if s := r.source.session.Load(); s.due(wire.Now()) {
		r.source.renewing.Lock()
		defer r.source.renewing.Unlock()
		if r.source.session.Load() == s && s.due(wire.Now()) {
			r.share(ctx, true)
		}
	}
	return r.source.session.Load()
}

// SetUp sends the steps that run once, unless that has been done, and gives what they took.
func (r *Runner) SetUp(ctx context.Context, timeout time.Duration) (Session, *result.Error) {
	if r.timeout == 0 {
		r.timeout = timeout
	}
	if r.source.session.Load() == nil {
		if failure := r.share(ctx, false); failure != nil {
			return Session{}, r.setUpError(failure)
		}
	}
	s := r.source.session.Load()
	taken := s.Session
	if at := s.renewAt.Load(); at != 0 {
		taken.Lasts = max(time.Duration(at)-wire.Now(), 1)
	}
	return taken, nil
}

// Divide makes r one of several that send a plan. It comes before any other use.
func (r *Runner) Divide(share Share) {
	r.source.share, r.follows = share, true
	r.source.chores.gap *= time.Duration(max(share.Of, 1))
}

// Lead has the next Finish send the steps that run once.
func (r *Runner) Lead() { r.follows = false }

// Join takes what SetUp gave on one of the several.
func (r *Runner) Join(taken Session) {
	if len(taken.Slots) != len(r.plan.Slots) {
		return
	}
	s := &session{Session: taken}
	if slices.ContainsFunc(r.plan.Steps, func(s plan.Step) bool { return s.Login && !s.PerUser }) {
		s.made(taken.Lasts)
	}
	r.source.session.Store(s)
	r.keeper.actor.adopt(s)
}

func (r *Runner) setUpError(failure *result.Sample) *result.Error {
	sample := *failure
	r.recorder.clean(&sample)
	code := result.CodeRejected
	if sample.Failure.NoConnection() {
		code = result.CodeUnreachable
	}
	return result.Errorf(code, "the step %q of the set-up failed: %s", sample.Step, sample).WithFix("See what each step sends and gets with --dry-run.")
}

// Finish sends the tear-down of the users that have worked, and then the steps that run once, each for the first time only. It returns what is not yet counted.
func (r *Runner) Finish() *Reading {
	ctx, cancel := context.WithTimeout(context.Background(), TearDownPatience)
	defer cancel()
	defer r.Close()
	defer context.AfterFunc(ctx, r.Close)()
	reading := &Reading{Start: time.Now()}
	if r.source.session.Load() != nil && slices.ContainsFunc(r.plan.Steps, func(s plan.Step) bool { return s.Part == result.TearDown }) {
		inBatches(ctx, len(r.actors), func(n int) {
			if u := r.user(n); u.actor.session != nil && slices.ContainsFunc(r.plan.Steps, func(s plan.Step) bool { return s.Part == result.TearDown && s.PerUser }) {
				if u.actor.setUp {
					u.prepare(ctx)
				}
				u.chores(ctx, result.TearDown, true, false, nil)
				u.actor.session = nil
			}
		})
		if !r.follows {
			r.renew(ctx)
			r.follows = true
			r.keeper.chores(ctx, result.TearDown, false, false, nil)
		}
	}
	r.recorder.take(reading, wire.Now())
	return reading
}
