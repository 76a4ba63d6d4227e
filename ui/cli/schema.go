package cli

import (
	"github.com/spf13/cobra"

	"perflab/engine"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a plan, for editors", GroupID: "test", Args: needs(0, 0),
		Example: "perflab schema > plan.schema.json",
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(engine.PlanSchema())
			return err
		},
	}
}
