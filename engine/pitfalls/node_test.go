package pitfalls

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"perflab/analysis/result"
)

// nodeServer prints its port, and then the number of requests that it has acted on for each line that it reads.
const nodeServer = `
const http2 = require('http2'), fs = require('fs');
const [cert, key] = process.argv.slice(2);
const options = {settings: {maxConcurrentStreams: 4}};
const server = cert ? http2.createSecureServer({...options, cert: fs.readFileSync(cert), key: fs.readFileSync(key)}) : http2.createServer(options);
let served = 0, seen = 0;
server.on('sessionError', () => {});
server.on('stream', (stream, headers) => {
  const path = headers[':path'];
  stream.on('error', () => {});
  seen++;
  if (path === '/refuse-all' || path === '/refuse-some' && seen % 3 === 0) {
    return stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
  }
  served++;
  if (path === '/hang') return;
  if (path === '/goaway' && served % 25 === 0) stream.session.close();
  stream.respond({':status': 200});
  if (path === '/echo') stream.pipe(stream); else stream.resume().end('ok');
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('data', () => console.log(served)).on('end', () => process.exit());
`

// startNode returns a request for the server, and a way to read how many it has served since the last reading.
func startNode(t *testing.T, secure bool) (request, func() int64) {
	t.Helper()
	need(t, "node")
	req, args := request{URL: "http", HTTP2: true, Streams: 4}, []string{writeFile(t, nodeServer)}
	if secure {
		certificate := newCertificate(t)
		req.URL, req.CACert, args = "https", certificate.Cert, append(args, certificate.Cert, certificate.Key)
	}
	node := exec.Command("node", args...)
	node.Stderr = t.Output()
	stdin, err := node.StdinPipe()
	must(t, err)
	stdout, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() { _, _ = node.Process.Kill(), node.Wait() })

	lines := bufio.NewReader(stdout)
	number := func() (n int64) {
		_, err := fmt.Fscanln(lines, &n)
		must(t, err)
		return n
	}
	req.URL += fmt.Sprint("://127.0.0.1:", number())
	var before int64
	return req, func() int64 {
		_, err := fmt.Fprintln(stdin)
		must(t, err)
		since := number() - before
		before += since
		return since
	}
}

func TestNodeHTTP2(t *testing.T) {
	t.Parallel()
	for name, secure := range map[string]bool{"h2c": false, "h2": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base, served := startNode(t, secure)
			post := func(path string) request {
				req := base
				req.URL, req.Method = req.URL+path, "POST"
				return req
			}

			echo := post("/echo")
			echo.BodyFile, echo.ExpectBody = writeFile(t, strings.Repeat("x", 1<<20)+"the end"), []string{"the end"}
			allSucceed(t, run(t, echo, exactly(8, 4)), 8)
			equal(t, "echoes served", served(), 8)

			crowd := post("/")
			crowd.Streams = 16
			allSucceed(t, run(t, crowd, exactly(200, 16)), 200)
			equal(t, "served with too few streams", served(), 200)

			allSucceed(t, run(t, post("/goaway"), exactly(200, 4)), 200)
			equal(t, "served around GOAWAY", served(), 200)

			r := run(t, post("/refuse-some"), exactly(20, 1))
			allSucceed(t, r, 20)
			between(t, "replays of refused streams", r.Replayed, 9, 10)
			equal(t, "served around REFUSED_STREAM", served(), 20)

			r = run(t, post("/refuse-all"), exactly(5, 1))
			equalCounts(t, "errors", r.Failures, failures{result.FailStreamReset: 5})
			equal(t, "replays when all are refused", r.Replayed, 5)

			l := exactly(4, 4)
			l.Timeout = seconds(0.3)
			equalCounts(t, "errors", run(t, post("/hang"), l).Failures, failures{result.FailTimeout: 4})
		})
	}
}

func TestNodePlainHTTPOnATLSPort(t *testing.T) {
	t.Parallel()
	req, _ := startNode(t, true)
	r := run(t, request{URL: strings.Replace(req.URL, "https", "http", 1)}, load{Rate: new(20.0), Duration: seconds(60)})
	givesUp(t, r, result.CodeUnreachable, "expects TLS", "https://")
}
