package jvm

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"perflab/analysis/result"
)

// attach finds a JVM and the jcmd to talk to it with.
func attach(ctx context.Context, pid int) (*target, error) {
	t, err := inspect(ctx, pid)
	if err != nil {
		return nil, err
	}
	t.jcmd, err = findTool("jcmd", t.home)
	return t, err
}

// alive is false once the JVM has ended, also if another process has its number by now.
func (t *target) alive(ctx context.Context) bool {
	if same, err := t.process.IsRunningWithContext(ctx); err != nil || !same {
		return false
	}
	_, isJVM := javaHome(ctx, t.process)
	return isJVM
}

// command gives the JVM's answer. A command that it refuses is no error to jcmd, so only the answer tells.
func (t *target) command(ctx context.Context, patience time.Duration, words ...string) (string, error) {
	pid := strconv.Itoa(int(t.process.Pid))
	if !t.alive(ctx) {
		return "", result.Errorf(result.CodeNotFound, "JVM %s has ended", pid).WithFix("Start the program again, or record it from its start.")
	}
	answer, err := t.jcmd.run(ctx, patience, "", append([]string{pid}, words...)...)
	if err != nil {
		return "", result.Errorf(result.CodeUnreachable, "JVM %s: %v", pid, err).WithFix("Check that it is not suspended, or record it from its start.")
	}
	return strings.TrimSpace(strings.TrimPrefix(answer, pid+":")), nil
}

// newFile gives a path under dir that is free, and that the JVM can write to.
func (t *target) newFile(dir, extension string) (string, error) {
	dir, err := folder(dir)
	if err != nil {
		return "", err
	}
	if !sees(t.process.Pid, dir) {
		return "", result.Errorf(result.CodeUnreachable, "JVM %d does not see the folder %s", t.process.Pid, dir).
			WithFix("Run perflab in the JVM's container, or set PERFLAB_HOME to a folder that both see under the same path.")
	}
	return filepath.Join(dir, "perflab-"+strings.ToLower(rand.Text()[:12])+extension), nil
}

// folder makes dir, and gives its real path, since the JVM has another working folder.
func folder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", result.Errorf(result.CodeStore, "the folder for recordings cannot be made: %v", err).WithFix("Set PERFLAB_HOME to a folder that you can write to.")
	}
	return dir, checkPath(dir)
}

// checkPath refuses what the JVM's commands cannot quote, or would expand.
func checkPath(path string) error {
	if strings.ContainsAny(path, "\"\r\n") || strings.Contains(path, "%p") || strings.Contains(path, "%t") || strings.Contains(path, "%%") {
		return result.Invalidf("the JVM cannot be given the path %q", path).
			WithFix("Set PERFLAB_HOME to a folder without double quotes, line breaks or percent signs in its path.")
	}
	return nil
}

// quote is for the JVM, which splits a command into words itself.
func quote(path string) string { return `"` + path + `"` }
