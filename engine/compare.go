package engine

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"strings"

	"perflab/analysis/baseline"
	"perflab/analysis/compare"
	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/job"
	"perflab/engine/plan"
)

// RuleRequest says how to judge a comparison.
type RuleRequest = compare.RuleRequest

// CompareRequest asks for a comparison. Request and Load serve both sides, and Request has no URL.
type CompareRequest struct {
	Baseline, Candidate string
	Request             result.Request
	Load                LoadRequest
	// Block replaces the length of block that would be chosen.
	Block  *result.Seconds
	Rule   RuleRequest
	Labels result.Labels
}

// Compare takes each side as stored results if there are such, as a plan, a baseline or a profile if it is a file, and else as a URL.
// A URL beside stored runs is tested as they were.
func (l *Lab) Compare(ctx context.Context, caller Caller, req CompareRequest) (result.Result, error) {
	g := l.policy.For(caller)
	for _, side := range []*string{&req.Baseline, &req.Candidate} {
		if info, err := os.Stat(*side); err == nil && info.Mode().IsRegular() && !l.isStored(*side) && !isPlanFile(g, *side) {
			r, err := l.loadSide(ctx, caller, *side)
			if err != nil || r.Error != nil {
				return r, err
			}
			*side = r.ID
		}
	}
	if l.namesProfile(req.Baseline) || l.namesProfile(req.Candidate) {
		return l.CompareRuns(ctx, caller, req)
	}
	storedBaseline, storedCandidate := l.namesRuns(req.Baseline), l.namesRuns(req.Candidate)
	if !storedBaseline && !storedCandidate {
		return l.StartComparison(ctx, caller, req)
	}
	unused := req.Request
	if storedBaseline != storedCandidate {
		unused = withoutSecrets(unused)
	}
	if !reflect.ValueOf(req.Load).IsZero() || req.Block != nil || !reflect.ValueOf(unused).IsZero() {
		return result.Result{}, result.Invalidf("a stored run brings its own request and load").
			WithFix("Drop the flags that change them, or compare two URLs.")
	}
	rerun := RerunRequest{Ref: req.Baseline, Again: req.Request, Rule: req.Rule, Labels: req.Labels}
	switch {
	case storedBaseline && storedCandidate:
		return l.CompareRuns(ctx, caller, req)
	case storedBaseline:
		rerun.Again.URL = req.Candidate
	default:
		rerun.Ref, rerun.Again.URL, rerun.asCandidate = req.Candidate, req.Baseline, true
	}
	return l.Rerun(ctx, caller, rerun)
}

// loadSide stores what a baseline file or a profile holds.
func (l *Lab) loadSide(ctx context.Context, caller Caller, path string) (result.Result, error) {
	if content, err := l.policy.For(caller).ReadFile(path); err == nil && baseline.Is(content) {
		return l.AddBaseline(caller, path, "")
	}
	r, err := l.LoadProfile(ctx, caller, path, result.Labels{})
	if err != nil {
		return r, err
	}
	return l.Wait(ctx, r.ID, nil)
}

func (l *Lab) isStored(ref string) bool {
	_, err := l.store.Get(ref)
	return err == nil
}

// namesRuns also holds for a bare word that names nothing. It is far more often a mistyped id than a host.
func (l *Lab) namesRuns(text string) bool {
	if strings.Contains(text, "://") || strings.HasPrefix(text, "${") || text == "localhost" {
		return false
	}
	first, _, _ := strings.Cut(text, ",")
	return l.isStored(first) || strings.HasPrefix(first, tagPrefix) || !strings.ContainsAny(first, ".:/")
}

// StartComparison checks and queues a paired comparison of two URLs, and returns at once.
func (l *Lab) StartComparison(ctx context.Context, caller Caller, req CompareRequest) (result.Result, error) {
	for _, url := range []string{req.Baseline, req.Candidate} {
		if l.isStored(url) {
			return result.Result{}, result.Invalidf("%s is a stored result, not a URL", url).WithFix("Compare stored runs with `perflab compare ID ID`.")
		}
	}
	rule, err := req.Rule.Resolve(compare.DefaultRule)
	if err != nil {
		return result.Result{}, err
	}
	baseline, candidate := req.Request, req.Request
	baseline.URL, candidate.URL = req.Baseline, req.Candidate
	r := result.Result{Header: result.Header{Labels: req.Labels}, Asked: result.Asked{Request: &baseline, Rival: &candidate, Rule: &rule}}
	return l.startComparison(ctx, caller, r, req.level)
}

// level is for both sides, so it is the baseline's plan that fills in what was not given.
func (req CompareRequest) level(p *plan.Plan) (result.Load, error) {
	const longestWarmUp = 1
	p.Load.Requests = nil
	level, err := p.Level(req.Load, false)
	if req.Load.WarmUp == nil && p.Load.WarmUp == nil {
		level.WarmUp = min(longestWarmUp, result.Seconds(result.Round(float64(level.Duration)/3)))
	}
	if level.Thresholds = nil; req.Block != nil {
		level.Block = *req.Block
	}
	return level, err
}

// startComparison takes what r asks for as it was typed, and replaces it with what may be stored.
func (l *Lab) startComparison(ctx context.Context, caller Caller, r result.Result, levelOf func(*plan.Plan) (result.Load, error)) (result.Result, error) {
	g := l.guard(caller)
	baseline, err := l.target(ctx, g, *r.Request, false)
	var candidate experiment.Target
	var level result.Load
	if err == nil {
		candidate, err = l.target(ctx, g, *r.Rival, false)
	}
	if err == nil {
		level, err = levelOf(baseline.Plan)
	}
	if err == nil {
		level, err = g.Limit(level)
	}
	if err == nil {
		err = cmp.Or(g.CheckDuration(2*(level.Duration+level.WarmUp)), compare.CheckLoad(level), compare.CheckMetric(*r.Rule, level))
	}
	if err == nil {
		err = l.equip(ctx, g, &baseline, &candidate)
	}
	if err != nil {
		return result.Result{}, err
	}
	r.Kind, r.Target = result.KindComparison, versus(baseline.Plan.Target(), candidate.Plan.Target())
	r.Request, r.Rival, r.Load = &baseline.Plan.Stored, &candidate.Plan.Stored, &level
	return l.start(ctx, caller, g, r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		return experiment.Compare(ctx, r, journal, baseline, candidate)
	})
}

// versus names two targets, and leaves out the method and the origin that the second shares with the first.
func versus(baseline, candidate string) string {
	if name, base, found := strings.Cut(candidate, " at "); found && strings.HasPrefix(baseline, name+" at ") {
		return baseline + " vs " + base
	}
	_, address, _ := strings.Cut(candidate, "://")
	if _, path, found := strings.Cut(address, "/"); found && strings.HasPrefix(baseline, strings.TrimSuffix(candidate, path)) {
		candidate = "/" + path
	}
	return baseline + " vs " + candidate
}
