package recorder

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/recorder/jvm"
)

// JVM is a Java program on this machine. Its files hold whatever the program does, so they are removed once they have been read.
type JVM struct {
	PID  int
	Name string
	// Dir is for the files.
	Dir string
	// SQL loads the JDBC agent, which stays in the program.
	SQL bool
	// Heap takes a heap dump in place of a recording. Progress, which may be nil, follows its analysis.
	Heap     bool
	Progress func(done float64)
}

func (j *JVM) String() string { return fmt.Sprintf("%s (pid %d)", j.Name, j.PID) }

// Record is that of Source.
func (j *JVM) Record(ctx context.Context, duration time.Duration, started func()) (r *result.Recording, err error) {
	var path string
	if j.Heap {
		started()
		path, err = jvm.DumpHeap(ctx, j.PID, j.Dir)
	} else {
		path, err = jvm.Record(ctx, j.PID, duration, j.Dir, j.SQL, started)
		ctx = context.WithoutCancel(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(path) }()
	if r, err = readPath(ctx, path, j.Progress); err == nil && j.SQL && !j.Heap && !slices.Contains(r.Watched, result.ViewSQL) {
		r.Notes = append(r.Notes, "SQL was not recorded, because the JDBC agent could not be loaded. It needs javac, and a JVM that allows agents to attach.")
	}
	return r, err
}
