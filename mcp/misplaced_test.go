package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"perflab/mcp"
)

func TestACredentialInTheWrongArgumentIsNeitherQuotedNorRecorded(t *testing.T) {
	t.Parallel()
	const marked = "Zx9Qw7"
	b := newBench(t, mcp.Options{})
	s := b.session(t)
	for _, text := range []string{
		"http://ann:" + marked + "@localhost:0/?token=" + marked,
		"http://localhost:0/?password=two " + marked,
		"curl -u ann:" + marked + " localhost:0",
		"headers:\n  X-Key: " + marked + "\nsteps: [/a]",
		`{"steps": [{"url": "/a", "form": {"secret": "` + marked + `"}}]}`,
	} {
		for _, place := range [][2]string{
			{"run_load_test", "url"}, {"run_load_test", "plan_file"}, {"check_status", "result_id"},
			{"load_snapshot", "path"}, {"capture_profile", "target"}, {"import_plan", "path"}, {"import_plan", "text"},
		} {
			arguments, _ := json.Marshal(map[string]string{place[1]: text})
			r := s.call(place[0], string(arguments))
			activity, err := b.lab.Activity(1)
			if recorded, _ := json.Marshal(activity); err != nil || strings.Contains(r.text+string(r.structured)+string(recorded), marked) {
				t.Errorf("%v: got %s\n%s, %v", place, r.text, recorded, err)
			}
		}
	}
}
