package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"perflab/analysis/result"
)

// The tests in this package run the whole program: the test binary becomes
// perflab when it is started with one of perflab's commands.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1][0] != '-' {
		main()
	}
	os.Exit(m.Run())
}

// home is one user's store and working folder.
type home struct {
	t   *testing.T
	dir string
}

func newHome(t *testing.T) home {
	t.Helper()
	t.Parallel()
	return home{t, t.TempDir()}
}

func (h home) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		h.t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = h.dir, []string{"PERFLAB_HOME=" + h.dir, "XDG_CONFIG_HOME=" + h.dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// start leaves a command running, at most until the test ends.
func (h home) start(args ...string) *exec.Cmd {
	cmd := h.command(args...)
	cmd.Stdout = new(bytes.Buffer)
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (h home) run(args ...string) outcome {
	h.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := h.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			h.t.Fatal(err)
		}
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// document runs a command with --json, and checks its exit code.
func document[T any](h home, code int, args ...string) (value T) {
	h.t.Helper()
	o := h.run(append(args, "--json")...)
	if err := json.Unmarshal([]byte(o.stdout), &value); err != nil || o.code != code {
		h.t.Fatalf("%q: exit %d, want %d; %v\n%s%s", args, o.code, code, err, o.stdout, o.stderr)
	}
	return value
}

func (h home) result(code int, args ...string) result.Result {
	h.t.Helper()
	return document[result.Result](h, code, args...)
}

// await polls the newest result until it is as wanted.
func (h home) await(wanted func(result.Result) bool) result.Result {
	h.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var r result.Result
		if json.Unmarshal([]byte(h.run("show", "latest", "--json").stdout), &r) == nil && wanted(r) {
			return r
		}
	}
	h.t.Fatal("no such result came")
	return result.Result{}
}

func sending(r result.Result) bool { return r.Run != nil && r.Sent > 0 }

// target answers after the time in its "wait" parameter, or a millisecond.
func (h home) target() string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		wait, _ := time.ParseDuration(r.URL.Query().Get("wait"))
		time.Sleep(max(wait, time.Millisecond))
	}))
	h.t.Cleanup(server.Close)
	return server.URL
}
