package capacity

import (
	"fmt"
	"math"

	"perflab/analysis/result"
)

const (
	climb = 2.5
	// precision is how close a rate that passes and one that fails have to be.
	precision = 1.06
	// A server that is overloaded shows what it can serve. The next steps go just below that, and just above.
	below, beyond = 0.975, 1.03
	confirmations = 4
)

// Search says which rate to try next, given how the earlier ones went.
type Search struct {
	// Ceiling is the most that may be tried, and CeilingIs whose limit that is.
	Ceiling   float64
	CeilingIs result.Limit

	next, floor  float64
	passed       []float64
	failed       float64
	failure      Outcome
	hint         float64
	confirming   bool
	retreats     int
	confirmed    bool
	done, broken bool
}

// NewSearch starts from what one user can send, which needs no concurrency of the server.
func NewSearch(alone, ceiling float64, ceilingIs result.Limit) *Search {
	start := min(0.7*alone, ceiling)
	return &Search{Ceiling: ceiling, CeilingIs: ceilingIs, next: start, floor: min(start/4, 2)}
}

// Next gives the rate, and whether the step is the longer one that confirms an answer. It fails at the end.
func (s *Search) Next() (rate float64, confirm, more bool) {
	return result.Round(s.next), s.confirming, !s.done
}

// best is the highest rate that passed, below all that failed.
func (s *Search) best() (rate float64) {
	for _, passed := range s.passed {
		if s.failed == 0 || passed < s.failed {
			rate = max(rate, passed)
		}
	}
	return rate
}

// Add takes the outcome of the step that Next gave.
func (s *Search) Add(o Outcome) {
	rate := s.next
	if o.Broke == "" {
		s.passed = append(s.passed, rate)
	} else if s.failed, s.failure, s.hint = rate, o, 0; o.Served < below*rate && o.Served > 0.05*rate {
		s.hint = o.Served
	}
	best := s.best()
	switch {
	case s.confirming && o.Broke == "":
		s.confirmed, s.done = true, true
	case s.confirming:
		// What a short step hid, a bisection of short steps would hide again. So the long one is repeated, ever lower.
		s.retreats++
		s.next, s.done = rate*math.Pow(0.96, float64(s.retreats*s.retreats)), s.retreats == confirmations
		if s.hint > 0 {
			s.next = min(s.next, below*s.hint)
		}
	case s.failed == 0 && best < s.Ceiling:
		s.next = min(best*climb, s.Ceiling)
	case s.failed == 0 || s.failed <= best*precision:
		s.next, s.confirming = best, true
	case below*s.hint > best*1.02:
		s.next = below * s.hint
	case beyond*s.hint > best*1.02 && beyond*s.hint < 0.99*s.failed:
		s.next = beyond * s.hint
	case best == 0:
		s.next = s.failed / 4
	default:
		s.next = math.Sqrt(best * s.failed)
	}
	if best == 0 && s.next < s.floor {
		s.next, s.done, s.broken = s.floor, rate <= s.floor, rate <= s.floor
	}
}

// Answer holds whenever the search ends, also early.
func (s *Search) Answer() *result.Capacity {
	c := &result.Capacity{MaxRPS: result.Round(s.best()), LimitedBy: s.failure.Broke, Confirmed: s.confirmed}
	if s.confirmed {
		c.MaxRPS = result.Round(s.next)
	}
	rate := result.MetricRPS.Format
	breaks := fmt.Sprintf("At %s, %s.", rate(s.failed), s.failure.Detail)
	switch {
	case c.MaxRPS == 0 && s.failed == 0:
		c.AtLeast, c.Answer = true, "The search ended before any rate was judged."
	case c.MaxRPS == 0 && s.broken:
		c.Answer = "No rate meets the objective. " + breaks
	case c.MaxRPS == 0:
		c.Answer = "No rate that was tried meets the objective, and the search ended before it could try lower ones. " + breaks
	case s.failed == 0 && c.MaxRPS >= result.Round(s.Ceiling):
		c.AtLeast, c.LimitedBy = true, s.CeilingIs
		c.Answer = fmt.Sprintf("It meets the objective at %s at least, which is %s.", rate(c.MaxRPS), map[result.Limit]string{
			result.LimitMaxRate: "the highest rate that was asked for", result.LimitAgentCap: "as much as an agent may send", result.LimitGenerator: "as much as perflab's users can send",
		}[s.CeilingIs])
	case s.failed == 0:
		c.AtLeast, c.Answer = true, fmt.Sprintf("It meets the objective at %s at least. The search ended before any rate failed.", rate(c.MaxRPS))
	case c.LimitedBy == result.LimitGenerator:
		c.AtLeast, c.Answer = true, fmt.Sprintf("It meets the objective at %s at least. Beyond that this machine is the limit. %s", rate(c.MaxRPS), breaks)
	default:
		c.AtLeast = !s.done && !s.confirming
		c.Answer = fmt.Sprintf("It meets the objective up to %s. %s", rate(c.MaxRPS), breaks)
		if c.AtLeast {
			c.Answer = fmt.Sprintf("The search ended early, with %s at least. %s", rate(c.MaxRPS), breaks)
		}
	}
	if c.MaxRPS > 0 && !c.Confirmed {
		c.Answer += " No longer step has confirmed " + rate(c.MaxRPS) + "."
	}
	return c
}
