package jvm

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// countersRoot is fixed in the JVM, whatever TMPDIR says.
func countersRoot() string { return "/tmp" }

func procPath(pid int32, parts ...string) string {
	return filepath.Join("/proc", strconv.Itoa(int(pid)), filepath.Join(parts...))
}

// javaHome gives the home of the JVM that a process has loaded, whatever its launcher is called.
func javaHome(_ context.Context, p *process.Process) (home string, isJVM bool) {
	maps, _ := os.ReadFile(procPath(p.Pid, "maps"))
	for line := range strings.Lines(string(maps)) {
		mapping, path, _ := strings.Cut(line, "/")
		folder, _, found := strings.Cut(path, "/libjvm.so")
		// A debugger or a profiler maps the library too, but only to read it, and SIGQUIT might end it.
		if !found || !strings.Contains(mapping, "xp ") {
			continue
		}
		if lib := strings.LastIndex(folder, "/lib/"); lib >= 0 {
			home = "/" + folder[:lib]
		}
		return home, statusField(p.Pid, "Tgid") == strconv.Itoa(int(p.Pid)) // a thread has a folder in /proc too
	}
	return "", false
}

// survivesAttach reports whether a JVM listens already, or else handles the SIGQUIT with which jcmd asks it to.
func survivesAttach(pid int32) bool {
	if _, err := os.Stat(procPath(pid, "root", "tmp", ".java_pid"+strconv.Itoa(int(pid)))); err == nil && listens(pid) {
		return true
	}
	caught, err := strconv.ParseUint(statusField(pid, "SigCgt"), 16, 64)
	return err == nil && caught&(1<<(syscall.SIGQUIT-1)) != 0
}

// listens tells a live socket from one that an earlier process of the same number left.
func listens(pid int32) bool {
	sockets, _ := os.ReadFile(procPath(pid, "net", "unix"))
	return strings.Contains(string(sockets), "/.java_pid"+strconv.Itoa(int(pid))+".tmp\n")
}

func statusField(pid int32, name string) string {
	status, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// sees reports whether a path means the same folder to a process as to us, which in a container it may not.
func sees(pid int32, dir string) bool {
	ours, err := os.Stat(dir)
	if err != nil {
		return false
	}
	theirs, err := os.Stat(procPath(pid, "root", dir))
	return err == nil && os.SameFile(ours, theirs)
}
