package result

// Record is a result with all that was measured for it.
type Record struct {
	Result    Result     `json:"result"`
	Segments  []Segment  `json:"segments"`
	Intervals []Interval `json:"intervals"`
	// Recording is empty unless the target was profiled.
	Recording Packed `json:"recording,omitempty"`
}

// Totals merges the segments of one side that count. A run's have no side.
func (r Record) Totals(side Side) Segment {
	total := Segment{Role: RoleMeasured, Side: side}
	for i := range r.Segments {
		if s := &r.Segments[i]; s.Side == side && s.Role.Counts() {
			total.Merge(s)
		}
	}
	return total
}

// Merge adds the time and the totals of other, which had the same load.
func (s *Segment) Merge(other *Segment) {
	planned := s.Load.Duration + other.Load.Duration
	s.Load, s.Measured, s.Overrun = other.Load, s.Measured+other.Measured, s.Overrun+other.Overrun
	s.Load.Duration = planned
	s.Tally.Merge(&other.Tally)
	s.Usage.Merge(other.Usage)
	s.Effort.Add(other.Effort, 1)
}

// Steady is the latency of all requests but each user's first. Those start
// together on an idle server, and meet a shorter queue than the load keeps up.
// Where there are no others, it is theirs.
func (t *Tally) Steady() Histogram {
	all, opening := t.Latency, t.Opening
	if opening.span.Count == 0 || opening.span.Count >= all.span.Count {
		return all
	}
	left := map[int64]int64{}
	for value, count := range opening.Buckets() {
		left[int64(value)] = count
	}
	steady := Histogram{span: all.span}
	steady.span.Count, steady.span.Sum = all.span.Count-opening.span.Count, all.span.Sum-opening.span.Sum
	steady.prepare(totalDigits)
	for value, count := range all.Buckets() {
		if count -= left[int64(value)]; count > 0 {
			_ = steady.buckets.RecordValues(int64(value), count) // it came from the same range
		}
	}
	return steady
}
