package result

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Bounds on what a Tally keeps, however long the run.
const (
	SlowSamples   = 3
	FailedSamples = 5
	ServerTimings = 8
)

// Counts says what became of requests. Each is counted once, when it ends, so
// Sent is always the sum of the three that follow it.
type Counts struct {
	Sent       int64 `json:"sent"`
	Succeeded  int64 `json:"succeeded"`
	Failed     int64 `json:"failed"`
	Unfinished int64 `json:"unfinished"`
	NotSent    int64 `json:"not_sent"`
}

// Merge adds other.
func (c *Counts) Merge(other Counts) {
	c.Sent += other.Sent
	c.Succeeded += other.Succeeded
	c.Failed += other.Failed
	c.Unfinished += other.Unfinished
	c.NotSent += other.NotSent
}

// ErrorPct is the share of sent requests that failed.
func (c Counts) ErrorPct() float64 {
	if c.Sent == 0 {
		return 0
	}
	return 100 * float64(c.Failed) / float64(c.Sent)
}

// Traffic counts what the requests caused on the wire. Bytes are HTTP's own,
// before any decoding and without TLS.
type Traffic struct {
	BytesIn     int64 `json:"bytes_in"`
	BytesOut    int64 `json:"bytes_out"`
	Connections int64 `json:"connections"`
	// Reconnects are the connections that replaced an earlier one.
	Reconnects int64 `json:"reconnects"`
	// Replayed and Followed are requests that the server may see on top of Sent.
	Replayed int64 `json:"replayed"`
	Followed int64 `json:"redirects_followed,omitempty"`
}

// Merge adds other.
func (t *Traffic) Merge(other Traffic) {
	t.BytesIn += other.BytesIn
	t.BytesOut += other.BytesOut
	t.Connections += other.Connections
	t.Reconnects += other.Reconnects
	t.Replayed += other.Replayed
	t.Followed += other.Followed
}

