package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/mcp/connect"
)

func (a *app) connectCommand() *cobra.Command {
	var launch connect.Launch
	var file string
	var write bool
	cmd := &cobra.Command{
		Use: "connect " + strings.Join(connect.Names(), "|"), Short: "Set up an MCP client to use perflab", GroupID: "serve",
		Args: needs(1, 1), ValidArgs: connect.Names(),
		Example: "perflab connect vscode --write\nperflab connect codex --allow staging.example.com --read-only",
		RunE: func(_ *cobra.Command, args []string) error {
			launch.Config = a.options.Config
			if err := a.connect(args[0], launch, file, write); err != nil {
				return a.failed(err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&write, "write", false, "merge the settings into the client's file")
	flags.StringVar(&file, "file", "", "the client's file, if it is not the usual one")
	flags.StringVar(&launch.Root, "root", "", "project folder, the only one that agents may read (this one)")
	flags.StringSliceVar(&launch.Allow, "allow", nil, "host that agents may test, beside this machine; repeatable")
	flags.BoolVar(&launch.ReadOnly, "read-only", false, "leave agents only GET, HEAD and OPTIONS")
	flags.BoolVar(&launch.Demo, "demo", false, "start the sample API too, and add services with simulated logs")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) connect(name string, launch connect.Launch, file string, write bool) error {
	client, err := connect.Named(name)
	if err != nil {
		return err
	}
	if launch.Binary, err = os.Executable(); err != nil {
		return err
	}
	if launch, err = launch.Absolute(); err != nil {
		return err
	}
	if file == "" {
		home, _ := os.UserHomeDir() // File complains if it needs one
		file, err = client.File(connect.Machine{OS: runtime.GOOS, Home: home, Getenv: os.Getenv}, launch.Root)
	} else {
		file, err = filepath.Abs(file)
	}
	if err != nil {
		return err
	}
	if !write {
		setup, err := client.Show(file, launch)
		if err != nil {
			return err
		}
		defer a.say("%s", setup.NextStep)
		return show(a, setup, setup.Settings)
	}
	setup, err := client.Write(file, launch)
	if err != nil {
		return err
	}
	outcome := "Wrote " + file + "."
	if !setup.Changed {
		outcome = file + " is up to date."
	}
	return show(a, setup, report.Safe(outcome)+"\nIt starts "+report.Safe(setup.Command+" "+strings.Join(setup.Args, " "))+"\n"+setup.NextStep+"\n")
}
