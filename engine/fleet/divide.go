package fleet

import (
	"math/bits"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine/load"
)

// senders is how many of so many workers a load has work for.
func senders(l result.Load, workers int) int {
	if l.Requests > 0 {
		workers = int(min(int64(workers), l.Requests))
	}
	return min(workers, l.Users)
}

// Divide gives one worker's part of a load, and its share of that from 0 to 1. The parts add up to the
// whole exactly. Where there are fewer users or requests than workers, the last workers get no users.
// With byRows the requests are dealt as the rows of data are, so that no worker runs out while another has some left.
func Divide(l result.Load, s load.Share, byRows bool) (part result.Load, share float64) {
	workers := senders(l, s.Of)
	if s.Index >= workers {
		return result.Load{}, 0
	}
	// Users are dealt in turn, as the rows of data and the numbers of users are.
	before := func(total int64, index int) int64 {
		return total/int64(workers)*int64(index) + min(total%int64(workers), int64(index))
	}
	part = l
	part.Users = int(before(int64(l.Users), s.Index+1) - before(int64(l.Users), s.Index))
	part.Requests = before(l.Requests, s.Index+1) - before(l.Requests, s.Index)
	if l.Rate == 0 {
		// Each worker gets one request, and the rest go by its users, so that all end together.
		spare := uint64(max(l.Requests-int64(workers), 0))
		upTo := func(index int) int64 {
			high, low := bits.Mul64(spare, uint64(before(int64(l.Users), index)))
			quotient, _ := bits.Div64(high, low, uint64(l.Users))
			return int64(quotient)
		}
		share = float64(part.Users) / float64(l.Users)
		if part.RateCap = l.RateCap * share; !byRows {
			part.Requests = min(l.Requests, 1) + upTo(s.Index+1) - upTo(s.Index)
		}
		return part, share
	}
	// The workers take the arrivals in turn, so that those of the whole fleet stay even.
	share = 1 / float64(workers)
	part.Rate, part.Phase, part.Stages = l.Rate*share, float64(s.Index)*share, slices.Clone(l.Stages)
	for i := range part.Stages {
		part.Stages[i].Level *= share
	}
	return part, share
}

// timetable is how long the even arrivals of a load with a count take, and zero for any other load.
func timetable(l result.Load) time.Duration {
	if l.Rate == 0 || l.Poisson || l.Stages != nil {
		return 0
	}
	return time.Duration(min(float64(l.Requests)/l.Rate*float64(time.Second), 1<<60))
}
