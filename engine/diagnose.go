package engine

import (
	"context"
	"slices"
	"strings"

	"perflab/analysis/diagnose"
	"perflab/analysis/gate"
	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/job"
)

const (
	defaultDiagnosis  = result.Seconds(30)
	shortestDiagnosis = result.Seconds(3)
	defaultMostUsers  = 256
	// A step waits for its requests, so one that hangs must not hold it for long.
	defaultStepTimeout = result.Seconds(10)
)

// DiagnoseRequest asks why an endpoint is slow. What was not given is nil or empty.
type DiagnoseRequest struct {
	Request result.Request
	// Duration is for the whole experiment, and Users the most that it tries.
	Duration *result.Seconds
	Users    *int
	Timeout  *result.Seconds
	SLO      []string
	// Baseline refers to an earlier run or diagnosis that was fine.
	Baseline string
	Labels   result.Labels
}

// StartDiagnosis checks and queues a diagnosis, and returns at once.
func (l *Lab) StartDiagnosis(ctx context.Context, caller Caller, req DiagnoseRequest) (result.Result, error) {
	level, err := LoadRequest{Users: req.Users, Duration: or(req.Duration, l.policy.For(caller).AtMost(defaultDiagnosis)), Timeout: or(req.Timeout, defaultStepTimeout)}.Resolve()
	if err != nil {
		return result.Result{}, err
	}
	if level.Duration < shortestDiagnosis {
		return result.Result{}, result.Invalidf("a diagnosis cannot be made in %g s", level.Duration).WithFix("Set --duration to 3 seconds or more; the default is 30.")
	}
	objective, err := objectiveOf(req.SLO)
	if err != nil {
		return result.Result{}, err
	}
	if req.Users == nil {
		level.Users, level.GrowUsers = defaultMostUsers, true // so that an agent's cap lowers it
	}
	if req.Baseline != "" {
		earlier, err := l.record(req.Baseline)
		if err == nil {
			objective.Usual, err = diagnose.UsualOf(earlier)
		}
		if err != nil {
			return result.Result{}, err
		}
		if load := earlier.Result.Load; req.Users == nil && !load.GrowUsers {
			level.Users = load.Users
		}
	}
	return l.startSteps(ctx, caller, result.Result{
		Header: result.Header{Kind: result.KindDiagnosis, Labels: req.Labels}, Asked: result.Asked{Request: &req.Request, Load: &level, Objective: objective},
	})
}

func or[T any](given *T, fallback T) *T {
	if given == nil {
		return &fallback
	}
	return given
}

// objectiveOf takes conditions one by one, or with commas between them.
func objectiveOf(slo []string) (*result.Objective, error) {
	conditions := slices.DeleteFunc(strings.Split(strings.Join(slo, ","), ","), func(text string) bool { return strings.TrimSpace(text) == "" })
	_, err := gate.ParseObjective(conditions)
	return &result.Objective{SLO: conditions}, err
}

// startSteps starts a diagnosis or a capacity search. It takes r's request as it was typed, and replaces it with what may be stored.
func (l *Lab) startSteps(ctx context.Context, caller Caller, r result.Result) (result.Result, error) {
	g := l.guard(caller)
	level, err := g.Limit(*r.Load)
	if err != nil && r.Kind == result.KindCapacity {
		problem := result.AsError(err)
		err = problem.WithFix(strings.Replace(problem.Fix, " --rate", " --max-rate", 1))
	}
	var target experiment.Target
	if err == nil {
		target, err = l.target(ctx, g, *r.Request, r.Kind == result.KindDiagnosis)
	}
	if err == nil && r.Objective != nil {
		err = target.Plan.CheckConditions(r.Objective.SLO)
	}
	if err == nil {
		err = l.equip(ctx, g, &target)
	}
	if err != nil {
		return result.Result{}, err
	}
	if o := r.Objective; r.Kind == result.KindDiagnosis && o != nil && len(o.SLO) == 0 && o.Usual == nil {
		r.Objective = nil
	}
	r.Target, r.Request, r.Load = target.Plan.Target(), &target.Plan.Stored, &level
	return l.start(ctx, caller, g, r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		if r.Kind == result.KindCapacity {
			return experiment.Capacity(ctx, r, journal, target)
		}
		return experiment.Diagnose(ctx, r, journal, target)
	})
}
