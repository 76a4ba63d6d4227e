package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/engine"
)

func (a *app) renameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rename ID NAME", Short: "Name a result", GroupID: "results", Args: needs(2, 2),
		Example: "perflab rename latest before-the-index",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			r, err := lab.Rename(args[0], args[1])
			if err != nil {
				return err
			}
			return show(a, r, "Renamed "+r.ID+".\n")
		}),
	}
	a.addJSONFlag(cmd)
	return cmd
}
