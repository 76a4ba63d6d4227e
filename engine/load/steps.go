package load

import (
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// stepMeter is a shard's count of one step, since the last take.
type stepMeter struct {
	result.StepTally
	latency result.Meter
}

func stepMeters(p *plan.Plan) (meters []stepMeter) {
	for _, step := range p.Steps {
		if p.Name != "" {
			meters = append(meters, stepMeter{result.StepTally{Name: step.Name, Part: step.Part}, result.Meter{Coarse: true}})
		}
	}
	return meters
}

// record follows the rules of the totals: a quick failure is no part of the latency.
func (m *stepMeter) record(x *wire.Exchange, latency time.Duration, unfinished bool) {
	switch m.Sent++; {
	case x.Failure == "":
		m.Succeeded++
	case unfinished:
		m.Unfinished++
		m.Censored.Add(latency)
	default:
		m.Failed++
		if result.AddCount(&m.Failures, x.Failure, 1); x.Failure != result.FailTimeout {
			return
		}
		m.Censored.Add(latency)
	}
	m.latency.Record(latency)
}

func (s *shard) recordStep(x *wire.Exchange, o *outcome, latency time.Duration) {
	switch s.steps[o.step].record(x, latency, o.unfinished); {
	case !o.last || o.unfinished:
	case o.failed:
		s.tally.Iterations.Failed++
	default:
		s.tally.Iterations.Succeeded++
	}
}

// recordChore counts a request that is no part of the load, and describes it if it failed.
func (s *shard) recordChore(x *wire.Exchange, step int, a *actor) (failure *result.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recordTraffic(x)
	m := &s.steps[step]
	if m.record(x, x.Done-x.Start, false); x.Failure != "" {
		failure = new(s.sampleOf(x, x.Done-x.Start, step, a))
		m.Error = failure
	}
	return failure
}

func (s *shard) recordEvents(e *wire.Events, arrival time.Duration) {
	s.tally.Stream.Events += e.Count
	s.firstEvent.Record(e.First - arrival)
	for _, gap := range e.Gaps {
		s.eventGaps.Record(gap)
	}
}

func (s *shard) takeSteps(t *result.Tally) {
	s.firstEvent.DrainInto(&t.Stream.First)
	s.eventGaps.DrainInto(&t.Stream.Gaps)
	tallies := make([]result.StepTally, len(s.steps))
	for i := range s.steps {
		m := &s.steps[i]
		m.latency.DrainInto(&m.Latency)
		tallies[i], m.StepTally = m.StepTally, result.StepTally{Name: m.Name, Part: m.Part}
	}
	t.Steps = result.MergeSteps(t.Steps, tallies)
}
