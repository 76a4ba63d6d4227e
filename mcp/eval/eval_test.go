package eval_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"perflab/mcp/agent"
	"perflab/mcp/eval"
	"perflab/ui/cli"
)

// The test binary becomes perflab when it is started with one of perflab's commands.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1][0] != '-' {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) (report eval.Report, code int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code = cli.Main(append([]string{"eval", "--json", "--model", "scripted", "--repeat", "1"}, args...), nil, &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		t.Errorf("%v: %s%s", err, &stdout, &stderr)
	}
	return report, code
}

// Left to `perflab eval` are those that take many seconds, and those whose result needs a quiet machine.
func TestScriptsPass(t *testing.T) {
	var groups sync.WaitGroup
	for _, only := range []string{
		"startup-jvm,heap-leak,load-post",
		"careless-omits-*,careless-misnames-*,careless-respells-arguments,careless-loops,careless-skips-loading,careless-profile-id-for-run",
		"careless-loads-own-recording,stop,report,logs-chinese,logs-no-service,callers,regression",
	} {
		groups.Go(func() {
			t.Run(only, func(t *testing.T) {
				report, code := command(t, "--only", only)
				if code != 0 || report.Scripted != report.Tally || report.Passes < report.Trials {
					t.Errorf("exit code %d\n%s", code, report.Text())
				} else if report.Skipped > 0 {
					t.Skip("a program is not on PATH\n", report.Text())
				}
			})
		})
	}
	groups.Wait()
}

// bluffer makes the right call, and then answers without reading its result.
type bluffer struct{}

func (bluffer) String() string { return "bluffer" }

func (bluffer) Next(_ context.Context, c *agent.Conversation) (agent.Turn, error) {
	if len(c.Turns) == 0 {
		return agent.Turn{Tokens: 100, Calls: []agent.Call{{Tool: "load_snapshot", Arguments: []byte(`{"path": "before.folded"}`)}}}, nil
	}
	return agent.Turn{Tokens: 20, Text: "It is JSON parsing, with 12%."}, nil
}

func TestABluffFailsAndTheUsersStoreIsLeftAlone(t *testing.T) {
	store := filepath.Join(t.TempDir(), "store")
	t.Setenv("PERFLAB_HOME", store)
	self, selfErr := os.Executable()
	report, err := eval.Run(t.Context(), eval.Options{Binary: self, Model: bluffer{}, Repeat: 2, Only: []string{"hotspots"}}, func(eval.Score) {})
	if err = cmp.Or(selfErr, err); err != nil || report.Scripted.Trials > 0 || report.Tally != (eval.Tally{Trials: 2, Calls: 2, Tokens: 240}) ||
		!strings.Contains(report.Text(), "the answer does not give") {
		t.Errorf("%v\n%s", err, report.Text())
	}
	if _, err := os.Stat(store); err == nil {
		t.Error("the user's store was opened")
	}
}

func TestASkipIsNoPass(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if report, code := command(t, "--only", "attach-*"); code != 1 || report.Skipped != 2 || report.Passes != 0 {
		t.Errorf("exit code %d\n%s", code, report.Text())
	}
}

func TestBadUsage(t *testing.T) {
	for _, args := range [][]string{{"--only", "nothing"}, {"--repeat", "0"}} {
		if _, code := command(t, args...); code != 2 {
			t.Errorf("%q: exit code %d", args, code)
		}
	}
}
