package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

const defaultLogWindow = result.Seconds(15 * 60)

func (a *app) logsCommand() *cobra.Command {
	var req engine.LogsRequest
	var records, list bool
	cmd := &cobra.Command{
		Use: "logs [SERVICE|FILE]", Short: "Find the patterns and the root cause in logs", GroupID: "explain", Args: needs(0, 1),
		Example: `perflab logs payments --since 30m
perflab logs --file /var/log/app.log
kubectl logs deploy/web | perflab logs
perflab logs --demo PaymentService`,
		RunE: a.withLab(func(ctx context.Context, lab *engine.Lab, args []string) error {
			if len(args) == 1 {
				if req.Service = args[0]; req.Since == nil && req.From+req.ResultID == "" && !isFile(args[0]) {
					req.Since = new(defaultLogWindow)
				}
			}
			if slices.Equal(req.Files, []string{"-"}) || len(args)+len(req.Files) == 0 && !list && a.piped() {
				req.Files = nil
				req.Input, _ = a.stdin.(*os.File)
			}
			switch {
			case list || len(args)+len(req.Files) == 0 && req.Input == nil && req.ResultID == "":
				services, err := lab.Services(person)
				if err != nil {
					return err
				}
				return show(a, services, report.ServicesText(services))
			case records:
				return a.printRecords(ctx, lab, req)
			}
			logs, err := lab.Logs(ctx, person, req)
			if err != nil {
				return err
			}
			return show(a, logs, report.LogsText(logs))
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&req.Files, "file", "f", nil, "file, folder or glob to read in place of a service, or - for standard input; repeatable")
	flags.Var(secondsFlag(&req.Since), "since", "how far back to read, such as 30m or 2d (15m for a service, all of a file)")
	flags.StringVar(&req.From, "from", "", "start of the window, such as 2027-01-04T09:30:00Z or 09:30")
	flags.StringVar(&req.Until, "until", "", "end of the window (now)")
	flags.StringVar(&req.ResultID, "result", "", "take the window from this test")
	flags.BoolVar(&req.AnyTime, "any-time", false, "read a service's files whole, as lines without a date need")
	flags.StringVar(&req.Zone, "zone", "", "zone of times that name none, such as Europe/Berlin (the service's, or this machine's)")
	flags.StringVar(&req.Level, "level", "", "count only records of this level or above")
	flags.StringVar(&req.Text, "text", "", "count only records that hold this text")
	flags.StringVar(&req.PatternID, "pattern", "", "show the records of this pattern")
	flags.IntVar(&req.Offset, "offset", 0, "with --pattern: records to skip")
	flags.IntVar(&req.Limit, "limit", 0, "with --pattern: records to show (20)")
	flags.BoolVar(&req.Whole, "all", false, "list up to 2,000 patterns, and not only those that fit 10 KB")
	flags.BoolVar(&records, "records", false, "print each record as a line of JSON")
	flags.BoolVar(&list, "list", false, "list the services")
	flags.BoolVar(&a.options.Demo, "demo", false, "add services with simulated logs")
	flags.StringVar(&a.options.Root, "root", "", "project folder, with its perflab.yaml")
	a.addJSONFlag(cmd)
	return cmd
}

// isFile wants an extension too, so that a program in the working folder is not taken for the service of its name.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && filepath.Ext(path) != ""
}

// piped reports whether standard input is a pipe or a file.
func (a *app) piped() bool {
	file, ok := a.stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (a *app) printRecords(ctx context.Context, lab *engine.Lab, req engine.LogsRequest) error {
	out := bufio.NewWriterSize(a.stdout, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	gaps, err := lab.Records(ctx, person, req, func(r result.LogRecord) error { return encoder.Encode(&r) })
	for _, gap := range gaps {
		a.say("Incomplete: %s", gap)
	}
	return cmp.Or(err, out.Flush())
}
