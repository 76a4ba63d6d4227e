package result

import "time"

// Role says whether a segment's numbers count.
type Role string

// The roles of segments.
const (
	RoleWarmUp   Role = "warm_up"
	RoleMeasured Role = "measured"
	// RoleSustained is one long segment that checks the short ones.
	RoleSustained Role = "sustained"
	// RoleRecheck is a diagnosis's return to one user.
	RoleRecheck Role = "recheck"
	// RoleProbe is a single request, on a connection that was opened beforehand.
	RoleProbe Role = "probe"
	// RoleProfiled keeps a target busy while it is recorded, after a diagnosis has measured it.
	RoleProfiled Role = "profiled"
)

// Counts reports whether segments of this role are part of the totals.
func (r Role) Counts() bool { return r != RoleWarmUp && r != RoleProfiled }

// Side says which half of a comparison a segment belongs to. A run has none.
type Side string

// The sides of a comparison.
const (
	Baseline  Side = "baseline"
	Candidate Side = "candidate"
)

// Sides lists both.
var Sides = [2]Side{Baseline, Candidate}

// Other returns the opposite side.
func (s Side) Other() Side {
	if s == Baseline {
		return Candidate
	}
	return Baseline
}

// Segment is one stretch of load at one level, and its totals.
type Segment struct {
	Index int  `json:"index"`
	Role  Role `json:"role"`
	Side  Side `json:"side,omitempty"`
	Load  Load `json:"load"`
	// Start counts from the start of the result.
	Start time.Duration `json:"start"`
	// Measured is the time that successes are divided by to give throughput.
	Measured time.Duration `json:"measured"`
	// Overrun is how long after the end of a fixed rate's schedule its last request left.
	Overrun time.Duration `json:"overrun,omitempty"`
	Tally   Tally         `json:"tally"`
	Usage   Usage         `json:"usage,omitzero"`
	Effort  Effort        `json:"effort,omitzero"`
}

// RateMet reports whether a fixed rate was kept to within 1%. Without one there is nothing to miss.
func (s *Segment) RateMet() bool {
	const grace = 50 * time.Millisecond
	return s.Load.Rate == 0 || s.Tally.NotSent*100 <= s.Tally.Sent+s.Tally.NotSent && s.Overrun <= grace+s.Measured/100
}

// Interval is a slice of a segment, 250 ms wide unless it was merged.
type Interval struct {
	Segment int  `json:"segment"`
	Role    Role `json:"role"`
	Side    Side `json:"side,omitempty"`
	// Start counts from the start of the result.
	Start time.Duration `json:"start"`
	Width time.Duration `json:"width"`
	Counts
	Latency Histogram `json:"latency"`
	Usage   Usage     `json:"usage,omitzero"`
}

// Merge widens i to cover next, which follows it.
func (i *Interval) Merge(next Interval) {
	i.Width = next.Start + next.Width - i.Start
	i.Counts.Merge(next.Counts)
	i.Latency.Merge(next.Latency)
	i.Usage.Merge(next.Usage)
}

// RPS is the interval's successes a second.
func (i Interval) RPS() float64 { return PerSecond(i.Succeeded, i.Width) }

// Point is an interval as the interfaces show it.
type Point struct {
	Start float64 `json:"start_seconds"`
	Width float64 `json:"seconds"`
	Role  Role    `json:"role"`
	Side  Side    `json:"side,omitempty"`
	Counts
	RPS     float64  `json:"rps"`
	Latency *Latency `json:"latency_ms,omitempty"`
	// BusyCores and MemoryMB are the target's.
	BusyCores *float64 `json:"cpu_cores,omitempty"`
	MemoryMB  float64  `json:"memory_mb,omitempty"`
}

// Points prepares intervals for display.
func Points(intervals []Interval) []Point {
	points := make([]Point, len(intervals))
	for n, i := range intervals {
		used := new(Server).With(i.Usage)
		points[n] = Point{
			BusyCores: used.BusyCores, MemoryMB: used.MemoryMB,
			Start: i.Start.Round(time.Millisecond).Seconds(), Width: i.Width.Round(time.Millisecond).Seconds(),
			Role: i.Role, Side: i.Side, Counts: i.Counts, RPS: Round(i.RPS()), Latency: LatencyOf(i.Latency, Span{}),
		}
	}
	return points
}

// Coarsen merges neighbours of the same segment that start within the same
// multiple of width. It leaves its argument untouched.
func Coarsen(intervals []Interval, width time.Duration) []Interval {
	var merged []Interval
	for _, next := range intervals {
		if n := len(merged) - 1; n >= 0 && merged[n].Segment == next.Segment && merged[n].Start/width == next.Start/width {
			merged[n].Merge(next)
			continue
		}
		next.Latency = next.Latency.Coarse()
		merged = append(merged, next)
	}
	return merged
}

// WhileSending takes the intervals of one segment, and drops those of its drain, which hold only stragglers.
func WhileSending(intervals []Interval, sending time.Duration) []Interval {
	for i, interval := range intervals {
		if sending -= interval.Width; sending < -interval.Width/2 && i > 0 {
			return intervals[:i]
		}
	}
	return intervals
}

// SentBetween counts the requests between two times since the start. An interval that lies partly there counts in part.
func SentBetween(intervals []Interval, from, until time.Duration) int64 {
	var sent float64
	for _, i := range intervals {
		if overlap := min(until, i.Start+i.Width) - max(from, i.Start); overlap > 0 {
			sent += float64(i.Sent) * float64(overlap) / float64(i.Width)
		}
	}
	return int64(sent + 0.5)
}
