package jfr

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

// varied gives a chunk with every kind of event and string.
func varied(w writer) []byte {
	const calls = "a.B.c:1 a.B$$Lambda$1.run java.Lock.park:2"
	w.set(executionSample, "enabled", "true")
	w.set(executionSample, "period", "5 ms")
	w.event(executionSample, 0, calls)
	w.event(cpuTimeSample, 0, calls, false, int64(1))
	w.event(allocationSample, 0, calls, int64(math.MaxInt64))
	w.event(allocationInTLAB, 0, calls, int64(-1))
	w.event(monitorEnter, ms, calls, w.class("a.B"))
	w.event(threadPark, ms, calls, w.class("a.Lock$Sync"))
	w.event(socketRead, ms, calls, w.utf16("é"), []byte{textNull}, 40000, int64(1))
	w.event(fileWrite, ms, calls, []byte{textLatin1}, 1, []byte{'f'}, int64(1))
	w.run(calls, "abbbbb")
	w.event(agentFetch, 0, "", []byte{textPooled}, w.constant("java.lang.String", "SELECT a"), int64(1), int64(2))
	w.event("orm.Query", ms, calls, w.constant("java.lang.String", "SELECT a"))
	return w.chunk()
}

func withLong(chunk []byte, at int, n int64) []byte {
	chunk = slices.Clone(chunk)
	binary.BigEndian.PutUint64(chunk[at:], uint64(n))
	return chunk
}

func written(write func(*writer)) []byte {
	var w writer
	write(&w)
	return w.chunk()
}

type damage struct {
	data []byte
	says string
}

func damaged() map[string]damage {
	whole := varied(writer{})
	checkpoint := func(values ...any) []byte {
		return written(func(w *writer) { w.raw(checkpointEvent, int64(0), int64(0), int64(0), false, w.encode(values...)) })
	}
	return map[string]damage{
		"nothing":                      {nil, "empty"},
		"another format":               {[]byte("JAVA PROFILE 1.0.2"), "not a recording"},
		"half a header":                {whole[:30], "cut short"},
		"all but a byte":               {whole[:len(whole)-1], "cut short"},
		"an unknown version":           {slices.Concat(whole[:4], []byte{0, 9}, whole[6:]), "version 9"},
		"a huge size":                  {withLong(whole, 8, 1<<30), "cut short"},
		"a negative size":              {withLong(whole, 8, -1), "corrupt"},
		"no metadata yet":              {withLong(whole, 24, 0), "cut short"},
		"metadata outside":             {withLong(whole, 24, 1<<40), "corrupt"},
		"metadata that is not":         {withLong(whole, 24, headerSize), "corrupt"},
		"a clock that stands":          {withLong(whole, 56, 0), "corrupt"},
		"an event of no bytes":         {withLong(whole, headerSize, 0), "corrupt"},
		"a huge pool":                  {checkpoint(1, classID("Symbol"), math.MaxInt32), "corrupt"},
		"a huge string":                {checkpoint(1, classID("Symbol"), 1, int64(1), []byte{textUTF16}, math.MaxInt32), "corrupt"},
		"a huge stack":                 {checkpoint(1, classID("Stack"), 1, int64(1), false, math.MaxInt32), "corrupt"},
		"a pool of an unknown class":   {checkpoint(1, int64(999), 1, int64(1)), "corrupt"},
		"a class that contains itself": {checkpoint(1, classID("Loop"), 1, int64(1)), "corrupt"},
	}
}

func TestDamageGivesAClearErrorAndTakesLittleMemory(t *testing.T) {
	for name, c := range damaged() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(bytes.NewReader(c.data), int64(len(c.data)))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.says) || result.AsError(err).Fix == "" {
			t.Errorf("%s: got %v, want %q with a fix", name, err, c.says)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%s: allocated %d bytes", name, used)
		}
	}
}

func TestTheChunksBeforeDamageAreUsed(t *testing.T) {
	whole := varied(writer{})
	r := read(t, whole, whole[:len(whole)/2])
	checkNote(t, r, "is cut short. Only its first")
	if r.Tracks[0].Samples != 1 {
		t.Errorf("got %d samples", r.Tracks[0].Samples)
	}
}

func TestAnEventThatDoesNotFitItsClassIsLeftOut(t *testing.T) {
	checkNote(t, read(t, written(func(w *writer) { w.raw(classID(socketRead), int64(1)) })), "left out: 1")
}

func TestAStringThatNamesItselfIsEmpty(t *testing.T) {
	r := read(t, written(func(w *writer) {
		w.event(fileWrite, ms, "", []byte{textPooled}, w.constant("java.lang.String", []byte{textPooled}, int64(1)), int64(1))
	}))
	checkLines(t, waitLines(r), "file (standard stream): 1× 1 ms, at most 1, 1 bytes, in nowhere")
}

func TestAnyByteMayBeWrong(t *testing.T) {
	data := varied(writer{})
	for i := range data {
		data[i] ^= 1 << (i % 8)
		checkSound(t, data)
		data[i] ^= 1 << (i % 8)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(varied(writer{}))
	f.Add(slices.Concat(varied(writer{wide: true}), varied(writer{})))
	for _, c := range damaged() {
		f.Add(c.data)
	}
	f.Fuzz(checkSound)
}

// checkSound wants an error that says what to do, or a recording that can be walked and stored.
func checkSound(t *testing.T, data []byte) {
	t.Helper()
	r, err := Read(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		if result.AsError(err).Fix == "" {
			t.Fatalf("%v has no fix", err)
		}
		return
	}
	for i, call := range r.Nodes[1:] {
		if call.Parent < 0 || int(call.Parent) > i || call.Frame < 0 || int(call.Frame) >= len(r.Frames) {
			t.Fatalf("node %d is %+v", i+1, call)
		}
	}
	for _, track := range r.Tracks {
		if len(track.Self) != len(r.Nodes) || slices.Min(track.Self) < 0 {
			t.Fatalf("%d nodes have the track %+v", len(r.Nodes), track)
		}
	}
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
}
