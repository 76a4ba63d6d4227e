package cli

import (
	"context"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) baselineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "baseline", Short: "Carry a result between machines as one file", GroupID: "results",
		Example: "perflab baseline save latest main.json\nperflab baseline add main.json",
		RunE: func(*cobra.Command, []string) error {
			return result.Invalidf("perflab baseline needs save or add").WithFix("Write `perflab baseline save ID FILE` or `perflab baseline add FILE`.")
		},
	}
	cmd.AddCommand(a.baselineSaveCommand(), a.baselineAddCommand())
	return cmd
}

func (a *app) baselineSaveCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "save ID [FILE]", Short: "Write a result to a file, or to the standard output", Args: needs(1, 2),
		Example: "perflab baseline save latest perf/main.json",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			content, id, err := lab.SaveBaseline(args[0])
			if len(args) > 1 {
				output = args[1]
			}
			switch {
			case err != nil:
			case output == "" || output == "-":
				_, err = a.stdout.Write(content)
			default:
				if err = writeFile(output, content); err == nil {
					err = show(a, map[string]string{"result_id": id, "path": output}, report.Safe("Wrote "+id+" to "+output+".")+"\n")
				}
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the same as FILE")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) baselineAddCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "add FILE", Short: "Store the result in a file", Args: needs(1, 1),
		Example: "perflab baseline add perf/main.json --name main",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			r, err := lab.AddBaseline(person, args[0], name)
			if err != nil {
				return err
			}
			return show(a, r, report.Safe("Added "+r.ID+", "+report.Title(r.Summary()))+"\nNext: "+report.Safe(r.NextStep)+"\n")
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "name that then works in place of the id")
	a.addJSONFlag(cmd)
	return cmd
}
