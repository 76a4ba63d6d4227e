package engine

import (
	"cmp"
	"context"
	"os"

	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/fleet"
	"perflab/engine/guard"
	"perflab/engine/load"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// equip gives the targets of one test their runners: on this machine, or on as many workers as the first asks for.
func (l *Lab) equip(ctx context.Context, g *guard.Guard, targets ...*experiment.Target) error {
	first := targets[0].Plan
	together := first.Stored.PlanFile == targets[len(targets)-1].Plan.Stored.PlanFile // two plans may need different connections
	if first.Stored.Workers == 0 {
		var shared *load.Runner
		for _, t := range targets {
			if shared != nil && together {
				t.Runner = shared.With(t.Plan)
			} else {
				shared = load.New(t.Plan, g.Network(l.network))
				t.Runner = shared
			}
		}
		return nil
	}
	f := &fleet.Fleet{NATS: l.policy.NATS(), Size: first.Stored.Workers, Together: together, Confined: g.IsAgent(), Patience: l.patience}
	for _, t := range targets {
		if err := guard.CheckDirect(t.Plan.Stored, "a worker"); err != nil {
			return err
		}
		t.Runner, t.Expect, t.Release = f.Runner(t.Plan), f.Expect, f.Release
	}
	return f.Check(ctx)
}

// HasNATS reports whether a NATS server is set, without which no test can have workers.
func (l *Lab) HasNATS() bool { return l.policy.NATS().URL != "" }

// Work makes this machine a worker until ctx ends. It opens no store, and sends load only to the hosts that options allow. say is told what it does.
func Work(ctx context.Context, options Options, name string, say func(format string, args ...any)) error {
	policy, err := guard.NewPolicy(options.Flags, options.Config, "")
	if err != nil {
		return err
	}
	g, err := policy.ForWorker()
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // without one, a name is made up below
	network := *cmp.Or(options.Network, new(wire.System()))
	w := fleet.Worker{
		Name: result.Clip(cmp.Or(name, host, "worker"), 60), NATS: policy.NATS(), Network: g.Network(network), Say: say, Patience: options.Patience,
		Admit: func(ctx context.Context, b *plan.Bundle) (*plan.Plan, error) {
			p, err := plan.Compile(b.Request, b)
			if err == nil {
				p.RateCap = b.RateCap
				guard.MarkToolCalls(p)
				err = cmp.Or(guard.CheckDirect(b.Request, "a worker"), g.CheckTarget(ctx, p, network))
			}
			return p, err
		},
	}
	return w.Serve(ctx)
}
