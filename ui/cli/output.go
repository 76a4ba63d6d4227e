package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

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

// outputFailure gives the cause of err if that is a failed write to the standard output.
func (a *app) outputFailure(err error) error {
	file, isFile := a.stdout.(*os.File)
	if failure, ok := errors.AsType[*os.PathError](err); ok && isFile && failure.Path == file.Name() {
		return failure.Err
	}
	return nil
}

// say writes a line for the person, beside the command's output.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, report.Safe(fmt.Sprintf(format, args...))) // there is nowhere else to complain
}

func (a *app) printError(problem *result.Error) {
	if a.json {
		_ = show(a, problem, "") // the message below still tells
	}
	for _, line := range report.ErrorLines(problem) {
		a.say("%s", line)
	}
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

// following makes a command's action out of start. It shows the progress of
// the result until that ends, and then the result. Ctrl-C stops it.
func (a *app) following(start func(ctx context.Context, lab *engine.Lab, args []string) (result.Result, error)) func(*cobra.Command, []string) error {
	return a.withLab(func(ctx context.Context, lab *engine.Lab, args []string) error {
		r, err := start(ctx, lab, args)
		if err == nil {
			r, err = a.follow(ctx, lab, r)
		}
		if err != nil {
			return err
		}
		return a.conclude(r)
	})
}

func (a *app) follow(ctx context.Context, lab *engine.Lab, r result.Result) (result.Result, error) {
	watch, finish := a.progress()
	defer finish()
	r, err := lab.Wait(ctx, r.ID, watch)
	if err == nil && r.Status.Active() {
		return lab.Stop(r.ID)
	}
	return r, err
}

// conclude shows a result, and sets the exit code by it.
func (a *app) conclude(r result.Result) error {
	if failed, undecided := result.GateOutcome(r.Gates); failed || r.Error != nil || r.Fruitless() || r.StartedAt.IsZero() {
		a.exitCode = exitFailed
	} else if undecided {
		a.exitCode = exitUndecided
	}
	return show(a, r, report.Text(r))
}

func writeFile(path string, content []byte) error {
	if err := replaceFile(path, content); err != nil {
		return result.Invalidf("cannot write %s: %v", path, errors.Unwrap(err)).WithFix("Check that the folder exists and may be written to, and that its disk has room.")
	}
	return nil
}

// replaceFile writes beside path first, so that a full disk or a kill leaves an earlier baseline or report whole.
func replaceFile(path string, content []byte) error {
	mode := os.FileMode(0o644) // it is made to be shared, and holds no credentials
	if old, err := os.Lstat(path); err == nil {
		if mode = old.Mode(); !mode.IsRegular() || mode&0o200 == 0 { // a link, a device or a protected file is not ours to replace
			return os.WriteFile(path, content, mode)
		}
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	defer func() { _ = os.Remove(draft) }()
	err := os.WriteFile(draft, content, mode)
	if errors.Is(err, syscall.ENOSPC) {
		return err
	}
	if err != nil || os.Rename(draft, path) != nil { // the file may be writable where its folder is not, or be a mount
		return os.WriteFile(path, content, mode)
	}
	return nil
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
