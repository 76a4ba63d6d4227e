package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perflab/engine"
	"perflab/mcp"
)

func TestImportPlanFitsAnAnswer(t *testing.T) {
	var paths []string
	for i := range 300 {
		paths = append(paths, fmt.Sprintf(`"/things/%d": {"get": {}, "delete": {}}`, i))
	}
	document := `{"openapi": "3.0.0", "paths": {` + strings.Join(paths, ",") + `}}`
	r := newBench(t, mcp.Options{}).session(t).call("import_plan", fmt.Sprintf(`{"text": %q}`, document))
	got := decode[engine.Imported](t, r.structured)
	if len(r.structured) > 10_000 || got.StepsCut == 0 || !strings.HasPrefix(r.text, got.Plan) || !strings.Contains(got.Plan, "all_methods=true") {
		t.Errorf("%d bytes: %s", len(r.structured), r.text)
	}
}

func TestImportPlanReadsNothingOutsideTheRoot(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "request.sh")
	if err := os.WriteFile(outside, []byte("curl localhost"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := newBench(t, mcp.Options{}).session(t)
	for arguments, want := range map[string]string{fmt.Sprintf(`{"path": %q}`, outside): `"not_allowed"`, `{}`: "either text or path"} {
		if r := s.call("import_plan", arguments); !r.isError || !strings.Contains(string(r.structured), want) {
			t.Errorf("%s: got %s", arguments, r.structured)
		}
	}
}
