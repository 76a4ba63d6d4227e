package result

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Part says when a step of a plan is sent. Those of the load itself have none.
type Part string

// The parts that are counted apart from the load.
const (
	SetUp    Part = "setup"
	TearDown Part = "teardown"
)

// StepTally is what a Tally holds of one step of a plan.
type StepTally struct {
	Name string `json:"name"`
	Part Part   `json:"part,omitempty"`
	Counts
	Failures map[Failure]int64 `json:"failures,omitempty"`
	// Latency has two digits, since a plan may have many steps.
	Latency  Histogram `json:"latency"`
	Censored Span      `json:"censored"`
	// Error is the first failure of a step that is no part of the load.
	Error *Sample `json:"error,omitempty"`
}

// MergeSteps adds those of other to those of the same name.
func MergeSteps(steps, other []StepTally) []StepTally {
	for i := range other {
		from, at := &other[i], i
		if at >= len(steps) || steps[at].Name != from.Name {
			at = slices.IndexFunc(steps, func(s StepTally) bool { return s.Name == from.Name })
		}
		if at < 0 {
			at, steps = len(steps), append(steps, StepTally{Name: from.Name, Part: from.Part})
		}
		s := &steps[at]
		s.Merge(from.Counts)
		s.Latency.Merge(from.Latency)
		s.Censored.Merge(from.Censored)
		addCounts(&s.Failures, from.Failures)
		s.Error = cmp.Or(s.Error, from.Error)
	}
	return steps
}

// OfStep narrows a segment to one step, whose tally is empty if there is none of that name.
func (s *Segment) OfStep(name string) *Segment {
	narrow := &Segment{Measured: s.Measured}
	if i := slices.IndexFunc(s.Tally.Steps, func(t StepTally) bool { return t.Name == name }); i >= 0 {
		step := &s.Tally.Steps[i]
		narrow.Tally = Tally{Counts: step.Counts, Latency: step.Latency, Censored: step.Censored}
	}
	return narrow
}

// Iterations counts the passes through a plan's scenarios that came to an end.
type Iterations struct {
	Succeeded int64 `json:"succeeded"`
	// Failed had a step that failed.
	Failed int64 `json:"failed"`
}

// Breakdown is a plan's figures, step by step.
type Breakdown struct {
	Steps []StepFigures `json:"steps,omitempty"`
	// SlowestStep has the highest mean latency among those of the load.
	SlowestStep string     `json:"slowest_step,omitempty"`
	Iterations  Iterations `json:"iterations,omitzero"`
}

// StepFigures are those of one step. Its latencies are in milliseconds.
type StepFigures struct {
	Name string `json:"name"`
	Part Part   `json:"part,omitempty"`
	Counts
	RPS  float64  `json:"rps,omitempty"`
	Mean *float64 `json:"mean_ms,omitempty"`
	P50  *float64 `json:"p50_ms,omitempty"`
	P95  *float64 `json:"p95_ms,omitempty"`
	P99  *float64 `json:"p99_ms,omitempty"`
	// Bound says that P99 is only a lower bound.
	Bound bool `json:"p99_is_lower_bound,omitempty"`
	// TimePct is the step's share of the time that all requests of the load took.
	TimePct  float64           `json:"time_pct,omitempty"`
	Failures map[Failure]int64 `json:"errors,omitempty"`
	Error    *Sample           `json:"error_sample,omitempty"`
}

// BreakdownOf is empty for a segment that had no plan.
func BreakdownOf(s *Segment) Breakdown {
	b := Breakdown{Iterations: s.Tally.Iterations}
	var all, slowest float64
	for _, t := range s.Tally.Steps {
		if t.Part == "" {
			all += t.Latency.Span().Sum
		}
	}
	for _, t := range s.Tally.Steps {
		f := StepFigures{Name: t.Name, Part: t.Part, Counts: t.Counts, Failures: maps.Clone(t.Failures), Error: t.Error}
		if l := LatencyOf(t.Latency, t.Censored); l != nil {
			f.Mean, f.P50, f.P95, f.P99, f.Bound = &l.Mean, &l.P50, &l.P95, &l.P99, l.IsLowerBound("p99")
		}
		if t.Part == "" && f.Mean != nil {
			if f.RPS, f.TimePct = Round(PerSecond(t.Succeeded, s.Measured)), math.Round(1000*t.Latency.Span().Sum/max(all, 1))/10; *f.Mean > slowest {
				b.SlowestStep, slowest = t.Name, *f.Mean
			}
		}
		b.Steps = append(b.Steps, f)
	}
	order := map[Part]int{SetUp: -1, TearDown: 1}
	slices.SortStableFunc(b.Steps, func(x, y StepFigures) int { return order[x.Part] - order[y.Part] })
	return b
}

