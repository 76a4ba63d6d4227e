package compare

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"perflab/analysis/result"
)

// memory is a sign that a side's speed depends on the load that came before,
// so that short blocks do not tell the whole story.
type memory struct {
	finding result.Finding
	// lasting is the log ratio that long, unbroken load would give.
	lasting float64
	// passing says that the gap in the blocks was real while it lasted.
	passing bool
}

// strict is the level of the checks. Several look at each comparison, and a false alarm costs a verdict.
const strict = 0.999

func meanOf(blocks []sample) string {
	return result.FormatMillis(merged(blocks).value(result.MetricMean))
}

// drifting is a finding on a side whose latency moved by a log ratio.
func drifting(side result.Side, moved float64, summary string, evidence ...string) result.Finding {
	f := result.Finding{
		Cause: result.CauseDegradation, Side: side, Severity: result.High, Confidence: result.Medium, Summary: summary, Evidence: evidence,
		Advice: []string{"Something builds up under load, such as a leak, a queue or a spent allowance. Watch it in a long `perflab run` of that side."},
	}
	if moved < 0 {
		f.Cause, f.Severity = result.CauseWarmUp, result.Medium
		f.Advice = []string{"It adapts to load, as a thread pool that grows, a JIT or a cache does. Users meet the early gap after each start or quiet spell. " +
			"To compare the warm state, raise --warm-up."}
	}
	return f
}

// trend finds a gap that widens or closes. Drift that falls on both sides leaves the gap alone.
func trend(t *Trial, margin float64) *memory {
	pairs := t.Pairs()
	a, b := t.blocks[0][:pairs], t.blocks[1][:pairs]
	ratios := logRatios(a, b, result.MetricMean)
	if len(ratios) < pairs || pairs < minPairs {
		return nil
	}
	last := pairs / 3
	late := median(ratios[pairs-last:])
	// The early stretch is tried ever shorter, since a server may adapt in a moment. The widest gap is reported.
	var first int
	var early float64
	for n := last; n >= min(last, 3); n /= 2 {
		noise, freedom := scatter(ratios[n:])
		start := median(ratios[:n])
		moved := math.Abs(late - start)
		score := moved / (noise * math.Sqrt(1/float64(n)+1/float64(last)) * math.Sqrt(math.Pi/2)) // a median scatters more than a mean
		// A few long blocks leave the test too weak. There, a step counts if it moves the bulk of the requests a long way.
		const distinct, large, bulk = 4, 0.4, 20
		startA, startB, endA, endB := merged(a[:n]), merged(b[:n]), merged(a[pairs-last:]), merged(b[pairs-last:])
		bulkStart, _ := logRatio(startA, startB, result.MetricP50)
		bulkEnd, _ := logRatio(endA, endB, result.MetricP50)
		bulkMoved := (bulkEnd - bulkStart) * math.Copysign(1, late-start)
		significant := score > critical(strict, freedom) && bulkMoved > 0 ||
			score > distinct && min(moved, bulkMoved) > large && min(startA.succeeded, startB.succeeded, endA.succeeded, endB.succeeded) >= bulk
		if significant && moved > 2*math.Log1p(max(margin, 5)/100) && (first == 0 || moved > 1.2*math.Abs(late-early)) {
			first, early = n, start
		}
	}
	if first == 0 {
		return nil
	}

	own := func(blocks []sample) float64 {
		moved, _ := logRatio(merged(blocks[:first]), merged(blocks[pairs-last:]), result.MetricMean)
		return moved
	}
	side, moved := result.Candidate, late-early
	if math.Abs(own(a)) > math.Abs(own(b)) {
		side, moved = result.Baseline, -moved
	}
	gap := func(from, to int) string {
		ratio, _ := logRatio(merged(a[from:to]), merged(b[from:to]), result.MetricMean)
		return fmt.Sprintf("baseline %s, candidate %s (%s)", meanOf(a[from:to]), meanOf(b[from:to]), result.FormatChange(percent(ratio)))
	}
	direction := map[bool]string{true: "faster", false: "slower"}[moved < 0]
	return &memory{lasting: late, passing: true, finding: drifting(side, moved,
		fmt.Sprintf("The %s got %s during the test. Mean latency at first: %s. At the end: %s.", side, direction, gap(0, first), gap(pairs-last, pairs)),
		fmt.Sprintf("the first %d and the last %d of %d pairs differ by more than the pairs scatter", first, last, pairs))}
}

