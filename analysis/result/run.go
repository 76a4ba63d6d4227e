package result

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// Latency is a distribution in milliseconds.
type Latency struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
	// LowerBound names the figures that rest on requests which never finished.
	LowerBound []string `json:"lower_bound,omitempty"`
}

// Figure is one of a Latency's values, by its name in JSON.
type Figure struct {
	Name   string
	Millis float64
}

// Figures lists the values in the order in which they are shown.
func (l *Latency) Figures() []Figure {
	return []Figure{
		{"min", l.Min}, {"mean", l.Mean}, {"p50", l.P50}, {"p90", l.P90},
		{"p95", l.P95}, {"p99", l.P99}, {"p999", l.P999}, {"max", l.Max},
	}
}

// IsLowerBound reports whether the true value of a figure may be higher.
func (l *Latency) IsLowerBound(name string) bool { return slices.Contains(l.LowerBound, name) }

// LatencyOf summarises h, of which censored are ages rather than latencies. It
// returns nil for an empty histogram.
func LatencyOf(h Histogram, censored Span) *Latency {
	span := h.Span()
	if span.Count == 0 {
		return nil
	}
	l := &Latency{
		Min: Millis(span.Min), Mean: Millis(span.Mean()), Max: Millis(span.Max),
		P50: Millis(h.Quantile(0.5)), P90: Millis(h.Quantile(0.9)), P95: Millis(h.Quantile(0.95)),
		P99: Millis(h.Quantile(0.99)), P999: Millis(h.Quantile(0.999)),
	}
	for _, figure := range l.Figures() {
		if censored.Count > 0 && (figure.Name == "mean" || figure.Millis >= Millis(censored.Min)) {
			l.LowerBound = append(l.LowerBound, figure.Name)
		}
	}
	return l
}

// Phase is the time that one part of a request took, in milliseconds.
type Phase struct {
	Count int64   `json:"count"`
	Mean  float64 `json:"mean"`
	Max   float64 `json:"max"`
}

func phaseOf(s Span) Phase { return Phase{Count: s.Count, Mean: Millis(s.Mean()), Max: Millis(s.Max)} }

// Phases says where the time went. The first three are per connection, the
// other two per response.
type Phases struct {
	DNS       Phase `json:"dns,omitzero"`
	Connect   Phase `json:"connect,omitzero"`
	TLS       Phase `json:"tls,omitzero"`
	FirstByte Phase `json:"first_byte,omitzero"`
	Download  Phase `json:"download,omitzero"`
}

// Bar is one row of a latency histogram: the requests above the row before, up to a latency.
type Bar struct {
	UpTo  float64 `json:"up_to_ms"`
	Count int64   `json:"count"`
}

// Generator is what perflab saw of itself.
type Generator struct {
	// CPUPct is the share of the cores that perflab may use.
	CPUPct    *float64          `json:"cpu_pct,omitempty"`
	Users     int               `json:"peak_users"`
	Lateness  *Latency          `json:"pacer_lateness_ms,omitempty"`
	Shortages map[Failure]int64 `json:"shortages,omitempty"`
}

// Run is the body of a load test: a Tally, reduced to what people read.
type Run struct {
	Counts
	// RPS is Succeeded divided by Measured.
	RPS      float64 `json:"rps"`
	Measured Seconds `json:"measured_seconds"`
	RateMet  *bool   `json:"rate_met,omitempty"`
	Protocol string  `json:"protocol,omitempty"`

	Latency        *Latency          `json:"latency_ms,omitempty"`
	ServiceTime    *Latency          `json:"service_time_ms,omitempty"`
	FailureLatency *Latency          `json:"failure_latency_ms,omitempty"`
	Histogram      []Bar             `json:"histogram,omitempty"`
	Statuses       map[int]int64     `json:"status_codes"`
	Failures       map[Failure]int64 `json:"errors"`

	Stream *Stream `json:"stream,omitempty"`

	Traffic
	Phases       Phases           `json:"phases_ms,omitzero"`
	ServerTiming map[string]Phase `json:"server_timing_ms,omitempty"`
	Slowest      []Sample         `json:"slowest,omitempty"`
	Errors       []Sample         `json:"error_samples,omitempty"`
	Generator    Generator        `json:"generator"`
	WarmUp       *WarmUp          `json:"warm_up,omitempty"`
}

