package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/wire"
	"perflab/mcp"
)

// The tests speak to the server through the official SDK, which shares no code with it.

func TestMain(m *testing.M) {
	_ = os.Setenv("XDG_CONFIG_HOME", "/nonexistent")
	os.Exit(m.Run())
}

const (
	sessionProtocol   = "2025-11-25"
	statelessProtocol = "2026-07-28"
)

// bench is a server, and a target that answers after the time in its "wait" parameter.
type bench struct {
	lab    *engine.Lab
	server *mcp.Server
	url    string
	target string
}

func newBench(t *testing.T, options mcp.Options) *bench {
	t.Helper()
	// The name app.test has an address that is not this machine's, and that leads to the same port on loopback. No other can be reached.
	system, elsewhere := wire.System(), netip.MustParseAddr("192.0.2.1")
	network := system
	network.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		if host != "app.test" {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{elsewhere}, nil
	}
	network.Dial = func(ctx context.Context, host string, to netip.AddrPort) (net.Conn, error) {
		if !to.Addr().IsLoopback() {
			to = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), to.Port())
		}
		return system.Dial(ctx, host, to)
	}
	lab, err := engine.Open(engine.Options{DataDir: t.TempDir(), Demo: options.DemoURL != "", Network: &network})
	if err != nil {
		t.Fatal(err)
	}
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wait, _ := time.ParseDuration(r.URL.Query().Get("wait"))
		time.Sleep(max(wait, time.Millisecond))
		_, _ = io.Copy(w, r.Body)
	}))
	b := &bench{lab: lab, server: mcp.NewServer(lab, options), target: target.URL}
	front := httptest.NewServer(b.server.Handler(""))
	b.url = front.URL
	t.Cleanup(func() {
		lab.StopAll()
		front.CloseClientConnections()
		front.Close()
		target.Close()
		if err := lab.Close(); err != nil {
			t.Error(err)
		}
	})
	return b
}

// way is how a client reaches the server.
type way struct {
	stdio    bool
	protocol string
}

func eachWay(t *testing.T, test func(t *testing.T, w way)) {
	t.Helper()
	for name, w := range map[string]way{
		"http with sessions": {false, sessionProtocol}, "stateless http": {false, statelessProtocol},
		"stdio with sessions": {true, sessionProtocol}, "stateless stdio": {true, statelessProtocol},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

func newClient(options *sdk.ClientOptions) *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "tester", Version: "1"}, options)
}

type session struct {
	*sdk.ClientSession
	t *testing.T
}

// oneStdio makes the tests over stdio take turns. See ServeStdio.
var oneStdio sync.Mutex

func (b *bench) connect(t *testing.T, w way, client *sdk.Client) session {
	t.Helper()
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: b.url + "/mcp", MaxRetries: -1}
	if w.stdio {
		serverIn, clientOut := io.Pipe()
		clientIn, serverOut := io.Pipe()
		oneStdio.Lock()
		go func() {
			defer oneStdio.Unlock()
			_ = serverOut.CloseWithError(b.server.ServeStdio(context.Background(), serverIn, serverOut))
		}()
		transport = &sdk.IOTransport{Reader: clientIn, Writer: clientOut}
	}
	s, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: w.protocol})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if got := s.InitializeResult().ProtocolVersion; got != w.protocol {
		t.Fatalf("the protocol is %s, want %s", got, w.protocol)
	}
	return session{s, t}
}

func (b *bench) session(t *testing.T) session {
	t.Helper()
	return b.connect(t, way{protocol: statelessProtocol}, newClient(nil))
}

// reply is a tool's answer in both of its forms.
type reply struct {
	text       string
	structured []byte
	isError    bool
}

// call takes the arguments as JSON, and checks what holds for every answer.
func (s session) call(tool, arguments string) reply {
	s.t.Helper()
	answer, err := s.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.t.Fatalf("%s: %v", tool, err)
	}
	r := reply{text: answer.Content[0].(*sdk.TextContent).Text, isError: answer.IsError}
	if r.structured, err = json.Marshal(answer.StructuredContent); err != nil {
		s.t.Fatal(err)
	}
	if len(r.text) >= 10_000 || len(r.structured) >= 10_000 {
		s.t.Errorf("%s answered with %d bytes of text and %d of JSON", tool, len(r.text), len(r.structured))
	}
	return r
}

func (s session) result(tool, arguments string) result.Result {
	s.t.Helper()
	r := s.call(tool, arguments)
	if r.isError {
		s.t.Fatalf("%s failed: %s", tool, r.text)
	}
	return decode[result.Result](s.t, r.structured)
}

func decode[T any](t *testing.T, encoded []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(encoded, &value); err != nil {
		t.Fatalf("%v in %s", err, encoded)
	}
	return value
}

// await polls the newest result until it is as wanted.
func (b *bench) await(t *testing.T, wanted func(result.Result) bool) result.Result {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		r, err := b.lab.Result("latest")
		if err == nil && wanted(r) {
			return r
		}
		if time.Now().After(deadline) {
			t.Fatalf("the newest result stays %q (error %v)", r.Status, err)
		}
	}
}

func sending(r result.Result) bool { return r.Run != nil && r.Sent > 0 }

func ended(r result.Result) bool { return !r.Status.Active() }
