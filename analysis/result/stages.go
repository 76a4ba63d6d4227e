package result

import "math"

// Stage moves a load evenly from where the stage before left it, or from nothing, to a number of users or a rate.
type Stage struct {
	Duration Seconds `json:"duration_seconds"`
	Level    float64 `json:"level"`
}

// Stages are those of one load. Times are in seconds from its start.
type Stages []Stage

// Reaches gives the first time from now on at which the level is above n, or infinity.
func (stages Stages) Reaches(n, now float64) float64 {
	var start, from float64
	for _, s := range stages {
		end := start + float64(s.Duration)
		if at := max(now, start); at < end {
			slope := (s.Level - from) / float64(s.Duration)
			if from+slope*(at-start) > n {
				return at
			} else if s.Level > n {
				return start + (n-from)/slope
			}
		}
		start, from = end, s.Level
	}
	return math.Inf(1)
}

// Accrues gives the time by which the levels, as rates, have added up to so many arrivals, or infinity.
func (stages Stages) Accrues(arrivals float64) float64 {
	var start, from float64
	for _, s := range stages {
		length := float64(s.Duration)
		all := (from + s.Level) / 2 * length
		if arrivals < all {
			// This root of the quadratic stays exact when the slope is nil.
			root := from + math.Sqrt(max(from*from+2*(s.Level-from)/length*arrivals, 0))
			return start + 2*arrivals/max(root, 1e-12)
		}
		arrivals, start, from = arrivals-all, start+length, s.Level
	}
	return math.Inf(1)
}