// WarmUp is the load that came before the measurement and is no part of it.
type WarmUp struct {
	Counts
	Measured Seconds  `json:"measured_seconds"`
	Latency  *Latency `json:"latency_ms,omitempty"`
}

// WarmUpOf summarises a warm-up segment.
func WarmUpOf(s *Segment) *WarmUp {
	return &WarmUp{Counts: s.Tally.Counts, Measured: SecondsOf(s.Measured), Latency: LatencyOf(s.Tally.Latency, s.Tally.Censored)}
}

// RunOf summarises s, and keeps no reference into it.
func RunOf(s *Segment) *Run {
	t, measured := &s.Tally, s.Measured
	run := &Run{
		Counts: t.Counts, RPS: Round(PerSecond(t.Succeeded, measured)), Measured: SecondsOf(measured), Protocol: t.Protocol,
		Latency:        LatencyOf(t.Latency, t.Censored),
		ServiceTime:    LatencyOf(t.ServiceTime, Span{}),
		FailureLatency: LatencyOf(t.FailureLatency, Span{}),
		Histogram:      barsOf(t.Latency),
		Statuses:       map[int]int64{},
		Failures:       map[Failure]int64{},
		Stream:         streamOf(&t.Stream, measured),
		Traffic:        t.Traffic,
		Phases:         Phases{phaseOf(t.DNS), phaseOf(t.Connect), phaseOf(t.TLS), phaseOf(t.FirstByte), phaseOf(t.Download)},
		ServerTiming:   map[string]Phase{},
		Slowest:        slices.Clone(t.Slowest),
		Errors:         slices.Clone(t.Errors),
		Generator:      Generator{Users: t.Users, Lateness: LatencyOf(t.Lateness, Span{}), Shortages: maps.Clone(t.Shortages)},
	}
	if s.Load.Rate > 0 {
		run.RateMet = new(s.RateMet())
	}
	maps.Copy(run.Statuses, t.Statuses)
	maps.Copy(run.Failures, t.Failures)
	for name, span := range t.ServerTiming {
		run.ServerTiming[name] = phaseOf(span)
	}
	if t.CPUAvailable > 0 {
		run.Generator.CPUPct = new(math.Round(min(1000*float64(t.CPU)/float64(t.CPUAvailable), 1000)) / 10)
	}
	return run
}

// barsOf divides h's range into rows of equal ratio, so that a long tail does
// not squeeze the bulk into one row.
func barsOf(h Histogram) []Bar {
	const mostRows, leastRatio = 10, 1.012
	span := h.Span()
	if span.Count == 0 {
		return nil
	}
	low := max(span.Min, time.Microsecond)
	spread := math.Max(float64(span.Max)/float64(low), 1)
	rows := int(min(max(math.Log(spread)/math.Log(leastRatio), 1), mostRows, float64(span.Count)))
	edge := func(row int) time.Duration {
		return time.Duration(float64(low) * math.Pow(spread, float64(row+1)/float64(rows)))
	}
	bars := make([]Bar, rows)
	for row := range bars {
		bars[row].UpTo = Millis(edge(row))
	}
	row := 0
	for value, count := range h.Buckets() {
		for row < rows-1 && value > edge(row) {
			row++
		}
		bars[row].Count += count
	}
	return bars
}

// PerSecond is a rate, and zero over no time.
func PerSecond(count int64, over time.Duration) float64 {
	if over <= 0 {
		return 0
	}
	return float64(count) / over.Seconds()
}

// Millis converts d for display.
func Millis(d time.Duration) float64 { return Round(float64(d) / float64(time.Millisecond)) }

// Round keeps five significant digits, which is more than any measurement has.
func Round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 5, 64), 64) // parses what it just printed
	return rounded
}
