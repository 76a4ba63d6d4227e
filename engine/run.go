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
	"perflab/engine/load"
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
	level, err := req.Load.Resolve()
	if err != nil {
		return result.Result{}, err
	}
	g := l.guard(caller)
	if level, err = g.Limit(level); err != nil {
		return result.Result{}, err
	}
	target, err := l.target(ctx, g, req.Request, false)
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

// target prepares to send req, if the caller behind g may.
func (l *Lab) target(ctx context.Context, g *guard.Guard, req result.Request, seekMetrics bool) (experiment.Target, error) {
	p, err := g.Compile(req)
	if err == nil {
		err = g.CheckTarget(ctx, p, l.network)
	}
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
	if s := &p.Stored; slices.ContainsFunc(s.Files(), func(path *string) bool { return *path != "" && !filepath.IsAbs(*path) }) {
		s.Dir = g.WorkingFolder()
	}
	return experiment.Target{
		Plan: p, Runner: load.New(p, g.Network(l.network)), Profiler: profiler,
		Watch: func(ctx context.Context) *probe.Probe { return probe.Watch(ctx, watched) },
	}, nil
}

func (l *Lab) start(ctx context.Context, caller Caller, g *guard.Guard, r result.Result, work job.Work) (result.Result, error) {
	if err := l.sign(ctx, caller, &r.Header); err != nil {
		return result.Result{}, err
	}
	r.WaitingFor = g.Pending()
	if !slices.ContainsFunc(r.WaitingFor, func(host string) bool { return !slices.Contains(caller.Allowed, host) }) {
		r.WaitingFor = nil
	} else if caller.CanAsk {
		return result.Result{}, &result.Error{Code: result.CodeForbidden, Message: strings.TrimSuffix(r.Target+", "+report.DescribeAsked(r), ", "), Hosts: r.WaitingFor}
	}
	return present(l.jobs.Start(r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		g.Approve() // a job that had to wait runs only if it was allowed
		return l.withLogs(ctx, caller, work(ctx, r, journal))
	}))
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
