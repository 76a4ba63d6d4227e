package result

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// Profile is one view of a recording. It is the body of a profile, and part of a test that recorded its target.
type Profile struct {
	Format   string  `json:"format"`
	Runtime  Runtime `json:"runtime,omitempty"`
	Recorded Seconds `json:"recorded_seconds,omitempty"`
	// Meanwhile is how many requests a load test sent during the recording.
	Meanwhile int64 `json:"requests_meanwhile,omitempty"`

	View View `json:"view"`
	// Views are those that the recording can answer.
	Views []View `json:"views,omitempty"`
	// Gist is what the view shows, in a sentence or two.
	Gist string `json:"summary"`

	// Measure is what the shares are of, and Total all of it, in Unit.
	Measure Measure `json:"measure,omitempty"`
	Unit    Unit    `json:"unit,omitempty"`
	Total   int64   `json:"total,omitempty"`
	Samples int64   `json:"samples,omitempty"`

	// Hotspots are ranked by self, and Heaviest by total.
	Hotspots []Hotspot `json:"hotspots,omitempty"`
	Heaviest []Hotspot `json:"by_total,omitempty"`
	// OwnCode ranks the user's functions. The self of each takes in the libraries that it calls.
	OwnCode []Hotspot `json:"own_code,omitempty"`

	// Subject is the function that Callers and Callees are of. Their shares are of its total.
	Subject *Hotspot `json:"function,omitempty"`
	Callers []Share  `json:"callers,omitempty"`
	Callees []Share  `json:"callees,omitempty"`
	// Others also match the name that was asked for.
	Others []string `json:"other_matches,omitempty"`

	Waits   []Wait      `json:"waits,omitempty"`
	Queries []Query     `json:"slow_sql,omitempty"`
	Leaks   []Leak      `json:"leaks,omitempty"`
	Classes []HeapClass `json:"classes,omitempty"`

	Drift *Drift `json:"profile_change,omitempty"`
}

// Hotspot is a function, at the line that weighs most.
type Hotspot struct {
	Frame
	SelfPct  float64 `json:"self_pct"`
	TotalPct float64 `json:"total_pct"`
	Own      bool    `json:"own,omitempty"`
	// Caller is the nearest of the user's own functions above it, on the stacks that weigh most.
	Caller *Frame `json:"own_caller,omitempty"`
	// CallerPct is the share of its self that comes from there.
	CallerPct float64 `json:"own_caller_pct,omitempty"`
}

// Share is a caller, at the line of the call, or a callee.
type Share struct {
	Frame
	Pct float64 `json:"pct"`
}

// Drift is how one recording differs from an earlier one.
type Drift struct {
	Before string `json:"before_id"`
	After  string `json:"after_id"`
	// PerRequest says that the figures are in the profile's unit for each request. Otherwise they are shares in per cent.
	PerRequest bool     `json:"per_request"`
	Grew       []Growth `json:"grew"`
	Shrank     []Growth `json:"shrank,omitempty"`
}

// Growth is the weight of a function and of the libraries that it calls, before and after.
type Growth struct {
	Frame
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Prepared is a recording that a program has yet to make, from its start.
type Prepared struct {
	Runtime   Runtime  `json:"runtime"`
	Arguments []string `json:"arguments"`
	// Example shows where they go.
	Example string `json:"example"`
	// Awaiting says why no recording has come so far.
	Awaiting string `json:"awaiting,omitempty"`
	// Underway says that a program runs with the arguments.
	Underway bool `json:"program_is_running,omitempty"`
}

// Attachable is a process that can be recorded.
type Attachable struct {
	PID int `json:"pid"`
	// Name is its main class or jar. Its arguments may hold secrets, and are never given.
	Name string `json:"name"`
}

// Attachables lists them.
type Attachables struct {
	JVMs     []Attachable `json:"jvms"`
	NextStep string       `json:"next_step"`
}

// Place is the frame's file without its folders, and its line. It is empty where neither is known.
func (f Frame) Place() string {
	var file string
	if f.File != "" {
		file = path.Base(strings.ReplaceAll(f.File, `\`, "/"))
	}
	switch {
	case f.Line <= 0:
		return file
	case file == "":
		return "line " + strconv.Itoa(f.Line)
	default:
		return file + ":" + strconv.Itoa(f.Line)
	}
}

// Name is the function without the folders of a Go package.
func (f Frame) Name() string {
	head, _, _ := strings.Cut(f.Function, "[")
	if !strings.HasSuffix(f.File, ".go") && !strings.HasSuffix(f.File, ".s") {
		return f.Function
	}
	return f.Function[strings.LastIndexByte(head, '/')+1:]
}

func (f Frame) String() string {
	if place := f.Place(); place != "" && !strings.HasPrefix(f.Function, "(anonymous at ") {
		return f.Name() + " (" + place + ")"
	}
	return f.Name()
}

// Label names m in a sentence.
func (m Measure) Label() string {
	return map[Measure]string{
		MeasureCPU: "CPU time", MeasureWall: "wall time", MeasureInUse: "memory in use", MeasureAllocations: "allocated memory",
		MeasureLocks: "waiting for locks", MeasureIO: "waiting for sockets and files",
	}[m]
}

// Format writes a weight.
func (u Unit) Format(weight float64) string {
	switch u {
	case Nanoseconds:
		return FormatMillis(weight / 1e6)
	case Bytes:
		return FormatBytes(weight)
	default:
		if whole := int64(weight); float64(whole) == weight {
			return Plural(whole, "sample")
		}
		return FormatNumber(weight) + " samples"
	}
}

// Shortened returns p with at most so many rows in each list. Those of less note get half as many.
func (p *Profile) Shortened(rows int) *Profile {
	if p == nil {
		return nil
	}
	s, half := *p, (rows+1)/2
	s.Hotspots, s.OwnCode, s.Heaviest = first(s.Hotspots, rows), first(s.OwnCode, half), first(s.Heaviest, half)
	s.Callers, s.Callees, s.Others = first(s.Callers, rows), first(s.Callees, rows), first(s.Others, half)
	s.Waits, s.Queries, s.Leaks, s.Classes = first(s.Waits, rows), first(s.Queries, rows), first(s.Leaks, half), first(s.Classes, rows)
	if s.Drift != nil {
		s.Drift = new(*s.Drift)
		s.Drift.Grew, s.Drift.Shrank = first(s.Drift.Grew, rows), first(s.Drift.Shrank, half)
	}
	return &s
}

func first[T any](list []T, n int) []T { return slices.Clip(list[:min(len(list), n)]) }
