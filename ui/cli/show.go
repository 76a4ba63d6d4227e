package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/engine"
)

func (a *app) showCommand() *cobra.Command {
	var intervals bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Show a result", GroupID: "results", Args: needs(1, 1),
		Example: "perflab show latest\nperflab show k3xm7q --intervals --json",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			if intervals {
				series, err := lab.Series(args[0])
				if err != nil {
					return err
				}
				return show(a, series, report.Text(series.Result)+"\n"+report.PointsText(series.Intervals))
			}
			r, err := lab.Result(args[0])
			if err != nil {
				return err
			}
			return show(a, r, report.Text(r))
		}),
	}
	cmd.Flags().BoolVar(&intervals, "intervals", false, "add the series over time")
	a.addJSONFlag(cmd)
	return cmd
}