// Sample is one request, kept as an example.
type Sample struct {
	Time    time.Time `json:"time"`
	Step    string    `json:"step,omitempty"`
	Latency float64   `json:"latency_ms"`
	Status  int       `json:"status,omitempty"`
	Failure Failure   `json:"error,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	TraceID string    `json:"trace_id,omitempty"`
	Body    string    `json:"body,omitempty"`
}

// String says why the request failed.
func (s Sample) String() string {
	text := cmp.Or(s.Detail, string(s.Failure))
	if s.Failure == FailStatus {
		text = "unexpected status " + strconv.Itoa(s.Status)
	}
	if body := strings.Join(strings.Fields(s.Body), " "); body != "" {
		text += " " + strconv.Quote(body)
	}
	return text
}

// Sighting counts a kind of reply and keeps one example of it.
type Sighting struct {
	Count   int64  `json:"count"`
	Example string `json:"example,omitempty"`
}

// Merge adds other.
func (s *Sighting) Merge(other Sighting) {
	s.Count += other.Count
	s.Example = cmp.Or(s.Example, other.Example)
}

// Tally is all that was measured in a stretch of time. Tallies merge without
// loss, across time, shards and machines.
type Tally struct {
	Counts
	Traffic
	Statuses map[int]int64     `json:"statuses,omitempty"`
	Failures map[Failure]int64 `json:"failures,omitempty"`
	// Shortages counts the requests that a limit of this machine kept back.
	Shortages map[Failure]int64 `json:"shortages,omitempty"`
	// Throttled counts the requests that waited for Load.RateCap.
	Throttled int64  `json:"throttled,omitempty"`
	Protocol  string `json:"protocol,omitempty"`

	// Latency holds successes, and timeouts and unfinished requests at their
	// age. Censored describes the last two, whose true latency is unknown.
	Latency        Histogram `json:"latency"`
	Censored       Span      `json:"censored"`
	FailureLatency Histogram `json:"failure_latency"`
	// Opening is the part of Latency that is each user's first request. A fixed rate has none.
	Opening Histogram `json:"opening"`
	// Silences holds the times of 10 ms or more between one reply and the next, over all users.
	Silences Histogram `json:"silences"`
	// ServiceTime and Lateness are measured under a fixed rate only.
	ServiceTime Histogram `json:"service_time"`
	Lateness    Histogram `json:"lateness"`

	DNS          Span            `json:"dns"`
	Connect      Span            `json:"connect"`
	TLS          Span            `json:"tls"`
	FirstByte    Span            `json:"first_byte"`
	Download     Span            `json:"download"`
	ServerTiming map[string]Span `json:"server_timing,omitempty"`
	// BodyBytes sums the bodies of successes.
	BodyBytes int64 `json:"body_bytes"`

	// Steps also has those that set up and tear down, which no other count includes.
	Steps      []StepTally `json:"steps,omitempty"`
	Iterations Iterations  `json:"iterations,omitzero"`
	Stream     StreamTally `json:"stream,omitzero"`

	Redirects Sighting `json:"redirects"`
	CacheHits Sighting `json:"cache_hits"`
	Slowest   []Sample `json:"slowest,omitempty"`
	Errors    []Sample `json:"errors,omitempty"`

	// CPU is what the generator used of the CPUAvailable to it.
	CPU          time.Duration `json:"cpu"`
	CPUAvailable time.Duration `json:"cpu_available"`
	Users        int           `json:"users"`
}

// Merge adds other, and keeps no reference into it.
func (t *Tally) Merge(other *Tally) {
	t.Counts.Merge(other.Counts)
	t.Traffic.Merge(other.Traffic)
	addCounts(&t.Statuses, other.Statuses)
	addCounts(&t.Failures, other.Failures)
	addCounts(&t.Shortages, other.Shortages)
	t.Throttled += other.Throttled
	t.Protocol = cmp.Or(t.Protocol, other.Protocol)

	t.Latency.Merge(other.Latency)
	t.Censored.Merge(other.Censored)
	t.FailureLatency.Merge(other.FailureLatency)
	t.Opening.Merge(other.Opening)
	t.Silences.Merge(other.Silences)
	t.ServiceTime.Merge(other.ServiceTime)
	t.Lateness.Merge(other.Lateness)

	t.DNS.Merge(other.DNS)
	t.Connect.Merge(other.Connect)
	t.TLS.Merge(other.TLS)
	t.FirstByte.Merge(other.FirstByte)
	t.Download.Merge(other.Download)
	for _, name := range slices.Sorted(maps.Keys(other.ServerTiming)) { // which names find room must not be left to chance
		t.AddServerTiming(name, other.ServerTiming[name])
	}
	t.BodyBytes += other.BodyBytes

	t.Steps = MergeSteps(t.Steps, other.Steps)
	t.Iterations = Iterations{t.Iterations.Succeeded + other.Iterations.Succeeded, t.Iterations.Failed + other.Iterations.Failed}
	t.Stream.Events += other.Stream.Events
	t.Stream.First.Merge(other.Stream.First)
	t.Stream.Gaps.Merge(other.Stream.Gaps)

	t.Redirects.Merge(other.Redirects)
	t.CacheHits.Merge(other.CacheHits)
	for _, sample := range other.Slowest {
		t.AddSlow(sample)
	}
	for _, sample := range other.Errors {
		if t.WantsError(sample.Failure, sample.Status) {
			t.Errors = append(t.Errors, sample)
		}
	}

	t.CPU += other.CPU
	t.CPUAvailable += other.CPUAvailable
	t.Users = max(t.Users, other.Users)
}

// AddServerTiming counts a Server-Timing metric, unless too many names are known.
func (t *Tally) AddServerTiming(name string, span Span) {
	sum, known := t.ServerTiming[name]
	if !known && len(t.ServerTiming) >= ServerTimings {
		return
	}
	if t.ServerTiming == nil {
		t.ServerTiming = map[string]Span{}
	}
	sum.Merge(span)
	t.ServerTiming[name] = sum
}

// AddSlow keeps sample if it is among the slowest.
func (t *Tally) AddSlow(sample Sample) {
	t.Slowest = append(t.Slowest, sample)
	slices.SortStableFunc(t.Slowest, func(a, b Sample) int { return cmp.Compare(b.Latency, a.Latency) })
	t.Slowest = t.Slowest[:min(len(t.Slowest), SlowSamples)]
}

// WantsError reports whether there is room for, and still no example of, this kind of failure.
func (t *Tally) WantsError(failure Failure, status int) bool {
	return len(t.Errors) < FailedSamples &&
		!slices.ContainsFunc(t.Errors, func(s Sample) bool { return s.Failure == failure && s.Status == status })
}

// AddCount adds n to a map of counts, which it makes if need be.
func AddCount[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

func addCounts[K comparable](into *map[K]int64, from map[K]int64) {
	for key, n := range from {
		AddCount(into, key, n)
	}
}

// ByCount orders a map's keys, the most frequent first.
func ByCount[K cmp.Ordered](counts map[K]int64) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
