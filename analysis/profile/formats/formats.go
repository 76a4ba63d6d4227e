// Package formats tells the format of a profile from its content, and reads it.
package formats

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"perflab/analysis/profile"
	"perflab/analysis/profile/hprof"
	"perflab/analysis/profile/jfr"
	"perflab/analysis/result"
)

// Largest bounds what is read into memory whole: every format but JFR and HPROF, and whatever is compressed.
const Largest = 256 << 20

const knownFormats = "Give a pprof profile, a Java Flight Recording, a V8 .cpuprofile or .heapprofile, a speedscope file, folded stacks or an HPROF heap dump."

// Read gives the recording in a file. progress may be nil, and is called only for a heap dump.
func Read(ctx context.Context, r io.ReaderAt, size int64, progress func(done float64)) (*result.Recording, error) {
	head := headOf(r)
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		content, err := gunzip(io.NewSectionReader(r, 0, size))
		if err != nil {
			return nil, err
		}
		r, size = bytes.NewReader(content), int64(len(content))
		head = headOf(r)
	}
	switch {
	case bytes.HasPrefix(head, []byte("FLR\x00")):
		return jfr.Read(r, size)
	case bytes.HasPrefix(head, []byte("JAVA PROFILE")):
		heap, err := hprof.Read(ctx, r, size, progress)
		b := profile.NewBuilder("hprof", result.JVM)
		b.Heap = heap
		return b.Done(), err
	}
	if err := checkHead(head, size); err != nil {
		return nil, err
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), content); err != nil {
		return nil, result.Invalidf("the file cannot be read to its end: %v", err).WithFix("Wait until it has been written, and try again.")
	}
	if isBinary(head) {
		b := NewPprof()
		err := b.Add(content)
		return b.Done(), err
	}
	if content = result.Text(content); bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return readJSON(content)
	}
	return readFolded(content)
}

func headOf(r io.ReaderAt) []byte {
	head := make([]byte, 512)
	n, _ := r.ReadAt(head, 0) // a fault shows when the rest is read
	return head[:n]
}

// isBinary tells a protocol buffer from text, which may be UTF-16.
func isBinary(head []byte) bool {
	return slices.ContainsFunc(result.Text(head), func(c byte) bool { return c < '\t' })
}

// checkHead names the files that people mistake for one that can be read.
func checkHead(head []byte, size int64) error {
	for _, other := range []struct{ start, what, fix string }{
		{"Nettrace", "a .nettrace file", "Convert it with `dotnet-trace convert --format speedscope`."},
		{"PERFILE2", "the raw output of perf", "Fold it first, with `perf script report stackcollapse`."},
		{"go 1.", "an execution trace of Go", "Give a profile of pprof. `go tool trace -pprof=net` or `-pprof=sync` makes one from a trace."},
		{`{"snapshot":`, "a heap snapshot of V8", "Start Node with --heap-prof for a .heapprofile, or record it on its inspector's port."},
		{"goroutine ", "a list of goroutines as text", "Fetch it without debug= in the URL."},
		{"heap profile:", "a heap profile as text", "Fetch it without debug= in the URL."},
		{"PK\x03\x04", "a zip archive", "Unpack it, and give the profile inside."},
		{"\x7fELF", "a program or a core dump", knownFormats},
	} {
		if bytes.HasPrefix(head, []byte(other.start)) {
			return result.Invalidf("the file is %s, which perflab does not read", other.what).WithFix(other.fix)
		}
	}
	switch {
	case size == 0:
		return result.Invalidf("the file is empty").WithFix("Most profilers write it only when they end. Wait for that, or end the program normally.")
	case size > Largest:
		return tooLarge()
	}
	return nil
}

func tooLarge() error {
	return result.Invalidf("the profile has more than %d MiB", Largest>>20).
		WithFix("Record for a shorter time. A flight recording or a heap dump may be larger, if it is not compressed: unpack it with gunzip.")
}

func gunzip(r io.Reader) ([]byte, error) {
	var content []byte
	unpacked, err := gzip.NewReader(r)
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(unpacked, Largest+1))
	}
	switch {
	case len(content) > Largest:
		return nil, tooLarge()
	case err != nil || len(content) == 0:
		return nil, damaged("compressed file", cmp.Or(err, io.EOF))
	}
	return content, nil
}

func damaged(what string, why error) error {
	return result.Invalidf("the %s is cut short or corrupt: %s", what, result.Clip(why.Error(), 200)).
		WithFix("Copy the whole file in binary mode, or record again. In Windows PowerShell, save with -o or -OutFile, since > changes the bytes.")
}

// weightOf bounds a number from a file, since Go leaves the conversion of one that is out of range open.
func weightOf(value float64) int64 { return int64(math.Round(min(max(value, 0), profile.MostWeight))) }

// frameOf bounds what a file may put into a result.
func frameOf(function, file string, line int) result.Frame {
	const longest = 300
	if len(function) > longest || len(file) > longest {
		function, file = result.Clip(function, longest), file[max(len(file)-longest, 0):]
	}
	return result.Frame{Function: strings.ToValidUTF8(function, "\uFFFD"), File: strings.ToValidUTF8(file, ""), Line: max(line, 0)}
}
