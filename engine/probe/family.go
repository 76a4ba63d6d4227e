package probe

import (
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// family is a process and its descendants.
type family struct {
	root    int32
	server  result.Server
	members []int32
	listed  time.Duration

	// Counters are kept for each process and thread, so that one which ends takes nothing away.
	lastRead   time.Duration
	cpu        map[int32]time.Duration
	collecting map[int32]time.Duration
	lastEffort result.Effort
}

// thread is one of a process's threads, with all the CPU that it has used.
type thread struct {
	id   int32
	name string
	cpu  time.Duration
}

func newFamily(root int32) *family {
	name := nameOf(root)
	if name == "" {
		return nil
	}
	f := &family{root: root, server: result.Server{PID: int(root), Name: name, Cores: coresOf(root)}}
	f.usage()
	f.effort()
	if isForwarder(name) {
		f.server.Forwarder = name
		return f
	}
	// A launcher such as npm or a shell may stand above the process that matters.
	for _, pid := range f.members {
		if f.server.Runtime = runtimeOf(pid); f.server.Runtime != "" {
			break
		}
	}
	return f
}

func seconds(s float64) time.Duration { return result.Seconds(s).Duration() }

func (f *family) usage() (u result.Usage) {
	const relistAfter = 3 * time.Second
	now := wire.Now()
	if f.members == nil || now-f.listed > relistAfter {
		f.members, f.listed = descendants(f.root), now
	}
	used := map[int32]time.Duration{}
	for _, pid := range f.members {
		p := &process.Process{Pid: pid}
		times, timesErr := p.Times()
		memory, memoryErr := p.MemoryInfo()
		if timesErr != nil || memoryErr != nil {
			continue
		}
		threads, _ := p.NumThreads()
		used[pid] = seconds(times.User + times.System)
		if before, known := f.cpu[pid]; known {
			u.Watched, u.CPU = now-f.lastRead, u.CPU+max(used[pid]-before, 0)
		}
		u.Memory, u.Threads = u.Memory+int64(memory.RSS), u.Threads+int(threads)
		if f.server.Runtime == result.JVM {
			u.Heap += readJVM(pid).oldGeneration
		}
	}
	f.cpu, f.lastRead = used, now
	return u
}

func (f *family) effort() result.Effort {
	total := result.Effort{Watched: wire.Now()}
	total.Periods, total.Throttled = throttlingOf(f.root)
	if machine, err := cpu.Times(false); err == nil && len(machine) == 1 {
		t := machine[0]
		total.MachineBusy = seconds(t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal)
		total.MachineTime = total.MachineBusy + seconds(t.Idle+t.Iowait)
	}
	var collected time.Duration
	collecting := map[int32]time.Duration{}
	for _, pid := range f.members {
		if faults, err := (&process.Process{Pid: pid}).PageFaults(); err == nil {
			total.PageFaults += int64(faults.MinorFaults)
		}
		if f.server.Runtime == result.JVM {
			total.Paused += readJVM(pid).paused
		}
		for _, t := range collectors(f.server.Runtime, pid) {
			collecting[t.id], collected = t.cpu, collected+max(t.cpu-f.collecting[t.id], 0)
		}
	}
	delta := total
	delta.Add(f.lastEffort, -1)
	delta.Collecting, delta.PageFaults, delta.Paused = collected, max(delta.PageFaults, 0), max(delta.Paused, 0)
	f.collecting, f.lastEffort = collecting, total
	return delta
}

// collectors are the threads that a runtime keeps for collecting garbage. Go has none: any of its threads may.
func collectors(runtime result.Runtime, pid int32) (found []thread) {
	if runtime != result.JVM && runtime != result.DotNet && runtime != result.Node {
		return nil
	}
	// Node 20 names no thread. It starts its main one, a timer and V8's four helpers before any other.
	const firstHelper, lastHelper = 2, 5
	for i, t := range threadsOf(pid) {
		named := false
		for _, prefix := range []string{"GC Thread", "G1 ", "VM Thread", "ZWorker", "XWorker", "Shenandoah", ".NET Server GC", ".NET BGC"} {
			named = named || strings.HasPrefix(t.name, prefix)
		}
		if named || runtime == result.Node && i >= firstHelper && i <= lastHelper {
			found = append(found, t)
		}
	}
	return found
}
