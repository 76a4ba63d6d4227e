package plan_test

import (
	"net/http"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// world holds variables and files by name, and the settings' X-Configured header under that name.
type world map[string]string

func (w world) Getenv(name string) (string, error) {
	value, ok := w[name]
	if !ok {
		return "", result.Invalidf("%s is not set", name).WithFix("Set it.")
	}
	return value, nil
}

func (w world) ReadFile(path string) ([]byte, error) {
	content, err := w.Getenv(path)
	return []byte(content), err
}

func (w world) OriginHeaders(wire.Origin) ([]wire.Field, error) {
	if value, ok := w["X-Configured"]; ok {
		return []wire.Field{{Name: "X-Configured", Value: value}}, nil
	}
	return nil, nil
}

func withURL(req result.Request) result.Request {
	if req.URL == "" {
		req.URL = "http://api.test/"
	}
	return req
}

func compile(t *testing.T, req result.Request, w world) *plan.Plan {
	t.Helper()
	p, err := plan.Compile(withURL(req), w)
	if err != nil {
		t.Fatalf("%+v: %v", req, err)
	}
	return p
}

// refusal is the message with which req is refused as bad input.
func refusal(t *testing.T, req result.Request, w world) string {
	t.Helper()
	_, err := plan.Compile(withURL(req), w)
	if err == nil {
		t.Errorf("%+v was accepted", req)
		return ""
	}
	if e := result.AsError(err); e.Code != result.CodeInvalid || e.Fix == "" {
		t.Errorf("%+v: got %+v", req, e)
	}
	return err.Error()
}

func headerOf(p *plan.Plan) string {
	var lines []string
	for _, f := range p.Steps[0].Message.Header {
		lines = append(lines, f.Name+": "+f.Value)
	}
	return strings.Join(lines, "|")
}

func TestHeadersAsCurlSendsThem(t *testing.T) {
	const defaults = "User-Agent: perflab|Accept: */*"
	for _, c := range []struct {
		req  result.Request
		want string
	}{
		{result.Request{}, defaults},
		{result.Request{Headers: []string{"user-agent:me", "Host: x"}}, "Accept: */*|user-agent: me|Host: x"},
		{result.Request{Headers: []string{"Accept:", "X-Empty;"}}, "User-Agent: perflab|X-Empty: "},
		{result.Request{Headers: []string{"X-A:  a, b: c; é ", "X-A: 2"}}, defaults + "|X-A: a, b: c; é|X-A: 2"},
		{result.Request{Compressed: true}, defaults + "|Accept-Encoding: gzip, deflate, br, zstd"},
		{result.Request{Body: ` {"a":1}`}, defaults + "|Content-Type: application/json"},
		{result.Request{Body: "\ufeff[1]\r\n"}, defaults + "|Content-Type: application/json"},
		{result.Request{Body: "a=1"}, defaults + "|Content-Type: application/x-www-form-urlencoded"},
		{result.Request{Body: "{}", Headers: []string{"content-type: text/plain"}}, defaults + "|content-type: text/plain"},
		{result.Request{URL: "http://a:b%40c@api.test"}, defaults + "|Authorization: Basic YTpiQGM="},
		{result.Request{URL: "http://x:y@api.test", BasicAuth: "a:b@c"}, defaults + "|Authorization: Basic YTpiQGM="},
		{result.Request{BasicAuth: "a:b", Headers: []string{"Authorization: Bearer t"}}, defaults + "|Authorization: Bearer t"},
	} {
		if got := headerOf(compile(t, c.req, nil)); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.req, got, c.want)
		}
	}
	w := world{"X-Configured": "theirs"}
	if got := headerOf(compile(t, result.Request{}, w)); got != defaults+"|X-Configured: theirs" {
		t.Errorf("got %q", got)
	}
	if got := headerOf(compile(t, result.Request{Headers: []string{"x-configured: mine"}}, w)); got != defaults+"|x-configured: mine" {
		t.Errorf("got %q", got)
	}
}

