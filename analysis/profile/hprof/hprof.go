// Package hprof finds what keeps memory alive in a heap dump of HotSpot.
//
// The file is read several times over, so that little of it is in memory: six
// numbers of 32 bits an object and at most two a reference. Only strong
// references are followed. Soft ones are not, because the collector clears them
// before it runs out of memory. The contents of primitive arrays, and so the
// values of strings, are never decoded.
package hprof

import (
	"context"
	"io"

	"perflab/analysis/result"
)

// The limits keep indices, and sizes in words of 8 bytes, within 32 bits.
const (
	maxObjects    = 200_000_000
	maxReferences = 1_000_000_000
	maxBytes      = 32_000_000_000
)

// dump is a file and what is known of it without its graph.
type dump struct {
	in   *cursor
	body int64 // where the first record starts

	// The work is counted in passes over the objects.
	progress func(done float64)
	passes   int

	index   index
	classes []*class
	byID    lookup[class]
	arrays  [len(primitives)]*class
	mirror  *class // java.lang.Class
	unknown *class
	labels  labels
	roots   []root
	stacks  stacks
	layout  layout
}

// Read analyses a dump that is not compressed. If progress is not nil, it is
// called with a share that rises to 1.
func Read(ctx context.Context, r io.ReaderAt, size int64, progress func(done float64)) (*result.HeapDump, error) {
	return read(ctx, r, size, progress, leastBytes)
}

// read names no suspect that keeps fewer than least bytes alive.
func read(ctx context.Context, r io.ReaderAt, size int64, progress func(done float64), least int64) (*result.HeapDump, error) {
	if progress == nil {
		progress = func(float64) {}
	}
	d := &dump{in: newCursor(ctx, r, size), progress: progress}
	if err := d.survey(maxObjects); err != nil {
		return nil, err
	}
	h, err := d.buildHeap()
	if err != nil {
		return nil, err
	}
	report := h.totals()
	if report.Leaks, err = h.leaks(report.Bytes, least); err != nil {
		return nil, err
	}
	fit(report)
	progress(1)
	return report, nil
}

const dumpAgain = "Take the dump again with `jcmd PID GC.heap_dump FILE`, wait until that ends, and check that the disk has room."

func errCut() error {
	return result.Invalidf("the heap dump is cut short").WithFix(dumpAgain)
}

func errCorrupt(what string) error {
	return result.Invalidf("the heap dump is corrupt: %s", what).WithFix(dumpAgain)
}

func errChanged() error {
	return result.Invalidf("the heap dump changed while it was read").WithFix("Wait until the JVM has finished writing it.")
}

func errTooLarge(limit string) error {
	return result.Invalidf("the heap dump has more than %s, which is the most that perflab reads", limit).
		WithFix("Take a dump earlier, or with a smaller -Xmx: a leak shows long before the heap is full.")
}
