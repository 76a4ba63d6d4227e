package jvm

import (
	"context"
	"os"
	"strings"
	"time"

	"perflab/analysis/result"
)

const dumpPatience = 30 * time.Minute

// DumpHeap writes the live objects of a JVM to a new HPROF file under dir. The program is paused meanwhile, and ending
// ctx does not shorten that: the JVM cannot be interrupted.
func DumpHeap(ctx context.Context, pid int, dir string) (path string, err error) {
	t, err := attach(ctx, pid)
	if err != nil {
		return "", err
	}
	if path, err = t.newFile(dir, ".hprof"); err != nil {
		return "", err
	}
	answer, err := t.command(ctx, dumpPatience, "GC.heap_dump", quote(path))
	switch {
	case err == nil && strings.Contains(answer, "Heap dump file created"):
		return path, nil
	case ctx.Err() != nil:
		err = result.Errorf(result.CodeAborted, "stopped before the heap was dumped").WithFix("Dump it again.")
	case err == nil:
		err = result.Errorf(result.CodeRejected, "JVM %d did not dump its heap: %s", pid, gist(answer)).WithFix("Check that the disk has room for the whole heap.")
	}
	_ = os.Remove(path)
	return "", err
}
