package fleet

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
)

func TestThePartsOfALoadAddUpExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		whole := result.Load{Users: 1 + random.IntN(40), Requests: random.Int64N(2) * (1 + random.Int64N(1<<random.IntN(50))), Rate: float64(random.IntN(2) * random.IntN(5000))}
		workers := 1 + random.IntN(12)
		var sum result.Load
		var shares float64
		for i := range workers {
			part, share := Divide(whole, load.Share{Index: i, Of: workers}, whole.Users%2 == 0)
			// A part without requests would send without end.
			if (part.Users == 0) != (share == 0) || part.Users > 0 && (part.Requests == 0) != (whole.Requests == 0) {
				t.Fatalf("worker %d of %d gets %+v of %+v", i, workers, part, whole)
			}
			sum.Users, sum.Requests, sum.Rate, shares = sum.Users+part.Users, sum.Requests+part.Requests, sum.Rate+part.Rate, shares+share
		}
		if sum.Users != whole.Users || sum.Requests != whole.Requests || math.Abs(sum.Rate-whole.Rate) > 1e-9 || math.Abs(shares-1) > 1e-9 {
			t.Fatalf("%d workers get %+v of %+v", workers, sum, whole)
		}
	}
}

// The workers differ in speed and in their clocks, and their reports come interleaved at random, some of them twice.
func TestMergedPercentilesAreThoseOfAllSamples(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		workers := 1 + random.IntN(6)
		f := &Fleet{}
		var everything, own result.Meter
		queues := make([][]report, workers)
		for w := range queues {
			f.members = append(f.members, &member{})
			clock, typical := time.Now().Add(time.Duration(random.NormFloat64()*float64(time.Hour))), math.Exp(9+8*random.Float64())
			var until time.Duration
			for range 1 + random.IntN(8) {
				reading := &load.Reading{Start: clock.Add(until), Width: time.Duration((0.1 + 2*random.Float64()) * float64(load.Tick))}
				for range random.IntN(300) {
					latency := time.Duration(typical * math.Exp(random.NormFloat64()))
					everything.Record(latency)
					own.Record(latency)
					reading.Tally.Sent++
				}
				own.DrainInto(&reading.Tally.Latency)
				until += reading.Width
				next := reportOf(1, reading, until)
				next.Worker, next.Number = w, len(queues[w])+1
				queues[w] = append(queues[w], next)
			}
		}

		var merged result.Tally
		var end time.Time
		r := f.newRound(func(reading *load.Reading) {
			if !end.IsZero() && !reading.Start.Equal(end) {
				t.Errorf("seed %d: a reading starts %v after the end of the last", seed, reading.Start.Sub(end))
			}
			end = reading.Start.Add(reading.Width)
			merged.Merge(&reading.Tally)
		}, func(load.Share) float64 { return 1 })
		r.started = time.Now()
		for r.anyAtWork(func(*part) bool { return true }) {
			if w := random.IntN(workers); len(queues[w]) == 0 {
				r.parts[w].done = true
			} else {
				var sent report
				if err := json.Unmarshal(encode(queues[w][0]), &sent); err != nil {
					t.Fatal(err)
				}
				if r.take(sent); random.IntN(3) > 0 {
					queues[w] = queues[w][1:]
				}
			}
			r.emitWhole()
		}

		var want result.Histogram
		everything.DrainInto(&want)
		if merged.Sent != want.Span().Count || merged.Latency.Span() != want.Span() {
			t.Errorf("seed %d: %d sent with %+v, want %+v", seed, merged.Sent, merged.Latency.Span(), want.Span())
		}
		for _, q := range []float64{0.01, 0.5, 0.9, 0.95, 0.99, 0.999} {
			if got := merged.Latency.Quantile(q); got != want.Quantile(q) {
				t.Errorf("seed %d: the quantile %g is %v, want %v", seed, q, got, want.Quantile(q))
			}
		}
	}
}

func TestASilenceNeedsEveryWorkerToHearNothing(t *testing.T) {
	var silences result.Histogram
	m := merger{emit: func(r *load.Reading) { silences.Merge(r.Tally.Silences) }}
	// Each hears a reply every 16 ms, in turn, and neither does from 56 to 120 ms.
	for w, heard := range []load.Heard{{1, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, {0, 1, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1}} {
		m.add("", report{Worker: w, Reading: &load.Reading{Width: load.Tick, Heard: heard}, Until: load.Tick}, 0, time.Now())
	}
	if m.next(time.Now(), nil); silences.Span().Count != 1 || silences.Span().Max != 64*time.Millisecond {
		t.Errorf("the silences are %+v", silences.Span())
	}
}
