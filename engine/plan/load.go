package plan

import (
	"cmp"
	"slices"

	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// The defaults of a load.
const (
	DefaultUsers                   = 10
	DefaultDuration result.Seconds = 10
	DefaultTimeout  result.Seconds = 30
	DefaultDrain    result.Seconds = 5
	// GrowingUsers is how far a fixed rate adds users when none were asked for.
	GrowingUsers = 10_000
)

// The limits of a load.
const (
	maxUsers                        = 100_000
	minRate, maxRate                = 0.001, 10_000_000
	minTime          result.Seconds = 0.001
	maxDuration      result.Seconds = 7 * 24 * 3600
	maxTimeout       result.Seconds = 3600
)

// LoadRequest is a load as it was asked for. What was not given is nil, so that a zero can be refused.
type LoadRequest struct {
	Users      *int
	Duration   *result.Seconds
	Requests   *int64
	Rate       *float64
	Poisson    bool
	WarmUp     *result.Seconds
	Timeout    *result.Seconds
	Drain      *result.Seconds
	Thresholds []string
	AbortOn    []string
	// Stages come only from a plan, whose Duration and Users or Rate then sum them up.
	Stages result.Stages
}

// Level is the load that was given, and the plan's own wherever none was. Only with paced do stages and think time apply.
func (p *Plan) Level(given LoadRequest, paced bool) (result.Load, error) {
	own := p.Load
	if !paced || given.Duration != nil || given.Requests != nil || given.Rate != nil || given.Users != nil {
		own.Stages = nil
	}
	if given.Duration != nil || given.Requests != nil {
		own.Duration, own.Requests = given.Duration, given.Requests
	}
	if given.Rate != nil && own.Rate == nil {
		own.Users = nil // those of a closed loop are no cap for a rate
	}
	own.Users, own.Rate, own.Poisson = cmp.Or(given.Users, own.Users), cmp.Or(given.Rate, own.Rate), given.Poisson || own.Poisson
	own.WarmUp, own.Timeout, own.Drain = cmp.Or(given.WarmUp, own.WarmUp), cmp.Or(given.Timeout, own.Timeout), given.Drain
	if len(given.Thresholds) > 0 {
		own.Thresholds = given.Thresholds
	}
	if len(given.AbortOn) > 0 {
		own.AbortOn = given.AbortOn
	}
	own.Thresholds = slices.Concat(own.Thresholds, p.StepThresholds)
	load, err := own.Resolve()
	load.Think = paced && slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Think[1] > 0 })
	return load, cmp.Or(err, p.CheckConditions(slices.Concat(load.Thresholds, load.AbortOn)))
}

// within is false for NaN, which no pair of comparisons the other way round would catch.
func within[N int | int64 | float64 | result.Seconds](value *N, low, high N) bool {
	return value == nil || *value >= low && *value <= high
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// Resolve checks r and fills in the defaults.
func (r LoadRequest) Resolve() (result.Load, error) {
	if err := r.check(); err != nil {
		return result.Load{}, err
	}
	load := result.Load{
		Users: valueOr(r.Users, DefaultUsers), Duration: valueOr(r.Duration, DefaultDuration),
		Requests: valueOr(r.Requests, 0), Rate: valueOr(r.Rate, 0), Poisson: r.Poisson,
		WarmUp: valueOr(r.WarmUp, 0), Timeout: valueOr(r.Timeout, DefaultTimeout), Drain: valueOr(r.Drain, DefaultDrain),
		Thresholds: r.Thresholds, AbortOn: r.AbortOn, Stages: r.Stages,
	}
	if r.Requests != nil && r.Duration == nil {
		load.Duration = 0
	}
	if r.Rate != nil && r.Users == nil {
		load.Users, load.GrowUsers = GrowingUsers, true
	}
	return load, nil
}

func (r LoadRequest) check() error {
	switch {
	case !within(r.Users, 1, maxUsers):
		return result.Invalidf("%d users is out of range", *r.Users).WithFix("Set --users from 1 to 100000.")
	case !within(r.Duration, minTime, maxDuration):
		return result.Invalidf("a duration of %g s is out of range", *r.Duration).WithFix("Set --duration above zero and to at most 7 days; the default is 10 seconds.")
	case !within(r.Requests, 1, 1<<50):
		return result.Invalidf("%d requests is out of range", *r.Requests).WithFix("Set --requests to 1 or more, or leave it out.")
	case !within(r.Rate, minRate, maxRate):
		return result.Invalidf("a rate of %g a second is out of range", *r.Rate).
			WithFix("Set --rate from 0.001 to 10000000, or leave it out to send as fast as replies come.")
	case r.Poisson && r.Rate == nil:
		return result.Invalidf("Poisson arrivals need a rate").WithFix("Add --rate, or drop --poisson.")
	case !within(r.WarmUp, 0, maxDuration):
		return result.Invalidf("a warm-up of %g s is out of range", *r.WarmUp).WithFix("Set --warm-up from zero to 7 days.")
	case !within(r.Timeout, minTime, maxTimeout):
		return result.Invalidf("a timeout of %g s is out of range", *r.Timeout).WithFix("Set --timeout from 1 millisecond to 1 hour.")
	case !within(r.Drain, 0, maxTimeout):
		return result.Invalidf("a drain of %g s is out of range", *r.Drain).WithFix("Set --drain from zero to 1 hour.")
	}
	if _, err := gate.ParseAll(r.Thresholds); err != nil {
		return err
	}
	_, err := gate.ParseAborts(r.AbortOn)
	return err
}
