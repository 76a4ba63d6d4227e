package pitfalls

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "body")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// received is a request as a server saw it.
type received struct {
	method, host, target, body string
	header                     http.Header
}

func (r received) field(name string) string { return strings.Join(r.header.Values(name), " | ") }

// recording answers with handler, and hands over each request.
func recording(t *testing.T, handler http.HandlerFunc) (*server, <-chan received) {
	t.Helper()
	seen := make(chan received, 100)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- received{r.Method, r.Host, r.RequestURI, string(body), r.Header}
		handler(w, r)
	}), seen
}

// sendOne sends req once over each version of HTTP. ADDRESS in its URL stands for the server's.
func sendOne(t *testing.T, req request, check func(received, result.Result)) {
	t.Helper()
	s, seen := recording(t, sayOK)
	req.URL = strings.Replace(req.URL, "ADDRESS", s.address, 1)
	for _, req.HTTP2 = range []bool{false, true} {
		r := run(t, req, exactly(1, 1))
		allSucceed(t, r, 1)
		check(<-seen, r)
	}
}

func TestHeadersAndURLsAreSentAsCurlWould(t *testing.T) {
	t.Parallel()
	const awkward = `a, b: c; d="e"`
	sendOne(t, request{
		URL:     "http://ann:p%40ssword@ADDRESS/a%2Fb/c d/é?q=x y&r=%26#fragment",
		Headers: []string{"Host: x", "User-Agent: mine/1.0 (a; b)", "X-List: " + awkward, "X-Twice: 1", "X-Twice: 2", "Accept:", "X-Empty;"},
	}, func(got received, r result.Result) {
		equal(t, "target", got.target, "/a%2Fb/c%20d/%C3%A9?q=x%20y&r=%26")
		equal(t, "host", got.host, "x")
		equal(t, "User-Agent", got.field("User-Agent"), "mine/1.0 (a; b)")
		equal(t, "X-List", got.field("X-List"), awkward)
		equal(t, "X-Twice", got.field("X-Twice"), "1 | 2")
		equal(t, "Accept headers", len(got.header["Accept"]), 0)
		equal(t, "X-Empty headers", len(got.header["X-Empty"]), 1)
		equal(t, "Authorization", got.field("Authorization"), "Basic YW5uOnBAc3N3b3Jk")
		equal(t, "the result holds the password", strings.Contains(asJSON(r), "ssword"), false)
	})
}

func TestCROrLFInAHeaderIsRefused(t *testing.T) {
	t.Parallel()
	s, lab := serve(t, sayOK), openLab(t, loopback())
	for _, header := range []string{"X: a\r\nY: b", "X: a\nb", "X: a\rb", "X\r\nY: b"} {
		_, err := lab.StartRun(t.Context(), engine.Caller{}, engine.RunRequest{Request: request{URL: s.url, Headers: []string{header}}, Load: exactly(1, 1)})
		if err == nil || result.AsError(err).Code != result.CodeInvalid {
			t.Errorf("the header %q gave %v", header, err)
		}
	}
	equal(t, "connections accepted", s.connections.Load(), 0)
}

func TestJSONBodyWithNoContentType(t *testing.T) {
	t.Parallel()
	sendOne(t, request{URL: "ADDRESS", Body: `{"a":1}`}, func(got received, _ result.Result) {
		equal(t, "request", [3]string{got.method, got.field("Content-Type"), got.body}, [3]string{"POST", "application/json", `{"a":1}`})
	})
	sendOne(t, request{URL: "ADDRESS", Body: `{"a":1}`, Headers: []string{"content-type: text/plain", "content-length: 7"}}, func(got received, _ result.Result) {
		equal(t, "Content-Type", got.field("Content-Type"), "text/plain")
		equal(t, "Content-Length", got.field("Content-Length"), "7")
	})
}

func TestBodyFileArrivesByteForByte(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("\x00\xff\r\n${NOT_EXPANDED}", 5000)
	for _, headers := range [][]string{nil, {"Transfer-Encoding: chunked"}} {
		sendOne(t, request{URL: "ADDRESS", Method: "put", BodyFile: writeFile(t, content), Headers: headers}, func(got received, _ result.Result) {
			equal(t, "method", got.method, "PUT")
			equal(t, "the body is the file", got.body == content, true)
		})
	}
}

func TestBasicAuth(t *testing.T) {
	t.Parallel()
	sendOne(t, request{URL: "ADDRESS", BasicAuth: "ann:open:sesame"}, func(got received, r result.Result) {
		name, password, _ := (&http.Request{Header: got.header}).BasicAuth()
		equal(t, "credentials", [2]string{name, password}, [2]string{"ann", "open:sesame"})
		equal(t, "the result holds the password", strings.Contains(asJSON(r), "sesame"), false)
	})
}

func redirectTo(location string, status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, location, status)
		}
	}
}

func TestRedirectsKeepCredentialsWithTheirOrigin(t *testing.T) {
	t.Parallel()
	elsewhere, seenElsewhere := recording(t, sayOK)
	home, seenAtHome := recording(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, map[string]string{"/": "next", "/next": elsewhere.url + "/end"}[r.URL.Path], http.StatusFound)
	})
	for _, http2 := range []bool{false, true} {
		r := run(t, request{
			URL: home.url, HTTP2: http2, FollowRedirects: true, BasicAuth: "ann:sesame", Headers: []string{"Cookie: id=12345678", "X-Custom: private"},
		}, exactly(1, 1))
		allSucceed(t, r, 1)
		equal(t, "redirects followed", r.Followed, 2)
		equalCounts(t, "statuses", r.Statuses, statuses{200: 1})
		first, second, last := <-seenAtHome, <-seenAtHome, <-seenElsewhere
		for _, name := range []string{"Authorization", "Cookie", "X-Custom"} {
			if first.field(name) == "" || second.field(name) != first.field(name) || last.field(name) != "" {
				t.Errorf("%s went as %q, %q and %q", name, first.field(name), second.field(name), last.field(name))
			}
		}
		equal(t, "the last host", last.host, elsewhere.address)
	}
}

func TestRedirectsChangeTheMethodAsBrowsersDo(t *testing.T) {
	t.Parallel()
	for status, want := range map[int][2]string{301: {"GET"}, 302: {"GET"}, 303: {"GET"}, 307: {"POST", "a=1"}, 308: {"POST", "a=1"}} {
		s, seen := recording(t, redirectTo("/end", status))
		allSucceed(t, run(t, request{URL: s.url, Body: "a=1", FollowRedirects: true}, exactly(1, 1)), 1)
		<-seen
		got := <-seen
		equal(t, http.StatusText(status), [2]string{got.method, got.body}, want)
	}
}

func TestRedirectsThatLeadNowhereFail(t *testing.T) {
	t.Parallel()
	for location, served := range map[string]int64{"/": 11, "ftp://localhost/file": 1} {
		s := serve(t, redirectTo(location, http.StatusFound))
		r := run(t, request{URL: s.url, FollowRedirects: true}, exactly(1, 1))
		equalCounts(t, "errors", r.Failures, failures{result.FailRedirects: 1})
		equal(t, "requests served", s.requests.Load(), served)
		equal(t, "sent + followed", r.Sent+r.Followed, served)
	}
}
