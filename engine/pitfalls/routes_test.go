//nolint:thelper // the callbacks are subtests, and a failure should name their lines
package pitfalls

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"perflab/analysis/result"
)

func TestCustomCAAndResolve(t *testing.T) {
	t.Parallel()
	s := setup{tls: true}.serve(t, func(_ http.ResponseWriter, r *http.Request) { equal(t, "server name", r.TLS.ServerName, "app.test") })
	name := "app.test:" + s.port()
	r := run(t, request{URL: "https://" + name, CACert: s.certificate.Cert, Resolve: []string{name + ":127.0.0.1"}}, exactly(4, 2))
	allSucceed(t, r, 4)
	equal(t, "lookups", r.Phases.DNS.Count, 0)
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	client, trusted := newCertificate(t), x509.NewCertPool()
	pem, err := os.ReadFile(client.Cert)
	must(t, err)
	trusted.AppendCertsFromPEM(pem)
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for _, http2 := range []bool{false, true} {
			t.Run(fmt.Sprint(tls.VersionName(version), " http2=", http2), func(t *testing.T) {
				t.Parallel()
				config := &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted, MaxVersion: version}
				s := setup{tls: true, clientAuth: config}.serve(t, sayOK)
				req := request{URL: s.url, HTTP2: http2, CACert: s.certificate.Cert}
				givesUp(t, run(t, req, forAMinute()), result.CodeUnreachable, "tls", "--cert")
				req.Cert, req.Key = client.Cert, client.Key
				allSucceed(t, run(t, req, exactly(4, 2)), 4)
			})
		}
	}
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "s")
	req := request{URL: "http://app.test/", UnixSocket: path}
	givesUp(t, run(t, req, forAMinute()), result.CodeUnreachable, "nothing listens", "Start the server")
	listener, err := net.Listen("unix", path)
	must(t, err)
	setup{listener: listener}.serve(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "host", r.Host, "app.test")
		_, _ = w.Write(make([]byte, 100<<10))
	})
	for _, req.HTTP2 = range []bool{false, true} {
		allSucceed(t, run(t, req, exactly(10, 2)), 10)
	}
}

func TestNewConnectionForEachRequest(t *testing.T) {
	t.Parallel()
	everyProtocol(t, stateless(sayOK), func(t *testing.T, s *server, req request) {
		req.NewConnections = true
		r := run(t, req, exactly(20, 3))
		allSucceed(t, r, 20)
		equal(t, "connections", r.Connections, 20)
		equal(t, "connections accepted", s.connections.Load(), 20)
	})
}

const proxyCredentials = "Basic YW5uOnNlc2FtZQ==" // ann:sesame

func TestHTTPProxy(t *testing.T) {
	t.Parallel()
	for _, secure := range []bool{false, true} {
		proxy := setup{tls: secure, onlyHTTP1: true}.serve(t, func(_ http.ResponseWriter, r *http.Request) {
			equal(t, "target", r.RequestURI, "http://app.test/a?b")
			equal(t, "credentials", r.Header.Get("Proxy-Authorization"), proxyCredentials)
		})
		scheme := map[bool]string{false: "http", true: "https"}[secure]
		req := request{URL: "http://app.test/a?b", Proxy: scheme + "://ann:sesame@" + proxy.address, CACert: proxy.certificate.Cert}
		allSucceed(t, run(t, req, exactly(6, 2)), 6)
		equal(t, "requests forwarded", proxy.requests.Load(), 6)
	}
}

// splice joins a proxy's client to the one server behind it.
func splice(p *peer, to *server) {
	conn, err := net.Dial("tcp", to.address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(conn, p.in)
		_ = conn.Close()
	}()
	_, _ = io.Copy(p, conn)
}

func TestCONNECTProxy(t *testing.T) {
	t.Parallel()
	s := setup{tls: true}.serve(t, func(_ http.ResponseWriter, r *http.Request) {
		equal(t, "the proxy's credentials at the server", r.Header.Get("Proxy-Authorization"), "")
	})
	proxy := scripted(t, func(p *peer) {
		switch req := p.head(); {
		case req == nil:
		case req.Header.Get("Proxy-Authorization") != proxyCredentials:
			p.say("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
		default:
			equal(t, "request", req.Method+" "+req.RequestURI, "CONNECT app.test:443")
			p.say("HTTP/1.1 200 Connection established\r\n\r\n")
			splice(p, s)
		}
	})
	req := request{URL: "https://app.test", CACert: s.certificate.Cert, Proxy: "ann:sesame@" + proxy.address}
	for _, req.HTTP2 = range []bool{false, true} {
		allSucceed(t, run(t, req, exactly(6, 2)), 6)
	}
	req.Proxy = proxy.url
	givesUp(t, run(t, req, forAMinute()), result.CodeUnreachable, "407", "--proxy")
}

func TestSOCKS5Proxy(t *testing.T) {
	t.Parallel()
	s := serve(t, sayOK)
	proxy := scripted(t, func(p *peer) {
		for _, turn := range [][2]string{
			{"\x05\x02\x00\x02", "\x05\x02"},
			{"\x01\x03ann\x06sesame", "\x01\x00"},
			{"\x05\x01\x00\x03\x08app.test\x00\x50", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"},
		} {
			got := make([]byte, len(turn[0]))
			_, _ = io.ReadFull(p.in, got)
			equal(t, "SOCKS message", string(got), turn[0])
			p.say(turn[1])
		}
		splice(p, s)
	})
	for _, http2 := range []bool{false, true} {
		allSucceed(t, run(t, request{URL: "http://app.test", HTTP2: http2, Proxy: "socks5://ann:sesame@" + proxy.address}, exactly(6, 2)), 6)
	}
	equal(t, "requests served", s.requests.Load(), 12)
}
