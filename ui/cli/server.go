package cli

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/demo"
	"perflab/mcp"
)

// serverFlags belong to the three commands that serve agents.
type serverFlags struct {
	listen      string
	maxDuration *result.Seconds
}

// serving is what those commands work with.
type serving struct {
	lab     *engine.Lab
	server  *mcp.Server
	demoURL string
}

// asServer gives cmd the flags of a server, and work as its action.
func (a *app) asServer(cmd *cobra.Command, f *serverFlags, work func(ctx context.Context, s serving) error) *cobra.Command {
	flags, limits := cmd.Flags(), &a.options.Flags.Agent
	flags.BoolVar(&a.options.Demo, "demo", false, "start the sample API too, and add services with simulated logs")
	flags.StringSliceVar(&a.options.Flags.Allow, "allow", nil, "host that agents may test, beside this machine; repeatable")
	flags.StringVar(&a.options.Root, "root", "", "project folder, the only one that agents may read")
	flags.BoolVar(&limits.ReadOnly, "read-only", false, "leave agents only GET, HEAD and OPTIONS")
	flags.IntVar(&limits.MaxUsers, "agent-max-users", 0, "most users for an agent (1000)")
	flags.Float64Var(&limits.MaxRate, "agent-max-rate", 0, "most requests a second for an agent (250000)")
	flags.Var(secondsFlag(&f.maxDuration), "agent-max-duration", "longest test for an agent (10m)")
	a.addNATSFlags(flags)
	cmd.PreRun = func(*cobra.Command, []string) {
		if f.maxDuration != nil {
			limits.MaxDuration = *f.maxDuration
		}
	}
	cmd.RunE = a.withLab(func(ctx context.Context, lab *engine.Lab, _ []string) error {
		s := serving{lab: lab}
		if a.options.Demo {
			child, err := demo.StartChild()
			if err != nil {
				return err
			}
			// Tests end before their target does, so that they do not record its going as errors.
			defer child.Close()
			defer lab.StopAll()
			s.demoURL = child.URL
		}
		s.server = mcp.NewServer(lab, mcp.Options{Version: currentVersion(), DemoURL: s.demoURL})
		return work(ctx, s)
	})
	return cmd
}

func (f *serverFlags) addListen(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.listen, "listen", mcp.DefaultAddress, "address for MCP and REST; any but loopback needs PERFLAB_TOKEN")
}

// serveMCP serves in the background until stop is called.
func (f *serverFlags) serveMCP(s serving) (url string, stop func(), err error) {
	token := os.Getenv("PERFLAB_TOKEN")
	if err := mcp.CheckAddress(f.listen, token); err != nil {
		return "", nil, err
	}
	return serveHTTP(f.listen, s.server.Handler(token))
}

func serveHTTP(address string, handler http.Handler) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return "", nil, result.Errorf(result.CodeConflict, "cannot listen on %s: %v", address, err).
			WithFix("Choose another address with --listen, or end the program that has this one.")
	}
	// The server's log would write across the dashboard.
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}
