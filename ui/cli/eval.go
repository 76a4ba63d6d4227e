package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/mcp/agent"
	"perflab/mcp/eval"
)

func (a *app) evalCommand() *cobra.Command {
	var options eval.Options
	var model string
	var list bool
	cmd := &cobra.Command{
		Use: "eval", Short: "Score a model on tasks against real targets", GroupID: "serve", Args: needs(0, 0),
		Example: "perflab eval --model qwen3:8b\nperflab eval --only 'careless-*' --repeat 1",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.evaluate(cmd.Context(), options, strings.TrimSpace(model), list); err != nil {
				return a.failed(err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&model, "model", "", `language model at OPENAI_BASE_URL, with OPENAI_API_KEY, or "scripted"; without it, the built-in parser`)
	flags.IntVar(&options.Repeat, "repeat", 3, "trials of each scenario")
	flags.StringSliceVar(&options.Only, "only", nil, "scenario, or a pattern such as 'logs*'; repeatable")
	flags.BoolVar(&list, "list", false, "list the scenarios, and run none")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) evaluate(ctx context.Context, options eval.Options, model string, list bool) (err error) {
	const scripted = "scripted"
	if options.Careless = model == "" || model == scripted; model != scripted {
		if options.Model, err = agent.NewModel(model); err != nil {
			return err
		}
	}
	if list {
		listing, err := eval.List(options)
		if err != nil {
			return err
		}
		return show(a, listing, listing.Text())
	}
	if options.Binary, err = os.Executable(); err != nil {
		return err
	}
	scored, err := eval.Run(ctx, options, func(s eval.Score) { a.say("%s: %s", s.Name, s.Outcome()) })
	if err != nil && len(scored.Scores) == 0 {
		return err
	}
	// What was scored before an error has cost time and tokens, so it is shown with it.
	outcome := struct {
		eval.Report
		Error *result.Error `json:"error,omitempty"`
	}{Report: scored}
	if err != nil {
		outcome.Error = result.AsError(err)
		defer a.say("Fix: %s", outcome.Error.Fix)
		defer a.say("Error: %s", outcome.Error.Message)
	}
	if err != nil || scored.Passes < scored.Trials || scored.Trials == 0 {
		a.exitCode = exitFailed
	}
	return show(a, outcome, scored.Text())
}
