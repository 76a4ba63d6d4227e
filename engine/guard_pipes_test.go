//go:build unix

package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

func TestNoEntryReadsALinkOutOfTheRootOrAPipe(t *testing.T) {
	s := newSandbox(t, nil)
	root, outside := s.options.Root, s.write("private/salaries.yaml", "a;b 1")
	for _, err := range []error{
		syscall.Mkfifo(filepath.Join(root, "pipe.yaml"), 0o600),
		os.Symlink(outside, filepath.Join(root, "link.yaml")),
		os.Symlink(filepath.Dir(outside), filepath.Join(root, "folder")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	lab, ctx := s.openForProfiles(), t.Context()
	for _, path := range []string{"pipe.yaml", "link.yaml", "folder/salaries.yaml", outside, "folder/salarie.yaml", "../private/salarie.yaml"} {
		_, imported := lab.Import(anAgent, engine.ImportRequest{Path: path})
		_, loaded := lab.LoadProfile(ctx, anAgent, path, result.Labels{})
		_, added := lab.AddBaseline(anAgent, path, "")
		_, compared := lab.Compare(ctx, anAgent, engine.CompareRequest{Baseline: path, Candidate: path})
		for i, err := range []error{imported, loaded, added, compared} {
			if !isForbidden(result.Result{}, err) || !strings.Contains(path, "salaries") && strings.Contains(err.Error(), "salaries") {
				t.Errorf("%s, entry %d: got %v", path, i, err)
			}
		}
		s.refuses(planned("{data: {d: '"+path+"'}, steps: [/a]}"), "--root")
		s.refuses(planned("steps: [{url: /a, multipart: {f: {file: '"+path+"'}}}]"), "--root")
	}
}
