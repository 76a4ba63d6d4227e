//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"perflab/analysis/result"
)

func TestHEAD204Or304AwaitsAndDecodesNoBody(t *testing.T) {
	t.Parallel()
	for status, method := range map[int]string{200: "HEAD", 204: "GET", 304: "GET"} {
		for _, framing := range []string{"Content-Length: 500", "Transfer-Encoding: chunked"} {
			t.Run(fmt.Sprint(status, framing), func(t *testing.T) {
				s := scripted(t, always(fmt.Sprintf("HTTP/1.1 %d X\r\n%s\r\nContent-Encoding: gzip\r\n\r\n", status, framing)))
				r := run(t, request{URL: s.url, Method: method}, exactly(10, 1))
				allSucceed(t, r, 10)
				equalCounts(t, "statuses", r.Statuses, statuses{status: 10})
				equal(t, "connections", r.Connections, 1)
			})
		}
	}
	everyProtocol(t, stateless(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "500") }),
		func(t *testing.T, _ *server, req request) {
			req.Method = http.MethodHead
			allSucceed(t, run(t, req, exactly(10, 1)), 10)
		})
}

func TestInterimResponsesAreOneRequestCountedOnce(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // which sends the 100
		w.Header().Set("X-Cache", "HIT")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Del("X-Cache")
		w.WriteHeader(http.StatusCreated)
	}), func(t *testing.T, s *server, req request) {
		req.Body, req.Headers = "a=1", []string{"Expect: 100-continue"}
		r := run(t, req, exactly(20, 2))
		allSucceed(t, r, 20)
		equalCounts(t, "statuses", r.Statuses, statuses{201: 20})
		equal(t, "requests served", s.requests.Load(), 20)
		noFinding(t, r, result.CauseCacheHits)
	})
}

func TestResponseSplitAtAnyByte(t *testing.T) {
	t.Parallel()
	const reply = "HTTP/1.1 103 Early\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nX: y\r\n\r\n"
	s := scripted(t, func(p *peer) {
		for at := 1; p.next(); at++ {
			p.say(reply[:at])
			time.Sleep(2 * time.Millisecond)
			p.say(reply[at:])
		}
	})
	n := int64(len(reply))
	r := run(t, request{URL: s.url, ExpectBody: []string{"hello"}}, exactly(n, 1))
	allSucceed(t, r, n)
	equal(t, "connections", r.Connections, 1)
	equal(t, "bytes in", r.BytesIn, n*n)
}

func TestUnusualResponsesSucceed(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{
		"chunk extensions and trailers": "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5;a=\"b;c\"\r\nhello\r\n0;z\r\nA: b\r\nC: d\r\n\r\n",
		"bare LF":                       "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n5\nhello\n0\n\n",
		"no reason phrase":              "HTTP/1.1 200\r\nContent-Length: 5\r\n\r\nhello",
		"any letter case":               "HTTP/1.1 200 ok\r\ntRANSFER-eNCODING: CHUNKED\r\n\r\nA\r\nhellohello\r\n0\r\n\r\n",
		"60 KB in one header":           "HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 60<<10) + "\r\nContent-Length: 5\r\n\r\nhello",
		"60 KB of headers":              "HTTP/1.1 200 OK\r\n" + strings.Repeat("Cookie: x\r\n", 6<<10) + "Content-Length: 5\r\n\r\nhello",
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, request{URL: scripted(t, always(reply)).url, ExpectBody: []string{"hello"}}, exactly(5, 1))
			allSucceed(t, r, 5)
			equal(t, "connections", r.Connections, 1)
			equal(t, "bytes in", r.BytesIn, int64(5*len(reply)))
		})
	}
}

// allocated is how many bytes the whole process allocates during f, so its callers are not parallel.
func allocated(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestGigabyteBodyInConstantMemory(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Length: 1073741824\r\n\r\n"
	s := scripted(t, func(p *peer) {
		p.next()
		p.say(head)
		piece := make([]byte, 1<<20)
		for range 1 << 10 {
			_, _ = p.Write(piece)
		}
	})
	var r result.Result
	between(t, "bytes allocated", allocated(func() { r = run(t, request{URL: s.url}, exactly(1, 1)) }), 0, 32<<20)
	allSucceed(t, r, 1)
	equal(t, "bytes in", r.BytesIn, int64(len(head))+1<<30)
}

func TestClosingResponsesSucceedAndReconnectsAreCounted(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]func(*peer){
		// These two leave the connection open, so that only the client's reading of the reply ends it.
		"Connection: close": always("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok"),
		"HTTP 1.0":          always("HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok"),
		"body ends at EOF":  once("HTTP/1.1 200 OK\r\n\r\nok"),
	} {
		t.Run(name, func(t *testing.T) {
			s := scripted(t, script)
			r := run(t, request{URL: s.url, Body: "a=1", ExpectBody: []string{"ok"}}, exactly(10, 1))
			allSucceed(t, r, 10)
			equal(t, "connections, reconnects and replays", [3]int64{r.Connections, r.Reconnects, r.Replayed}, [3]int64{10, 9, 0})
			equal(t, "connections accepted", s.connections.Load(), 10)
		})
	}
}

