package engine

import (
	"context"
	"net"
	"net/http"
	"time"

	"perflab/engine/guard"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// httpClient is for requests that are no load. It reaches only p's origin, under the caller's rules, and gives the headers that p would send.
func (l *Lab) httpClient(g *guard.Guard, p *plan.Plan) (*http.Client, http.Header) {
	message, header := p.Steps[0].Message, http.Header{}
	for _, f := range message.Header {
		if !f.Is("host") && !f.Is("accept") {
			header.Add(f.Name, f.Value)
		}
	}
	dialler := wire.NewClient(p.Options, g.Network(l.network))
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			TLSClientConfig: p.Options.TLS, IdleConnTimeout: time.Second,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dialler.Dial(ctx, message.Origin) },
		},
	}, header
}
