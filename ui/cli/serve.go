package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) serveCommand() *cobra.Command {
	var f serverFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve MCP and REST over HTTP, without a screen", GroupID: "serve", Args: needs(0, 0),
		Example: "perflab serve --demo\nperflab serve --allow staging.example.com --read-only",
	}
	f.addListen(cmd)
	return a.asServer(cmd, &f, func(ctx context.Context, s serving) error { return a.serve(ctx, &f, s) })
}

func (a *app) serve(ctx context.Context, f *serverFlags, s serving) error {
	url, stop, err := f.serveMCP(s)
	if err != nil {
		return err
	}
	defer stop()
	a.say("MCP      %s/mcp", url)
	a.say("Results  %s/api/results", url)
	if s.demoURL != "" {
		a.say("Demo     %s", s.demoURL)
	}
	<-ctx.Done()
	return nil
}
