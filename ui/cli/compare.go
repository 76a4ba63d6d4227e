package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) compareCommand() *cobra.Command {
	var req engine.CompareRequest
	var bases []string
	cmd := &cobra.Command{
		Use: "compare BASELINE CANDIDATE", Short: "Find out whether one endpoint or run is really faster", GroupID: "test", Args: needs(1, 2),
		Long: "Two URLs are measured in short paired blocks, so that drift falls on both. -d is the time for each side.\n" +
			"A side may also be stored runs: an id or name, several with commas, or tag:NAME. A URL beside them is tested as they were.\n" +
			"Two profiles, as ids or files, give the functions that grew.",
		Example: `perflab compare localhost:8080/v1/search localhost:8080/v2/search
perflab compare checkout.yaml --base-url localhost:8080 --base-url localhost:8081
perflab compare before after --metric p99 --margin 10
perflab compare tag:main tag:branch --fail-on-regression`,
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
			switch {
			case len(args) == 1 && len(bases) == 2:
				req.Request.PlanFile, args = args[0], bases
			case len(args) == 2 && len(bases) == 1:
				req.Request.BaseURL = bases[0]
			case len(args) == 1 || len(bases) > 0:
				return result.Result{}, result.Invalidf("a comparison needs two sides").WithFix("Give two URLs, plans or results, or one plan and --base-url twice.")
			}
			req.Baseline, req.Candidate = args[0], args[1]
			return lab.Compare(ctx, person, req)
		}),
	}
	flags := cmd.Flags()
	addRuleFlags(flags, &req.Rule)
	addLoadFlags(flags, &req.Load)
	flags.Lookup("duration").Usage = "how long to measure each side (10s)"
	flags.Lookup("warm-up").Usage = "load for each side first, recorded apart (at most 1s)"
	flags.Var(secondsFlag(&req.Block), "block", "length of each block (100ms, or 5 times the latency)")
	flags.StringVar(&req.Request.PlanFile, "plan", "", "plan to send to both URLs, which are then its bases")
	flags.StringArrayVar(&bases, "base-url", nil, "server to send the plans to; twice, to compare one plan on two")
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
