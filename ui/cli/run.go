package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) runCommand() *cobra.Command {
	var req engine.RunRequest
	var dry bool
	cmd := &cobra.Command{
		Use: "run URL|PLAN", Short: "Load-test an endpoint, or a plan of several", GroupID: "test", Args: needs(1, 1),
		Example: `perflab run localhost:8080/health
perflab run localhost:8080/orders -c 50 -d 30s --body '{"id":1}'
perflab run localhost:8080/search --rate 500 --threshold 'p99<200ms'
perflab run 'localhost:8080/users/${random(1,1000)}'
perflab run checkout.yaml --dry-run`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.Request.URL = args[0]; !dry {
				return a.following(func(ctx context.Context, lab *engine.Lab, _ []string) (result.Result, error) {
					return lab.StartRun(ctx, person, req)
				})(cmd, args)
			}
			return a.withLab(func(ctx context.Context, lab *engine.Lab, _ []string) error {
				tried, err := lab.DryRun(ctx, person, req)
				if err != nil {
					return err
				}
				if !tried.Passed {
					a.exitCode = exitFailed
				}
				return show(a, tried, report.DryRunText(tried))
			})(cmd, args)
		},
	}
	flags := cmd.Flags()
	addLoadFlags(flags, &req.Load)
	flags.VarP(countFlag(&req.Load.Requests), "requests", "n", "send exactly this many requests")
	flags.Var(secondsFlag(&req.Load.Drain), "drain", "time that requests in flight at the deadline get to finish (5s)")
	flags.StringArrayVar(&req.Load.Thresholds, "threshold", nil, "exit 1 unless this holds, such as 'p99<200ms'; repeatable")
	flags.BoolVar(&req.Request.Profile, "profile", false, "record the server meanwhile, and name its hot functions")
	addPprofFlag(flags, &req.Request)
	flags.BoolVar(&dry, "dry-run", false, "send each step once, and show the exchanges")
	addBaseFlag(flags, &req.Request)
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
