// Command picture runs a few tests on the demo and draws the dashboard, as it
// then stands, for the README: go run ./ui/picture > docs/dashboard.svg
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/demo"
	"perflab/mcp"
	"perflab/ui/dashboard"
)

const columns, rows = 132, 40

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "perflab-picture")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	lab, err := engine.Open(engine.Options{DataDir: dir})
	if err != nil {
		return err
	}
	defer func() { _ = lab.Close() }()
	api := httptest.NewServer(demo.Handler())
	defer api.Close()

	ctx, caller := context.Background(), engine.Caller{Name: "cli"}
	finish := func(r result.Result, err error) error {
		if err == nil {
			_, err = lab.Wait(ctx, r.ID, nil)
		}
		return err
	}
	get := func(path string) result.Request { return result.Request{URL: api.URL + path} }
	seconds := func(s result.Seconds) engine.LoadRequest { return engine.LoadRequest{Duration: &s} }
	if err := errors.Join(
		finish(lab.StartRun(ctx, caller, engine.RunRequest{Request: get("/fast"), Load: seconds(3)})),
		finish(lab.StartRun(ctx, caller, engine.RunRequest{Request: get("/slow-task-delay"), Load: seconds(3)})),
		finish(lab.StartDiagnosis(ctx, caller, engine.DiagnoseRequest{Request: get("/slow-thread-sleep?ms=50"), Duration: new(result.Seconds(10))})),
		finish(lab.StartComparison(ctx, caller, engine.CompareRequest{Baseline: api.URL + "/database-simulation", Candidate: api.URL + "/optimized-version", Load: seconds(3)})),
		finish(lab.StartComparison(ctx, caller, engine.CompareRequest{Baseline: api.URL + "/memory-heavy", Candidate: api.URL + "/memory-heavy?objects=35000", Load: seconds(8)})),
	); err != nil {
		return err
	}
	_, err = fmt.Print(svg(dashboard.Picture(ctx, lab, dashboard.Options{MCPURL: "http://" + mcp.DefaultAddress + "/mcp", DemoURL: api.URL}, columns, rows)))
	return err
}
