package logsource

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// Endpoint is a store of logs that speaks HTTP.
type Endpoint struct {
	URL    string
	Header http.Header
	Client *http.Client
	// Shown is the URL without credentials, and the only one that messages name.
	Shown string
}

// maxAnswer bounds the memory that one answer takes. A pager that meets it asks for a smaller page.
const maxAnswer = 32 << 20

// httpAnswer is what a server said, whether or not it agreed.
type httpAnswer struct {
	status int
	body   string
	// oversized means that the body was beyond maxAnswer and is dropped.
	oversized bool
}

// ok reports whether the body is the JSON that was asked for.
func (a httpAnswer) ok() bool {
	return a.status == http.StatusOK && strings.HasPrefix(strings.TrimSpace(a.body), "{") && json.Valid([]byte(a.body))
}

func (a httpAnswer) get(path string) gjson.Result { return gjson.Get(a.body, path) }

// reason is the server's own explanation of a refusal.
func (a httpAnswer) reason() string {
	for _, path := range []string{"error.root_cause.0.reason", "error.reason", "error", "message"} {
		if text := a.get(path); text.Type == gjson.String && text.Str != "" {
			return text.Str
		}
	}
	if strings.HasPrefix(strings.TrimSpace(a.body), "<") {
		return "a web page"
	}
	return cmp.Or(strings.TrimSpace(a.body), http.StatusText(a.status))
}

// ask sends one request. The path is escaped already. An error means that there was no whole answer.
func (e Endpoint) ask(ctx context.Context, method, path string, query url.Values, body []byte) (httpAnswer, error) {
	base, kept, _ := strings.Cut(e.URL, "?")
	target := strings.TrimRight(base, "/") + path + "?" + strings.Trim(kept+"&"+query.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(target, "?"), bytes.NewReader(body))
	if err != nil {
		return httpAnswer{}, result.Invalidf("%s is not a URL", e.Shown).WithFix("Correct the source's url in the settings.")
	}
	maps.Copy(request.Header, e.Header)
	request.Host = cmp.Or(e.Header.Get("Host"), request.Host)
	// The transport asks for gzip and unpacks it only while this header is its own.
	request.Header.Del("Accept-Encoding")
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := e.Client.Do(request)
	if err != nil {
		return httpAnswer{}, e.unanswered(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(response.Body, maxAnswer+1)); err != nil {
		return httpAnswer{}, e.unanswered(ctx, err)
	}
	if text.Len() > maxAnswer {
		return httpAnswer{status: response.StatusCode, oversized: true}, nil
	}
	return httpAnswer{status: response.StatusCode, body: text.String()}, nil
}

func (e Endpoint) unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*result.Error](err); ok {
		return known
	}
	// The wrapper's text holds the expanded URL.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return result.Errorf(result.CodeSource, "the certificate of %s is not trusted: %s", e.Shown, e.quote(err.Error())).
			WithFix("Set the source's cacert to the certificate of its authority, and use a host name that the certificate lists.")
	}
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return result.Errorf(result.CodeSource, "%s is too slow to answer: %s", e.Shown, e.quote(err.Error())).
			WithFix("Check the network between here and the server, or try a shorter window.")
	}
	return result.Errorf(result.CodeSource, "%s is down or out of reach: %s", e.Shown, e.quote(err.Error())).
		WithFix("Start the server, or correct the scheme, host and port of the source's url in the settings.")
}

// refusal explains an answer that is not ok.
func (e Endpoint) refusal(a httpAnswer) *result.Error {
	say := func(code result.Code, what, fix string) *result.Error {
		return result.Errorf(code, "%s %s (HTTP %d): %s", e.Shown, what, a.status, e.quote(a.reason())).WithFix(fix)
	}
	switch {
	case a.oversized:
		return result.Errorf(result.CodeSource, "%s sent an answer of more than %d MB", e.Shown, maxAnswer>>20).WithFix("Try a window without the huge records.")
	case a.status == http.StatusUnauthorized:
		return say(result.CodeCredentials, "refuses the credentials", "Give the source a valid Authorization under headers in the settings. Loki may also need a tenant.")
	case a.status == http.StatusForbidden:
		return say(result.CodeCredentials, "does not let these credentials read the logs", "Grant the account read access, or give the source another Authorization under headers.")
	case a.status == http.StatusTooManyRequests:
		return say(result.CodeSource, "is overloaded", "Try again shortly, or with a shorter window.")
	case a.status == http.StatusGatewayTimeout, a.status == http.StatusRequestTimeout:
		return say(result.CodeSource, "is too slow to answer", "Try a shorter window.")
	case a.status >= http.StatusInternalServerError:
		return say(result.CodeSource, "is failing", "Check the server's health, and try again.")
	case a.status == http.StatusBadRequest:
		return say(result.CodeSource, "rejects the query", "Correct the source in the settings, or try a shorter window.")
	case a.status/100 == 3:
		return say(result.CodeSource, "redirects, perhaps to a login page", "Set the source's url to the API's own address. Redirects are not followed.")
	}
	return say(result.CodeSource, "does not answer as this kind of source does", "Set the source's url to the root of the API, not to a dashboard such as Kibana or Grafana.")
}

// quote fits a server's words into a message, without the credentials that it may echo.
func (e Endpoint) quote(text string) string {
	// A shorter value, such as a version, is no secret and would match all over.
	const shortestSecret = 6
	for _, values := range e.Header {
		for _, value := range values {
			if secret := value[strings.LastIndexByte(value, ' ')+1:]; len(secret) >= shortestSecret {
				text = strings.ReplaceAll(text, secret, "***")
			}
		}
	}
	return quoteForeign(text)
}

// epochSpan narrows a span to what nanoseconds since 1970 can express, which is all that the stores hold.
func epochSpan(from, until time.Time) (start, end int64) {
	nanos := func(t time.Time) int64 {
		const last = math.MaxInt64 - int64(time.Hour)
		return min(max(int64(t.Sub(time.Unix(0, 0))), 0), last)
	}
	return nanos(from), nanos(until)
}
