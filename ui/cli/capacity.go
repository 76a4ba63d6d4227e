package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) capacityCommand() *cobra.Command {
	var req engine.CapacityRequest
	cmd := &cobra.Command{
		Use: "capacity URL|PLAN", Short: "Find the highest rate that meets an objective", GroupID: "test", Args: needs(1, 1),
		Long:    "Tries fixed rates, lets the server recover after each that fails, and confirms the answer in a longer step.\nErrors over 1% or a growing backlog fail a step too.",
		Example: "perflab capacity localhost:8080/orders --slo 'p99<200ms'\nperflab capacity localhost:8080/orders --slo 'p95<50ms' --slo 'errors<0.1%' --max-rate 2000",
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
			req.Request.URL = args[0]
			return lab.StartCapacity(ctx, person, req)
		}),
	}
	flags := cmd.Flags()
	addSLOFlag(flags, &req.SLO)
	flags.Var(numberFlag(&req.MaxRate, "/s"), "max-rate", "highest rate to try")
	flags.Var(secondsFlag(&req.Step), "step", "how long to hold each rate (2s, or more for a slow endpoint)")
	flags.VarP(secondsFlag(&req.Duration), "duration", "d", "most time for the whole search (3m)")
	flags.VarP(countFlag(&req.Users), "users", "c", "most requests in flight at once (10000)")
	flags.VarP(secondsFlag(&req.Timeout), "timeout", "m", "limit for one request (10s)")
	addBaseFlag(flags, &req.Request)
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
