package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// resolution is the least standard error. Histograms keep three digits.
const resolution = 0.0005

// estimate is the logarithm of the candidate's value over the baseline's.
type estimate struct {
	// pooled comes from all requests together, and is what people see.
	pooled float64
	known  bool
	// centre and its standard error come from the units. Without degrees of freedom there is no interval.
	centre, stderr, freedom float64
}

func (e estimate) hasInterval() bool { return e.known && e.freedom > 0 }

// halfWidth is that of Student's interval at a two-sided level such as 0.95.
func (e estimate) halfWidth(level float64) float64 {
	return max(e.stderr, resolution) * critical(level, e.freedom)
}

// interval always reaches the pooled value. Where a few slow requests move
// that away from the typical unit, the truth may lie at either.
func (e estimate) interval(level float64) (low, high float64) {
	half := e.halfWidth(level)
	return min(e.centre-half, e.pooled), max(e.centre+half, e.pooled)
}

func critical(level, freedom float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1 + level) / 2)
}

// percent turns the logarithm of a ratio into a change.
func percent(logRatio float64) float64 { return 100 * math.Expm1(logRatio) }

// scatter is the standard deviation of a series around its straight line, with its degrees of freedom.
func scatter(series []float64) (deviation, freedom float64) {
	if len(series) < 3 {
		return 0, 0
	}
	times := make([]float64, len(series))
	for i := range times {
		times[i] = float64(i)
	}
	intercept, slope := stat.LinearRegression(times, series, nil, false)
	var squares float64
	for i, value := range series {
		residual := value - intercept - slope*times[i]
		squares += residual * residual
	}
	freedom = float64(len(series) - 2)
	return math.Sqrt(squares / freedom), freedom
}

// pairedError is the uncertainty of the mean of log ratios, given in the order
// of time. A gap that really widens or closes is no noise, so the scatter is
// taken around its trend. Between equal sides the random order leaves no trend to remove.
func pairedError(ratios []float64) (stderr, freedom float64) {
	const enoughForTrend = 5
	n := float64(len(ratios))
	switch {
	case n >= enoughForTrend:
		deviation, freedom := scatter(ratios)
		return deviation / math.Sqrt(n), freedom
	case n >= 3:
		return stat.StdDev(ratios, nil) / math.Sqrt(n), n - 1
	default:
		return 0, 0
	}
}

// uncertainty is the variance of a mean, with its degrees of freedom.
type uncertainty struct{ variance, freedom float64 }

func uncertaintyOf(values []float64) uncertainty {
	n := float64(len(values))
	return uncertainty{stat.Variance(values, nil) / n, n - 1}
}

// welch is the uncertainty of the difference between two independent means.
func welch(a, b uncertainty) (stderr, freedom float64) {
	a.variance, b.variance = a.variance+1e-18, b.variance+1e-18 // a constant series has none to divide by
	sum := a.variance + b.variance
	return math.Sqrt(sum), sum * sum / (a.variance*a.variance/a.freedom + b.variance*b.variance/b.freedom)
}

func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	low, high := sorted[int(at)], sorted[int(math.Ceil(at))]
	return low + (high-low)*(at-math.Floor(at))
}

func median(values []float64) float64 { return quantile(values, 0.5) }
