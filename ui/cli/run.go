package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) runCommand() *cobra.Command {
	var req engine.RunRequest
	cmd := &cobra.Command{
		Use: "run URL", Short: "Load-test an endpoint", GroupID: "test", Args: needs(1, 1),
		Example: `perflab run localhost:8080/health
perflab run localhost:8080/orders -c 50 -d 30s --body '{"id":1}'
perflab run localhost:8080/search --rate 500 --threshold 'p99<200ms'`,
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
			req.Request.URL = args[0]
			return lab.StartRun(ctx, person, req)
		}),
	}
	flags := cmd.Flags()
	addLoadFlags(flags, &req.Load)
	flags.VarP(countFlag(&req.Load.Requests), "requests", "n", "send exactly this many requests")
	flags.Var(secondsFlag(&req.Load.Drain), "drain", "time that requests in flight at the deadline get to finish (5s)")
	flags.StringArrayVar(&req.Load.Thresholds, "threshold", nil, "exit 1 unless this holds, such as 'p99<200ms'; repeatable")
	flags.BoolVar(&req.Request.Profile, "profile", false, "record the server meanwhile, and name its hot functions")
	addPprofFlag(flags, &req.Request)
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
