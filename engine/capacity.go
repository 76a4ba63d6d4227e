package engine

import (
	"context"

	"perflab/analysis/result"
	"perflab/engine/plan"
)

const defaultSearch = result.Seconds(180)

// CapacityRequest asks for the highest rate that meets an objective. What was not given is nil or empty.
type CapacityRequest struct {
	Request result.Request
	// SLO may be empty: a step then fails only on errors or a growing backlog.
	SLO     []string
	MaxRate *float64
	// Duration bounds the whole search, and Step is the length of one rate.
	Duration, Step *result.Seconds
	Users          *int
	Timeout        *result.Seconds
	Labels         result.Labels
}

// StartCapacity checks and queues a capacity search, and returns at once.
func (l *Lab) StartCapacity(ctx context.Context, caller Caller, req CapacityRequest) (result.Result, error) {
	duration := or(req.Duration, l.policy.For(caller).AtMost(defaultSearch))
	level, err := LoadRequest{Users: or(req.Users, plan.GrowingUsers), Duration: duration, Rate: req.MaxRate, Timeout: or(req.Timeout, defaultStepTimeout)}.Resolve()
	if err != nil {
		return result.Result{}, err
	}
	if level.GrowUsers = req.Users == nil; req.Step != nil {
		if level.Block = *req.Step; !(level.Block >= 1 && 4*level.Block <= level.Duration) {
			return result.Result{}, result.Invalidf("steps of %g s do not fit a search of %g s", level.Block, level.Duration).
				WithFix("Set --step to 1 second or more, and --duration to four times that or more.")
		}
	}
	objective, err := objectiveOf(req.SLO)
	if err != nil {
		return result.Result{}, err
	}
	return l.startSteps(ctx, caller, result.Result{
		Header: result.Header{Kind: result.KindCapacity, Labels: req.Labels}, Asked: result.Asked{Request: &req.Request, Load: &level, Objective: objective},
	})
}
