package engine

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/guard"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// beside compiles a request that goes with the test of p, and so has its certificates, which a plan's file may have named.
func beside(g *guard.Guard, p *plan.Plan, req result.Request) (*plan.Plan, error) {
	side, err := g.Compile(req)
	if err == nil {
		side.Options.TLS = p.Options.TLS
	}
	return side, err
}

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
		Transport: discreet{p.Secrets, &http.Transport{
			TLSClientConfig: p.Options.TLS, IdleConnTimeout: time.Second,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dialler.Dial(ctx, message.Origin) },
		}},
	}, header
}

// LoadHeader marks a request that an agent has had perflab send.
const LoadHeader = guard.LoadHeader

// discreet masks the credentials that a server echoes in what ends up in messages: a refusal, and a reply that is no HTTP.
type discreet struct {
	secrets *mask.Masker
	*http.Transport
}

func (d discreet) RoundTrip(request *http.Request) (*http.Response, error) {
	const longestRefusal = 1 << 20
	reply, err := d.Transport.RoundTrip(request)
	if err == nil && reply.StatusCode >= http.StatusMultipleChoices {
		var body []byte
		body, err = io.ReadAll(io.LimitReader(reply.Body, longestRefusal))
		_ = reply.Body.Close()
		reply.Body = io.NopCloser(strings.NewReader(d.secrets.Echoes(string(body))))
	}
	if err == nil {
		return reply, nil
	}
	if masked := d.secrets.Echoes(err.Error()); masked != err.Error() {
		err = maskedError{masked, err}
	}
	return nil, err
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
