package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perflab/analysis/compare"
	"perflab/analysis/result"
	"perflab/engine/experiment"
	"perflab/engine/job"
	"perflab/engine/plan"
)

// RerunRequest asks to repeat a result.
type RerunRequest struct {
	Ref string
	// Again gives what was masked in the store: see withoutSecrets. Its headers replace those of the same name.
	Again  result.Request
	Rule   RuleRequest
	Labels result.Labels

	asCandidate bool
}

// Rerun queues a result again with the same request and load. A run is then compared with its earlier self.
func (l *Lab) Rerun(ctx context.Context, caller Caller, req RerunRequest) (result.Result, error) {
	earlier, err := l.repeatable(req.Ref)
	if err != nil {
		return result.Result{}, err
	}
	old := earlier[len(earlier)-1].Result
	if old.Imported && !caller.Agent { // an agent has its own guard
		if err := cmp.Or(vouched(old.Request, req.Again), vouched(old.Rival, req.Again)); err != nil {
			return result.Result{}, err
		}
	}
	rule, err := req.Rule.Resolve(*cmp.Or(old.Rule, &compare.DefaultRule))
	if err != nil {
		return result.Result{}, err
	}
	r := result.Result{Header: result.Header{Kind: old.Kind, Labels: req.Labels}, Asked: result.Asked{Load: old.Load, Rule: &rule}}
	if old.Kind == result.KindComparison {
		return l.rerunComparison(ctx, caller, r, old, req.Again)
	}

	if old.Kind != result.KindRun {
		if r.Request, err = restored(*old.Request, req.Again); err != nil {
			return result.Result{}, err
		}
		r.Rule, r.Objective, r.Notes = nil, old.Objective, earlierAnswer(old)
		return l.startSteps(ctx, caller, r)
	}
	if err := checkComparable(earlier[0]); err != nil && rule.FailOnRegression {
		return result.Result{}, err
	} else if err != nil {
		earlier, r.Rule = nil, nil
	}

	g := l.guard(caller)
	level, err := g.Limit(*old.Load)
	if err == nil {
		err = compare.CheckMetric(rule, level)
	}
	if err == nil {
		r.Request, err = restored(*old.Request, req.Again)
	}
	var target experiment.Target
	if err == nil {
		target, err = l.target(ctx, g, *r.Request, false)
	}
	if err == nil {
		err = l.equip(ctx, g, &target)
	}
	if err != nil {
		return result.Result{}, err
	}
	r.Target, r.Request, r.Load = target.Plan.Target(), &target.Plan.Stored, &level
	return l.start(ctx, caller, g, r, func(ctx context.Context, r result.Result, journal *job.Journal) result.Result {
		if r = experiment.Rerun(ctx, r, journal, target, earlier, req.asCandidate); r.Request.Digest != old.Request.Digest {
			r.Notes = append(r.Notes, "The plan's file has changed since "+old.ID+". Its steps were sent as they are now, with the earlier load.")
		}
		return r
	})
}

// repeatable reads one result of any kind, or several runs.
func (l *Lab) repeatable(ref string) ([]result.Record, error) {
	if strings.Contains(ref, ",") || strings.Contains(ref, "://") || strings.HasPrefix(ref, tagPrefix) {
		return l.runs(ref)
	}
	record, err := l.record(ref)
	if r := record.Result; err == nil && r.Kind == result.KindProfile {
		err = result.Invalidf("%s is a profile, and sent no load", r.ID).WithFix("Record the program again with `perflab profile TARGET`, and give both ids to `perflab compare ID ID`.")
	} else if err == nil && r.Request == nil {
		err = result.Invalidf("%s compares stored runs, and sent no load itself", r.ID).WithFix("Give `perflab rerun` the id of one of those runs.")
	}
	return []result.Record{record}, err
}

func (l *Lab) rerunComparison(ctx context.Context, caller Caller, r, old result.Result, again result.Request) (result.Result, error) {
	if again.URL != "" || slices.Contains(old.Request.Masked, "url") || slices.Contains(old.Rival.Masked, "url") {
		return result.Result{}, result.Invalidf("%s has two URLs, so one that was masked or is new cannot be put in", old.ID).WithFix("Give both URLs to `perflab compare`.")
	}
	var err error
	if r.Request, err = restored(*old.Request, again); err == nil {
		r.Rival, err = restored(*old.Rival, again)
	}
	if err != nil {
		return result.Result{}, err
	}
	r.Notes = earlierAnswer(old)
	return l.startComparison(ctx, caller, r, func(*plan.Plan) (result.Load, error) { return *r.Load, nil })
}