// shortened keeps the steps that took most of the time or that failed, in their order.
func (b Breakdown) shortened(most int) Breakdown {
	if len(b.Steps) > most {
		ranked := slices.Clone(b.Steps)
		weight := func(s StepFigures) float64 {
			if s.Name == b.SlowestStep {
				return math.MaxFloat64
			}
			return s.TimePct + 10*s.ErrorPct()
		}
		slices.SortStableFunc(ranked, func(x, y StepFigures) int { return cmp.Compare(weight(y), weight(x)) })
		b.Steps = slices.DeleteFunc(slices.Clone(b.Steps), func(s StepFigures) bool {
			return !slices.ContainsFunc(ranked[:most], func(kept StepFigures) bool { return kept.Name == s.Name })
		})
	}
	return b
}

// StreamTally is what a Tally holds of replies that were streams of server-sent events.
type StreamTally struct {
	Events int64 `json:"events"`
	// First runs from a request to its first event.
	First Histogram `json:"first"`
	Gaps  Histogram `json:"gaps"`
}

// Stream is a StreamTally, reduced to what people read.
type Stream struct {
	Events int64 `json:"events"`
	// PerSecond is of all streams together, and PerStream the pace within one.
	PerSecond  float64  `json:"events_per_second"`
	PerStream  float64  `json:"events_per_second_per_stream,omitempty"`
	FirstEvent *Latency `json:"first_event_ms"`
	Gap        *Latency `json:"gap_ms,omitempty"`
}

func streamOf(t *StreamTally, measured time.Duration) *Stream {
	if t.Events == 0 {
		return nil
	}
	gaps := t.Gaps.Span()
	return &Stream{
		Events: t.Events, PerSecond: Round(PerSecond(t.Events, measured)), PerStream: Round(PerSecond(gaps.Count, time.Duration(gaps.Sum))),
		FirstEvent: LatencyOf(t.First, Span{}), Gap: LatencyOf(t.Gaps, Span{}),
	}
}

// DryRun is each step of a plan, sent once. It is not stored.
type DryRun struct {
	Target string `json:"target"`
	// Passed says that every step did.
	Passed   bool      `json:"passed"`
	Steps    []DryStep `json:"steps"`
	Notes    []string  `json:"notes,omitempty"`
	NextStep string    `json:"next_step"`
}

// DryStep is one exchange, with its credentials masked.
type DryStep struct {
	Name string `json:"name"`
	Part Part   `json:"part,omitempty"`
	// Request is its method and URL. It is empty for a step that was skipped.
	Request        string   `json:"request,omitempty"`
	RequestHeaders []string `json:"request_headers,omitempty"`
	RequestBody    string   `json:"request_body,omitempty"`

	Status          int      `json:"status,omitempty"`
	Latency         float64  `json:"latency_ms,omitempty"`
	ResponseHeaders []string `json:"response_headers,omitempty"`
	ResponseBody    string   `json:"response_body,omitempty"`
	Events          int64    `json:"events,omitempty"`
	// Values are those that were taken from the response.
	Values map[string]string `json:"values,omitempty"`
	// Problem says why the step failed or was skipped.
	Problem string `json:"problem,omitempty"`
}

// Bounded returns d with less of its bodies and headers, and at last with fewer of the steps that passed, until it fits MaxJSON.
func (d DryRun) Bounded() DryRun {
	d.Steps = slices.Clone(d.Steps)
	for _, room := range []int{1000, 400, 150, 0} {
		for i := range d.Steps {
			s, most := &d.Steps[i], room
			if s.Problem != "" {
				most = max(room, 300)
			}
			s.RequestBody, s.ResponseBody, s.Request = Clip(s.RequestBody, most), Clip(s.ResponseBody, most), Clip(s.Request, max(most, 150))
			s.RequestHeaders, s.ResponseHeaders = first(s.RequestHeaders, most/40), first(s.ResponseHeaders, most/40)
		}
		if Size(d) <= MaxJSON {
			return d
		}
	}
	for d.Notes = append(d.Notes, "Some steps are left out, for lack of room."); Size(d) > MaxJSON && len(d.Steps) > 1; {
		drop := len(d.Steps) - 1
		for drop > 0 && d.Steps[drop].Problem != "" {
			drop--
		}
		if d.Steps[drop].Problem != "" {
			drop = len(d.Steps) - 1
		}
		d.Steps = slices.Delete(d.Steps, drop, drop+1)
	}
	return d
}
