package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) importCommand() *cobra.Command {
	var req engine.ImportRequest
	var output string
	cmd := &cobra.Command{
		Use: "import FILE|-", Short: "Turn curl commands, a HAR or OpenAPI into a plan", GroupID: "test", Args: needs(1, 1),
		Long: "Prints a plan, in which credentials are ${PERFLAB_VAR_…}. The format is told from the content.\n" +
			"The variables to set, and what could not be carried over, go to standard error.",
		Example: `pbpaste | perflab import - > plan.yaml
perflab import checkout.har > plan.yaml
perflab import openapi.yaml --only orders --all-methods`,
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			if req.Text = a.stdin; strings.HasPrefix(args[0], "curl ") {
				req.Text = strings.NewReader(args[0])
			} else if strings.Contains(args[0], "://") {
				return result.Invalidf("import takes a file, not a URL").WithFix("Save it to a file, or pipe it into `perflab import -`.")
			} else if args[0] != "-" {
				req.Path = args[0]
			} else if _, typed := terminalWidth(a.stdin); typed {
				a.say("Paste it, and then press Ctrl-D on a new line.")
			}
			imported, err := lab.Import(person, req)
			if err != nil {
				return err
			}
			plan := imported.Plan
			if output != "" {
				if err := writeFile(output, []byte(plan)); err != nil {
					return err
				}
				plan = ""
			}
			if _, seen := terminalWidth(a.stdout); !seen || plan == "" { // the plan has them as comments
				for _, note := range imported.Notes {
					a.say("%s", note)
				}
			}
			for _, v := range imported.Variables {
				a.say("Set %s to %s.", v.Name, v.Holds)
			}
			a.say("Imported %s. %s", result.Plural(imported.Steps, "step"), imported.NextStep)
			return show(a, imported, plan)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "file to write in place of the standard output")
	flags.BoolVar(&req.AllMethods, "all-methods", false, "from OpenAPI, keep the operations that change data too")
	flags.BoolVar(&req.AllHosts, "all-hosts", false, "from a HAR, keep the requests to third parties too")
	flags.StringVar(&req.Only, "only", "", "keep the requests whose URL, operation id or tag holds this text")
	a.addJSONFlag(cmd)
	return cmd
}
