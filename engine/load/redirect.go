package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

const maxRedirects = 10

var errTooManyRedirects = errors.New("more than 10 redirects")

// hop remembers where a redirect led, since the next request will nearly always meet the same one.
type hop struct {
	from     *wire.Request
	status   int
	location string
	to       *wire.Request
}

func isRedirect(x *wire.Exchange) bool {
	switch x.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return len(x.Header.Location) > 0
	default:
		return false
	}
}

// follow goes on from the reply in u.x to the end of its redirects, within the same timeout.
func (u *user) follow(ctx context.Context, req *wire.Request) {
	x := &u.x
	for n := 0; x.Err == nil && isRedirect(x); n++ {
		if n == maxRedirects {
			x.Failure, x.Err = result.FailRedirects, errTooManyRedirects
			return
		}
		if n == len(u.hops) {
			u.hops = append(u.hops, hop{})
		}
		h := &u.hops[n]
		if h.from != req || h.status != x.Status || h.location != string(x.Header.Location) {
			message, err := redirected(req.Message, x.Status, string(x.Header.Location))
			if err != nil {
				x.Failure, x.Err = result.FailRedirects, err
				return
			}
			*h = hop{req, x.Status, string(x.Header.Location), u.runner.client.Prepare(message)}
		}
		req = h.to
		x.Followed++
		u.conn(req.Origin).Do(ctx, req, x)
	}
}

// redirected is the request that a browser would make next.
func redirected(m wire.Message, status int, location string) (wire.Message, error) {
	base, err := url.Parse(m.Origin.String() + m.Target)
	if err == nil {
		base, err = base.Parse(location)
	}
	var to plan.Location
	if err == nil {
		to, err = plan.ParseURL(base.String())
	}
	if err != nil {
		return m, fmt.Errorf("cannot follow the redirect to %q", location)
	}
	toGET := status == http.StatusSeeOther && m.Method != http.MethodHead || status <= http.StatusFound && m.Method == http.MethodPost
	m.Header = slices.DeleteFunc(slices.Clone(m.Header), func(f wire.Field) bool {
		if f.Is("content-type") || f.Is("content-length") || f.Is("content-encoding") || f.Is("transfer-encoding") {
			return toGET
		}
		// Any other header may be a credential, and stays with the origin that it was meant for.
		return to.Origin != m.Origin && !f.Is("user-agent") && !f.Is("accept") && !f.Is("accept-encoding") && !f.Is("accept-language")
	})
	if toGET {
		m.Method, m.Body = http.MethodGet, nil
	}
	m.Origin, m.Target = to.Origin, to.Target
	return m, nil
}
