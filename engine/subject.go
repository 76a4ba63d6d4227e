package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/engine/guard"
	"perflab/engine/load"
	"perflab/engine/plan"
)

// PlanSchema is the JSON Schema of a plan.
func PlanSchema() []byte { return plan.Schema() }

// looksLikePlanFile goes by the name alone. What starts with a host, such as example.com/a.json, is a URL.
func looksLikePlanFile(text string) bool {
	first, _, nested := strings.Cut(strings.TrimPrefix(text, filepath.VolumeName(text)), "/")
	host := nested && (first == "localhost" || strings.Contains(strings.TrimLeft(first, "."), ".") || strings.ContainsAny(first, ":$"))
	return !host && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(text)))
}

// isPlanFile tells a plan from a URL, and from a profile in JSON.
func isPlanFile(g *guard.Guard, text string) bool {
	if strings.Contains(text, "://") {
		return false
	}
	content, err := g.ReadFile(text)
	if err != nil {
		return looksLikePlanFile(text)
	}
	if content = result.Text(content); json.Valid(content) {
		return gjson.GetBytes(content, "steps").Exists() || gjson.GetBytes(content, "scenarios").Exists()
	}
	return looksLikePlanFile(filepath.Base(text)) || strings.Contains("\n"+string(content), "\nsteps:") || strings.Contains("\n"+string(content), "\nscenarios:")
}

// subject sorts out what req's URL names: an endpoint, a file with a plan, or the base for a plan.
func subject(g *guard.Guard, req result.Request) (result.Request, error) {
	if !req.Planned() && req.URL != "" && isPlanFile(g, strings.TrimSpace(req.URL)) {
		req.PlanFile, req.URL = strings.TrimSpace(req.URL), ""
	}
	if req.BaseURL != "" && (!req.Planned() || req.URL != "") {
		return req, result.Invalidf("a base was given for what is a URL already").WithFix("Drop --base-url, or give it with a plan.")
	}
	req.URL, req.BaseURL = cmp.Or(req.URL, req.BaseURL), ""
	return req, nil
}

// DryRun sends each step of a plan once, and shows what came of it. It neither queues nor is stored.
func (l *Lab) DryRun(ctx context.Context, caller Caller, req RunRequest) (result.DryRun, error) {
	g := l.policy.For(caller)
	g.MayAsk = func() bool { return caller.CanAsk }
	req.Request.Workers = 0
	p, err := l.compile(ctx, g, req.Request)
	var level result.Load
	if err == nil {
		level, err = p.Level(req.Load, true)
	}
	if err == nil {
		_, err = toAsk(caller, g, p.Target()+", each step once")
	}
	if err != nil {
		return result.DryRun{}, err
	}
	g.Approve()
	out := load.DryRun(ctx, p, g.Network(l.network), level.Timeout.Duration())
	if out.NextStep = "Correct the first step that failed, and try again with --dry-run."; out.Passed {
		out.NextStep = "Every step passed. Run it again without --dry-run."
	}
	return out, nil
}
