package cli

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve MCP over standard input and output", GroupID: "serve", Args: needs(0, 0),
		Example: "claude mcp add perflab -- perflab mcp",
	}
	return a.asServer(cmd, &serverFlags{}, func(ctx context.Context, s serving) error {
		// A client that vanishes closes both pipes. Writing to it must not kill the process before it has stored its results.
		signal.Ignore(syscall.SIGPIPE)
		return s.server.ServeStdio(ctx, a.stdin, a.stdout)
	})
}
