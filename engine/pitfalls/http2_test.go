//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
)

// overHTTP2 runs test against a Go server, with and without TLS.
func overHTTP2(t *testing.T, config http.HTTP2Config, handler func() http.HandlerFunc, test func(*testing.T, *server, request)) {
	t.Helper()
	for name, secure := range map[string]bool{"h2c": false, "h2": true} {
		t.Run(name, func(t *testing.T) {
			s := setup{tls: secure, http2: config}.serve(t, handler())
			test(t, s, request{URL: s.url, HTTP2: true, CACert: s.certificate.Cert})
		})
	}
}

func TestHTTP2UsersShareConnections(t *testing.T) {
	t.Parallel()
	overHTTP2(t, http.HTTP2Config{}, stateless(sayOK), func(t *testing.T, s *server, req request) {
		req.Streams = 5
		r := run(t, req, exactly(300, 12))
		allSucceed(t, r, 300)
		equal(t, "protocol", r.Protocol, "HTTP/2")
		equal(t, "connections accepted", s.connections.Load(), 3)
	})
}

func TestHTTP2FlowControl(t *testing.T) {
	content := strings.Repeat("0123456789abcde\n", 1<<17) + "the end"
	small := http.HTTP2Config{MaxReceiveBufferPerConnection: 64 << 10, MaxReceiveBufferPerStream: 20_000}
	for name, config := range map[string]http.HTTP2Config{"small windows": small, "large windows": {}} {
		t.Run(name, func(t *testing.T) {
			overHTTP2(t, config, stateless(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); bytes.Equal(body, []byte(content)) {
					_, _ = w.Write(body)
				}
			}), func(t *testing.T, _ *server, req request) {
				req.Streams, req.BodyFile, req.ExpectBody = 3, writeFile(t, content), []string{"the end"}
				r := run(t, req, exactly(6, 3))
				allSucceed(t, r, 6)
				size := int64(6 * len(content))
				between(t, "bytes out", r.BytesOut, size, size+size/20)
				between(t, "bytes in", r.BytesIn, size, size+size/20)
			})
		})
	}
}

func TestHTTP2HeadersThatSpanFrames(t *testing.T) {
	t.Parallel()
	value := strings.Repeat("~", 60<<10)
	overHTTP2(t, http.HTTP2Config{MaxReadFrameSize: 16 << 10}, stateless(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Long", r.Header.Get("X-Long"))
		_, _ = fmt.Fprint(w, "length ", len(r.Header.Get("X-Long")))
	}), func(t *testing.T, _ *server, req request) {
		req.Streams, req.Headers, req.ExpectBody = 2, []string{"X-Long: " + value}, []string{"length 61440"}
		allSucceed(t, run(t, req, exactly(6, 2)), 6)
	})
}

func TestHTTP2GOAWAYReplaysWhatWasNotProcessed(t *testing.T) {
	t.Parallel()
	overHTTP2(t, http.HTTP2Config{}, func() http.HandlerFunc {
		var n atomic.Int64
		return func(w http.ResponseWriter, _ *http.Request) {
			if n.Add(1)%20 == 0 {
				w.Header().Set("Connection", "close") // net/http turns this into a GOAWAY
			}
		}
	}, func(t *testing.T, s *server, req request) {
		req.Streams, req.Method = 10, http.MethodPost
		r := run(t, req, exactly(400, 10))
		allSucceed(t, r, 400)
		equal(t, "requests served", s.requests.Load(), 400)
		equal(t, "reconnects", r.Reconnects, r.Connections-1)
	})
}

func TestHTTP2GracefulShutdownLosesNothing(t *testing.T) {
	t.Parallel()
	overHTTP2(t, http.HTTP2Config{}, stateless(after(5*time.Millisecond)), func(t *testing.T, s *server, req request) {
		req.Streams, req.Method = 8, http.MethodPost
		// Once the server has let its port go, anything may take it, so later dials are refused here.
		lab := openLab(t, runsOut(1, syscall.ECONNREFUSED))
		id := start(t, lab, req, exactly(400, 8))
		eventually(t, "requests before the shutdown", func() int64 { return min(s.requests.Load(), 20) }, 20)
		must(t, s.http.Shutdown(context.Background()))
		r := await(t, lab, id)
		equal(t, "succeeded", r.Succeeded, s.requests.Load())
		equal(t, "refused", r.Failures[result.FailRefused], r.Failed)
	})
}

func TestHTTP2ServerAllowsFewerStreamsThanAskedFor(t *testing.T) {
	t.Parallel()
	overHTTP2(t, http.HTTP2Config{MaxConcurrentStreams: 2}, stateless(after(20*time.Millisecond)), func(t *testing.T, s *server, req request) {
		req.Streams = 60
		r := run(t, req, exactly(600, 60))
		allSucceed(t, r, 600)
		equal(t, "requests served", s.requests.Load(), 600)
		between(t, "connections", r.Connections, 2, 30)
		equal(t, "reconnects", r.Reconnects, 0)
	})
}

func TestHTTP2TimeoutOrResetEndsOnlyItsStream(t *testing.T) {
	t.Parallel()
	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	short := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "10")
		sayOK(w, r)
	}
	overHTTP2(t, http.HTTP2Config{}, func() http.HandlerFunc { return inTurn(hang, abort, short, sayOK, sayOK, sayOK) },
		func(t *testing.T, s *server, req request) {
			req.Streams = 2
			l := exactly(6, 2)
			l.Timeout = seconds(1.5)
			r := run(t, req, l)
			equalCounts(t, "errors", r.Failures, failures{result.FailTimeout: 1, result.FailStreamReset: 1, result.FailCutShort: 1})
			equal(t, "requests served", s.requests.Load(), 6)
			equal(t, "connections", r.Connections, 1)
		})
}

func TestHTTP2FallsBackToHTTP1ByALPN(t *testing.T) {
	t.Parallel()
	s := setup{tls: true, onlyHTTP1: true}.serve(t, sayOK)
	r := run(t, request{URL: s.url, HTTP2: true, Streams: 4, CACert: s.certificate.Cert}, exactly(40, 4))
	allSucceed(t, r, 40)
	equal(t, "protocol", r.Protocol, "HTTP/1.1")
	equal(t, "connections", r.Connections, 4)
	mentions(t, "notes", strings.Join(r.Notes, " "), "the server chose HTTP/1.1")
}

func TestHTTP2WithoutTLSToAServerThatLacksIt(t *testing.T) {
	t.Parallel()
	s := setup{onlyHTTP1: true}.serve(t, sayOK)
	givesUp(t, run(t, request{URL: s.url, HTTP2: true}, forAMinute()), result.CodeUnreachable, "HTTP/2", "--http2")
}
