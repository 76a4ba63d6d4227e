package compare

import (
	"math"

	"perflab/analysis/result"
)

const (
	// minPairs is the least number that a trial plans for. With fewer, Student's factor swamps any gap.
	minPairs = 6
	maxPairs = 200

	// Shorter blocks cancel drift better, until their edges outweigh them.
	shortestBlock    = result.Seconds(0.1)
	latenciesInBlock = 5
	arrivalsInBlock  = 10

	// A third of each side's time goes to one sustained block, if that is long enough to show anything new.
	sustainedShare    = 1.0 / 3
	shortestSustained = result.Seconds(0.99)
	blocksInSustained = 4
)

// CheckLoad refuses a load that cannot be cut into enough blocks, or gives too many.
func CheckLoad(l result.Load) error {
	if l.Rate > 0 && (l.Rate*float64(l.Duration) < minPairs || l.Block > 0 && l.Rate*float64(l.Block) < 1) {
		return result.Invalidf("at %g a second, %g s hold too few requests to compare", l.Rate, l.Duration).
			WithFix("Raise --duration or --rate until each side gets six requests or more, and each --block one.")
	}
	if l.Block == 0 {
		return nil
	}
	if pairs := l.Duration / l.Block; !(pairs > 2.999 && pairs < maxPairs+0.001) {
		return result.Invalidf("blocks of %g s do not fit %g s a side", l.Block, l.Duration).
			WithFix("Make --duration from 3 to 200 times as long as --block, or leave --block out.")
	}
	return nil
}

// Next gives the role and the length of the next pair of blocks, for a load
// whose duration is the time for each side. It fails once the trial is complete.
func (t *Trial) Next(l result.Load) (role result.Role, length result.Seconds, more bool) {
	const mostOverrun = 3
	pairs := t.Pairs()
	if l.Block > 0 {
		return result.RoleMeasured, wholeArrivals(l.Block, l.Rate), t.blockTime+l.Block/2 < l.Duration
	}
	length = wholeArrivals(t.blockLength(l), l.Rate)
	sustained := l.Duration * sustainedShare
	if sustained < max(shortestSustained, blocksInSustained*length) {
		sustained = 0
	}
	// Waiting for stragglers must not stretch a trial without bound.
	overdue := t.elapsed > 2*mostOverrun*l.Duration.Duration()
	switch {
	case t.sustained[0] != nil || overdue && (pairs >= minPairs || t.sides[0].hangs() || t.sides[1].hangs()):
		return "", 0, false
	case pairs < minPairs || t.blockTime+length/2 < l.Duration-sustained:
		return result.RoleMeasured, length, true
	default:
		left := l.Duration - t.blockTime
		return result.RoleSustained, wholeArrivals(left, l.Rate), sustained > 0 && left >= shortestSustained*0.8
	}
}

// wholeArrivals keeps a fixed rate exact. A block starts with an arrival, so a part of a gap would send a whole request.
func wholeArrivals(length result.Seconds, rate float64) result.Seconds {
	if rate == 0 {
		return length
	}
	return result.Seconds(max(math.Floor(float64(length)*rate+1e-9), 1)/rate - 1e-6)
}

func (t *Trial) blockLength(l result.Load) result.Seconds {
	length := max(shortestBlock, l.Duration/maxPairs, latenciesInBlock*t.recentLatency())
	if l.Rate > 0 {
		length = max(length, result.Seconds(arrivalsInBlock/l.Rate))
	}
	if pairs := result.Seconds(t.Pairs()); pairs > 0 {
		meanDrain := (result.Seconds(t.elapsed.Seconds())/2 - t.blockTime) / pairs
		length = max(length, meanDrain)
	}
	return min(length, l.Duration/minPairs)
}

// recentLatency is the slower side's mean.
func (t *Trial) recentLatency() (slower result.Seconds) {
	const recent = 4
	for i, blocks := range t.blocks {
		var span result.Span
		for _, block := range blocks[max(len(blocks)-recent, 0):] {
			span.Merge(block.latency.Span())
		}
		if len(blocks) == 0 {
			span = t.warmUp[i].Tally.Latency.Span()
		}
		slower = max(slower, result.Seconds(span.Mean().Seconds()))
	}
	return slower
}
