package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) rerunCommand() *cobra.Command {
	var req engine.RerunRequest
	cmd := &cobra.Command{
		Use: "rerun ID", Short: "Repeat a result, and compare it with its earlier self", GroupID: "test", Args: needs(1, 1),
		Long:    "Sends the same request at the same load. Credentials are not stored, so those that were typed out have to be given again.",
		Example: "perflab rerun latest\nperflab rerun main --fail-on-regression -H 'Authorization: Bearer ${TOKEN}'",
		RunE: a.following(func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error) {
			req.Ref = args[0]
			return lab.Rerun(ctx, person, req)
		}),
	}
	flags := cmd.Flags()
	addRuleFlags(flags, &req.Rule)
	flags.StringVar(&req.Again.URL, "url", "", "URL in place of the stored one")
	flags.StringVar(&req.Again.PlanFile, "plan", "", "the plan, if it was given as text and held a credential")
	flags.StringVar(&req.Again.MetricsURL, "metrics", "", "the URL of the metrics, if it held a credential")
	addPprofFlag(flags, &req.Again)
	addCredentialFlags(flags, &req.Again)
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
