package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"perflab/analysis/report"
	"perflab/engine/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var listen string
	var child bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Serve the sample API", GroupID: "serve", Args: needs(0, 0),
		Example: "perflab demo --listen 127.0.0.1:8080",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if child {
				return a.demoAsChild(listen)
			}
			url, stop, err := serveHTTP(listen, demo.Handler())
			if err != nil {
				return err
			}
			defer stop()
			endpoints := report.Table{Align: "ll"}
			for _, e := range demo.Endpoints {
				endpoints.Add(url+e.Path, e.Description)
			}
			for _, line := range endpoints.Lines() {
				a.say("%s", line)
			}
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&listen, "listen", demo.DefaultAddress, "address to listen on")
	cmd.Flags().BoolVar(&child, demo.ChildFlag, false, "")
	cmd.Flags().Lookup(demo.ChildFlag).Hidden = true
	return cmd
}

// demoAsChild is the other end of demo.StartChild. It ignores a first Ctrl-C,
// which reaches its parent too: the parent ends it once its tests have stopped.
func (a *app) demoAsChild(listen string) error {
	url, stop, err := serveHTTP(listen, demo.Handler())
	if err != nil {
		url, stop, err = serveHTTP("127.0.0.1:0", demo.Handler())
	}
	if err != nil {
		return err
	}
	defer stop()
	if _, err = fmt.Fprintln(a.stdout, url); err == nil {
		_, err = io.Copy(io.Discard, a.stdin)
	}
	return err
}
