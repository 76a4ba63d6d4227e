package fleet

import (
	"slices"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
	"perflab/engine/wire"
)

// stage plays the workers of a fleet that has no link.
type stage struct {
	*round
	readings []*load.Reading
}

func newStage(names ...string) *stage {
	f := &Fleet{}
	for _, name := range names {
		f.members = append(f.members, &member{presence: presence{Name: name}})
	}
	s := &stage{round: &round{fleet: f}}
	s.begin(len(names))
	return s
}

func (s *stage) begin(users int) {
	s.round = s.fleet.newRound(func(r *load.Reading) { s.readings = append(s.readings, r) }, func(share load.Share) float64 {
		_, part := Divide(result.Load{Users: users}, share, false)
		return part
	})
	s.started = time.Now()
}

func (s *stage) say(worker int, r report) {
	r.Worker, r.Round, r.Number = worker, s.fleet.round, r.Number+s.fleet.members[worker].reported+1
	s.take(r)
	s.emitWhole()
}

// send reports one request in the nth tick.
func (s *stage) send(worker, n int) {
	s.say(worker, report{Until: time.Duration(n) * load.Tick, Reading: &load.Reading{Width: load.Tick, Tally: result.Tally{Counts: result.Counts{Sent: 1}}}})
}

func (s *stage) givenUp() []int {
	if all := s.fleet.givenUp.Load(); all != nil {
		return *all
	}
	return nil
}

func TestTheFiguresGoOnWithoutASilentWorker(t *testing.T) {
	const ticks = 12
	s := newStage("a", "b")
	for n := 1; n <= ticks; n++ {
		s.send(0, n)
		s.listened(true)
	}
	if len(s.readings) != ticks || !slices.ContainsFunc(s.readings[0].Workers, func(w result.WorkerTally) bool { return w.Name == "b" && w.Silent }) {
		t.Fatalf("%d readings came", len(s.readings))
	}
	for n := 1; n <= ticks; n++ {
		s.send(1, n)
		if late, own := s.readings[len(s.readings)-1], s.readings[n-1]; !late.Workers[0].Late || late.Width != 0 || late.Tally.Sent != 1 || late.Start.Sub(own.Start) != load.Tick/2 {
			t.Errorf("the late reading %d starts %v after its slot, and is %v wide", n, late.Start.Sub(own.Start), late.Width)
		}
	}
	s.send(0, ticks+1)
	if s.send(1, ticks+1); len(s.readings) != 2*ticks+1 || s.readings[2*ticks].Tally.Sent != 2 || s.merger.open || s.givenUp() != nil {
		t.Errorf("%d readings came in all", len(s.readings))
	}
}

func TestAWorkerThatGoesWithoutWorkIsMissedOnceItHasSome(t *testing.T) {
	for name, goes := range map[string]func(*stage){
		"idle": func(s *stage) { s.begin(1); s.say(1, report{Gone: "it was shut down"}) },
		"done": func(s *stage) { s.say(1, report{Outcome: &load.Outcome{}}); s.say(1, report{Gone: "it was shut down"}) },
		"dead": func(s *stage) {
			for s.begin(1); s.fleet.members[1].gone == ""; s.listened(true) {
				s.say(0, report{})
			}
		},
	} {
		s := newStage("a", "b")
		if goes(s); len(s.merger.losses) > 0 {
			t.Errorf("%s: no load is missing yet, and it says %+v", name, s.merger.losses)
		}
		s.begin(4)
		if s.send(0, 1); len(s.readings) != 1 || len(s.readings[0].Lost) != 1 || s.readings[0].Lost[0].SharePct != 50 || !slices.Equal(s.givenUp(), []int{1}) {
			t.Errorf("%s: the readings are %+v", name, s.readings)
		}
	}
}

func TestAReportThatNeverArrivesIsALoss(t *testing.T) {
	s := newStage("a", "b")
	s.send(1, 1)
	if s.say(1, report{Number: 1}); len(s.merger.losses) != 1 || s.merger.losses[0].From != 0.25 || !slices.Equal(s.givenUp(), []int{1}) {
		t.Errorf("the losses are %+v", s.merger.losses)
	}
}

func TestAWorkerThatIsGivenUpLeaves(t *testing.T) {
	j := &job{worker: &Worker{Patience: Patience{Coordinator: time.Hour}}, outbox: &outbox{queue: make(chan [2]string, 1)}}
	j.heard.Store(int64(wire.Now()))
	j.givenUp.Store(true)
	if gone := j.obey(t.Context(), nil); gone != "the coordinator had given it up" {
		t.Errorf("it left since %q", gone)
	}
}

func TestAWorkerThatWasPausedIsMissedFromThen(t *testing.T) {
	s := newStage("a", "b")
	s.send(1, 1)
	s.say(1, report{Until: 9 * time.Second, Reading: &load.Reading{Width: 9*time.Second - load.Tick}})
	if s.say(1, report{Gone: "it heard nothing"}); len(s.merger.losses) != 1 || s.merger.losses[0].From != 0.25 {
		t.Errorf("the losses are %+v", s.merger.losses)
	}
}
