package result

import (
	"slices"
	"time"
)

// Logs is what a window of one service's logs says.
type Logs struct {
	Service   string `json:"service,omitempty"`
	Source    string `json:"source"`
	Simulated bool   `json:"simulated,omitempty"`
	// From and Until are the window. Either is absent where the window is open.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Zone is the one that was assumed for times which name none, if there were any.
	Zone string `json:"zone,omitempty"`
	// Oldest and Newest are the span that the source is known to hold.
	Oldest time.Time `json:"source_from,omitzero"`
	Newest time.Time `json:"source_until,omitzero"`

	Records int64 `json:"records"`
	// Complete says that the counts cover the whole window. Gaps say why they do not.
	Complete bool             `json:"complete"`
	Gaps     []string         `json:"gaps,omitempty"`
	Undated  int64            `json:"undated,omitempty"`
	Levels   map[string]int64 `json:"levels,omitempty"`

	RootCause *RootCause `json:"root_cause"`
	// Patterns are the most telling of PatternCount.
	Patterns     []Pattern   `json:"patterns"`
	PatternCount int         `json:"pattern_count"`
	SlowSQL      []Statement `json:"slow_sql"`
	// Page holds some of one pattern's records, if they were asked for.
	Page []LogRecord `json:"page,omitempty"`

	Notes    []string `json:"notes,omitempty"`
	NextStep string   `json:"next_step"`
}

// LogRecord is one record, with its credentials masked.
type LogRecord struct {
	// Origin is its file, pod or index.
	Origin string `json:"origin,omitempty"`
	// Line is its first, from 1. Deep in a very large file there is only the Offset, in bytes.
	Line      int64     `json:"line,omitempty"`
	Offset    int64     `json:"offset,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Level     LogLevel  `json:"level,omitempty"`
	Message   string    `json:"message"`
	PatternID string    `json:"pattern_id,omitempty"`
	// Cause is its innermost exception, and Detail the lines after its first.
	Cause  string `json:"cause,omitempty"`
	Detail string `json:"detail,omitempty"`
	Cut    bool   `json:"cut,omitempty"`
}

// Trend is how a pattern compares with the time before.
type Trend string

// The trends. A steady pattern has none.
const (
	TrendNew    Trend = "new"
	TrendSurged Trend = "surged"
)

// Pattern is the records that share a template.
type Pattern struct {
	ID       string    `json:"pattern_id"`
	Template string    `json:"template"`
	Level    LogLevel  `json:"level,omitempty"`
	Count    int64     `json:"count"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Trend    Trend     `json:"trend,omitempty"`
	// Example is left out where it is the template.
	Example string `json:"example,omitempty"`
	// Series counts its records in equal parts of the window.
	Series []int64 `json:"-"`
}

// RootCause is the record that best explains the trouble in a window.
type RootCause struct {
	Summary string `json:"summary"`
	// Kind is the class of trouble, such as timeout or disk_full.
	Kind       string  `json:"kind"`
	Confidence Level   `json:"confidence"`
	PatternID  string  `json:"pattern_id"`
	ErrorType  string  `json:"error_type,omitempty"`
	Dependency string  `json:"dependency,omitempty"`
	Duration   Seconds `json:"duration_seconds,omitempty"`
	Frame      string  `json:"thrown_at,omitempty"`
	TraceID    string  `json:"trace_id,omitempty"`
	// Onset is absent if the trouble goes back further than was read.
	Onset time.Time `json:"onset,omitzero"`
	Count int64     `json:"count"`
	// Evidence cites its first record, and then those of its symptoms and of a change just before.
	Evidence []LogRecord `json:"evidence"`
	Advice   string      `json:"advice"`
	// Service and Upstream are set when the trouble leads into another service's logs.
	Service  string     `json:"service,omitempty"`
	Upstream *RootCause `json:"upstream,omitempty"`
}

// Statement is the executions of one SQL statement, whatever its literals.
type Statement struct {
	Text    string  `json:"statement"`
	Count   int64   `json:"count"`
	TotalMS float64 `json:"total_ms"`
	MeanMS  float64 `json:"mean_ms"`
	MaxMS   float64 `json:"max_ms"`
}

// Bounded returns l with as many of its patterns and records as fit MaxJSON.
func (l Logs) Bounded() Logs {
	const most, fewest = 60, 5
	l.Patterns, l.SlowSQL = l.Patterns[:min(len(l.Patterns), most)], l.SlowSQL[:min(len(l.SlowSQL), 2*fewest)]
	for Size(l) > MaxJSON {
		switch {
		case len(l.Patterns) > 2*fewest:
			l.Patterns = l.Patterns[:len(l.Patterns)-1]
		case len(l.SlowSQL) > 1:
			l.SlowSQL = l.SlowSQL[:len(l.SlowSQL)-1]
		case len(l.Patterns) > 1:
			l.Patterns = l.Patterns[:len(l.Patterns)-1]
		case len(l.Page) > 1:
			l.Page = l.Page[:len(l.Page)-1]
		case l.RootCause != nil && (l.RootCause.Upstream != nil || len(l.RootCause.Evidence) > 1):
			l.RootCause = new(*l.RootCause)
			l.RootCause.Upstream, l.RootCause.Evidence = nil, slices.Clone(l.RootCause.Evidence[:1])
		default:
			return l
		}
	}
	return l
}

// Service is one that has logs.
type Service struct {
	Name      string   `json:"name"`
	Aliases   []string `json:"aliases,omitempty"`
	Source    string   `json:"source"`
	Simulated bool     `json:"simulated,omitempty"`
	URLs      []string `json:"urls,omitempty"`
}

// Services lists them by name.
type Services struct {
	Services []Service `json:"services"`
	NextStep string    `json:"next_step"`
}

// Logged is what a service wrote while it was under test.
type Logged struct {
	Service   string     `json:"service"`
	RootCause *RootCause `json:"root_cause,omitempty"`
	Surged    []Pattern  `json:"surged"`
}
