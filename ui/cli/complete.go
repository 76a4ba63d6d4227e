package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/engine"
)

// completeIDs has the shell offer the newest results to every command whose first argument is one.
func (a *app) completeIDs(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.completeIDs(sub)
	}
	if _, arguments, _ := strings.Cut(cmd.Use, " "); !strings.HasPrefix(strings.TrimPrefix(arguments, "["), "ID") {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) > 0 && !strings.Contains(cmd.Use, "ID...") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		_ = a.withLab(func(_ context.Context, lab *engine.Lab, _ []string) error { // the command itself will say what is wrong
			list, err := lab.List(engine.Filter{Limit: 50})
			for _, r := range list.Results {
				if strings.HasPrefix(r.ID, typed) {
					offers = append(offers, cobra.CompletionWithDesc(r.ID, report.Safe(string(r.Kind)+" "+r.Target)))
				}
			}
			return err
		})(cmd, nil)
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
