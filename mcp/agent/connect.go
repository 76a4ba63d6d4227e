package agent

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/result"
)

// greetingTime bounds the handshake with something that takes the connection and then says nothing.
const greetingTime = 30 * time.Second

// Start runs a server as a child in dir, and speaks to it over stdio. env is added to this process's environment.
func Start(ctx context.Context, command string, args, env []string, dir string) (*Client, error) {
	var complaint lastWords
	// The child is not tied to ctx: it ends when its input closes, after storing its results.
	child := exec.Command(command, args...) //nolint:gosec // the caller names the server to run
	child.Env, child.Dir, child.Stderr, child.WaitDelay = append(os.Environ(), env...), dir, &complaint, time.Second
	greeting, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	c, err := connect(greeting, transport.NewStdioWithOptions(command, nil, args, transport.WithCommandLogger(silent()),
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) { return child, nil })))
	switch {
	case err == nil:
		return c, nil
	case ctx.Err() != nil:
		return nil, interrupted()
	case child.Process == nil:
		return nil, unavailable("Check that the program and its folder exist.", "the server %s could not be run", command)
	}
	if _, said, ok := strings.Cut(complaint.String(), "Error: "); ok {
		message, fix, _ := strings.Cut(strings.TrimSpace(said), "\nFix: ")
		return nil, unavailable(fix, "the server did not start: %s", message)
	}
	return nil, unavailable("Run `perflab mcp` with the same flags to see why.", "the server did not start")
}

// lastWords keeps the end of what a child writes, which says why it has gone.
type lastWords struct{ text atomic.Pointer[string] }

func (w *lastWords) Write(p []byte) (int, error) {
	const most = 4096
	text := w.String() + string(p)
	w.text.Store(new(text[max(0, len(text)-most):]))
	return len(p), nil
}

func (w *lastWords) String() string {
	if text := w.text.Load(); text != nil {
		return *text
	}
	return ""
}

// Dial speaks to a running server over HTTP. An address without a path means its /mcp.
func Dial(ctx context.Context, address, token string) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	location, err := url.Parse(address)
	if err != nil || location.Host == "" || location.Scheme != "http" && location.Scheme != "https" {
		return nil, result.Invalidf("the server's address is not an HTTP URL").WithFix("Write it like --server http://127.0.0.1:5200/mcp.")
	}
	if strings.Trim(location.Path, "/") == "" {
		location.Path = "/mcp"
	}
	door := &bearer{token: token, host: location.Host}
	wire, err := transport.NewStreamableHTTP(location.String(), transport.WithHTTPBasicClient(&http.Client{Transport: door}), transport.WithHTTPLogger(silent()))
	if err != nil {
		return nil, err
	}
	greeting, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	c, err := connect(greeting, cancelling{wire})
	shown := location.Scheme + "://" + location.Host + location.Path // the rest may hold a credential
	switch status := door.status.Load(); {
	case err == nil:
		return c, nil
	case ctx.Err() != nil:
		return nil, interrupted()
	case status == http.StatusUnauthorized:
		return nil, unavailable("Set PERFLAB_TOKEN to the token that the server was started with.", "the server at %s wants a token, and got none or a wrong one", shown)
	case status == http.StatusForbidden:
		return nil, unavailable("Connect to 127.0.0.1 or localhost, or start the server with PERFLAB_TOKEN.", "the server at %s refuses this client", shown)
	case status != 0:
		return nil, unavailable("Give the URL that `perflab serve` prints, which ends in /mcp.", "what answers at %s is not an MCP server", shown)
	}
	return nil, unavailable("Start the server with `perflab serve`, or leave out --server and perflab starts its own.", "the server at %s %s", shown, whyUnreachable(err))
}

// cancelling tells the server of a call that is given up. The library does so over stdio only, and a dropped connection stops no test.
type cancelling struct{ *transport.StreamableHTTP }

func (c cancelling) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := c.StreamableHTTP.SendRequest(ctx, request)
	if err != nil && ctx.Err() != nil && request.Method == string(protocol.MethodToolsCall) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		notice := protocol.JSONRPCNotification{JSONRPC: protocol.JSONRPC_VERSION}
		notice.Method, notice.Params.AdditionalFields = string(protocol.MethodNotificationCancelled), map[string]any{"requestId": request.ID}
		_ = c.SendNotification(ctx, notice) // a server that has gone runs no test
	}
	return response, err
}

// bearer adds the token, and remembers the last status, which the library's errors hold only as text.
type bearer struct {
	token, host string
	status      atomic.Int32
}

func (b *bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.token != "" && request.URL.Host == b.host { // a redirect must not carry it away
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && request.Method == http.MethodPost {
		b.status.Store(int32(response.StatusCode))
	}
	return response, err
}

func whyUnreachable(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "has a name that does not resolve"
	} else if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() {
		return "does not answer in time"
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return "is not running, or cannot be reached"
	} else if strings.Contains(err.Error(), "certificate") {
		return "has a certificate that this machine does not trust"
	}
	return "broke off the connection"
}

func unavailable(fix, format string, args ...any) *result.Error {
	return result.Errorf(result.CodeUnreachable, "I could not investigate, because "+format, args...).WithFix(fix)
}
