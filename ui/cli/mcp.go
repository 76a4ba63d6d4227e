package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve MCP over standard input and output", GroupID: "serve", Args: needs(0, 0),
		Example: "claude mcp add perflab -- perflab mcp",
	}
	return a.asServer(cmd, &serverFlags{}, func(ctx context.Context, s serving) error {
		return s.server.ServeStdio(ctx, a.stdin, a.stdout)
	})
}
