package demo

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"perflab/analysis/result"
)

const (
	// DefaultAddress is where the demo listens unless told otherwise.
	DefaultAddress = "127.0.0.1:5100"
	// ChildFlag makes `perflab demo` print its URL, take any port if its own is in use, and end with its standard input.
	ChildFlag = "child"
)

// Child is the demo in a process of its own, so that its CPU and its garbage are not perflab's.
type Child struct {
	URL     string
	process *exec.Cmd
	// lifeline is the child's standard input. The system closes it even if this process is killed.
	lifeline io.Closer
}

// StartChild returns once the demo listens.
func StartChild() (*Child, error) {
	child, err := startChild()
	if err != nil {
		return nil, result.Errorf(result.CodeInternal, "the demo did not start: %v", err).WithFix("Run `perflab demo` by itself to see why.")
	}
	return child, nil
}

func startChild() (*Child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &Child{process: exec.Command(self, "demo", "--"+ChildFlag)} //nolint:gosec // this very program
	if c.lifeline, err = c.process.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := c.process.StdoutPipe()
	if err == nil {
		err = c.process.Start()
	}
	if err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		c.Close()
		return nil, err
	}
	c.URL = strings.TrimSpace(line)
	return c, nil
}

// Close ends the demo and waits for it.
func (c *Child) Close() {
	_ = c.lifeline.Close()
	defer time.AfterFunc(2*time.Second, func() { _ = c.process.Process.Kill() }).Stop()
	_ = c.process.Wait() // how it ended changes nothing
}
