package hprof

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"perflab/analysis/result"
)

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if known, ok := errors.AsType[*result.Error](err); !ok || known.Fix == "" || !strings.Contains(known.Message, want) {
		t.Fatalf("got %v, want an error with %q and a fix", err, want)
	}
}

func TestAFileThatIsCutAnywhereIsRefused(t *testing.T) {
	file := cache(8).file()
	for size := range file {
		want := "cut short"
		if size <= len("JAVA PROFILE 1.0.2") {
			want = "not a heap dump"
		}
		_, err := readSmall(t, file[:size])
		checkError(t, err, want)
	}
	_, err := Read(t.Context(), bytes.NewReader(file), int64(len(file))+100, nil)
	checkError(t, err, "cut short")
}

type badFile struct {
	name, want string
	file       []byte
}

func badFiles() []badFile {
	const free, null, zero, huge = uint64(1 << 20), uint64(0), uint32(0), uint32(math.MaxUint32)
	with := func(change func(b *builder)) []byte {
		b := cache(8)
		change(b)
		return b.file()
	}
	entry := func(tag byte, values ...any) []byte { return with(func(b *builder) { b.entry(tag, values...) }) }
	table := func(values ...any) []byte {
		return with(func(b *builder) { b.tables = append(b.tables, b.encode(values...)...) })
	}
	return []badFile{
		{"text", "not a heap dump", []byte("this is a file of another kind altogether")},
		{"gzip", "gzip", []byte("\x1f\x8b\x08\x00")},
		{"identifier size", "neither 4 nor 8", with(func(b *builder) { b.idSize = 1 << 30 })},
		{"no classes", "no classes", newBuilder(8).file()},
		{"record tag", "unknown tag 0x77", table(byte(0x77), zero, zero)},
		{"record length", "cut short", table(byte(tagText), zero, huge)},
		{"stack depth", "longer than it says", table(byte(tagTrace), zero, uint32(12), zero, zero, huge)},
		{"object tag", "unknown tag 0x77", entry(0x77)},
		{"instance length", "past the end", entry(tagInstance, free, zero, null, huge)},
		{"array length", "past the end", entry(tagObjects, free, zero, huge, null)},
		{"primitive array length", "past the end", entry(tagPrimitives, free, zero, huge, typeByte)},
		{"element type", "unknown type", entry(tagPrimitives, free, zero, zero, byte(99))},
		{"references as primitives", "holds references", entry(tagPrimitives, free, zero, zero, byte(typeObject))},
		{"odd address", "address", entry(tagObjects, free+1, zero, zero, null)},
		{"same address", "one address", with(func(b *builder) { b.next = b.byteArray(nil); b.byteArray(nil) })},
		{"missing field", "fields of its class", with(func(b *builder) { b.instance(b.class("A", 0, []string{"a"})) })},
		{"own superclass", "inherits from itself", with(func(b *builder) { b.class("A", b.next, nil) })},
	}
}

// This counts the allocations of the whole process, and so is not parallel.
func TestACorruptFileIsRefusedInLittleMemory(t *testing.T) {
	for _, bad := range badFiles() {
		t.Run(bad.name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readSmall(t, bad.file)
			runtime.ReadMemStats(&after)
			checkError(t, err, bad.want)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
				t.Errorf("a file of %d bytes took %d", len(bad.file), allocated)
			}
		})
	}
}

func TestTooManyObjectsAreRefused(t *testing.T) {
	file := cache(8).file()
	d := &dump{in: newCursor(t.Context(), bytes.NewReader(file), int64(len(file))), progress: func(float64) {}}
	checkError(t, d.survey(10), "more than 10 objects")
}

type brokenDisk struct{}

func (brokenDisk) ReadAt([]byte, int64) (int, error) { return 0, errors.New("input/output error") }

func TestAFailedReadIsNotTakenForCorruption(t *testing.T) {
	_, err := Read(t.Context(), brokenDisk{}, 1000, nil)
	checkError(t, err, "cannot be read: input/output error")
}

func FuzzRead(f *testing.F) {
	for _, b := range []*builder{cache(4), cache(8), inLocal(), weaklyHeld(), pool(true), pool(false), doublyLinked(), inThreadLocal()} {
		f.Add(b.file())
	}
	for _, bad := range badFiles() {
		f.Add(bad.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		report, err := readSmall(t, file)
		if err != nil {
			checkError(t, err, "")
			return
		}
		for _, leak := range report.Leaks {
			if leak.Retained > report.Bytes || len(leak.Path) == 0 {
				t.Errorf("in a heap of %d bytes: %+v", report.Bytes, leak)
			}
		}
	})
}
