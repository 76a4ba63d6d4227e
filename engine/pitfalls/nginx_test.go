//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/testbed"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, "is not on PATH")
	}
}

// overNginx runs test for each protocol, on a server of its own. logged counts the lines of its access log.
func overNginx(t *testing.T, perConnection int, test func(t *testing.T, req request, logged func() int64)) {
	t.Helper()
	need(t, "nginx")
	for _, name := range []string{"http", "https", "h2c", "h2"} {
		t.Run(name, func(t *testing.T) {
			nginx, err := testbed.StartNginx(t.TempDir(), testbed.NginxOptions{AccessLog: true, RequestsPerConnection: perConnection})
			must(t, err)
			t.Cleanup(nginx.Close)
			req := map[string]request{
				"http": {URL: nginx.Plain}, "https": {URL: nginx.TLS},
				"h2c": {URL: nginx.H2C, HTTP2: true, Streams: 8}, "h2": {URL: nginx.TLS, HTTP2: true, Streams: 8},
			}[name]
			req.CACert = nginx.Certificate.Cert
			test(t, req, func() int64 {
				lines, err := nginx.Requests()
				must(t, err)
				return lines
			})
		})
	}
}

func TestNginxLogsExactlyWhatWasSent(t *testing.T) {
	overNginx(t, 0, func(t *testing.T, req request, logged func() int64) {
		r := run(t, req, load{Users: new(16), Duration: seconds(0.4)})
		allSucceed(t, r, r.Sent)
		equal(t, "protocol", r.Protocol, map[bool]string{false: "HTTP/1.1", true: "HTTP/2"}[req.HTTP2])
		eventually(t, "lines logged", logged, r.Sent)
	})
}

func TestNginxEndsConnectionsAfterKeepaliveRequests(t *testing.T) {
	// With fewer requests to a connection than streams, a replay meets a GOAWAY of its own.
	for _, perConnection := range []int{50, 3} {
		t.Run(fmt.Sprint(perConnection), func(t *testing.T) {
			overNginx(t, perConnection, func(t *testing.T, req request, logged func() int64) {
				req.Body = "a=1"
				n := int64(20 * perConnection)
				r := run(t, req, exactly(n, 8))
				allSucceed(t, r, n)
				eventually(t, "lines logged", logged, n)
				between(t, "connections", r.Connections, 20, 28)
			})
		})
	}
}

func TestNginxLargeBodies(t *testing.T) {
	overNginx(t, 0, func(t *testing.T, req request, logged func() int64) {
		download, upload, tooLarge := req, req, req
		download.URL += "/100k"
		r := run(t, download, exactly(50, 8))
		allSucceed(t, r, 50)
		between(t, "bytes in", r.BytesIn, 50*100_000, 50*101_000)

		upload.BodyFile = writeFile(t, strings.Repeat("x", 500_000))
		allSucceed(t, run(t, upload, exactly(10, 4)), 10)

		tooLarge.BodyFile = writeFile(t, strings.Repeat("x", 3<<20))
		equalCounts(t, "statuses", run(t, tooLarge, exactly(4, 2)).Statuses, statuses{413: 4})
		eventually(t, "lines logged", logged, 64)
	})
}

func TestNginxPlainHTTPOnATLSPort(t *testing.T) {
	need(t, "nginx")
	nginx, err := testbed.StartNginx(t.TempDir(), testbed.NginxOptions{})
	must(t, err)
	t.Cleanup(nginx.Close)
	r := run(t, request{URL: strings.Replace(nginx.TLS, "https", "http", 1)}, load{Rate: new(20.0), Duration: seconds(60)})
	givesUp(t, r, result.CodeUnreachable, "expects TLS", "https://")
}
