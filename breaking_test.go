//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
)

func TestKillsLeaveTheStoreWholeAndTheQueueFree(t *testing.T) {
	h := newHome(t)
	url, began := h.target(), time.Now()
	finished := []string{h.result(0, "run", url, "-n", "1", "--name", "first").ID}
	life := time.Since(began)
	for _, args := range slices.Repeat([][]string{{"run", url, "-n", "20", "--name", "kept", "--json"}, {"run", url, "-n", "1"}, {"prune", "--older-than", "0"}}, 3) {
		victim := h.start(args...)
		time.Sleep(rand.N(life))
		_, _ = victim.Process.Kill(), victim.Wait()
		var r result.Result
		if json.Unmarshal(victim.Stdout.(*bytes.Buffer).Bytes(), &r) == nil {
			finished = append(finished, r.ID)
		}
	}
	h.result(0, "run", url, "-n", "1")
	for _, r := range document[result.List](h, 0, "list").Results {
		finished = slices.DeleteFunc(finished, func(id string) bool { return id == r.ID && r.Status == result.Completed })
	}
	db, err := sql.Open("sqlite", filepath.Join(h.dir, "perflab.db"))
	if err != nil {
		t.Fatal(err)
	}
	var verdict string
	if err := errors.Join(db.QueryRow(`PRAGMA integrity_check`).Scan(&verdict), db.Close()); verdict != "ok" || len(finished) > 0 {
		t.Errorf("the store is %q (%v), and has lost %q", verdict, err, finished)
	}
}

func TestAClosedPipeEndsQuietlyAndSparesTheTest(t *testing.T) {
	h := newHome(t)
	reader, closed, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	defer func() { _ = closed.Close() }()
	run := h.command("run", h.target()+"?wait=100ms", "-n", "4", "-c", "1")
	run.Stdout, run.Stderr = closed, closed
	_ = run.Run()
	if r := h.result(0, "show", "latest"); r.Status != result.Completed || run.ProcessState.ExitCode() != 141 {
		t.Errorf("the run is %s, and ended with %s", r.Status, run.ProcessState)
	}
	for _, args := range [][]string{{"list", "--json"}, {"schema"}, {"connect", "cursor"}} {
		var said bytes.Buffer
		cmd := h.command(args...)
		cmd.Stdout, cmd.Stderr, cmd.Env = closed, &said, append(cmd.Env, "HOME="+h.dir)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 141 || strings.Contains(said.String(), "Error") {
			t.Errorf("%q ended with %s: %s", args, cmd.ProcessState, &said)
		}
	}
}

func TestEndlessInputsAreRefused(t *testing.T) {
	h := newHome(t)
	zero, err := os.Open("/dev/zero")
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = zero.Close() }()
	for limit, args := range map[string][]string{"1 MiB": {"list", "--config", zero.Name()}, "4 MiB": {"mcp"}} {
		cmd := h.command(args...)
		cmd.Stdin = zero
		if said, err := cmd.CombinedOutput(); err == nil || !bytes.Contains(said, []byte(limit)) {
			t.Errorf("%q: %v: %.300s", args, err, said)
		}
	}
}

func TestAHeapDumpThatWasLeftBehindGoesOnceNothingRuns(t *testing.T) {
	h := newHome(t)
	victim := h.start("run", h.target(), "-d", "5m", "--rate", "5")
	h.await(sending)
	dump := filepath.Join(h.dir, "recordings", "perflab-left.hprof")
	if err := errors.Join(os.MkdirAll(filepath.Dir(dump), 0o700), os.WriteFile(dump, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	h.run("prune", "--older-than", "0")
	if _, err := os.Stat(dump); err != nil {
		t.Errorf("while it might be in use: %v", err)
	}
	_, _ = victim.Process.Kill(), victim.Wait()
	h.run("list")
	if _, err := os.Stat(dump); err == nil {
		t.Error("it is still there")
	}
}
