package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) compareCommand() *cobra.Command {
	var req engine.CompareRequest
	cmd := &cobra.Command{
		Use: "compare BASELINE CANDIDATE", Short: "Find out whether one endpoint or run is really faster", GroupID: "test", Args: needs(2, 2),
		Long: "Two URLs are measured in short paired blocks, so that drift falls on both. -d is the time for each side.\n" +
			"A side may also be stored runs: an id or name, several with commas, or tag:NAME. A URL beside them is tested as they were.\n" +
			"Two profiles, as ids or files, give the functions that grew.",
		Example: `perflab compare localhost:8080/v1/search localhost:8080/v2/search
perflab compare before after --metric p99 --margin 10
perflab compare tag:main tag:branch --fail-on-regression`,
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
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
	addRequestFlags(flags, &req.Request)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
