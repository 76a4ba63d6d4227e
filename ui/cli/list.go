package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) listCommand() *cobra.Command {
	var filter engine.Filter
	cmd := &cobra.Command{
		Use: "list [TEXT]", Short: "List results, newest first", GroupID: "results", Aliases: []string{"ls"}, Args: needs(0, 1),
		Example: "perflab list\nperflab list /orders --status completed",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			if len(args) > 0 {
				filter.Text = args[0]
			}
			list, err := lab.List(filter)
			if err != nil {
				return err
			}
			return show(a, list, report.ListText(list, time.Now()))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&filter.Kind), "kind", "", "only this kind: "+result.Join(result.Kinds))
	flags.StringVar((*string)(&filter.Status), "status", "", "only this status: "+result.Join(result.Statuses))
	flags.StringVar(&filter.Tag, "tag", "", "only results with this tag")
	flags.IntVar(&filter.Limit, "limit", 0, "how many to list (20)")
	flags.IntVar(&filter.Offset, "offset", 0, "how many of the newest to skip")
	a.addJSONFlag(cmd)
	return cmd
}
