package compare_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"perflab/analysis/compare"
	"perflab/analysis/result"
)

// moment is all that a simulated server may depend on. Times are in seconds.
type moment struct {
	candidate bool
	now       float64
	// unbroken is how long this side has had load without a pause.
	unbroken float64
	// afterCandidate says that the block before this one was the candidate's.
	afterCandidate bool
}

// world runs closed-loop load against simulated servers, on a clock of its own.
type world struct {
	random *rand.Rand
	users  int
	// latency is in seconds. A negative one is a 503 after that long.
	latency func(w *world, m moment) float64
	// workers is each side's pool, or zero for none.
	workers map[result.Side]int

	now, since float64
	last       result.Side
	wander     []float64
	meters     [2]result.Meter
}

func newWorld(seed int, users int, latency func(*world, moment) float64) *world {
	return &world{random: rand.New(rand.NewPCG(uint64(seed), 4)), users: users, latency: latency}
}

// drift wanders within 30% of one, to a new level every second or two.
func (w *world) drift(now float64) float64 {
	const step = 1.5
	i, within := math.Modf(now / step)
	for len(w.wander) < int(i)+2 {
		w.wander = append(w.wander, 0.7+0.6*w.random.Float64())
	}
	return w.wander[int(i)]*(1-within) + w.wander[int(i)+1]*within
}

func (w *world) noise(sigma float64) float64 { return math.Exp(sigma * w.random.NormFloat64()) }

// pareto has no variance.
func (w *world) pareto() float64 { return min(math.Pow(1-w.random.Float64(), -1/1.5), 500) }

func (w *world) segment(role result.Role, side result.Side, length result.Seconds) (result.Segment, []result.Interval) {
	const tick = 0.25
	s := result.Segment{Role: role, Side: side, Load: result.Load{Users: w.users, Duration: length}}
	m := moment{candidate: side == result.Candidate, afterCandidate: w.last == result.Candidate}
	if w.last != side {
		w.since = w.now
	}
	pool := make([]float64, w.workers[side])
	free, end := make([]float64, w.users), 0.0
	var ticks [][]time.Duration
	for n := 0; slices.Min(free) < float64(length); n++ {
		user := slices.Index(free, slices.Min(free))
		sent := free[user]
		m.now, m.unbroken = w.now+sent, w.now+sent-w.since
		service := w.latency(w, m)
		free[user] = sent + math.Abs(service)
		if len(pool) > 0 {
			worker := slices.Index(pool, slices.Min(pool))
			free[user] = max(sent, pool[worker]) + service
			pool[worker] = free[user]
		}
		end = max(end, free[user])
		if s.Tally.Sent++; service < 0 {
			s.Tally.Failed++
			result.AddCount(&s.Tally.Statuses, 503, 1)
			result.AddCount(&s.Tally.Failures, result.FailStatus, 1)
			continue
		}
		s.Tally.Succeeded++
		result.AddCount(&s.Tally.Statuses, 200, 1)
		latency := result.Seconds(free[user] - sent).Duration()
		if n < w.users {
			w.meters[1].Record(latency)
		}
		for len(ticks) <= int(free[user]/tick) {
			ticks = append(ticks, nil)
		}
		ticks[int(free[user]/tick)] = append(ticks[int(free[user]/tick)], latency)
	}
	w.meters[1].DrainInto(&s.Tally.Opening)
	intervals := make([]result.Interval, len(ticks))
	for i, latencies := range ticks {
		for _, latency := range latencies {
			w.meters[0].Record(latency)
		}
		intervals[i] = result.Interval{Role: role, Width: result.Seconds(min(tick, end-float64(i)*tick)).Duration(), Counts: result.Counts{Succeeded: int64(len(latencies))}}
		w.meters[0].DrainInto(&intervals[i].Latency)
		s.Tally.Latency.Merge(intervals[i].Latency)
	}
	s.Measured = result.Seconds(end).Duration()
	w.now, w.last = w.now+end, side
	return s, intervals
}

func (w *world) trial(perSide result.Seconds) *compare.Trial {
	t := compare.NewTrial("a", "b")
	for role, length, more := result.RoleWarmUp, result.Seconds(0.2), true; more; role, length, more = t.Next(result.Load{Duration: perSide}) {
		first := result.Sides[w.random.IntN(2)]
		for _, side := range []result.Side{first, first.Other()} {
			segment, intervals := w.segment(role, side, length)
			t.Add(&segment, intervals, true)
		}
	}
	return t
}

func (w *world) compare(perSide result.Seconds) compare.Outcome {
	rule := compare.DefaultRule
	rule.FailOnRegression = true
	return w.trial(perSide).Conclude(rule, perSide, false)
}

// run is a stored run of one side.
func (w *world) run(side result.Side, length result.Seconds) result.Record {
	segment, intervals := w.segment(result.RoleMeasured, side, length)
	segment.Side = ""
	r := result.Result{Header: result.Header{ID: string(side), Status: result.Completed}, Asked: result.Asked{Load: new(segment.Load)}}
	return result.Record{Result: r, Segments: []result.Segment{segment}, Intervals: intervals}
}

// by is factor for the candidate, and one for the baseline.
func (m moment) by(factor float64) float64 {
	if m.candidate {
		return factor
	}
	return 1
}
