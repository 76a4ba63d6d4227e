// Package result holds every type that perflab stores. Their JSON form is the
// one that --json, the MCP tools and the REST API share.
package result

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Kind says which body a result has.
type Kind string

// The kinds of result.
const (
	KindRun        Kind = "run"
	KindComparison Kind = "comparison"
	KindDiagnosis  Kind = "diagnosis"
	KindCapacity   Kind = "capacity"
	KindProfile    Kind = "profile"
)

// Kinds lists every kind.
var Kinds = []Kind{KindRun, KindComparison, KindDiagnosis, KindCapacity, KindProfile}

// Status is a result's place in its life.
type Status string

// The statuses, in the order of a result's life.
const (
	Waiting     Status = "waiting"
	Queued      Status = "queued"
	Running     Status = "running"
	Completed   Status = "completed"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
)

// Statuses lists every status.
var Statuses = []Status{Waiting, Queued, Running, Completed, Stopped, Interrupted, Failed}

// Active reports whether the result has yet to end.
func (s Status) Active() bool { return s == Waiting || s == Queued || s == Running }

// Labels help to find a result again.
type Labels struct {
	Name   string   `json:"name,omitempty"`
	Tags   []string `json:"tags,omitempty"`
	Commit string   `json:"git_commit,omitempty"`
}

// Header is what every kind of result has.
type Header struct {
	ID     string `json:"result_id"`
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	Labels
	Target    string    `json:"target"`
	StartedBy string    `json:"started_by"`
	CreatedAt time.Time `json:"created_at"`
	// Imported says that the result came from a baseline file.
	Imported bool `json:"imported,omitempty"`
}

// Asked is what a result was asked to do.
type Asked struct {
	// Request is the baseline's in a comparison, and Rival the candidate's.
	Request   *Request   `json:"request,omitempty"`
	Rival     *Request   `json:"candidate_request,omitempty"`
	Load      *Load      `json:"load,omitempty"`
	Rule      *Rule      `json:"rule,omitempty"`
	Objective *Objective `json:"objective,omitempty"`
}

// Result is a header, the request as asked, and the body for its kind.
type Result struct {
	Header
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Progress runs from 0 to 1 and is absent once the result has completed.
	Progress float64 `json:"progress,omitempty"`
	// QueuedBehind names the result that has to end before this one starts.
	QueuedBehind string `json:"queued_behind,omitempty"`
	// WaitingFor names the hosts that a person has to allow first.
	WaitingFor []string `json:"waiting_for,omitempty"`
	Asked

	*Run
	*Comparison
	*Diagnosis
	*Capacity
	*Profile
	// Prepared stands in for the Profile that a program has yet to record.
	Prepared *Prepared `json:"prepared,omitempty"`
	// Breakdown is set where a plan was sent. A comparison has one for each side instead.
	Breakdown
	// Curve has the steps of a diagnosis or a capacity search.
	Curve []Step `json:"curve,omitempty"`
	// Server is what was watched of the target. A comparison has one for each side instead.
	Server *Server `json:"server,omitempty"`
	// Workers is set where a fleet sent the load, and Missing if one of them was lost.
	Workers []Worker `json:"workers,omitempty"`
	Missing *Missing `json:"missing,omitempty"`
	// Logged is set where the settings name the target's service.
	Logged *Logged `json:"logs,omitempty"`

	// Error says why the result failed or was cut short.
	Error    *Error    `json:"error,omitempty"`
	Gates    []Gate    `json:"thresholds,omitempty"`
	Findings []Finding `json:"findings"`
	Notes    []string  `json:"notes,omitempty"`
	NextStep string    `json:"next_step"`
}

// Summary is the line that lists show for a result.
type Summary struct {
	Header
	Sent     int64    `json:"sent,omitempty"`
	RPS      *float64 `json:"rps,omitempty"`
	P99      *float64 `json:"p99_ms,omitempty"`
	P99Bound bool     `json:"p99_is_lower_bound,omitempty"`
	ErrorPct *float64 `json:"error_pct,omitempty"`
	// A comparison adds its verdict and the change behind it. The figures above are then the candidate's.
	Verdict   Verdict  `json:"verdict,omitempty"`
	ChangePct *float64 `json:"change_pct,omitempty"`
	// A diagnosis adds its cause, and its RPS is its highest. That of a capacity search is its answer.
	Cause Cause `json:"cause,omitempty"`
	// A profile adds the function or the field that weighs most, with its share. A comparison of two has the one that grew most, and no share.
	Top    string   `json:"top,omitempty"`
	TopPct *float64 `json:"top_pct,omitempty"`
	// Severity is that of the worst finding.
	Severity Level `json:"severity,omitempty"`
	// Spark is its throughput over time, in a few levels from 0 to 8.
	Spark []byte `json:"-"`
}