func earlierAnswer(old result.Result) []string {
	var answer string
	switch {
	case old.Comparison != nil:
		answer = old.Conclusion
	case old.Capacity != nil:
		answer = old.Answer
	case len(old.Findings) > 0:
		if answer = old.Findings[0].Summary; old.Run != nil {
			answer += " At best it served " + result.FormatNumber(old.RPS) + " requests a second."
		}
	}
	if answer == "" {
		return nil
	}
	return []string{"The earlier result, " + old.ID + ", said: " + answer}
}

// withoutSecrets clears the fields that a credential may have been masked in.
func withoutSecrets(r result.Request) result.Request {
	r.URL, r.Headers, r.Body, r.BodyFile, r.BasicAuth, r.Proxy, r.ExpectBody, r.ExpectJSON = "", nil, "", "", "", "", nil, nil
	return r
}

// restored is a stored request as it can be sent again.
func restored(r, again result.Request) (*result.Request, error) {
	if info, err := os.Stat(r.Dir); err == nil && info.IsDir() {
		for _, path := range r.Files() {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(r.Dir, *path)
			}
		}
	}
	r.PID = 0 // the server has most likely been restarted
	r.Dir, r.URL, r.BasicAuth, r.Proxy = "", cmp.Or(again.URL, r.URL), cmp.Or(again.BasicAuth, r.BasicAuth), cmp.Or(again.Proxy, r.Proxy)
	r.Plan, r.MetricsURL, r.PprofURL = cmp.Or(again.Plan, r.Plan), cmp.Or(again.MetricsURL, r.MetricsURL), cmp.Or(again.PprofURL, r.PprofURL)
	if again.PlanFile != "" {
		r.PlanFile, r.Plan = again.PlanFile, ""
	}
	if again.Body != "" || again.BodyFile != "" {
		r.Body, r.BodyFile = again.Body, again.BodyFile
	}
	if again.ExpectBody != nil {
		r.ExpectBody = again.ExpectBody
	}
	if again.ExpectJSON != nil {
		r.ExpectJSON = again.ExpectJSON
	}
	r.Headers = append(slices.DeleteFunc(slices.Clone(r.Headers), func(stored string) bool {
		return slices.ContainsFunc(again.Headers, func(given string) bool { return strings.EqualFold(headerName(given), headerName(stored)) })
	}), again.Headers...)
	return &r, stillMasked(r)
}

func headerName(line string) string {
	name, _, _ := strings.Cut(line, ":")
	return strings.TrimSpace(name)
}

func stillMasked(r result.Request) error {
	var lost, flags []string
	for _, field := range []struct {
		name, flag string
		values     []string
	}{
		{"url", "--url", []string{r.URL}}, {"headers", "--header", r.Headers}, {"body", "--body", []string{r.Body}},
		{"basic_auth", "--user", []string{r.BasicAuth}}, {"proxy", "--proxy", []string{r.Proxy}},
		{"plan", "--plan", []string{r.Plan}}, {"metrics_url", "--metrics", []string{r.MetricsURL}}, {"pprof_url", "--pprof-url", []string{r.PprofURL}},
		{"expect_body", "--expect-body", r.ExpectBody}, {"expect_json", "--expect-json", r.ExpectJSON},
	} {
		for _, value := range field.values {
			if slices.Contains(r.Masked, field.name) && strings.Contains(value, result.Mask) {
				lost, flags = append(lost, field.name+" "+result.Clip(value, 100)), append(flags, field.flag)
			}
		}
	}
	if lost == nil {
		return nil
	}
	return result.Invalidf("credentials are not stored, and this request needs them again: %s", result.Join(lost)).
		WithFix("Give them with " + strings.Join(slices.Compact(flags), " and ") + ". A credential written as ${PERFLAB_VAR_NAME} never has to be given again.")
}
