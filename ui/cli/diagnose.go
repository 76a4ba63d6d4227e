package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) diagnoseCommand() *cobra.Command {
	var req engine.DiagnoseRequest
	cmd := &cobra.Command{
		Use: "diagnose URL|PLAN", Short: "Find out why an endpoint is slow or failing", GroupID: "test", Args: needs(1, 1),
		Long: "Varies the load for about 30 s: one user, rising concurrency, a steady hold, one user again. It backs off when the server starts to fail.\n" +
			"The process behind a local port is watched too, and asked for metrics at /metrics and /actuator/prometheus.\n" +
			"If its CPU or memory is to blame and it offers a profile, it is recorded for a few seconds more.",
		Example: `perflab diagnose localhost:8080/orders
perflab diagnose localhost:8080/orders --slo 'p99<200ms'
perflab diagnose https://staging.example.com/orders --metrics https://staging.example.com/metrics`,
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
			req.Request.URL = args[0]
			return lab.StartDiagnosis(ctx, person, req)
		}),
	}
	flags := cmd.Flags()
	addSLOFlag(flags, &req.SLO)
	flags.StringVar(&req.Baseline, "baseline", "", "an earlier run or diagnosis that was fast enough")
	flags.VarP(secondsFlag(&req.Duration), "duration", "d", "time for the whole experiment (30s)")
	flags.VarP(countFlag(&req.Users), "users", "c", "most users to try (256)")
	flags.VarP(secondsFlag(&req.Timeout), "timeout", "m", "limit for one request (10s)")
	addPprofFlag(flags, &req.Request)
	addBaseFlag(flags, &req.Request)
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
