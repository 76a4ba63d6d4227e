package jvm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perflab/analysis/result"
)

const pollInterval = 100 * time.Millisecond

// Record records a running JVM for duration, a second at least, into a new file under dir. If ctx or the program ends
// sooner, the file has what was recorded until then. With sql it loads the JDBC agent first, and records without it if
// that fails. The JVM itself ends the recording, so none is left running if perflab is killed. It calls started once the JVM records.
func Record(ctx context.Context, pid int, duration time.Duration, dir string, sql bool, started func()) (path string, err error) {
	t, err := attach(ctx, pid)
	if err != nil {
		return "", err
	}
	if path, err = t.newFile(dir, ".jfr"); err != nil {
		return "", err
	}
	// This has effect only before the JVM's first recording.
	if _, err := t.command(ctx, toolPatience, "JFR.configure", stackDepth); err != nil && ctx.Err() == nil {
		return "", err
	}
	if sql {
		t.loadAgent(ctx, filepath.Dir(path))
	}
	if ctx.Err() != nil {
		return "", result.Errorf(result.CodeAborted, "stopped before the recording began").WithFix("Record again.")
	}

	// From here on a command runs to its end, so that the state of the recording is known.
	steady := context.WithoutCancel(ctx)
	name, duration := strings.TrimSuffix(filepath.Base(path), ".jfr"), max(duration, time.Second)
	if err := t.start(steady, name, path, duration, sql); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	started()
	for end := time.Now().Add(duration); ctx.Err() == nil && time.Now().Before(end) && t.alive(steady); {
		time.Sleep(min(pollInterval, time.Until(end)))
	}
	if ctx.Err() != nil {
		_, _ = t.command(steady, toolPatience, "JFR.stop", "name="+name) // it may have ended meanwhile
	}
	if err := t.awaitFile(steady, name, path); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, os.Chmod(path, 0o600)
}

// loadAgent reports no failure, since the recording shows whether SQL was watched.
func (t *target) loadAgent(ctx context.Context, dir string) {
	if jar, err := agentJar(ctx, dir, t.home); err == nil {
		_, _ = t.command(ctx, toolPatience, "JVMTI.agent_load", quote(jar))
	}
}

func (t *target) start(ctx context.Context, name, path string, duration time.Duration, sql bool) error {
	// JDK 11 takes settings only from a file. It is gone as soon as the JVM has read it.
	settings := path + ".jfc"
	if err := os.WriteFile(settings, settingsFile(events(sql)), 0o600); err != nil {
		return result.Errorf(result.CodeStore, "%v", err).WithFix("Set PERFLAB_HOME to a folder that you can write to.")
	}
	defer func() { _ = os.Remove(settings) }()
	answer, err := t.command(ctx, toolPatience, "JFR.start", "name="+name, "settings="+quote(settings), "filename="+quote(path),
		fmt.Sprintf("duration=%dms", duration.Milliseconds()), "dumponexit=true", maxSize)
	// A JVM that was started with perflab's arguments does not say that it has started a recording, so silence is success too.
	if err == nil && answer != "" && !strings.Contains(answer, "Started recording") {
		return result.Errorf(result.CodeRejected, "JVM %d did not start a recording: %s", t.process.Pid, gist(answer)).
			WithFix("Run the program on a HotSpot JVM of version 11 or later that has the module jdk.jfr.")
	}
	return err
}

// awaitFile returns when the file is whole. The JVM lists a recording until it has written it.
func (t *target) awaitFile(ctx context.Context, name, path string) error {
	for end := time.Now().Add(toolPatience); t.alive(ctx); time.Sleep(pollInterval) {
		listed, err := t.command(ctx, toolPatience, "JFR.check")
		if err == nil && !strings.Contains(listed, name) {
			break
		}
		if time.Now().After(end) {
			return result.Errorf(result.CodeUnreachable, "JVM %d did not finish its recording", t.process.Pid).
				WithFix("Check that it is not suspended and that the disk has room, and record again.")
		}
	}
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return result.Errorf(result.CodeAborted, "JVM %d wrote no recording", t.process.Pid).
			WithFix("Check that it was not killed and that the disk has room, and record again.")
	}
	return nil
}
