// Package cli is the command line. Each command is one file, which translates
// its flags for engine.Lab and presents what comes back.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"charm.land/fang/v2"
	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
)

// The exit codes.
const (
	exitDone      = 0
	exitFailed    = 1
	exitUsage     = 2
	exitUndecided = 3
	// exitUnread is what a shell reports for a program whose reader has gone.
	exitUnread = 141
)

// version is stamped in by release builds, with -ldflags "-X perflab/ui/cli.version=…".
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

// app is what the commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	options        engine.Options
	json           bool
	exitCode       int
}

var person = engine.Caller{Name: "cli"}

// Main runs one command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The first signal ends the work in good order. The second has its usual effect.
	context.AfterFunc(ctx, stop)
	// A reader that goes away must not kill the process before it has torn down and stored its results.
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	defer signal.Stop(broken)

	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.commands()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Errors are printed here, in the same form on a terminal and off one.
	err := fang.Execute(ctx, root, fang.WithVersion(currentVersion()), fang.WithErrorHandler(func(io.Writer, fang.Styles, error) {}))
	if err == nil {
		return a.exitCode
	}
	if failure := a.outputFailure(err); errors.Is(failure, syscall.EPIPE) {
		return exitUnread
	} else if failure != nil {
		err = result.Errorf(result.CodeInternal, "the output cannot be written: %v", failure).WithFix("Check that the disk it goes to has room.")
	}
	problem, known := errors.AsType[*result.Error](err)
	if !known { // from cobra, which stops at the first bad flag and may not have reached --json
		command, _, _ := root.Find(args)
		problem = result.Invalidf("%v", err).WithFix("See `" + cmp.Or(command, root).CommandPath() + " --help`.")
		a.json = slices.Contains(args, "--json")
	}
	a.printError(problem)
	if problem.Code == result.CodeInvalid || problem.Code == result.CodeNotFound {
		return exitUsage
	}
	return exitFailed
}

// withLab makes a command's action out of work, which gets the open Lab.
func (a *app) withLab(work func(ctx context.Context, lab *engine.Lab, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		lab, err := engine.Open(a.options)
		if err != nil {
			return err
		}
		if err = cmp.Or(work(cmd.Context(), lab, args), lab.Close()); err != nil {
			return a.failed(err)
		}
		return nil
	}
}

// failed marks an error as a command's own, since Main takes any other for bad usage.
func (a *app) failed(err error) error {
	if a.outputFailure(err) != nil {
		return err
	}
	return result.AsError(err)
}

// needs checks the number of arguments, and shows the right form when it is wrong.
func needs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return result.Invalidf("%s got %s", cmd.CommandPath(), result.Plural(len(args), "argument")).
				WithFix("Write `" + cmd.Parent().CommandPath() + " " + cmd.Use + "`, with quotes around a value that holds spaces.")
		}
		return nil
	}
}
