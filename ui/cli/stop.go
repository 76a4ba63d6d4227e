package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/engine"
)

func (a *app) stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop ID", Short: "Stop a test, whichever process runs it", GroupID: "results", Args: needs(1, 1),
		Example: "perflab stop latest",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			r, err := lab.Stop(args[0])
			if err != nil {
				return err
			}
			return show(a, r, report.Text(r))
		}),
	}
	a.addJSONFlag(cmd)
	return cmd
}
