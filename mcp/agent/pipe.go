package agent

import (
	"context"
	"io"

	"github.com/mark3labs/mcp-go/client/transport"
)

// Pipe speaks to a server of this process as if over stdio, so it needs no port. serve runs until the client is closed.
func Pipe(ctx context.Context, serve func(ctx context.Context, in io.Reader, out io.Writer) error) (*Client, error) {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	// Like a child, the server outlives ctx, so that it can still be told to stop its tests.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = serve(serving, requests, toClient) // the client learns of the end from its pipes
		_, _ = toClient.Close(), requests.Close()
	}()
	wire := transport.NewIO(replies, toServer, nil)
	transport.WithCommandLogger(silent())(wire)
	c, err := connect(ctx, piped{wire, func() {
		stop()
		go func() { _, _ = io.Copy(io.Discard, replies) }() // a last reply that nobody reads would block the server
		<-ended
	}})
	if err != nil && ctx.Err() != nil {
		return nil, interrupted()
	}
	return c, err
}

// piped ends its server along with itself.
type piped struct {
	*transport.Stdio
	endServer func()
}

func (p piped) Close() error {
	defer p.endServer()
	return p.Stdio.Close()
}
