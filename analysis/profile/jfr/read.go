// Package jfr reads the recordings of Java Flight Recorder.
//
// A recording describes its own events, so one decoder serves every JDK, and events that other tools define. It holds
// one chunk in memory at a time, and decodes a constant only when an event of interest refers to it.
package jfr

import (
	"fmt"
	"io"
	"slices"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// fewSamples leave a share uncertain by up to ten percentage points.
const fewSamples = 100

// Read gives what a recording holds. Of one that is cut or corrupt it uses the whole chunks before the damage, if there are any.
func Read(r io.ReaderAt, size int64) (*result.Recording, error) {
	if size <= 0 {
		return nil, result.Invalidf("the recording is empty").WithFix("A JVM writes its recording when that ends. Wait for it, or stop the program normally.")
	}
	var start [len(magic)]byte
	if err := fill(start[:], r); err == nil && string(start[:]) != magic {
		return nil, result.Invalidf("the file is not a recording of Java Flight Recorder").WithFix("Give a .jfr file as the JVM wrote it.")
	}
	all := newReader()
	var buffer []byte
	for at := int64(0); at < size; at += int64(len(buffer)) {
		c, err := readChunk(io.NewSectionReader(r, at, size-at), buffer)
		if err != nil && at == 0 {
			return nil, result.Invalidf("the recording %v", err).WithFix("Copy the whole file once the recording has ended, or record again with JDK 11 or later.")
		}
		if err != nil {
			all.note("The recording %v. Only its first %d of %d bytes are used.", err, at, size)
			break
		}
		all.read(c)
		buffer = c.data
	}
	return all.done(), nil
}

// reader gathers the events of all chunks.
type reader struct {
	tree     *profile.Builder
	own      *ownCode
	stacks   stacks
	settings settings

	executions, cpuTimes samples
	allocations          allocations
	// buffers are the older events of allocation, in and outside a thread's buffer.
	buffers samples
	waits   waits
	parks   map[int32]park
	// otherSQL counts only without agentSQL, since both would see the same executions.
	agentSQL, otherSQL *queries

	nanoseconds int64
	lost        bool
	misfits     int64
}

func newReader() *reader {
	tree := profile.NewBuilder("jfr", result.JVM)
	own := &ownCode{tree: tree}
	return &reader{
		tree: tree, own: own, stacks: stacks{tree: tree},
		allocations: allocations{first: map[int64]allocation{}},
		waits:       waits{peers: map[peer]*waited{}, highPorts: map[string]int{}},
		parks:       map[int32]park{},
		agentSQL:    newQueries(own), otherSQL: newQueries(own),
	}
}

func (r *reader) read(c *chunk) {
	r.nanoseconds = plus(r.nanoseconds, c.nanoseconds)
	r.stacks.startChunk()
	r.settings.read(c)
	for _, of := range c.classes {
		of.handle = r.handler(of)
	}
	for event := range c.events(func(of *class) bool { return of.handle != nil }) {
		if event.class == nil {
			r.misfits++
		} else {
			event.class.handle(event)
		}
	}
	r.agentSQL.repeats.endChunk()
	r.otherSQL.repeats.endChunk()
}

func (r *reader) done() *result.Recording {
	r.addCPU(r.executions.or(&r.cpuTimes))
	r.allocations.settled().or(&r.buffers).addTo(r.tree, result.MeasureAllocations, result.Bytes)
	r.tree.Duration = result.Seconds(result.Round(float64(r.nanoseconds) / 1e9))
	r.tree.Waits = r.waits.ranked(r.own)
	if r.tree.Queries = r.agentSQL.ranked(r.own); r.tree.Queries == nil {
		r.tree.Queries = r.otherSQL.ranked(r.own)
	}
	for _, view := range result.Views {
		if slices.Contains(r.settings.watched, view) {
			r.tree.Watched = append(r.tree.Watched, view)
		}
	}
	if r.lost {
		r.note("The JVM dropped events because it could not write them fast enough, so counts and totals are too low.")
	}
	if r.misfits > 0 {
		r.note("Corrupt events are left out: %d.", r.misfits)
	}
	return r.tree.Done()
}

func (r *reader) addCPU(cpu *samples) {
	unit := result.Nanoseconds
	if cpu.unweighed {
		unit = result.Samples
	}
	cpu.addTo(r.tree, result.MeasureCPU, unit)
	if cpu.count < fewSamples && (cpu.count > 0 || slices.Contains(r.settings.watched, result.ViewHotspots)) {
		r.note("There are too few samples of running Java code for exact shares: %d. Record for longer, while the program is busy.", cpu.count)
	}
	if cpu.truncated*100 > cpu.count {
		r.note("%d%% of the stacks lack their outermost callers. Start the JVM with -XX:FlightRecorderOptions=stackdepth=2048 to keep them.", cpu.truncated*100/cpu.count)
	}
}

func (r *reader) note(format string, args ...any) {
	r.tree.Notes = append(r.tree.Notes, fmt.Sprintf(format, args...))
}
