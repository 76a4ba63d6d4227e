package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON document")
}

// show prints value as JSON if that was asked for, and otherwise as text.
func show[T any](a *app, value T, text string) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// say writes a line for the person, beside the command's output.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, report.Safe(fmt.Sprintf(format, args...))) // there is nowhere else to complain
}

func (a *app) printError(problem *result.Error) {
	if a.json {
		_ = show(a, problem, "") // the message below still tells
	}
	a.say("Error: %s", problem.Message)
	a.say("Fix: %s", problem.Fix)
}

// terminalWidth reports whether stream is a terminal, and how wide.
func terminalWidth[T any](stream T) (int, bool) {
	file, ok := any(stream).(*os.File)
	if !ok || !term.IsTerminal(file.Fd()) {
		return 0, false
	}
	if width, _, err := term.GetSize(file.Fd()); err == nil && width > 0 {
		return width, true
	}
	return 80, true
}

// follow shows a result's progress until it ends, and then the result. Ctrl-C stops it.
func (a *app) follow(ctx context.Context, lab *engine.Lab, r result.Result) (result.Result, error) {
	watch, finish := a.progress()
	r, err := lab.Wait(ctx, r.ID, watch)
	if err == nil && r.Status.Active() {
		r, err = lab.Stop(r.ID)
	}
	if finish(); err != nil {
		return r, err
	}
	if r.Error != nil || r.Run != nil && r.Succeeded == 0 || r.StartedAt.IsZero() ||
		slices.ContainsFunc(r.Gates, func(g result.Gate) bool { return !g.Passed }) {
		a.exitCode = exitFailed
	}
	return r, show(a, r, report.Text(r))
}

// progress keeps one line up to date on a terminal. Elsewhere it prints a line when the status changes.
func (a *app) progress() (watch func(result.Result), finish func()) {
	const barWidth = 16
	if _, live := terminalWidth(a.stderr); !live {
		var last string
		return func(r result.Result) {
			state := string(r.Status)
			if r.Status == result.Queued {
				state = report.DescribeStatus(r)
			}
			if state != last && state != string(result.Queued) {
				a.say("%s %s: %s", r.ID, state, r.Target)
			}
			last = state
		}, func() {}
	}
	draw := func(line string) {
		width, _ := terminalWidth(a.stderr)
		_, _ = io.WriteString(a.stderr, "\r"+ansi.Truncate(line, width-1, "…")+ansi.EraseLineRight)
	}
	return func(r result.Result) {
		filled := int(r.Progress * barWidth)
		draw(strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " " + report.ProgressLine(r))
	}, func() { draw("") }
}
