package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/mcp/agent"
	"perflab/ui/dashboard"
)

// dashboardCommand is the root of all others.
func (a *app) dashboardCommand() *cobra.Command {
	var f serverFlags
	cmd := &cobra.Command{
		Use:   "perflab",
		Short: "Load-test and compare HTTP endpoints",
		Long: "perflab load-tests and compares HTTP endpoints, for you and for agents over MCP.\n" +
			"Without a command it opens the dashboard, which shows every test live and serves MCP over HTTP.",
		Example: "perflab --demo\nperflab run localhost:8080/health -c 20 -d 15s",
	}
	f.addListen(cmd)
	newModel := addModelFlag(cmd)
	return a.asServer(cmd, &f, func(ctx context.Context, s serving) error {
		_, keyboard := terminalWidth(a.stdin)
		if _, screen := terminalWidth(a.stdout); !screen || !keyboard {
			a.say("There is no terminal for the dashboard, so this is `perflab serve`. Clients that speak over stdio need `perflab mcp`.")
			return a.serve(ctx, &f, s)
		}
		model, err := newModel()
		if err != nil {
			return err
		}
		client, err := agent.Pipe(ctx, s.server.ServeStdio)
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }() // nothing is left to answer
		options := dashboard.Options{DemoURL: s.demoURL, Agent: client, Model: model}
		switch url, stop, err := f.serveMCP(s); {
		case err == nil:
			defer stop()
			options.MCPURL = url + "/mcp"
		case result.AsError(err).Code == result.CodeConflict:
			options.MCPError = result.AsError(err)
		default:
			return err
		}
		return dashboard.Run(ctx, s.lab, options)
	})
}
