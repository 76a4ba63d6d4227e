package jfr

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
)

const ms = time.Millisecond

func read(t *testing.T, chunks ...[]byte) *result.Recording {
	t.Helper()
	data := slices.Concat(chunks...)
	r, err := Read(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// checkTrack wants the weight of each stack, spelt as for the writer.
func checkTrack(t *testing.T, r *result.Recording, measure result.Measure, unit result.Unit, want map[string]int64) {
	t.Helper()
	got := map[string]int64{}
	for _, track := range r.Tracks {
		for node, weight := range track.Self {
			if track.Measure != measure || track.Unit != unit || weight == 0 {
				continue
			}
			var calls []string
			for call := r.Nodes[node]; call.Frame >= 0; call = r.Nodes[call.Parent] {
				calls = slices.Insert(calls, 0, place(&r.Frames[call.Frame]))
			}
			got[strings.Join(calls, " ")] += weight
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s in %s: got %v, want %v", measure, unit, got, want)
	}
}

func place(f *result.Frame) string {
	if f == nil {
		return "nowhere"
	}
	return strings.TrimSuffix(fmt.Sprint(f.Function, ":", f.Line), ":0")
}

func checkNote(t *testing.T, r *result.Recording, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), part) {
		t.Errorf("no note says %q: %q", part, r.Notes)
	}
}

func checkLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSamplesWeighThePeriodOfTheirChunk(t *testing.T) {
	const hot, cold = "shop.Cart$Line.add:3 shop.Hash.mix:9", "shop.Cart$Line.add:4"
	first, second := writer{}, writer{wide: true}
	first.event(executionSample, 0, hot)
	first.event(executionSample, 0, cold)
	first.event(executionSample, 0, "")
	first.set(executionSample, "period", "20 ms")
	first.set(executionSample, "enabled", "true")
	first.set(socketRead, "enabled", "false")
	second.set(executionSample, "period", "5ms")
	second.set(monitorEnter, "enabled", "true")
	second.event(executionSample, 0, hot)

	r := read(t, first.chunk(), second.chunk())
	checkTrack(t, r, result.MeasureCPU, result.Nanoseconds, map[string]int64{hot: 25e6, cold: 20e6, noStack: 20e6})
	checkNote(t, r, "too few samples")
	if want := []result.View{result.ViewHotspots, result.ViewCallers, result.ViewLocks}; !slices.Equal(r.Watched, want) || r.Duration != 4 || r.Tracks[0].Samples != 4 {
		t.Errorf("watched %v for %v with %d samples", r.Watched, r.Duration, r.Tracks[0].Samples)
	}
	if !slices.Contains(r.Frames, result.Frame{Function: "shop.Cart$Line.add", File: "Cart.java", Line: 3}) {
		t.Errorf("got the frames %v", r.Frames)
	}
}

func TestSamplesWithoutAPeriodAreCounted(t *testing.T) {
	var w writer
	w.event(executionSample, 0, "a.B.c")
	w.event(executionSample, 0, "a.B.c")
	checkTrack(t, read(t, w.chunk()), result.MeasureCPU, result.Samples, map[string]int64{"a.B.c": 2})
}

func TestSamplesOfCPUTimeServeWhereThereAreNoOthers(t *testing.T) {
	var w writer
	w.event(cpuTimeSample, 0, "a.B.c", false, int64(7000))
	w.event(cpuTimeSample, 0, "", true, int64(7000))
	checkTrack(t, read(t, w.chunk()), result.MeasureCPU, result.Nanoseconds, map[string]int64{"a.B.c": 7e6})
}

func TestGlueIsLeftOutUnlessItIsRunning(t *testing.T) {
	var w writer
	w.event(executionSample, 0, "a.B.c a.B$$Lambda$7+0x0800.run perflab.Hooks.next org.h2.Rows.next")
	w.event(executionSample, 0, "a.B.c a.B$$Lambda$7+0x0800.run")
	checkTrack(t, read(t, w.chunk()), result.MeasureCPU, result.Samples, map[string]int64{"a.B.c org.h2.Rows.next": 1, "a.B.c a.B$$Lambda.run": 1})
}

func TestWhatTheJVMLeftOutIsNoted(t *testing.T) {
	w := writer{truncated: true}
	w.event(executionSample, 0, "a.B.c")
	w.raw(classID(dataLoss), int64(1))
	r := read(t, w.chunk())
	checkNote(t, r, "100% of the stacks")
	checkNote(t, r, "dropped events")
}

func TestWhatAThreadAllocatedBeforeTheRecordingIsNotCounted(t *testing.T) {
	var w writer
	w.event(allocationSample, 0, "a.B.first", int64(1<<40))
	w.event(allocationSample, 0, "a.B.later", int64(300))
	w.event(allocationSample, 0, "a.B.later", int64(200))
	w.event(allocationInTLAB, 0, "a.B.twice", int64(500))
	checkTrack(t, read(t, w.chunk()), result.MeasureAllocations, result.Bytes, map[string]int64{"a.B.first": 300, "a.B.later": 500})
}

func TestTheOlderEventsOfAllocationAreRead(t *testing.T) {
	var w writer
	w.event(allocationInTLAB, 0, "a.B.c", int64(500))
	w.event(allocationOutside, 0, "a.B.c", int64(9000))
	checkTrack(t, read(t, w.chunk()), result.MeasureAllocations, result.Bytes, map[string]int64{"a.B.c": 9500})
}
