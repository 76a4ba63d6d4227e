package result

import "time"

// Objective says what "slow" means for one diagnosis or capacity search.
type Objective struct {
	// SLO holds conditions such as p99<200ms.
	SLO []string `json:"slo,omitempty"`
	// Usual is how an earlier result did.
	Usual *Usual `json:"baseline,omitempty"`
}

// Usual is an earlier result's latency in milliseconds, and its highest throughput if it sought one.
type Usual struct {
	ID  string  `json:"result_id"`
	P50 float64 `json:"p50_ms"`
	P99 float64 `json:"p99_ms"`
	RPS float64 `json:"rps,omitempty"`
	// Users is how many it took for RPS.
	Users int `json:"users,omitempty"`
}

// Diagnosis is the body of a diagnosis.
type Diagnosis struct {
	// Cause is that of the first finding.
	Cause Cause `json:"cause"`
	// ConcurrencyLimit is how many requests are served at once, where that was found.
	ConcurrencyLimit int `json:"concurrency_limit,omitempty"`
}

// Limit is what keeps a server from a higher rate.
type Limit string

// The limits. The last three are not the server's.
const (
	LimitLatency   Limit = "latency"
	LimitErrors    Limit = "errors"
	LimitRateLimit Limit = "rate_limit"
	LimitBacklog   Limit = "backlog"
	LimitGenerator Limit = "generator_limit"
	LimitMaxRate   Limit = "max_rate"
	LimitAgentCap  Limit = "agent_cap"
)

// Capacity is the body of a capacity search.
type Capacity struct {
	MaxRPS float64 `json:"max_rps"`
	// AtLeast says that the search ended before the server did.
	AtLeast   bool  `json:"at_least"`
	LimitedBy Limit `json:"limited_by,omitempty"`
	// Confirmed says that MaxRPS also held in a longer step.
	Confirmed bool `json:"confirmed"`
	// Answer is all of that in words.
	Answer string `json:"answer"`
}

// Step is one point on the curve of throughput and latency against load.
type Step struct {
	Role Role `json:"role"`
	// A step has a number of users, or a fixed rate.
	Users int     `json:"users,omitempty"`
	Rate  float64 `json:"rate,omitempty"`
	Counts
	RPS float64  `json:"rps"`
	P50 *float64 `json:"p50_ms,omitempty"`
	P99 *float64 `json:"p99_ms,omitempty"`
	// Bound says that P99 is only a lower bound.
	Bound     bool     `json:"p99_is_lower_bound,omitempty"`
	BusyCores *float64 `json:"cpu_cores,omitempty"`
	MemoryMB  float64  `json:"memory_mb,omitempty"`
	// Broke says why a step of a capacity search failed.
	Broke Limit `json:"broke,omitempty"`
}

// StepOf summarises a segment.
func StepOf(s *Segment) Step {
	latency, seconds := s.Steady()
	used := new(Server).With(s.Usage)
	step := Step{Role: s.Role, Rate: Round(s.Load.Rate), Counts: s.Tally.Counts, BusyCores: used.BusyCores, MemoryMB: used.MemoryMB}
	if s.Load.Rate == 0 {
		step.Users = s.Load.Users
	}
	if seconds > 0 {
		step.RPS = Round(float64(s.Tally.Succeeded) / seconds)
	}
	if l := LatencyOf(latency, s.Tally.Censored); l != nil {
		step.P50, step.P99, step.Bound = &l.P50, &l.P99, l.IsLowerBound("p99")
	}
	return step
}

// Steady leaves out what only the edges of a short segment cause: while users
// start and finish, fewer of them are at work than were asked for. It gives the
// latency, and the seconds to divide the successes by.
func (s *Segment) Steady() (latency Histogram, seconds float64) {
	t := &s.Tally
	if latency = t.Steady(); s.Load.Rate > 0 || t.Sent == 0 {
		return latency, s.Measured.Seconds()
	}
	// By Little's law, users that never rest send one request each in a request's mean time.
	spent := latency.Span()
	spent.Merge(t.FailureLatency.Span())
	sending := min(s.Load.Duration.Duration(), s.Measured)
	return latency, max(time.Duration(float64(t.Sent)*float64(spent.Mean())/float64(max(s.Load.Users, 1))), sending).Seconds()
}
