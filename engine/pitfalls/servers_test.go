package pitfalls

import (
	"bufio"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perflab/engine/testbed"
)

const okReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// server is a server of either kind, and what it has seen.
type server struct {
	url, address          string
	certificate           testbed.Certificate
	requests, connections atomic.Int64
	http                  *http.Server
}

func (s *server) port() string {
	_, port, _ := net.SplitHostPort(s.address)
	return port
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

// peer is one connection of a scripted server.
type peer struct {
	*net.TCPConn
	in     *bufio.Reader
	server *server
}

// head reads and counts a request, and leaves its body unread. It returns nil once the client has gone.
func (p *peer) head() *http.Request {
	req, err := http.ReadRequest(p.in)
	if err != nil {
		return nil
	}
	p.server.requests.Add(1)
	return req
}

// next reads a whole request.
func (p *peer) next() bool {
	req := p.head()
	if req != nil {
		_, _ = io.Copy(io.Discard, req.Body)
	}
	return req != nil
}

func (p *peer) say(text string) { _, _ = io.WriteString(p, text) }

// scripted runs script for each connection, and then closes it.
func scripted(t *testing.T, script func(*peer)) *server {
	t.Helper()
	listener := listen(t)
	s := &server{url: "http://" + listener.Addr().String(), address: listener.Addr().String()}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.connections.Add(1)
			running.Go(func() {
				defer func() { _ = conn.Close() }()
				script(&peer{conn.(*net.TCPConn), bufio.NewReader(conn), s})
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return s
}

// always answers every request of a connection with reply.
func always(reply string) func(*peer) {
	return func(p *peer) {
		for p.next() {
			p.say(reply)
		}
	}
}

// once answers one request with reply, and hangs up.
func once(reply string) func(*peer) {
	return func(p *peer) {
		if p.next() {
			p.say(reply)
		}
	}
}

// setup varies a net/http server. All speak both HTTP/1.1 and HTTP/2 unless told not to.
type setup struct {
	listener   net.Listener
	tls        bool
	onlyHTTP1  bool
	clientAuth *tls.Config
	http2      http.HTTP2Config
}

func (c setup) serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	if c.listener == nil {
		c.listener = listen(t)
	}
	s := &server{url: "http://" + c.listener.Addr().String(), address: c.listener.Addr().String()}
	s.http = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.Add(1)
			handler(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				s.connections.Add(1)
			}
		},
		Protocols: new(http.Protocols), HTTP2: &c.http2, ErrorLog: log.New(io.Discard, "", 0), TLSConfig: c.clientAuth,
	}
	s.http.Protocols.SetHTTP1(true)
	s.http.Protocols.SetHTTP2(!c.onlyHTTP1)
	s.http.Protocols.SetUnencryptedHTTP2(!c.onlyHTTP1)
	if c.tls {
		s.url, s.certificate = "https://"+s.address, newCertificate(t)
		go func() { _ = s.http.ServeTLS(c.listener, s.certificate.Cert, s.certificate.Key) }()
	} else {
		go func() { _ = s.http.Serve(c.listener) }()
	}
	t.Cleanup(func() { _ = s.http.Close() })
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	return setup{}.serve(t, handler)
}

func newCertificate(t *testing.T) testbed.Certificate {
	t.Helper()
	certificate, err := testbed.NewCertificate(t.TempDir())
	must(t, err)
	return certificate
}

func sayOK(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func after(delay time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
			sayOK(w, r)
		case <-r.Context().Done():
		}
	}
}

// everyProtocol runs test over each way of speaking HTTP. req has all but the path.
func everyProtocol(t *testing.T, handler func() http.HandlerFunc, test func(*testing.T, *server, request)) {
	t.Helper()
	for name, way := range map[string]struct{ tls, http2 bool }{"http": {}, "https": {tls: true}, "h2c": {http2: true}, "h2": {true, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := setup{tls: way.tls}.serve(t, handler())
			test(t, s, request{URL: s.url, HTTP2: way.http2, CACert: s.certificate.Cert})
		})
	}
}

// stateless shares one handler between the servers of everyProtocol.
func stateless(handler http.HandlerFunc) func() http.HandlerFunc {
	return func() http.HandlerFunc { return handler }
}
