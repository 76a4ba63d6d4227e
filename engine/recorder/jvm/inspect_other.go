//go:build !linux

package jvm

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

func countersRoot() string { return os.TempDir() }

// javaHome gives the home of the JVM that a process is. Only the JDK's own launchers are recognised.
func javaHome(ctx context.Context, p *process.Process) (home string, isJVM bool) {
	program, err := p.ExeWithContext(ctx)
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
	return filepath.Dir(filepath.Dir(program)), err == nil && (name == "java" || name == "javaw")
}

// survivesAttach reports whether a JVM has started far enough to handle the SIGQUIT of jcmd. Windows uses no signal.
func survivesAttach(pid int32) bool {
	return runtime.GOOS == "windows" || readCounters(pid).command != ""
}

func sees(int32, string) bool { return true }
