package wire

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	// A fuzzing run listens for signals until the process ends.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

// serve runs script for each connection to a new origin. A script ends when its client closes.
func serve(t *testing.T, script func(net.Conn)) Origin {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			running.Go(func() {
				script(conn)
				_ = conn.Close()
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return Origin{Host: "127.0.0.1", Port: netip.MustParseAddrPort(listener.Addr().String()).Port()}
}

// answerWith gives the replies in turn to requests without bodies, and allocates nothing for one.
func answerWith(replies ...[]byte) func(net.Conn) {
	return func(conn net.Conn) {
		for in, n := bufio.NewReader(conn), 0; ; {
			line, err := in.ReadSlice('\n')
			if err != nil {
				return
			}
			if len(line) == len("\r\n") {
				_, _ = conn.Write(replies[n%len(replies)])
				n++
			}
		}
	}
}

// caller is one user of a client.
type caller struct {
	conn    Conn
	req     *Request
	x       Exchange
	timeout time.Duration
}

func newCaller(t *testing.T, client *Client, m Message) *caller {
	t.Helper()
	m.Target, m.Keep = "/", 512
	c := &caller{conn: client.Conn(m.Origin), req: client.Prepare(m), timeout: 20 * time.Second}
	t.Cleanup(c.conn.Close)
	return c
}

func (c *caller) do(ctx context.Context) *Exchange {
	c.x.Reset(Now(), c.timeout)
	c.conn.Do(ctx, c.req, &c.x)
	return &c.x
}

func TestNowIgnoresTheWallClock(t *testing.T) {
	if !strings.Contains(epoch.String(), " m=") {
		t.Errorf("the epoch %v has no monotonic reading", epoch)
	}
}

func TestCloseEndsARequestInFlight(t *testing.T) {
	for name, body := range map[string][]byte{"waiting": nil, "uploading": make([]byte, 16<<20)} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			arrived := make(chan struct{})
			origin := serve(t, func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 1))
				close(arrived)
				<-t.Context().Done()
			})
			c := newCaller(t, NewClient(Options{}, System()), Message{Origin: origin, Method: "PUT", Body: body})
			go func() {
				<-arrived
				cancel()
				c.conn.Close()
			}()
			if x := c.do(ctx); x.Err == nil || x.Replayed > 0 || x.Done >= x.Deadline {
				t.Errorf("the exchange ended as %q after %v and %d replays", x.Failure, x.Done-x.Start, x.Replayed)
			}
		})
	}
}

// The timer behind a deadline is left where an earlier request put it.
func TestEachRequestGetsItsWholeTimeout(t *testing.T) {
	t.Parallel()
	origin := serve(t, func(conn net.Conn) {
		for buf := make([]byte, 1000); ; {
			if _, err := conn.Read(buf); err != nil {
				return
			}
			time.Sleep(100 * time.Millisecond)
			_, _ = conn.Write([]byte("HTTP/1.1 204 OK\r\n\r\n"))
		}
	})
	c := newCaller(t, NewClient(Options{}, System()), Message{Origin: origin, Method: "GET"})
	c.timeout = time.Second
	for n := range 15 {
		if x := c.do(t.Context()); x.Err != nil || x.Reconnects > 0 {
			t.Fatalf("request %d ended with %v after %d reconnects", n, x.Err, x.Reconnects)
		}
	}
}

// The server's FIN comes before the request, and nothing comes after it to wake the reader.
func TestHalfClosedConnectionIsReplayedLongBeforeTheTimeout(t *testing.T) {
	t.Parallel()
	origin := serve(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1000))
		_, _ = conn.Write([]byte("HTTP/1.1 204 OK\r\n\r\n"))
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
	})
	c := newCaller(t, NewClient(Options{}, System()), Message{Origin: origin, Method: "GET"})
	c.timeout = 5 * time.Second
	for n := range 4 {
		if x := c.do(t.Context()); x.Err != nil {
			t.Fatalf("request %d: %v", n, x.Err)
		}
		time.Sleep(staleAfter / 10)
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	const short = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	for name, script := range map[string]func(net.Conn){
		"the same reply": answerWith([]byte(short)),
		"noted headers": answerWith(
			[]byte("HTTP/1.1 200 OK\r\nX-Request-Id: 1\r\nServer-Timing: a;dur=1\r\nContent-Length: 0\r\n\r\n"),
			[]byte("HTTP/1.1 200 OK\r\nX-Request-Id: 2\r\nAge: 3\r\nContent-Length: 0\r\n\r\n")),
		"chunks":      answerWith([]byte(chunkedHead + "2\r\nok\r\n0\r\n\r\n")),
		"a long body": answerWith([]byte("HTTP/1.1 200 OK\r\nContent-Length: 50000\r\n\r\n" + strings.Repeat("x", 50_000))),
		"HTTP/2":      answerHTTP2,
	} {
		t.Run(name, func(t *testing.T) {
			client := NewClient(Options{HTTP2: name == "HTTP/2", Streams: 1}, System())
			c := newCaller(t, client, Message{Origin: serve(t, script), Method: "GET"})
			// x/net's Framer allocates a HeadersFrame for each reply.
			allowed := map[bool]float64{true: 1}[client.HTTP2]
			var failed error
			left := 0
			next := func() *Request {
				if c.x.Err != nil {
					failed = c.x.Err
				}
				c.x.Reset(Now(), c.timeout)
				if left--; left == 0 {
					return nil
				}
				return c.req
			}
			const repeats = 20
			byRepeat := testing.AllocsPerRun(20, func() {
				c.x.Reset(Now(), c.timeout)
				left = repeats
				for req := c.req; req != nil; {
					req = c.conn.Repeat(t.Context(), req, &c.x, next)
				}
			})
			byDo := testing.AllocsPerRun(200, func() { c.do(t.Context()) })
			if byDo > allowed || byRepeat > allowed*repeats || failed != nil || c.x.Err != nil {
				t.Errorf("Do allocates %v times, and %d of Repeat %v times; errors: %v, %v", byDo, repeats, byRepeat, failed, c.x.Err)
			}
		})
	}
}
