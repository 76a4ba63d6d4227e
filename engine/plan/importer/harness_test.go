package importer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/plan"
	"perflab/engine/plan/importer"
	"perflab/engine/wire"
)

// env holds variables by their names without PERFLAB_VAR_.
type env map[string]string

type world struct {
	env
	dir string
}

func (w world) Getenv(name string) (string, error) {
	if value, ok := w.env[strings.TrimPrefix(name, "PERFLAB_VAR_")]; ok {
		return value, nil
	}
	return "", fmt.Errorf("%s is not set", name)
}

func (w world) ReadFile(path string) ([]byte, error)          { return os.ReadFile(filepath.Join(w.dir, path)) }
func (world) OriginHeaders(wire.Origin) ([]wire.Field, error) { return nil, nil }

func mustImport(t *testing.T, input string, options importer.Options) importer.Imported {
	t.Helper()
	imported, err := importer.Import([]byte(input), options)
	if err != nil {
		t.Fatal(err)
	}
	return imported
}

// send goes through a plan once. The plan has to ask for exactly the world's variables, and hold none of their values.
func send(t *testing.T, imported importer.Imported, w world) {
	t.Helper()
	p, err := plan.Compile(result.Request{Plan: imported.Plan}, w)
	if err != nil || len(imported.Variables) != len(w.env) {
		t.Fatalf("%v, with the variables %v in\n%s", err, w.env, imported.Plan)
	}
	for _, value := range w.env {
		lacks(t, fmt.Sprint(imported), value)
	}
	if run := load.DryRun(context.Background(), p, wire.System(), time.Minute); !run.Passed {
		t.Fatalf("%+v from\n%s", run, imported.Plan)
	}
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("want no %q in\n%s", bad, text)
		}
	}
}
