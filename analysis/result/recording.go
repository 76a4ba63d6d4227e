package result

// Recording is all that is kept of a profile, whichever format it came in.
type Recording struct {
	// Format is pprof, jfr, cpuprofile, speedscope, folded or hprof.
	Format   string  `json:"format"`
	Runtime  Runtime `json:"runtime,omitempty"`
	Duration Seconds `json:"duration_seconds,omitempty"`
	// Requests is how many a load test had answered meanwhile.
	Requests int64 `json:"requests,omitempty"`

	Frames []Frame `json:"frames,omitempty"`
	// Nodes are the tree of calls. The first is its root, and each comes after its parent.
	Nodes  []Call  `json:"-"`
	Tracks []Track `json:"tracks,omitempty"`

	Waits   []Wait    `json:"waits,omitempty"`
	Queries []Query   `json:"queries,omitempty"`
	Heap    *HeapDump `json:"heap,omitempty"`
	// Main is the view that the recording was made for, where that is not its first.
	Main View `json:"main,omitempty"`
	// Watched lists the views that the recorder had switched on, so that none found means that there were none.
	Watched []View `json:"watched,omitempty"`
	// Notes say what is missing or was assumed.
	Notes []string `json:"notes,omitempty"`
}

// Frame is a place in a function.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Call is a node of the tree: a frame under its callers.
type Call struct{ Parent, Frame int32 }

// Measure is what a track weighs its stacks by.
type Measure string

// The measures, in the order in which one is preferred as a recording's main one.
const (
	MeasureCPU Measure = "cpu"
	// MeasureWall is time on a stack, whether running or not.
	MeasureWall        Measure = "wall"
	MeasureInUse       Measure = "memory_in_use"
	MeasureAllocations Measure = "allocations"
	MeasureLocks       Measure = "lock_waits"
	MeasureIO          Measure = "io_waits"
)

// Measures lists them all.
var Measures = []Measure{MeasureCPU, MeasureWall, MeasureInUse, MeasureAllocations, MeasureLocks, MeasureIO}

// Unit is that of a track's weights.
type Unit string

// The units.
const (
	Nanoseconds Unit = "nanoseconds"
	Bytes       Unit = "bytes"
	Samples     Unit = "samples"
)

// Track is one measure over the tree of calls.
type Track struct {
	Measure Measure `json:"measure"`
	Unit    Unit    `json:"unit"`
	// Samples is how many observations the weights rest on, or zero if that is not known.
	Samples int64 `json:"samples,omitempty"`
	// Self has the weight of each node, without that of its callees.
	Self []int64 `json:"-"`
}

// WaitKind is what a thread waits for.
type WaitKind string

// The kinds of wait.
const (
	OnSocket WaitKind = "socket"
	OnFile   WaitKind = "file"
	OnLock   WaitKind = "lock"
)

// Wait is the time that threads spent on one peer, file or class of lock.
type Wait struct {
	Kind    WaitKind `json:"kind"`
	Peer    string   `json:"peer"`
	Count   int64    `json:"count"`
	TotalMS float64  `json:"total_ms"`
	MaxMS   float64  `json:"max_ms"`
	Bytes   int64    `json:"bytes,omitempty"`
	// Caller is the user's own code that waited longest.
	Caller *Frame `json:"caller,omitempty"`
}

// Query is a statement as a recording has it.
type Query struct {
	Statement
	// Caller is the user's own code that ran it most.
	Caller *Frame `json:"caller,omitempty"`
	// Repeats is how many times in a row it typically runs after the statement After, where that is the mark of N+1.
	Repeats int64  `json:"repeats,omitempty"`
	After   string `json:"after,omitempty"`
}

// HeapDump is what a dump of a heap shows. It holds no value of any string.
type HeapDump struct {
	// Objects and Bytes count what can be reached.
	Objects int64       `json:"objects"`
	Bytes   int64       `json:"bytes"`
	Leaks   []Leak      `json:"leaks"`
	Classes []HeapClass `json:"classes"`
}

// Leak is a suspect: something that keeps much of the heap alive.
type Leak struct {
	// Field holds it, such as shop.Cache.entries. It is the last on the path that the user's own code declares, if any is.
	Field   string `json:"field"`
	Summary string `json:"summary"`
	// Retained is what would be freed without it.
	Retained    int64   `json:"retained_bytes"`
	RetainedPct float64 `json:"retained_pct"`
	// It holds Count objects of Class, in a Holder such as java.util.HashMap.
	Holder string `json:"holder"`
	Class  string `json:"class,omitempty"`
	Count  int64  `json:"count,omitempty"`
	// Path leads from a root of the garbage collector to it, a reference a step.
	Path []string `json:"path"`
}

// HeapClass is the objects of one class, without what they refer to.
type HeapClass struct {
	Class   string `json:"class"`
	Objects int64  `json:"objects"`
	Bytes   int64  `json:"bytes"`
}

// View is one question to a recording.
type View string

// The views.
const (
	ViewHotspots    View = "hotspots"
	ViewCallers     View = "callers"
	ViewAllocations View = "allocations"
	ViewLocks       View = "locks"
	ViewIO          View = "io"
	ViewSQL         View = "sql"
	ViewLeaks       View = "leaks"
	// ViewChange takes two recordings.
	ViewChange View = "change"
)

// Views lists those of one recording.
var Views = []View{ViewHotspots, ViewCallers, ViewAllocations, ViewLocks, ViewIO, ViewSQL, ViewLeaks}
