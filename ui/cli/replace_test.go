package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReplacedWholeAndALinkIsWrittenThrough(t *testing.T) {
	dir := t.TempDir()
	file, earlier, link := filepath.Join(dir, "file"), filepath.Join(dir, "earlier"), filepath.Join(dir, "link")
	if err := errors.Join(writeFile(file, []byte("first")), os.Link(file, earlier), os.Symlink(file, link)); err != nil {
		t.Skip(err)
	}
	if err := errors.Join(writeFile(file, []byte("second")), writeFile(link, []byte("third"))); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{earlier: "first", file: "third"} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q", path, got)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}
