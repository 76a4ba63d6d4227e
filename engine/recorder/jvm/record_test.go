package jvm

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
)

func TestARecordingFromTheStartHasEveryPlantedFault(t *testing.T) {
	needShop(t)
	path := filepath.Join(home, filepath.Base(t.TempDir())+" start.jfr")
	arguments, _, err := Prepare(home, path)
	must(t, err)
	output, err := shopCommand(t.Context(), arguments, "argument-secret").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	checkUndisturbed(t, string(output))
	r := read(t, path)
	checkFaults(t, r, rounds+1)
	checkAgainstJFRPrint(t, r, path)
	// Two batches, a statement that fails, and a call.
	for _, text := range []string{"INSERT INTO item VALUES (…)", "INSERT INTO item (id, price) VALUES (…)", "SELECT missing FROM nowhere", "CALL ABS(…)"} {
		if !slices.ContainsFunc(r.Queries, func(q result.Query) bool { return q.Text == text && q.Count == 1 }) {
			t.Errorf("%s is not there once: %+v", text, r.Queries)
		}
	}
}

func TestAttachingToARunningProgram(t *testing.T) {
	needShop(t)
	s := startShop(t, "await")
	awkward := filepath.Join(t.TempDir(), "it's here, too")

	t.Run("it is listed without its arguments", func(t *testing.T) {
		must(t, refusal(t, s.pid))
		all, err := List(t.Context())
		must(t, err)
		if !slices.Contains(all, result.Attachable{PID: s.pid, Name: "Shop"}) {
			t.Errorf("%d is not among %v", s.pid, all)
		}
	})
	if !t.Run("a recording that is stopped early has every planted fault", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			s.await("checksum")
			stop()
		}()
		path, err := Record(ctx, s.pid, time.Hour, home, true, func() {})
		must(t, err)
		<-ctx.Done()
		checkFaults(t, read(t, path), rounds)
	}) {
		return
	}
	t.Run("a recording ends by itself and leaves one file", func(t *testing.T) {
		path, err := Record(t.Context(), s.pid, 0, awkward, false, func() {})
		must(t, err)
		if r := read(t, path); !slices.Contains(r.Watched, result.ViewHotspots) || slices.Contains(r.Watched, result.ViewSQL) {
			t.Errorf("watched %v", r.Watched)
		}
		if files, _ := os.ReadDir(awkward); len(files) != 1 {
			t.Errorf("left %v", files)
		}
	})
	t.Run("its heap is dumped", func(t *testing.T) {
		path, err := DumpHeap(t.Context(), s.pid, awkward)
		must(t, err)
		dump, err := os.ReadFile(path)
		must(t, err)
		if !bytes.HasPrefix(dump, []byte("JAVA PROFILE")) {
			t.Errorf("%s is no heap dump", path)
		}
	})
	t.Run("it runs as it does alone", func(t *testing.T) {
		must(t, s.input.Close())
		s.await("the end")
		must(t, s.command.Wait())
		checkUndisturbed(t, s.printed.String())
		checkCode(t, refusal(t, s.pid), result.CodeNotFound)
	})
}

func TestAJVMWithAttachingDisabledIsRefused(t *testing.T) {
	needShop(t)
	s := startShop(t, "idle", "-XX:+DisableAttachMechanism")
	_, err := Record(t.Context(), s.pid, time.Second, home, true, func() {})
	checkCode(t, err, result.CodeForbidden)
}

func TestWithoutTheAgentTheRestIsStillRecorded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a=b")
	arguments, notes, err := Prepare(dir, filepath.Join(dir, "out.jfr"))
	must(t, err)
	all := strings.Join(arguments, " ")
	if strings.Contains(all, "-javaagent") || !strings.Contains(all, "jdk.ExecutionSample") || !strings.Contains(strings.Join(notes, " "), "SQL will not be recorded") {
		t.Errorf("got %q with the notes %q", arguments, notes)
	}
}

func TestAPathThatTheJVMWouldMisreadIsRefused(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{`a".jfr`, "a\n.jfr", "%p.jfr", "%t.jfr"} {
		_, _, err := Prepare(dir, filepath.Join(dir, name))
		checkCode(t, err, result.CodeInvalid)
	}
}

func checkCode(t *testing.T, err error, want result.Code) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s", want)
	}
	if e := result.AsError(err); e.Code != want || e.Fix == "" {
		t.Errorf("got %+v, want %s with a fix", *e, want)
	}
}

func refusal(t *testing.T, pid int) error {
	t.Helper()
	_, err := Check(t.Context(), pid)
	return err
}
