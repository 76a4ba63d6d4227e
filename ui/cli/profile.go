package cli

import (
	"context"
	"reflect"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) profileCommand() *cobra.Command {
	var req engine.CaptureRequest
	var question engine.Question
	var runtime string
	cmd := &cobra.Command{
		Use: "profile [FILE|URL|PID|ID]", Short: "Find the function, the statement or the leak", GroupID: "explain", Args: needs(0, 1),
		Long: "Reads pprof, Java Flight Recorder, V8, speedscope, folded stacks and HPROF, or records a running JVM, Go program or Node.\n" +
			"Without a target it lists the JVMs that can be attached to.",
		Example: `perflab profile cpu.pprof
perflab profile localhost:6060 -d 20s
perflab profile 4711 --heap
perflab profile latest --function checkout
perflab profile --prepare jvm`,
		RunE: a.withLab(func(ctx context.Context, lab *engine.Lab, args []string) error {
			if err := question.Check(); err != nil {
				return err
			}
			switch {
			case runtime != "" && len(args) > 0:
				return result.Invalidf("--prepare takes no target").WithFix("It gives the arguments to start the program with. To record one that runs, drop --prepare.")
			case runtime != "":
				r, err := lab.PrepareProfile(ctx, person, runtime, req.Labels)
				if err != nil {
					return err
				}
				return show(a, r, report.Text(r))
			case len(args) == 0:
				list, err := lab.Attachable(ctx)
				if err != nil {
					return err
				}
				return show(a, list, report.AttachablesText(list))
			}
			req.Target = args[0]
			r, err := lab.Profile(ctx, person, req)
			if err == nil && r.Prepared == nil {
				r, err = a.follow(ctx, lab, r)
			}
			if err == nil && (r.Kind != result.KindProfile || r.Profile != nil && !reflect.ValueOf(question).IsZero()) {
				r, err = lab.AnalyseProfile(r.ID, question)
			}
			if err != nil {
				return err
			}
			return a.conclude(r)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&question.View), "view", "", "what to show: "+result.Join(result.Views))
	flags.StringVarP(&question.Function, "function", "f", "", "show the callers and callees of the function with this in its name")
	flags.IntVar(&question.Rows, "limit", 0, "rows in each table (15)")
	flags.VarP(secondsFlag(&req.Duration), "duration", "d", "how long to record (10s)")
	flags.BoolVar(&req.Heap, "heap", false, "find leaks in the heap; pauses a JVM while it writes a dump")
	flags.BoolVar(&req.SQL, "sql", false, "record a JVM's JDBC statements, with an agent that stays loaded")
	flags.StringVar(&runtime, "prepare", "", "print the arguments to record a program from its start: jvm, node or go")
	a.finishTestFlags(cmd, &req.Labels)
	return cmd
}
