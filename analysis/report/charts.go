package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"perflab/analysis/result"
)

type point struct{ x, y float64 }

type line struct {
	name   string
	points []point
}

type tick struct {
	at    float64
	label string
}

// chart is lines over an axis with given ticks. The other axis starts at zero.
type chart struct {
	title  string
	lines  []line
	xTicks []tick
	xMax   float64
	format func(float64) string
}

// chartsOf leaves out the charts that have nothing to show.
func chartsOf(record result.Record) []chart {
	sides := []result.Side{""}
	if record.Result.Kind == result.KindComparison {
		sides = result.Sides[:]
	}
	curve := chart{title: "Latency by percentile", format: result.FormatMillis}
	var slowest time.Duration
	for _, side := range sides {
		total := record.Totals(side)
		latency := total.Tally.Latency
		if side != "" && record.Result.Load != nil {
			latency = total.Tally.Steady()
		}
		curve.add(string(side), percentileCurve(latency))
		slowest = max(slowest, latency.Span().Mean())
	}
	for nines, label := range []string{"0", "p90", "p99", "p99.9", "p99.99", "p99.999"} {
		curve.xTicks = append(curve.xTicks, tick{float64(nines), label})
	}
	if curve.xMax < 4.5 {
		curve.xTicks[0] = tick{math.Log10(2), "p50"}
	}

	intervals := ForCharts(record, slowest)
	throughput := chart{title: "Throughput over time", format: result.MetricRPS.Format}
	latency := chart{title: "Latency over time", format: result.FormatMillis}
	for _, side := range sides {
		throughput.add(string(side), overTime(intervals, side, func(i result.Interval) (float64, bool) { return i.RPS(), true }))
	}
	if len(sides) == 1 {
		for _, percent := range []int{50, 95, 99} {
			latency.add("p"+strconv.Itoa(percent), overTime(intervals, "", func(i result.Interval) (float64, bool) {
				return result.Millis(i.Latency.Quantile(float64(percent) / 100)), i.Latency.Span().Count > 0
			}))
		}
		if slices.ContainsFunc(intervals, func(i result.Interval) bool { return i.Failed > 0 }) {
			throughput.lines[0].name = "succeeded"
			throughput.add("failed", overTime(intervals, "", func(i result.Interval) (float64, bool) { return result.PerSecond(i.Failed, i.Width), true }))
		}
	} else {
		latency.title = "Mean latency over time"
		for _, side := range sides {
			latency.add(string(side), overTime(intervals, side, func(i result.Interval) (float64, bool) {
				return result.Millis(i.Latency.Span().Mean()), i.Latency.Span().Count > 0
			}))
		}
	}
	cpu, memory := chart{title: "The server's busy cores", format: result.FormatNumber}, chart{title: "The server's memory", format: result.FormatBytes}
	if len(sides) == 1 {
		cpu.add("", overTime(intervals, "", func(i result.Interval) (float64, bool) { return i.Usage.Cores(), i.Usage.Watched > 0 }))
		memory.add("", overTime(intervals, "", func(i result.Interval) (float64, bool) { return float64(i.Usage.Memory), i.Usage.Memory > 0 }))
	}
	for _, c := range []*chart{&throughput, &latency, &cpu, &memory} {
		for _, at := range roundSteps(0, c.xMax) {
			c.xTicks = append(c.xTicks, tick{at, result.FormatSeconds(result.Seconds(at))})
		}
	}
	charts := []chart{curve, throughput, latency, cpu, memory}
	if len(record.Result.Curve) > 0 {
		charts = append(loadCharts(record.Result), charts[1:]...) // percentiles over several loads mean nothing
	}
	return slices.DeleteFunc(charts, func(c chart) bool { return c.xMax <= 0 })
}

