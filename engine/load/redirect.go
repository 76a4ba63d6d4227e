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
	// written counts the headers of to that are no cookies from the jar.
	written int
	to      *wire.Request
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
func (u *user) follow(ctx context.Context, step *plan.Step, req *wire.Request) {
	x, a, written := &u.x, u.actor, len(step.Message.Header)
	for n := 0; x.Err == nil; n++ {
		if a != nil {
			a.keepCookies(&req.Message, &x.Header)
		}
		if !isRedirect(x) {
			return
		}
		if n == maxRedirects {
			x.Failure, x.Err = result.FailRedirects, errTooManyRedirects
			return
		}
		if n == len(u.hops) {
			u.hops = append(u.hops, hop{})
		}
		h := &u.hops[n]
		if a != nil || h.from != req || h.status != x.Status || h.location != string(x.Header.Location) {
			message := req.Message
			message.Header = message.Header[:written]
			message, err := redirected(message, x.Status, string(x.Header.Location))
			if err != nil {
				x.Failure, x.Err = result.FailRedirects, err
				return
			}
			if written = len(message.Header); a != nil && a.jar != nil {
				a.jar.addTo(&message)
			}
			*h = hop{req, x.Status, string(x.Header.Location), written, u.runner.client.Prepare(message)}
		}
		if written = h.written; len(h.to.Header) > written {
			u.runner.client.Renew(h.to) // which joins the jar's cookies to those of a header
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
