package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPruneKeepsWhatIsNewOrNamed(t *testing.T) {
	h := newHome(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	h.run("run", server.URL+"/plain", "-n", "1")
	h.run("run", server.URL+"/named", "-n", "1", "--name", "keep")
	for _, step := range []struct{ args, said, left string }{
		{"--older-than 30", "", "/plain"},
		{"--older-than 1h", "Removed 0 results", "/plain"},
		{"--older-than 0 --dry-run", "Would remove 1 result", "/plain"},
		{"--older-than 0", "Removed 1 result", "/named"},
		{"--older-than 0 --all", "Removed 1 result", "No results"},
	} {
		got := h.run(append([]string{"prune"}, strings.Fields(step.args)...)...)
		if list := h.run("list").stdout; !strings.HasPrefix(got.stdout, step.said) || (got.code == 0) != (step.said != "") || !strings.Contains(list, step.left) {
			t.Errorf("prune %s gives %+v, and leaves\n%s", step.args, got, list)
		}
	}
}
