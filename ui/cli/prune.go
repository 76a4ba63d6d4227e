package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) pruneCommand() *cobra.Command {
	var req engine.PruneRequest
	cmd := &cobra.Command{
		Use: "prune", Short: "Remove old results, and give their room back", GroupID: "results", Args: needs(0, 0),
		Example: "perflab prune --older-than 30d",
		RunE: a.withLab(func(ctx context.Context, lab *engine.Lab, _ []string) error {
			ids, err := lab.Prune(ctx, req)
			if err != nil {
				return err
			}
			verb := "Removed "
			if req.DryRun {
				verb = "Would remove "
			}
			return show(a, struct {
				Removed []string `json:"removed"`
				DryRun  bool     `json:"dry_run,omitempty"`
			}{ids, req.DryRun}, verb+result.Plural(len(ids), "result")+".\n")
		}),
	}
	cmd.Flags().Var(optional[result.Seconds]{&req.Age, "time", func(text string) (result.Seconds, error) {
		if n, err := strconv.ParseFloat(text, 64); err == nil && n != 0 { // 30 for 30 days would remove everything
			return 0, errors.New("add a unit, as in 30d or 12h")
		}
		return result.ParseSeconds(text)
	}}, "older-than", "remove what is older than this, such as 30d")
	cmd.Flags().BoolVar(&req.All, "all", false, "also remove named results and baselines")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "only count them")
	a.addJSONFlag(cmd)
	return cmd
}
