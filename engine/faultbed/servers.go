//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"perflab/analysis/result"
	"perflab/engine/testbed"
)

// set is a folder's cases.json. Its commands run in that folder, with $WORK, $PORT and $PORT2 set, and perflab built as $WORK/perflab.
type set struct {
	Build []struct{ Needs, Command string }
	Cases []faultCase

	dir, work string
}

// faultCase is a server with one planted cause.
type faultCase struct {
	Name, Command, Scheme, Path string
	Needs                       []string
	Cause                       result.Cause
	Pool                        int
	SLO                         string
	Capacity                    float64
}

func loadSet(dir, work string) (*set, error) {
	s := &set{dir: dir, work: work}
	content, err := os.ReadFile(filepath.Join(dir, "cases.json"))
	if err == nil {
		err = json.Unmarshal(content, s)
	}
	for _, build := range s.Build {
		if err == nil && missing([]string{build.Needs}) == "" {
			var output []byte
			if output, err = s.command(build.Command).CombinedOutput(); err != nil {
				err = fmt.Errorf("%s: %w\n%s", build.Command, err, output)
			}
		}
	}
	return s, err
}

// missing names a program that is not installed.
func missing(programs []string) string {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}

func (s *set) command(line string, env ...string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line) //nolint:gosec // the lines are the repository's own
	cmd.Dir, cmd.Env = s.dir, append(append(os.Environ(), "WORK="+s.work), env...)
	return cmd
}

// serve starts a case's server afresh, and ends it once use has returned.
func (s *set) serve(c faultCase, use func(url string) error) error {
	addresses, err := testbed.FreeAddresses(2)
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(addresses[0])
	_, spare, _ := net.SplitHostPort(addresses[1])
	server := s.command(c.Command, "PORT="+port, "PORT2="+spare)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { _, _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL), server.Wait() }()
	if err := testbed.AwaitListener(addresses[0]); err != nil {
		return err
	}
	return use(cmp.Or(c.Scheme, "http") + "://" + addresses[0] + c.Path)
}
