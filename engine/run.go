package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/guard"
	"perflab/engine/job"
	"perflab/engine/plan"
	"perflab/engine/probe"
)

// RunRequest asks for a load test.
type RunRequest struct {
	Request result.Request
	Load    LoadRequest
	Labels  result.Labels
}

// StartRun checks and queues a load test, and returns at once. ctx covers only the checks.
func (l *Lab) StartRun(ctx context.Context, caller Caller, req RunRequest) (result.Result, error) {
	g := l.guard(caller)
	target, err := l.target(ctx, g, req.Request, false)
	var level result.Load
	if err == nil {
		level, err = target.Plan.Level(req.Load, true)
	}
	if err == nil {
		level, err = g.Limit(level)
	}
	if err == nil {
		err = l.equip(ctx, g, &target)
	}
	if err != nil {
		return result.Result{}, err
	}
	r := result.Result{
		Header: result.Header{Kind: result.KindRun, Labels: req.Labels, Target: target.Plan.Target()},
		Asked:  result.Asked{Request: &target.Plan.Stored, Load: &level},
	}
	return l.start(ctx, caller, g, r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		return experiment.Run(ctx, r, journal, target).Result
	})
}

// compile turns req into a plan, if the caller behind g may send it.
func (l *Lab) compile(ctx context.Context, g *guard.Guard, req result.Request) (p *plan.Plan, err error) {
	if req, err = subject(g, req); err == nil {
		p, err = g.Compile(req)
	}
	if err == nil {
		err = g.CheckTarget(ctx, p, l.network)
	}
	return p, err
}

// target prepares all but the Runner, which equip adds.
func (l *Lab) target(ctx context.Context, g *guard.Guard, req result.Request, seekMetrics bool) (experiment.Target, error) {
	p, err := l.compile(ctx, g, req)
	var watched probe.Target
	if err == nil {
		watched, err = l.watched(ctx, g, p, req, seekMetrics)
	}
	var profiler experiment.Profiler
	if err == nil {
		profiler, err = l.profiler(ctx, g, p, req)
	}
	if err != nil {
		return experiment.Target{}, err
	}
	for name, shown := range map[string]string{"metrics_url": p.Stored.MetricsURL, "pprof_url": p.Stored.PprofURL} {
		if strings.Contains(shown, result.Mask) {
			p.Stored.Masked = append(p.Stored.Masked, name)
		}
	}
	if s := &p.Stored; slices.ContainsFunc(s.Files(), func(path *string) bool { return *path != "" && !filepath.IsAbs(*path) }) {
		s.Dir = g.WorkingFolder()
	}
	return experiment.Target{
		Plan: p, Profiler: profiler,
		Watch: func(ctx context.Context) *probe.Probe { return probe.Watch(ctx, watched) },
	}, nil
}

func (l *Lab) start(ctx context.Context, caller Caller, g *guard.Guard, r result.Result, work job.Work) (result.Result, error) {
	if err := l.sign(ctx, caller, &r.Header); err != nil {
		return result.Result{}, err
	}
	var err error
	if r.WaitingFor, err = toAsk(caller, g, strings.TrimSuffix(r.Target+", "+report.DescribeAsked(r), ", ")); err != nil {
		return result.Result{}, err
	}
	return present(l.jobs.Start(r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		g.Approve() // a job that had to wait runs only if it was allowed
		bounded, cancel := g.Bound(ctx, r.Load)
		defer cancel()
		return l.withLogs(ctx, caller, work(bounded, r, journal))
	}))
}

// toAsk gives the hosts that a person has yet to allow. If the caller can ask them, it gets an error that says so.
func toAsk(caller Caller, g *guard.Guard, what string) ([]string, error) {
	switch hosts := g.Pending(); {
	case !slices.ContainsFunc(hosts, func(host string) bool { return !slices.Contains(caller.Allowed, host) }):
		return nil, nil
	case caller.CanAsk:
		return nil, &result.Error{Code: result.CodeForbidden, Message: what, Hosts: hosts}
	default:
		return hosts, nil
	}
}

// keep stores a result that took no time.
func (l *Lab) keep(ctx context.Context, caller Caller, record result.Record) (result.Result, error) {
	r, at := &record.Result, job.Now()
	r.Status, r.CreatedAt, r.StartedAt, r.FinishedAt = result.Completed, at, at, at
	err := l.sign(ctx, caller, &r.Header)
	if err == nil {
		r.ID, err = l.store.Create(record, "")
	}
	return present(*r, err)
}

// guard is the caller's, for an operation that may wait for a person.
func (l *Lab) guard(caller Caller) *guard.Guard {
	g := l.policy.For(caller)
	g.MayAsk = func() bool { return caller.CanAsk || l.jobs.Attended() }
	return g
}
