package eval

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var (
	//go:embed programs/Bookshop.java
	bookshopSource string
	//go:embed programs/indexer.js
	indexerSource string
)

// program is a fixed command line, with room for a profiler's arguments after its first word.
type program struct {
	runtime string
	rest    []string
}

// buildBookshop gives the content of its jar.
func buildBookshop(ctx context.Context, dir string) (string, error) {
	source, classes := filepath.Join(dir, "Bookshop.java"), filepath.Join(dir, "classes")
	err := cmp.Or(os.WriteFile(source, []byte(bookshopSource), 0o600), os.MkdirAll(filepath.Join(classes, "META-INF"), 0o700),
		os.WriteFile(filepath.Join(classes, "META-INF", "MANIFEST.MF"), []byte("Main-Class: Bookshop\n"), 0o600))
	if err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, "javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, source).CombinedOutput(); err != nil { //nolint:gosec // both paths are ours
		return "", fmt.Errorf("javac: %w: %s", err, output)
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	err = cmp.Or(archive.AddFS(os.DirFS(classes)), archive.Close())
	return jar.String(), err
}

// offerBookshop names the jar as no other is, so that a model can tell it from the other JVMs on the machine.
func offerBookshop(s *stage) error {
	jar, err := s.suite.bookshop()
	if err != nil {
		return err
	}
	name := "bookshop-" + strings.ToLower(rand.Text()[:6]) + ".jar"
	s.variables["jar"], s.program = name, &program{"java", []string{"-Xmx128m", "-jar", name, "once"}}
	return s.write(name, jar)
}

func offerIndexer(s *stage) error {
	s.program = &program{"node", []string{"indexer.js"}}
	return s.write("indexer.js", indexerSource)
}

func startBookshop(s *stage) error {
	if err := offerBookshop(s); err != nil {
		return err
	}
	s.program = nil
	var complaint bytes.Buffer
	// Without DebugNonSafepoints, time in a function that was inlined is put down to its caller.
	cmd := exec.CommandContext(s.ctx, "java", "-Xmx128m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-jar", s.variables["jar"]) //nolint:gosec // the jar is ours
	cmd.Dir, cmd.Stderr = s.root, &complaint
	// It ends with its input, so it does not outlive even a perflab that is killed.
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if lines.Text() == "ready" {
			s.variables["pid"] = strconv.Itoa(cmd.Process.Pid)
			s.cleanups = append(s.cleanups, func() {
				defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
				_, _ = input.Close(), cmd.Wait() // how it ends is of no interest
			})
			return nil
		}
	}
	err := cmd.Wait()
	return fmt.Errorf("java ended before it was ready (%w): %s", err, &complaint)
}