func TestBadRequests(t *testing.T) {
	w := world{"SPLIT": "a\r\nX-B: b", "text.pem": "not PEM"}
	for _, header := range []string{"X-A", "X A: b", ": b", "X-A: a\r\nX-B: b", "X-A: a\n", "X-A: \x00", "X-A: ${SPLIT}", "X-A: ${UNSET}", "Content-Length: 5", "Transfer-Encoding: gzip"} {
		refusal(t, result.Request{Headers: []string{header}}, w)
	}
	for _, entry := range []string{"api.test:80", "api.test:0:127.0.0.1", "api.test:80:name", ":80:127.0.0.1", "*:80:127.0.0.1"} {
		refusal(t, result.Request{Resolve: []string{entry}}, w)
	}
	for _, req := range []result.Request{
		{Method: "GE T"}, {Method: "connect"}, {BasicAuth: "name"}, {Body: "a", BodyFile: "text.pem"}, {BodyFile: "missing"},
		{Streams: 2}, {Streams: -1}, {Streams: 1001, HTTP2: true}, {Proxy: "ftp://proxy.test"}, {Proxy: "proxy.test:0"}, {Proxy: "proxy.test", UnixSocket: "s"},
		{CACert: "text.pem"}, {Cert: "text.pem"}, {Key: "text.pem"},
	} {
		refusal(t, req, w)
	}
	refusal(t, result.Request{}, world{"X-Configured": w["SPLIT"]})
}

func TestABodyFileIsSentByteForByte(t *testing.T) {
	const content = "\xff\xfe${UNSET}\r\n\x00"
	if m := compile(t, result.Request{BodyFile: "f"}, world{"f": content}).Steps[0].Message; string(m.Body) != content || m.Method != http.MethodPost {
		t.Errorf("got %s %q", m.Method, m.Body)
	}
}

func TestResolveMatchesTheOriginHoweverItIsSpelt(t *testing.T) {
	p := compile(t, result.Request{URL: "http://bücher.test", Resolve: []string{"BÜCHER.test:080:127.0.0.1,[::1]"}}, nil)
	if addrs := p.Options.Resolve[p.Steps[0].Message.Origin.Address()]; len(addrs) != 2 {
		t.Errorf("got %v", p.Options.Resolve)
	}
}

func TestEchoesOfAnyPartOfACredentialAreMasked(t *testing.T) {
	w := world{"AUTH": "Bearer hunter22", "URL": "http://api.test/?token=hunter22", "PAIR": "ann lee;x:hunter22", "f": `{"password":"hunter22"}`}
	for _, req := range []result.Request{
		{Headers: []string{"Authorization: ${AUTH}"}}, {URL: "${URL}"}, {BasicAuth: "${PAIR}"}, {BasicAuth: "hunter22:"}, {URL: "http://hunter22@api.test"},
		{BodyFile: "f"}, {Proxy: "ann:hunter22@proxy.test"},
	} {
		if got := compile(t, req, w).Secrets.Echoes("bad hunter22"); got != "bad ***" {
			t.Errorf("%+v: got %q", req, got)
		}
	}
	if got := compile(t, result.Request{Proxy: "a:b@proxy.test"}, nil).Secrets.Echoes("Basic YTpi"); got != "***" {
		t.Errorf("the proxy's credentials: %q", got)
	}
}

func TestErrorsQuoteNoPartOfALongCredential(t *testing.T) {
	long := strings.Repeat("hunter22", 40)
	for _, req := range []result.Request{
		{URL: "ftp://api.test/${T}"}, {URL: "${T}:x"}, {URL: "http://api.test/${BROKEN}"}, {URL: "ftp://api.test/?token=" + long}, {URL: "http://ann:hunter22/x@api.test"},
		{Headers: []string{"Authorization Bearer " + long}}, {Headers: []string{"Authorization Basic " + long + ":x"}}, {Headers: []string{"X-Key=" + long}},
		{ExpectJSON: []string{"=${T}"}},
	} {
		if message := refusal(t, req, world{"T": long, "BROKEN": "hunter22\x01"}); strings.Contains(message, "hunter") {
			t.Errorf("got %q", message)
		}
	}
}
