package result

import (
	"cmp"
	"time"
)

// Server says what was watched beside the replies: the target's process, its metrics, or both.
type Server struct {
	PID  int    `json:"pid,omitempty"`
	Name string `json:"name,omitempty"`
	// Runtime is go, jvm, node, dotnet, python or ruby, where it is known.
	Runtime Runtime `json:"runtime,omitempty"`
	Metrics string  `json:"metrics_url,omitempty"`
	// Cores is what it may use, by its quota and its affinity.
	Cores float64 `json:"cores_available,omitempty"`
	// Forwarder names a process on the port that may only pass requests on. Its idle CPU proves nothing.
	Forwarder string `json:"forwarder,omitempty"`
	// Behind says that the process which answers through the forwarder was found, and is the one watched.
	Behind bool `json:"found_behind_forwarder,omitempty"`

	// These sum up the result's load. For a diagnosis, BusyCores is that of its busiest step.
	BusyCores *float64 `json:"cpu_cores,omitempty"`
	MemoryMB  float64  `json:"memory_mb,omitempty"`
	Threads   int      `json:"threads,omitempty"`
}

// Runtime is what a server runs on.
type Runtime string

// The runtimes that have advice of their own.
const (
	Go     Runtime = "go"
	JVM    Runtime = "jvm"
	Node   Runtime = "node"
	DotNet Runtime = "dotnet"
	Python Runtime = "python"
	Ruby   Runtime = "ruby"
)

// Opaque reports whether the process that does the work is out of sight.
func (s *Server) Opaque() bool { return s == nil || s.Forwarder != "" && !s.Behind && s.Metrics == "" }

// With returns s with the figures of some load, or nil if nothing was watched.
func (s *Server) With(u Usage) *Server {
	if s == nil {
		return nil
	}
	with := *s
	if with.MemoryMB, with.Threads = Round(float64(u.Memory)/1e6), u.Threads; u.Watched > 0 {
		with.BusyCores = new(float64(int(100*u.Cores()+0.5)) / 100)
	}
	return &with
}

// Usage is what the target used in a stretch of time. What is zero was not seen.
type Usage struct {
	// Watched is the time that CPU was used in.
	Watched time.Duration `json:"watched,omitempty"`
	CPU     time.Duration `json:"cpu,omitempty"`
	// Memory is resident, and Heap is what outlives collections. They and Threads are as at the end.
	Memory  int64 `json:"memory,omitempty"`
	Heap    int64 `json:"heap,omitempty"`
	Threads int   `json:"threads,omitempty"`
}

// Merge adds other, which came later.
func (u *Usage) Merge(other Usage) {
	*u = Usage{u.Watched + other.Watched, u.CPU + other.CPU, cmp.Or(other.Memory, u.Memory), cmp.Or(other.Heap, u.Heap), cmp.Or(other.Threads, u.Threads)}
}

// Cores is how many the target kept busy.
func (u Usage) Cores() float64 { return float64(u.CPU) / float64(max(u.Watched, 1)) }

// Effort is what the target's runtime and its machine did in a segment. It costs more to read than Usage.
type Effort struct {
	Watched time.Duration `json:"watched,omitempty"`
	// Collecting is the CPU of the garbage collector, and Paused the time for which it stopped everything.
	Collecting time.Duration `json:"collecting,omitempty"`
	Paused     time.Duration `json:"paused,omitempty"`
	Allocated  int64         `json:"allocated,omitempty"`
	PageFaults int64         `json:"page_faults,omitempty"`
	// Throttled counts those of a CPU quota's Periods in which it ran out.
	Periods   int64 `json:"periods,omitempty"`
	Throttled int64 `json:"throttled,omitempty"`
	// MachineBusy is the part of MachineTime for which this machine's cores worked, for anyone.
	MachineBusy time.Duration `json:"machine_busy,omitempty"`
	MachineTime time.Duration `json:"machine_time,omitempty"`
}

// Add adds other, times a sign.
func (e *Effort) Add(other Effort, sign int64) {
	times := func(d time.Duration) time.Duration { return time.Duration(sign * int64(d)) }
	*e = Effort{
		e.Watched + times(other.Watched), e.Collecting + times(other.Collecting), e.Paused + times(other.Paused),
		e.Allocated + sign*other.Allocated, e.PageFaults + sign*other.PageFaults, e.Periods + sign*other.Periods, e.Throttled + sign*other.Throttled,
		e.MachineBusy + times(other.MachineBusy), e.MachineTime + times(other.MachineTime),
	}
}
