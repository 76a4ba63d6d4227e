package load

import (
	"context"
	"fmt"
	"strings"
	"time"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// DryRun sends each step of p once, as one user would, and shows the exchanges. The tear-down is sent even after ctx has ended.
func DryRun(ctx context.Context, p *plan.Plan, network wire.Network, timeout time.Duration) result.DryRun {
	const shownBody, tearDownPatience = 4 << 10, 20 * time.Second
	p.Options.Wanted = wire.AllHeaders
	for i := range p.Steps {
		p.Steps[i].Message.Keep = max(p.Steps[i].Message.Keep, shownBody)
	}
	r := New(p, network)
	r.timeout = timeout
	u := r.user(0)
	if u.actor == nil {
		u.actor = r.newActor(0)
	}
	defer r.Close()
	defer context.AfterFunc(ctx, r.Close)()

	out := result.DryRun{Target: p.Target(), Passed: true}
	try := func(ctx context.Context, index int) {
		s := u.try(ctx, index)
		out.Steps, out.Passed = append(out.Steps, s), out.Passed && s.Problem == ""
	}
	tryAll := func(ctx context.Context, part result.Part) {
		for i := range p.Steps {
			if p.Steps[i].Part == part {
				try(ctx, i)
			}
		}
	}
	tryAll(ctx, result.SetUp)
	for _, scenario := range p.Scenarios {
		for _, index := range scenario.Steps {
			try(ctx, index)
		}
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), tearDownPatience)
	defer cancel()
	defer context.AfterFunc(closing, r.Close)()
	tryAll(closing, result.TearDown)
	return out
}

func (u *user) try(ctx context.Context, index int) result.DryStep {
	const longest = 2000
	p, a, x := u.runner.plan, u.actor, &u.x
	step := &p.Steps[index]
	s := result.DryStep{Name: step.Name, Part: step.Part}
	if !step.Ready(&a.values) || !a.source.chores.pass(ctx) {
		s.Problem = "skipped, because an earlier step did not give its values, or the time ran out"
		return s
	}
	earlier := a.secrets(false) // the reply may replace a credential that the request bore
	req := u.send(ctx, index)
	defer x.Release()
	later := a.secrets(false)
	for name, value := range x.Header.All() {
		if credential, _, _ := strings.Cut(string(value), ";"); mask.Sensitive(string(name)) { // a cookie's attributes are none
			later.Value(credential)
		}
	}
	show := func(text string) string {
		return result.Clip(strings.ToValidUTF8(p.Secrets.Start(later.Cut(earlier.Cut(text[:min(len(text), 2*longest)]))), "\uFFFD"), longest)
	}
	header := func(name, value string) string {
		if mask.Sensitive(name) {
			return name + ": " + result.Mask
		}
		return result.Clip(name+": "+show(value), 200)
	}

	s.Request, s.RequestBody = show(req.Method+" "+req.Origin.String()+req.Target), show(string(req.Body[:min(len(req.Body), 2*longest)]))
	for _, f := range req.Header {
		s.RequestHeaders = append(s.RequestHeaders, header(f.Name, f.Value))
	}
	s.Status, s.Latency, s.Events = x.Status, result.Millis(x.Done-x.Start), x.Events.Count
	for name, value := range x.Header.All() {
		s.ResponseHeaders = append(s.ResponseHeaders, header(string(name), string(value)))
	}
	_ = withDecoded(x, 2*longest, func(body []byte, _ error) error { // only its start is wanted
		s.ResponseBody = show(string(body[:min(len(body), 2*longest)]))
		return nil
	})
	if x.Failure != "" {
		failure := result.Sample{Status: x.Status, Failure: x.Failure}
		if x.Err != nil {
			failure.Detail = show(x.Err.Error())
		}
		s.Problem = failure.String()
		return s
	}
	for _, t := range step.Takes {
		value := string(a.values.Slots[t.Slot].Text)
		shown := result.Clip(show(value), 200)
		if shown == result.Mask {
			shown = fmt.Sprintf("%s (%s)", result.Mask, result.Plural(len(value), "character"))
		}
		if s.Values == nil {
			s.Values = map[string]string{}
		}
		s.Values[t.Name] = shown
	}
	return s
}
