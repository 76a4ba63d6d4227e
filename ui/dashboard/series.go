package dashboard

import (
	"slices"
	"time"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

const (
	// labelWidth is the room beside a chart for its name and figures.
	labelWidth = 22
	// columnSpan is the most time that a column of a running test covers, so that each reading moves the chart.
	columnSpan = 250 * time.Millisecond
)

// detail is a result with its series, made ready for charts of one width away from the screen's goroutine.
type detail struct {
	result.Result
	from, to time.Duration
	// columns has the series of each side, and under "" that of all load.
	columns map[result.Side][]moment
	// latency is each side's, over the intervals that were read.
	latency map[result.Side]result.Histogram
	// step is the latest load of a test that is still trying several.
	step    moment
	swapped bool
}

// moment is one column of a chart.
type moment struct {
	result.Interval
	p50, p95, p99 float64
}

func (m *moment) add(interval result.Interval) {
	m.Width += interval.Width
	m.Counts.Merge(interval.Counts)
	m.Latency.Merge(interval.Latency)
	m.Usage.Merge(interval.Usage)
}

func (m *moment) derive() {
	m.p50, m.p95, m.p99 = result.Millis(m.Latency.Quantile(0.5)), result.Millis(m.Latency.Quantile(0.95)), result.Millis(m.Latency.Quantile(0.99))
}

func lastStep(intervals []result.Interval) (step moment) {
	for _, interval := range intervals {
		if interval.Segment == intervals[len(intervals)-1].Segment {
			step.add(interval)
		}
	}
	step.derive()
	return step
}

func (s *shared) chartColumns() int { return max(s.width-labelWidth-2, 1) }

// readDetail keeps the series of a known result that has not changed. It returns nil for a result that has gone.
func (s *shared) readDetail(id string, columns int, known *detail) *detail {
	// A prepared result is stored a moment before its arguments.
	if p := known.prepared(); p != nil && len(p.Arguments) > 0 && known.ID == id && len(known.columns[""]) == columns && s.stillWaits(id) {
		return known
	}
	r, err := s.lab.Result(id)
	if err != nil {
		return nil
	}
	if known != nil && known.ID == id && !known.Status.Active() && !known.swapped && len(known.columns[""]) == columns {
		same := *known
		same.Result = r
		return &same
	}
	newest := engine.AllIntervals
	if r.Status.Active() && r.Kind == result.KindRun {
		newest = columns
	}
	intervals, _ := s.lab.Intervals(id, newest) // without them the figures still show
	intervals = withoutSlivers(slices.DeleteFunc(intervals, func(i result.Interval) bool { return i.Role == result.RoleProbe }))
	d := &detail{Result: r, columns: map[result.Side][]moment{}, latency: map[result.Side]result.Histogram{}}
	d.setAxis(intervals, columns)
	if r.Kind != result.KindComparison {
		d.columns[""] = d.resample(intervals, columns)
		if r.Status.Active() && r.Run == nil {
			d.step = lastStep(intervals)
		}
		return d
	}
	d.columns[""] = make([]moment, columns)
	for _, side := range result.Sides {
		own := slices.DeleteFunc(slices.Clone(intervals), func(i result.Interval) bool { return i.Side != side || i.Role == result.RoleWarmUp })
		var all result.Histogram
		for _, i := range own {
			all.Merge(i.Latency)
		}
		d.columns[side], d.latency[side] = d.resample(report.ForCharts(result.Record{Result: r, Intervals: own}, all.Span().Mean()), columns), all
	}
	return d
}

// withoutSlivers merges the moment that ends a segment into the interval before it. A few replies in a millisecond are no rate.
func withoutSlivers(intervals []result.Interval) (whole []result.Interval) {
	for _, i := range intervals {
		if last := len(whole) - 1; last >= 0 && whole[last].Segment == i.Segment && i.Width < columnSpan*3/4 {
			whole[last].Merge(i)
		} else {
			whole = append(whole, i)
		}
	}
	return whole
}

// setAxis spans a result that has ended. A running one fills its planned time from the left, and a run scrolls if that is too long.
func (d *detail) setAxis(intervals []result.Interval, columns int) {
	if n := len(intervals); n > 0 {
		d.to = intervals[n-1].Start + intervals[n-1].Width
	}
	if !d.Status.Active() || d.Load == nil {
		return
	}
	planned := (d.Load.Duration + d.Load.WarmUp).Duration()
	switch d.Kind {
	case result.KindRun:
		span := time.Duration(columns) * columnSpan
		if planned > 0 {
			span = min(span, max(planned, d.to))
		}
		d.from, d.to = max(d.to-span, 0), max(d.to, span)
	case result.KindComparison:
		d.to = max(d.to, 2*planned)
	default:
		d.to = max(d.to, min(planned, 40*time.Second))
	}
}

// resample gives each column the intervals that start in it, or else the one that covers it.
func (d *detail) resample(intervals []result.Interval, columns int) []moment {
	moments := make([]moment, columns)
	column := func(at time.Duration) int {
		return int(float64(at-d.from) / float64(max(d.to-d.from, 1)) * float64(columns))
	}
	for _, interval := range intervals {
		first := column(interval.Start)
		for i := max(first, 0); i < min(max(column(interval.Start+interval.Width), first+1), columns); i++ {
			moments[i].add(interval)
		}
	}
	for i := range moments {
		moments[i].derive()
	}
	return moments
}

func valuesOf(moments []moment, value func(moment) float64) []float64 {
	values := make([]float64, len(moments))
	for i, m := range moments {
		values[i] = value(m)
	}
	return values
}