// coldStart finds a gap that had closed by the end of the warm-up.
func coldStart(t *Trial, _ float64) *memory {
	const factor, noticeable = 2, 20 // milliseconds
	cold := [2]sample{{latency: t.warmUp[0].Tally.Latency}, {latency: t.warmUp[1].Tally.Latency}}
	early, known := logRatio(cold[0], cold[1], result.MetricMean)
	late, _ := logRatio(t.sides[0].pooled, t.sides[1].pooled, result.MetricMean)
	for i, side := range result.Sides {
		before, after := cold[i].value(result.MetricP50), t.sides[i].pooled.value(result.MetricP95)
		if known && after > 0 && before > factor*after+noticeable && math.Abs(early-late) > math.Log(factor) {
			return &memory{lasting: late, passing: true, finding: drifting(side, -1,
				fmt.Sprintf("The %s was slow during the warm-up, which the verdict leaves out. Mean latency then: baseline %s, candidate %s (%s).",
					side, meanOf(cold[:1]), meanOf(cold[1:]), result.FormatChange(percent(early))),
				fmt.Sprintf("its median was %s in the warm-up, and its p95 %s afterwards", result.FormatMillis(before), result.FormatMillis(after)))}
		}
	}
	return nil
}

// carryOver finds a side whose speed depends on which side ran just before it.
// The side that leads a pair follows itself or the other by the toss of a coin,
// and pairs that differ in nothing else are compared.
func carryOver(t *Trial, margin float64) *memory {
	const enough = 3
	var afterItself, afterOther [2][]float64
	var all []float64
	for n := 1; n < t.Pairs(); n++ {
		ratio, ok := logRatio(t.blocks[0][n], t.blocks[1][n], result.MetricMean)
		if leader := index(t.first[n]); ok && t.first[n] != t.first[n-1] {
			afterItself[leader] = append(afterItself[leader], ratio)
		} else if ok {
			afterOther[leader], all = append(afterOther[leader], ratio), append(all, ratio)
		}
	}
	var found *memory
	var shift, strongest float64
	for i, side := range result.Sides {
		itself, other := afterItself[i], afterOther[i]
		if len(itself) < enough || len(other) < enough {
			continue
		}
		effect := stat.Mean(itself, nil) - stat.Mean(other, nil)
		shift += effect
		stderr, freedom := welch(uncertaintyOf(itself), uncertaintyOf(other))
		if size := math.Abs(effect); size < max(math.Log1p(margin/100), strongest) || size < stderr*critical(strict, freedom) {
			continue
		}
		if strongest = math.Abs(effect); side == result.Baseline {
			effect = -effect
		}
		found = &memory{finding: result.Finding{
			Cause: result.CauseCarryOver, Side: side, Severity: result.Medium, Confidence: result.Medium,
			Summary: fmt.Sprintf("The %s's speed depends on what ran just before, so short blocks misstate the gap.", side),
			Evidence: []string{fmt.Sprintf("its mean latency changed by %s when it followed itself in place of the %s (%d and %d blocks)",
				result.FormatChange(percent(effect)), side.Other(), len(itself), len(other))},
			Advice: []string{"Compare again with a --block of several seconds, or put the sides on servers that share nothing."},
		}}
	}
	if found != nil {
		found.lasting = stat.Mean(all, nil) + shift
	}
	return found
}

// buildUp finds what only unbroken load brings out: a side whose long block
// ends far outside the range of its short ones. The long blocks are not paired
// closely, so only a large step can be told from drift.
func buildUp(t *Trial, _ float64) *memory {
	const beyond = 1.35
	var steps [2]float64
	var outside [2]bool
	var evidence []string
	for i, intervals := range t.sustained {
		var short, long []float64
		for _, block := range t.blocks[i] {
			if typical := block.value(result.MetricP50); typical > 0 {
				short = append(short, typical)
			}
		}
		for _, interval := range intervals[len(intervals)/2:] {
			if interval.Succeeded > 0 {
				long = append(long, result.Millis(interval.Latency.Quantile(0.5)))
			}
		}
		if len(long) < 2 || len(short) < minPairs {
			return nil
		}
		end := median(long)
		steps[i], outside[i] = math.Log(end/median(short)), end > beyond*quantile(short, 0.9) || end < quantile(short, 0.1)/beyond
		evidence = append(evidence, fmt.Sprintf("the %s's median latency was %s in short blocks, and %s in the second half of one long block",
			result.Sides[i], result.FormatMillis(median(short)), result.FormatMillis(end)))
	}
	i := 0
	if math.Abs(steps[1]) > math.Abs(steps[0]) {
		i = 1
	}
	gap, _ := logRatio(t.sides[0].pooled, t.sides[1].pooled, result.MetricMean)
	direction := map[bool]string{true: "faster", false: "slower"}[steps[i] < 0]
	m := &memory{lasting: gap}
	switch alike := math.Abs(steps[1]-steps[0]) < math.Log(beyond); {
	case alike && outside[0] && outside[1]:
		m.finding = drifting("", steps[i], "Both sides got "+direction+" under the unbroken load at the end of the test.", evidence...)
	case !alike && outside[i]:
		m.lasting += steps[1] - steps[0]
		m.finding = drifting(result.Sides[i], steps[i], fmt.Sprintf("The %s gets %s under unbroken load, which short blocks hide.", result.Sides[i], direction), evidence...)
	default:
		return nil
	}
	m.finding.Advice = append(m.finding.Advice, "To compare under such load, set --block to several seconds.")
	return m
}