// Summary reduces r to its line in a list.
func (r Result) Summary() Summary {
	s := Summary{Header: r.Header}
	if r.Run != nil && r.Sent > 0 {
		s.Sent, s.RPS, s.ErrorPct = r.Sent, new(r.RPS), new(Round(r.ErrorPct()))
		if r.Latency != nil {
			s.P99, s.P99Bound = new(r.Latency.P99), r.Latency.IsLowerBound("p99")
		}
	}
	if r.Comparison != nil {
		s.Verdict, s.ChangePct = r.Verdict, r.Metrics[r.Rule.Metric].Pct
	}
	if r.Comparison != nil && r.Run == nil && r.Candidate.Sent > 0 {
		p99 := r.Metrics[MetricP99]
		s.Sent, s.ErrorPct = r.Baseline.Sent+r.Candidate.Sent, new(Round(r.Candidate.ErrorPct()))
		s.RPS, s.P99, s.P99Bound = r.Metrics[MetricRPS].Candidate, p99.Candidate, slices.Contains(p99.LowerBound, Candidate)
	}
	if len(r.Curve) > 0 {
		s.summariseCurve(r)
	}
	if r.Kind == KindProfile && r.Profile != nil {
		s.summariseProfile(r.Profile)
	}
	if len(r.Findings) > 0 {
		s.Severity = r.Findings[0].Severity
	}
	return s
}

// summariseCurve takes its figures from the busiest step that held.
func (s *Summary) summariseCurve(r Result) {
	var all Counts
	var best Step
	for _, step := range r.Curve {
		if all.Merge(step.Counts); step.Broke == "" && step.RPS >= best.RPS {
			best = step
		}
	}
	s.Sent, s.ErrorPct, s.RPS, s.P99, s.P99Bound = all.Sent, new(Round(all.ErrorPct())), &best.RPS, best.P99, best.Bound
	if r.Diagnosis != nil {
		s.Cause = r.Cause
	}
	if r.Capacity != nil {
		s.RPS = &r.MaxRPS
	}
}

// summariseProfile prefers the user's own code, unless a library weighs more by itself.
func (s *Summary) summariseProfile(p *Profile) {
	const longest = 200
	switch spots := slices.Concat(first(p.OwnCode, 1), first(p.Hotspots, 1)); {
	case p.Drift != nil && len(p.Drift.Grew) > 0:
		s.Top = p.Drift.Grew[0].Name()
	case len(p.Leaks) > 0:
		s.Top, s.TopPct = p.Leaks[0].Field, new(p.Leaks[0].RetainedPct)
	case len(spots) > 0:
		top := slices.MaxFunc(spots, func(a, b Hotspot) int { return cmp.Compare(a.SelfPct, b.SelfPct) })
		s.Top, s.TopPct = top.Name(), &top.SelfPct
	}
	s.Top = Clip(s.Top, longest)
}

// List is one page of summaries, newest first.
type List struct {
	Results []Summary `json:"results"`
	// Total counts the results that match, on every page.
	Total    int    `json:"total"`
	NextStep string `json:"next_step"`
}

// Gate is the outcome of one threshold.
type Gate struct {
	Threshold string `json:"threshold"`
	Passed    bool   `json:"passed"`
	// Undecided marks a gate that has not passed, although nothing shows that it fails.
	Undecided bool   `json:"undecided,omitempty"`
	Detail    string `json:"detail"`
}

// GateOutcome reports whether any gate has failed, and whether any could not be decided.
func GateOutcome(gates []Gate) (failed, undecided bool) {
	for _, gate := range gates {
		failed, undecided = failed || !gate.Passed && !gate.Undecided, undecided || gate.Undecided
	}
	return failed, undecided
}

// Fruitless reports whether r sent load, and it or one of its sides had no success.
func (r Result) Fruitless() bool {
	if r.Run != nil {
		return r.Succeeded == 0
	}
	if len(r.Curve) > 0 {
		return !slices.ContainsFunc(r.Curve, func(s Step) bool { return s.Succeeded > 0 })
	}
	return r.Comparison != nil && r.Paired && min(r.Baseline.Succeeded, r.Candidate.Succeeded) == 0
}

// Series is a result with its intervals, for those who ask for them.
type Series struct {
	Result
	Intervals []Point `json:"intervals"`
}

// Activity is one call of a tool by an agent.
type Activity struct {
	Time   time.Time `json:"time"`
	Client string    `json:"client"`
	Tool   string    `json:"tool"`
	// Arguments describes the call, without credentials.
	Arguments string `json:"arguments,omitempty"`
	// Outcome is the status of the result, the code of the error, or "ok".
	Outcome  string  `json:"outcome"`
	ResultID string  `json:"result_id,omitempty"`
	Duration Seconds `json:"duration_seconds"`
}

// Join lists names for a message.
func Join[S ~string](names []S) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = string(name)
	}
	return strings.Join(parts, ", ")
}
