package cli

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/engine"
)

func (a *app) reportCommand() *cobra.Command {
	var format, output string
	cmd := &cobra.Command{
		Use: "report [ID...]", Short: "Write results as Markdown, HTML, CSV or JUnit XML", GroupID: "results", Args: needs(0, math.MaxInt),
		Example: "perflab report\nperflab report before after -o report.html\nperflab report --format junit > perf.xml",
		RunE: a.withLab(func(_ context.Context, lab *engine.Lab, args []string) error {
			r, err := lab.Report(args, cmp.Or(format, strings.TrimPrefix(filepath.Ext(output), ".")))
			if err != nil {
				return err
			}
			if output == "" || output == "-" {
				return show(a, r, r.Content)
			}
			if err := writeFile(output, []byte(r.Content)); err != nil {
				return err
			}
			r.Path, r.Content = output, ""
			return show(a, r, report.Safe("Wrote "+strings.Join(r.ResultIDs, ", ")+" to "+output+".")+"\n")
		}),
	}
	cmd.Flags().StringVarP(&format, "format", "f", "", "markdown, html, csv or junit (by the file's extension, else markdown)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "file to write in place of the standard output")
	a.addJSONFlag(cmd)
	return cmd
}
