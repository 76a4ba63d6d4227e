package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rm ID...", Short: "Remove results", GroupID: "results", Args: needs(1, math.MaxInt),
		Example: "perflab rm k3xm7q p8d2wa",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			ids, err := lab.Remove(args)
			if err != nil {
				return err
			}
			return show(a, map[string][]string{"removed": ids}, "Removed "+result.Join(ids)+".\n")
		}),
	}
	a.addJSONFlag(cmd)
	return cmd
}
