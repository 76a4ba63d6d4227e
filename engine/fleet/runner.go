package fleet

import (
	"context"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/plan"
)

// Runner sends one plan through a fleet, under the contract of load.Runner.
type Runner struct {
	fleet *Fleet
	plan  int
	// setUps counts the steps that run once before the load, until they have.
	setUps            int
	joined, tearsDown bool
}

// Runner adds a plan that has its Bundle. All are added before any is sent.
func (f *Fleet) Runner(p *plan.Plan) *Runner {
	f.plans = append(f.plans, p.Bundle)
	once := slices.DeleteFunc(slices.Clone(p.Steps), func(s plan.Step) bool { return s.Part != result.SetUp || s.PerUser })
	return &Runner{fleet: f, plan: len(f.plans) - 1, setUps: len(once), tearsDown: slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Part == result.TearDown })}
}

// setUp has the first worker send the steps that run once, and hands what they took to the others.
func (r *Runner) setUp(ctx context.Context, timeout time.Duration) *result.Error {
	f := r.fleet
	if problem := f.claim(ctx); problem != nil || r.setUps == 0 || r.joined {
		return problem
	}
	r.joined = true
	taken, problem := f.link.ask(ctx, f.members[0].presence, call{Test: f.test, Plan: r.plan, SetUp: timeout}, callPatience+time.Duration(r.setUps)*timeout)
	if problem != nil {
		f.order(order{Verb: abandon, Plan: r.plan})
		return problem
	}
	return f.askAll(ctx, callPatience, func(int) call { return call{Plan: r.plan, Join: taken.Session} })
}

// Run lets every worker connect its users, and only then tells all to start.
func (r *Runner) Run(ctx context.Context, l result.Load, emit func(*load.Reading)) load.Outcome {
	f := r.fleet
	if problem := r.setUp(ctx, l.Timeout.Duration()); problem != nil || ctx.Err() != nil {
		if emit(&load.Reading{Start: time.Now()}); ctx.Err() != nil {
			return load.Outcome{}
		}
		return load.Outcome{Error: problem}
	}
	round := f.newRound(emit, func(s load.Share) float64 {
		_, share := Divide(l, s, false)
		return share
	})
	f.order(order{Verb: prepare, Plan: r.plan, Load: &l})
	return round.play(ctx)
}

// Finish has every worker tear its users down, and then one of them send the steps that run once.
// The reading's Lost are those whose tear-down is unknown.
func (r *Runner) Finish() *load.Reading {
	f, all := r.fleet, &load.Reading{Start: time.Now()}
	add := func(reading *load.Reading) {
		if all.Tally.Merge(&reading.Tally); r.tearsDown {
			all.Lost = append(all.Lost, reading.Lost...)
		}
	}
	for _, leading := range []bool{false, true} {
		lead := f.survivor()
		if lead < 0 || f.problem != nil {
			break
		}
		if !leading {
			lead = -1
		}
		round := f.newRound(add, func(load.Share) float64 { return 1 })
		round.started = time.Now()
		f.order(order{Verb: finish, Plan: r.plan, Lead: lead})
		round.play(context.Background())
	}
	return all
}

// SpeaksTLS cannot tell, since the coordinator may have no way to the target.
func (*Runner) SpeaksTLS(context.Context) bool { return false }

// Close has the workers close their connections.
func (r *Runner) Close() {
	if f := r.fleet; f.link != nil && !f.link.IsClosed() {
		f.order(order{Verb: disconnect, Plan: r.plan})
	}
}
