package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"analysis", "engine", "mcp", "ui", "."}
	layer := func(pkg string) int { return slices.Index(layers, strings.Split(pkg, "/")[0]) }
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(path))
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "perflab/")
			upwards := ours && (layer(imported) > layer(pkg) || pkg == "analysis/result" || imported == "engine" && layer(pkg) == layer("engine"))
			impure := !ours && layer(pkg) == layer("analysis") && slices.Contains([]string{"os", "net", "os/exec", "path/filepath"}, imported)
			if upwards || impure {
				t.Errorf("%s imports %s", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