func TestBodyCutShortOrNotHTTPFailsWithoutRetry(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]struct {
		reply string
		cause result.Failure
	}{
		"short of its length": {"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf", result.FailCutShort},
		"no last chunk":       {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", result.FailCutShort},
		"in the headers":      {"HTTP/1.1 200 OK\r\nContent-Le", result.FailCutShort},
		"another protocol":    {"SSH-2.0-OpenSSH_9.2", result.FailBadResponse},
		"two lengths":         {"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nok", result.FailBadResponse},
		"a bad chunk":         {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", result.FailBadResponse},
	} {
		t.Run(name, func(t *testing.T) {
			// The fault comes on a connection that has been used, where a replay would be tempting.
			s := scripted(t, func(p *peer) {
				once(okReply)(p)
				once(bad.reply)(p)
			})
			r := run(t, request{URL: s.url}, exactly(10, 1))
			equal(t, "status", r.Status, result.Completed)
			equal(t, "succeeded", r.Succeeded, 5)
			equalCounts(t, "errors", r.Failures, failures{bad.cause: 5})
			equal(t, "requests served", s.requests.Load(), 10)
		})
	}
}

func compress(t *testing.T, format string, plain []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, err = flate.NewWriter(&out, flate.BestSpeed)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, err = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	}
	must(t, err)
	_, err = w.Write(plain)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func TestCompressedBodyIsDecodedBeforeTheCheck(t *testing.T) {
	t.Parallel()
	plain := []byte(`{"items":[`)
	for n := range 10_000 {
		plain = fmt.Appendf(plain, "%d,", n*n)
	}
	plain = append(plain, `0],"status":"ok"}`...)
	for encoding, body := range map[string][]byte{
		"gzip": compress(t, "gzip", plain), "br": compress(t, "br", plain), "zstd": compress(t, "zstd", plain),
		"deflate": compress(t, "zlib", plain), "Deflate": compress(t, "flate", plain),
		"gzip, br": compress(t, "br", compress(t, "gzip", plain)), "identity": plain,
	} {
		t.Run(encoding, func(t *testing.T) {
			reply := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", encoding, len(body), body)
			r := run(t, request{URL: scripted(t, always(reply)).url, Compressed: true, ExpectJSON: []string{"status=ok"}}, exactly(10, 1))
			allSucceed(t, r, 10)
			equal(t, "bytes in", r.BytesIn, int64(10*len(reply)))
		})
	}
}

func TestMostRepliesAreRedirectsOrCacheHits(t *testing.T) {
	t.Parallel()
	for head, want := range map[string]struct {
		cause result.Cause
		names string
	}{
		"302 Found\r\nLocation: /login":      {result.CauseRedirects, "/login"},
		"200 OK\r\nAge: 12":                  {result.CauseCacheHits, "Age: 12"},
		"200 OK\r\nX-Cache: Hit from edge":   {result.CauseCacheHits, "X-Cache: Hit from edge"},
		"200 OK\r\nX-Cache: TCP_MEM_HIT":     {result.CauseCacheHits, "TCP_MEM_HIT"},
		"200 OK\r\nAge: 0\r\nX-Cache: MISS":  {},
		"200 OK\r\nX-Cache: MISS from white": {},
	} {
		t.Run(head, func(t *testing.T) {
			s := scripted(t, always("HTTP/1.1 "+head+"\r\nContent-Length: 0\r\n\r\n"))
			r := run(t, request{URL: s.url}, exactly(10, 1))
			allSucceed(t, r, 10)
			equal(t, "requests served", s.requests.Load(), 10)
			if want.cause == "" {
				noFinding(t, r, result.CauseCacheHits)
				return
			}
			mentions(t, "summary", finding(t, r, want.cause).Summary, want.names)
		})
	}
}
