package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"perflab/analysis/result"
)

// toolPatience is how long a tool may take, unless it writes a heap dump.
const toolPatience = time.Minute

// tool is the path of a program of the JDK.
type tool string

// findTool looks in the home of a JVM if that is given, then in JAVA_HOME, on the PATH, and where systems put it.
func findTool(name, home string) (tool, error) {
	var folders []string
	if filepath.Base(home) == "jre" { // JDK 8 keeps its runtime in a folder of its own
		home = filepath.Dir(home)
	}
	for _, home := range []string{home, os.Getenv("JAVA_HOME")} {
		folders = append(folders, filepath.Join(home, "bin"))
	}
	if path := os.Getenv("PATH"); path != "" {
		folders = append(folders, filepath.SplitList(path)...)
	} else {
		folders = append(folders, "/usr/local/bin", "/usr/bin")
	}
	problem := result.Errorf(result.CodeNotFound, "%s was not found", name).WithFix("Install a JDK, not only a JRE, and set JAVA_HOME to it.")
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			continue
		}
		if trusted(path) {
			return tool(path), nil
		}
		problem = result.Errorf(result.CodeForbidden, "%s is not run, because another user could have changed it", path).
			WithFix("Set JAVA_HOME to a JDK that only you or root can write to.")
	}
	return "", problem
}

// run gives what the tool printed.
func (t tool) run(ctx context.Context, patience time.Duration, dir string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// A short-lived JVM starts sooner, and takes less from the one that is measured, without the optimising compiler.
	command := exec.CommandContext(ctx, string(t), append([]string{"-J-XX:TieredStopAtLevel=1"}, arguments...)...) //nolint:gosec // findTool vouches for it
	command.Dir, command.Env, command.WaitDelay = dir, toolEnvironment(), time.Second
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s did not finish: %w", filepath.Base(string(t)), ctx.Err())
	}
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", filepath.Base(string(t)), err, gist(string(output)))
	}
	return string(output), nil
}

// toolEnvironment leaves out JAVA_TOOL_OPTIONS and its like, which are meant for the user's program.
func toolEnvironment() []string {
	environment := []string{"LC_ALL=C.UTF-8"}
	if runtime.GOOS == "darwin" {
		environment = []string{"LC_ALL=en_US.UTF-8"}
	}
	for _, name := range []string{"SystemRoot", "TEMP", "TMP", "TMPDIR"} {
		if value, set := os.LookupEnv(name); set {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// gist is the start of a tool's output, on one line and without a stack trace.
func gist(output string) string {
	const longest = 300
	output, _, _ = strings.Cut(output, "\tat ")
	output = strings.Join(strings.Fields(output), " ")
	return strings.ToValidUTF8(output[:min(len(output), longest)], "")
}
