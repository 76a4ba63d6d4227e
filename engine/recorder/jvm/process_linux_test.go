package jvm

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
)

func TestAProcessThatIsNoJVMIsNeverSignalled(t *testing.T) {
	need(t, "sleep")
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	sleeper.Args[0] = "java"
	must(t, sleeper.Start())
	pid := sleeper.Process.Pid

	checkCode(t, refusal(t, pid), result.CodeInvalid)
	_, err := Record(t.Context(), pid, time.Second, t.TempDir(), true, func() {})
	checkCode(t, err, result.CodeInvalid)
	_, err = DumpHeap(t.Context(), pid, t.TempDir())
	checkCode(t, err, result.CodeInvalid)
	all, err := List(t.Context())
	must(t, err)
	if slices.ContainsFunc(all, func(p result.Attachable) bool { return p.PID == pid }) {
		t.Errorf("%d is among %v", pid, all)
	}

	// SIGQUIT would have ended it before this does.
	must(t, sleeper.Process.Kill())
	_ = sleeper.Wait()
	if status, _ := sleeper.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		t.Errorf("it ended with %v", sleeper.ProcessState)
	}
}

func TestReadingTheLibraryOfAJVMMakesNoJVM(t *testing.T) {
	path := filepath.Join(t.TempDir(), "libjvm.so")
	must(t, os.WriteFile(path, []byte{0}, 0o600))
	file, err := os.Open(path)
	must(t, err)
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_READ, syscall.MAP_PRIVATE)
	must(t, err)
	checkCode(t, refusal(t, os.Getpid()), result.CodeInvalid)
	must(t, syscall.Munmap(mapped))
	must(t, file.Close())
}

func TestANumberThatIsNoProcessIsRefused(t *testing.T) {
	for _, pid := range []int{0, -1, math.MaxInt32, math.MaxInt} {
		checkCode(t, refusal(t, pid), result.CodeNotFound)
	}
}

func TestAToolThatOthersCanChangeIsNotRun(t *testing.T) {
	jdk := t.TempDir()
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", jdk)
	_, err := findTool("jcmd", "")
	checkCode(t, err, result.CodeNotFound)

	path := filepath.Join(jdk, "jcmd")
	must(t, os.WriteFile(path, nil, 0o700))
	must(t, os.Chmod(path, 0o777))
	_, err = findTool("jcmd", "")
	checkCode(t, err, result.CodeForbidden)
}
