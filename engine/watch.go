package engine

import (
	"context"

	"perflab/analysis/result"
	"perflab/engine/guard"
	"perflab/engine/plan"
	"perflab/engine/probe"
	"perflab/engine/wire"
)

// usualMetrics are where servers tend to serve their metrics.
var usualMetrics = []string{"/metrics", "/actuator/prometheus"}

// watched says what to watch of p's target, and puts the form of req's metrics
// URL that may be stored into p. With seek, a local server is asked for metrics at the usual paths.
func (l *Lab) watched(ctx context.Context, g *guard.Guard, p *plan.Plan, req result.Request, seek bool) (probe.Target, error) {
	t := probe.Target{PID: req.PID}
	if !req.Rerouted() {
		t.Origin = p.Steps[0].Message.Origin
	}
	if req.PID != 0 {
		if err := probe.CheckPID(ctx, req.PID); err != nil {
			return t, err
		}
	}
	endpoint := func(url string) (probe.Endpoint, error) {
		metrics, err := beside(g, p, result.Request{URL: url, Resolve: req.Resolve, Proxy: req.Proxy})
		if err == nil {
			err = g.CheckTarget(ctx, metrics, l.network)
		}
		if err != nil {
			return probe.Endpoint{}, err
		}
		return probe.Endpoint{URL: p.Secrets.Echoes(metrics.Stored.URL), Client: wire.NewClient(metrics.Options, g.Network(l.network)), Message: metrics.Steps[0].Message}, nil
	}
	if req.MetricsURL != "" {
		e, err := endpoint(req.MetricsURL)
		if err != nil {
			return t, err
		}
		if err := e.Check(ctx); err != nil && len(g.Pending()) == 0 { // a host that is not allowed yet cannot be tried
			return t, result.Invalidf("cannot watch %s: %v", e.URL, err).WithFix("Give --metrics a URL that serves a runtime's Prometheus metrics, or leave it out.")
		}
		t.Metrics, p.Stored.MetricsURL = []probe.Endpoint{e}, e.URL
	} else if seek && probe.Local(t.Origin) {
		for _, path := range usualMetrics {
			if e, err := endpoint(t.Origin.String() + path); err == nil {
				t.Metrics = append(t.Metrics, e)
			}
		}
	}
	return t, nil
}
