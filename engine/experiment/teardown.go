package experiment

import (
	"slices"

	"perflab/analysis/result"
)

// tearDown ends the plan of one side. What that and the warm-up have sent beside the load is added to the side's last
// segment that counts, so that its totals hold every such request. It returns those totals' figures by step.
func (s *sequence) tearDown(w *watchdog, side result.Side) result.Breakdown {
	if w.target.Plan.Name == "" {
		return result.Breakdown{}
	}
	apart, last := s.workers.tornDown(w.target.Runner.Finish()).Tally.Steps, -1
	for i, segment := range s.segments {
		if segment.Side == side && segment.Role.Counts() {
			last = i
		} else if segment.Side == side {
			apart = result.MergeSteps(apart, slices.DeleteFunc(slices.Clone(segment.Tally.Steps), func(t result.StepTally) bool { return t.Part == "" }))
		}
	}
	if last < 0 {
		return result.BreakdownOf(&result.Segment{Tally: result.Tally{Steps: apart}})
	}
	t := &s.segments[last].Tally
	t.Steps = result.MergeSteps(result.MergeSteps(nil, t.Steps), apart) // the journal may hold the old ones
	s.journal.AddSegment(s.segments[last])
	return result.BreakdownOf(new(s.record(result.Result{}).Totals(side)))
}