// loadCharts draw throughput and latency against users, which double from step to step, or against the rate.
func loadCharts(r result.Result) []chart {
	byRate := r.Kind == result.KindCapacity
	steps := slices.DeleteFunc(slices.Clone(r.Curve), func(s result.Step) bool {
		return s.Role != result.RoleMeasured || byRate && s.Rate == 0 || s.P50 == nil || s.P99 == nil
	})
	slices.SortStableFunc(steps, func(a, b result.Step) int { return cmp.Compare(a.Rate, b.Rate) })
	var rps, p50, p99 []point
	var ticks []tick
	for _, s := range steps {
		x := s.Rate
		if !byRate {
			x = math.Log2(float64(max(s.Users, 1)))
			ticks = append(ticks, tick{x, strconv.Itoa(s.Users)})
		}
		rps, p50, p99 = append(rps, point{x, s.RPS}), append(p50, point{x, *s.P50}), append(p99, point{x, *s.P99})
	}
	against := map[bool]string{true: " against the rate", false: " against users"}[byRate]
	throughput, latency := chart{title: "Throughput" + against, format: result.MetricRPS.Format}, chart{title: "Latency" + against, format: result.FormatMillis}
	throughput.add("", rps)
	latency.add("p50", p50)
	latency.add("p99", p99)
	if byRate {
		for _, at := range roundSteps(0, latency.xMax) {
			ticks = append(ticks, tick{at, result.MetricRPS.Format(at)})
		}
	}
	throughput.xTicks, latency.xTicks = ticks, ticks
	return []chart{throughput, latency}
}

func (c *chart) add(name string, points []point) {
	c.lines = append(c.lines, line{name, points})
	for _, p := range points {
		c.xMax = max(c.xMax, p.x)
	}
}

// percentileCurve has the number of nines on its axis, as far as the samples reach.
func percentileCurve(h result.Histogram) (points []point) {
	const steps, mostNines = 120, 5
	count := h.Span().Count
	for step := 0; step <= steps && count > 0; step++ {
		nines := min(math.Log10(float64(max(count, 10))), mostNines) * float64(step) / steps
		points = append(points, point{nines, result.Millis(h.Quantile(1 - math.Pow(10, -nines)))})
	}
	return points
}

// ForCharts merges the measured intervals until each is long against the
// latency and against a pixel. A short block of a comparison becomes one point.
func ForCharts(record result.Record, latency time.Duration) []result.Interval {
	const mostPoints, leastPoints = 240, 10
	intervals := slices.DeleteFunc(slices.Clone(record.Intervals), func(i result.Interval) bool {
		return i.Role == result.RoleWarmUp || i.Role == result.RoleProbe || i.Width <= 0
	})
	if len(intervals) == 0 {
		return nil
	}
	length := intervals[len(intervals)-1].Start - intervals[0].Start
	width := max(length/mostPoints, min(4*latency, length/leastPoints))
	paired := record.Result.Kind == result.KindComparison && record.Result.Load != nil
	var merged []result.Interval
	for n, i := range intervals {
		last := len(merged) - 1
		// A sliver at the end of a segment has no rate of its own.
		sliver := (n+1 == len(intervals) || intervals[n+1].Segment != i.Segment) && last >= 0 && i.Width < merged[last].Width/2
		if last >= 0 && merged[last].Segment == i.Segment && (merged[last].Width < width || sliver || paired && i.Role == result.RoleMeasured) {
			merged[last].Merge(i)
			continue
		}
		i.Latency = i.Latency.Coarse()
		merged = append(merged, i)
	}
	return merged
}

func overTime(intervals []result.Interval, side result.Side, value func(result.Interval) (float64, bool)) (points []point) {
	for _, i := range intervals {
		if y, known := value(i); known && i.Side == side {
			points = append(points, point{(i.Start + i.Width/2 - intervals[0].Start).Seconds(), y})
		}
	}
	return points
}

// roundSteps gives about five multiples of 1, 2 or 5 times a power of ten, the first at or below low and the last at or above high.
func roundSteps(low, high float64) (steps []float64) {
	if !(high-low > 1e-9 && high-low < 1e18) {
		return []float64{0, 1}
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 5 {
			step *= factor
		}
	}
	for n := math.Floor(low / step); len(steps) == 0 || steps[len(steps)-1] < high; n++ {
		steps = append(steps, n*step)
	}
	return steps
}
