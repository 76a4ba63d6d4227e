package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func within(pkg, parent string) bool { return pkg == parent || strings.HasPrefix(pkg, parent+"/") }

var layers = []string{"analysis", "engine", "mcp", "ui", "."}

func layerOf(pkg string) int { return slices.Index(layers, strings.Split(pkg, "/")[0]) }

// breach names the rule that an import of one of our own packages breaks, if it breaks any.
func breach(pkg, imported string) string {
	switch {
	case layerOf(imported) > layerOf(pkg):
		return "imports run one way"
	case pkg == "analysis/result":
		return "the stored types depend on nothing"
	case imported == "engine" && within(pkg, "engine"):
		return "no part of the engine imports its door"
	case layerOf(pkg) > layerOf("engine") && strings.HasPrefix(imported, "engine/") && imported != "engine/demo":
		return "engine.Lab is the one door"
	case within(pkg, "mcp/agent") && !within(imported, "mcp/agent") && !within(imported, "analysis"):
		return "the agent speaks only MCP"
	case (pkg == "engine/load" || pkg == "engine/fleet") && (imported == "engine/store" || imported == "engine/job"):
		return "a runner knows no store"
	default:
		return ""
	}
}

func TestImportsRunOneWay(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(path))
		if layerOf(pkg) < 0 {
			t.Errorf("%s lies in none of the layers", path)
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "perflab/"); ours && breach(pkg, imported) != "" {
				t.Errorf("%s imports %s, but %s", path, imported, breach(pkg, imported))
			} else if !ours && within(pkg, "analysis") && (within(imported, "os") || slices.Contains([]string{"net", "syscall", "path/filepath"}, imported)) {
				t.Errorf("%s imports %s, but the analysis is pure", path, imported)
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if use, ok := node.(*ast.SelectorExpr); ok && within(pkg, "analysis") {
				if from, ok := use.X.(*ast.Ident); ok && from.Name == "time" && slices.Contains([]string{"Now", "Since", "Until"}, use.Sel.Name) {
					t.Errorf("%s reads the clock, but the analysis is pure", path)
				}
			}
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
