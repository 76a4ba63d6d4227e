// Package jvm makes flight recordings and heap dumps of Java programs, by attaching with jcmd or from their start.
package jvm

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"perflab/analysis/result"
)

// List gives the JVMs of this user that can be attached to, by PID. It sends them nothing.
func List(ctx context.Context) ([]result.Attachable, error) {
	pids, err := process.PidsWithContext(ctx)
	if err != nil {
		return nil, result.Errorf(result.CodeSource, "the processes cannot be listed: %v", err).WithFix("Give the PID of the JVM.")
	}
	slices.Sort(pids)
	found := []result.Attachable{}
	for _, pid := range pids {
		if t, err := inspect(ctx, int(pid)); err == nil && !strings.HasSuffix(t.name, "sun.tools.jcmd.JCmd") {
			found = append(found, result.Attachable{PID: int(pid), Name: result.Clip(t.name, 100)})
		}
	}
	return found, ctx.Err()
}

// Check gives a JVM's name, or says why the process cannot be attached to. It sends it nothing.
func Check(ctx context.Context, pid int) (name string, err error) {
	t, err := attach(ctx, pid)
	if err != nil {
		return "", err
	}
	return t.name, nil
}

// target is a JVM of this user that allows attaching.
type target struct {
	process    *process.Process
	name, home string
	jcmd       tool
}

func inspect(ctx context.Context, pid int) (*target, error) {
	const choose = "Give no target to list the JVMs that can be attached to."
	missing := result.Errorf(result.CodeNotFound, "there is no process %d", pid).WithFix(choose)
	if pid <= 0 || pid > math.MaxInt32 { // to jcmd, 0 means every JVM
		return nil, missing
	}
	p, err := process.NewProcessWithContext(ctx, int32(pid))
	if err != nil {
		return nil, missing
	}
	if !isOurs(ctx, p) {
		return nil, result.Errorf(result.CodeForbidden, "process %d belongs to another user", pid).WithFix("Run perflab as the user who runs the JVM.")
	}
	home, isJVM := javaHome(ctx, p)
	if !isJVM {
		return nil, result.Invalidf("process %d is not a JVM", pid).WithFix(choose)
	}
	arguments, _ := p.CmdlineSliceWithContext(ctx)
	published := readCounters(p.Pid)
	if published.attachDisabled || published.command == "" && slices.Contains(arguments, "-XX:+DisableAttachMechanism") {
		return nil, result.Errorf(result.CodeForbidden, "JVM %d has attaching disabled", pid).
			WithFix("Start it without -XX:+DisableAttachMechanism, or record it from its start.")
	}
	if !survivesAttach(p.Pid) {
		return nil, result.Errorf(result.CodeConflict, "JVM %d is not ready to be attached to", pid).
			WithFix("Try again once it has started, or record it from its start.")
	}
	return &target{process: p, name: programName(published.command, arguments), home: home}, nil
}

// programName takes the first word of the JVM's own account of its command. On the command line, the value of an
// option could be mistaken for the main class.
func programName(command string, arguments []string) string {
	if i := slices.Index(arguments, "-jar") + 1; i > 0 && i < len(arguments) && strings.HasPrefix(command+" ", arguments[i]+" ") {
		return filepath.Base(arguments[i]) // its path may have spaces
	}
	if name, _, _ := strings.Cut(command, " "); name != "" {
		return filepath.Base(name)
	}
	return "java"
}
