// Package compare decides whether one side is really faster than another.
//
// Requests close in time are alike, so the unit of the statistics is never the
// request: it is a pair of blocks, a stretch of a run, or a whole run. All the
// arithmetic is on logarithms, where a ratio is a difference.
package compare

import (
	"math"
	"time"

	"perflab/analysis/result"
)

// sample is what one side did in one unit, or in several together.
type sample struct {
	latency   result.Histogram
	succeeded int64
	// seconds is the time that the successes are divided by.
	seconds float64
}

func (s *sample) merge(other sample) {
	s.latency.Merge(other.latency)
	s.succeeded += other.succeeded
	s.seconds += other.seconds
}

func merged(samples []sample) (all sample) {
	for _, s := range samples {
		all.merge(s)
	}
	return all
}

var quantiles = map[result.Metric]float64{result.MetricP50: 0.5, result.MetricP95: 0.95, result.MetricP99: 0.99}

// value is zero where the sample does not have the metric.
func (s sample) value(m result.Metric) float64 {
	switch {
	case m == result.MetricRPS && s.seconds > 0:
		return float64(s.succeeded) / s.seconds
	case m == result.MetricRPS:
		return 0
	case m == result.MetricMean:
		return float64(s.latency.Span().Mean()) / float64(time.Millisecond)
	default:
		return float64(s.latency.Quantile(quantiles[m])) / float64(time.Millisecond)
	}
}

// logRatio fails unless both sides have the metric.
func logRatio(baseline, candidate sample, m result.Metric) (float64, bool) {
	a, b := baseline.value(m), candidate.value(m)
	return math.Log(b / a), a > 0 && b > 0
}

func blockSample(s *result.Segment) sample {
	latency, seconds := s.Steady()
	if s.Load.Rate > 0 {
		seconds = float64(s.Load.Duration) // a short block cannot show more than which of its arrivals succeeded
	}
	return sample{latency, s.Tally.Succeeded, seconds}
}

// regroup merges neighbours into n groups of nearly equal count.
func regroup(samples []sample, n int) []sample {
	if n >= len(samples) {
		return samples
	}
	groups := make([]sample, n)
	for i, s := range samples {
		groups[i*n/len(samples)].merge(s)
	}
	return groups
}

// supported is how many groups of a side's latencies each have a few above the metric.
func supported(all sample, m result.Metric) int {
	const above = 2
	if q := quantiles[m]; q > 0.5 {
		return int(float64(all.latency.Span().Count) * (1 - q) / above)
	}
	return math.MaxInt
}
