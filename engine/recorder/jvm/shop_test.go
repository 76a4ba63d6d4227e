package jvm

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	h2 = "/usr/share/java/h2.jar"
	// rounds is how many testdata/Shop.java runs after its first.
	rounds = 6
)

// home is shared, so that the shop and the agent are compiled once. Its name has what the JVM's options have to quote.
var home string

func TestMain(m *testing.M) {
	var err error
	if home, err = os.MkdirTemp("", "it's a home "); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(home) }()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not on PATH")
		}
	}
}

var compiled = sync.OnceValue(func() error {
	agent := make(chan error)
	go func() {
		_, err := agentJar(context.Background(), home, "")
		agent <- err
	}()
	output, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-d", home, filepath.Join("testdata", "Shop.java")).CombinedOutput()
	if agentErr := <-agent; err == nil {
		return agentErr
	}
	return fmt.Errorf("%w: %s", err, output)
})

func needShop(t *testing.T) {
	t.Helper()
	need(t, "java", "javac", "jcmd", "jfr")
	if _, err := os.Stat(h2); err != nil {
		t.Skip("libh2-java is not installed")
	}
	t.Parallel()
	must(t, compiled())
}

func shopCommand(ctx context.Context, options []string, arguments ...string) *exec.Cmd {
	// The optimising compiler would take more time than it saves.
	all := append([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx128m", "-Djava.io.tmpdir=" + home}, options...)
	all = append(all, "-cp", home+string(os.PathListSeparator)+h2, "Shop", fmt.Sprint("rounds=", rounds))
	command := exec.CommandContext(ctx, "java", append(all, arguments...)...)
	command.Env = toolEnvironment()
	return command
}

// undisturbed is all that the shop prints when nothing records it.
var undisturbed = sync.OnceValues(func() ([]byte, error) { return shopCommand(context.Background(), nil).CombinedOutput() })

func checkUndisturbed(t *testing.T, output string) {
	t.Helper()
	want, err := undisturbed()
	must(t, err)
	if output != string(want) || !strings.Contains(output, "checksum") {
		t.Errorf("the program printed %q, and without a recording %q", output, want)
	}
}

// shop is one that stays until its input ends.
type shop struct {
	command *exec.Cmd
	pid     int
	input   io.Closer
	output  *bufio.Reader
	printed bytes.Buffer
}

func startShop(t *testing.T, mode string, options ...string) *shop {
	t.Helper()
	s := &shop{command: shopCommand(t.Context(), options, mode, "argument-secret")}
	output, err := s.command.StdoutPipe()
	must(t, err)
	s.command.Stderr, s.output = s.command.Stdout, bufio.NewReader(output)
	s.input, err = s.command.StdinPipe()
	must(t, err)
	must(t, s.command.Start())
	t.Cleanup(func() { _ = s.command.Wait() })
	s.pid = s.command.Process.Pid
	if !s.await("ready") {
		t.Fatalf("the shop did not start: %s", &s.printed)
	}
	return s
}

// await reads up to a line that starts with word, and reports whether one came.
func (s *shop) await(word string) bool {
	for {
		line, err := s.output.ReadString('\n')
		// From JDK 21, the JVM itself warns of an agent that comes late.
		if !strings.HasPrefix(line, "WARNING: ") {
			s.printed.WriteString(line)
		}
		if err != nil || strings.HasPrefix(line, word) {
			return err == nil
		}
	}
}
