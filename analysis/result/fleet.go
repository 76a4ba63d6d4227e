package result

import (
	"math"
	"slices"
	"time"
)

// WorkerTally is the part of a Tally that tells one worker from another.
type WorkerTally struct {
	Name string
	// Tally has only the counts, the latency at two digits, and what shows a limit of the worker itself.
	Tally Tally
	// Silent says that a reading lacks this worker, and Late that it only makes up for such a lack.
	Silent, Late bool
}

// WorkerTallyOf reduces t, and keeps no reference into it.
func WorkerTallyOf(name string, t *Tally) WorkerTally {
	w := WorkerTally{Name: name, Tally: Tally{Counts: t.Counts, Censored: t.Censored, CPU: t.CPU, CPUAvailable: t.CPUAvailable, Users: t.Users}}
	if w.Tally.Latency = t.Latency.Coarse(); t.Lateness.span.Count > 0 {
		w.Tally.Lateness = t.Lateness.Coarse()
	}
	addCounts(&w.Tally.Shortages, t.Shortages)
	return w
}

// Worker is what one machine of a fleet has sent. Its latencies are in milliseconds.
type Worker struct {
	Name string `json:"name"`
	Counts
	Users  int      `json:"peak_users"`
	P50    *float64 `json:"p50_ms,omitempty"`
	P99    *float64 `json:"p99_ms,omitempty"`
	CPUPct float64  `json:"cpu_pct"`
	// Limit says what held the worker itself back, if anything did.
	Limit string `json:"generator_limit,omitempty"`
	Lost  bool   `json:"lost,omitempty"`
	// Silent is set while a test runs: its reports are overdue, and the figures lack them.
	Silent bool `json:"silent,omitempty"`
}

// TroubledFirst orders workers by how much they need looking at: the lost, the silent, those at their limit, and the rest.
func TroubledFirst(workers []Worker) []Worker {
	rank := func(w Worker) int { return slices.Index([]bool{w.Lost, w.Silent, w.Limit != "", true}, true) }
	return slices.SortedStableFunc(slices.Values(workers), func(a, b Worker) int { return rank(a) - rank(b) })
}

// Figures summarises w, but for its Limit.
func (w *WorkerTally) Figures() Worker {
	t := &w.Tally
	figures := Worker{Name: w.Name, Counts: t.Counts, Users: t.Users, CPUPct: math.Round(min(1000*float64(t.CPU)/float64(max(t.CPUAvailable, 1)), 1000)) / 10}
	if t.Latency.span.Count > 0 {
		figures.P50, figures.P99 = new(Millis(t.Latency.Quantile(0.5))), new(Millis(t.Latency.Quantile(0.99)))
	}
	return figures
}

// Loss is a worker that has gone in the middle of a test.
type Loss struct {
	Worker string `json:"worker"`
	// SharePct is its part of the load, which is absent From that time since the start.
	SharePct float64 `json:"share_pct"`
	From     Seconds `json:"from_seconds"`
	Reason   string  `json:"reason"`
}

// Missing sums up the losses of a result.
type Missing struct {
	// SharePct is of all of them, and From that of the first.
	SharePct float64 `json:"share_pct"`
	From     Seconds `json:"from_seconds"`
	Losses   []Loss  `json:"workers"`
}

// MissingOf is nil without losses.
func MissingOf(losses []Loss) *Missing {
	if len(losses) == 0 {
		return nil
	}
	m := &Missing{From: losses[0].From, Losses: slices.Clone(losses)}
	for i, loss := range losses {
		m.SharePct, m.From, m.Losses[i].SharePct = m.SharePct+loss.SharePct, min(m.From, loss.From), Round(loss.SharePct)
	}
	m.SharePct = min(Round(m.SharePct), 100)
	return m
}

// SecondsOf rounds d for display.
func SecondsOf(d time.Duration) Seconds { return Seconds(Round(d.Seconds())) }

// shortenWorkers keeps first those that were lost or held back.
func (r *Result) shortenWorkers(most int) {
	if len(r.Workers) > most {
		r.Workers = first(TroubledFirst(r.Workers), most)
	}
	if r.Missing != nil {
		r.Missing = &Missing{r.Missing.SharePct, r.Missing.From, first(r.Missing.Losses, most)}
	}
}
