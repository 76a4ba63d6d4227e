package experiment

import (
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
)

func TestIntervalsWaitForASilentWorkerAndGetItsReports(t *testing.T) {
	var w workers
	var stored []result.Interval
	take := func(start, width time.Duration, sent int64, from result.WorkerTally) {
		reading := &load.Reading{Workers: []result.WorkerTally{from}}
		w.add(&result.Segment{}, reading)
		stored = append(stored, w.settle(result.Interval{Start: start, Width: width, Counts: result.Counts{Sent: sent}}, isLate(reading))...)
	}
	for n := range 3 {
		take(time.Duration(n)*load.Tick, load.Tick, 1, result.WorkerTally{Name: "b", Silent: true})
	}
	for n := range 3 {
		take(time.Duration(n)*load.Tick+load.Tick/2, 0, 10*int64(n), result.WorkerTally{Name: "b", Late: true})
	}
	var r result.Result
	if w.describe(&r); len(stored) > 0 || !r.Workers[0].Silent {
		t.Fatalf("%+v is stored, with %+v", stored, r.Workers)
	}
	take(3*load.Tick, load.Tick, 31, result.WorkerTally{Name: "b"})
	for n, i := range stored {
		if i.Sent != 10*int64(n)+1 || i.Width != load.Tick {
			t.Errorf("interval %d is %+v", n, i)
		}
	}
	if w.describe(&r); len(stored) != 4 || r.Workers[0].Silent {
		t.Errorf("%d are stored, with %+v", len(stored), r.Workers)
	}
}

func TestAWorkerKeepsTheLimitOfOneSegment(t *testing.T) {
	var w workers
	for _, cpu := range []time.Duration{0, time.Second, 0} {
		w.add(&result.Segment{}, &load.Reading{Workers: []result.WorkerTally{{Name: "a", Tally: result.Tally{CPU: cpu, CPUAvailable: time.Second}}}})
		w.endSegment(time.Second)
	}
	var r result.Result
	if w.describe(&r); r.Workers[0].Limit == "" {
		t.Errorf("it is %+v", r.Workers)
	}
}

func TestLostWorkersAreListedEvenWithoutFigures(t *testing.T) {
	var w workers
	w.add(&result.Segment{}, &load.Reading{Lost: []result.Loss{{Worker: "early", SharePct: 50}}})
	w.add(&result.Segment{}, &load.Reading{Workers: []result.WorkerTally{{Name: "late"}}})
	w.tornDown(&load.Reading{Lost: []result.Loss{{Worker: "late"}, {Worker: "late"}}})
	var r result.Result
	if w.describe(&r); len(r.Workers) != 2 || !r.Workers[0].Lost || !r.Workers[1].Lost || r.Missing.SharePct != 50 || len(r.Notes) != 1 {
		t.Errorf("they are %+v, with %+v and %q", r.Workers, r.Missing, r.Notes)
	}
}
