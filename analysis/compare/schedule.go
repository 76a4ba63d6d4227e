package compare

import (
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
	shortestSustained = result.Seconds(1.5)
	blocksInSustained = 4
)

// CheckBlock refuses a chosen length of block that gives too few pairs, or too many.
func CheckBlock(l result.Load) error {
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
		return result.RoleMeasured, l.Block, t.blockTime+l.Block/2 < l.Duration
	}
	length = t.blockLength(l)
	sustained := l.Duration * sustainedShare
	if sustained < max(shortestSustained, blocksInSustained*length) {
		sustained = 0
	}
	// Waiting for stragglers must not stretch a trial without bound.
	overdue := t.elapsed > 2*mostOverrun*l.Duration.Duration()
	switch {
	case t.sustained[0] != nil || overdue && pairs >= minPairs:
		return "", 0, false
	case pairs < minPairs || t.blockTime+length/2 < l.Duration-sustained:
		return result.RoleMeasured, length, true
	default:
		left := l.Duration - t.blockTime
		return result.RoleSustained, left, sustained > 0 && left >= shortestSustained*0.9
	}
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
