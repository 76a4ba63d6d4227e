package load

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// Share is one machine's part of a plan that several send. The zero value is the whole.
type Share struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// nth spreads a machine's own count, from 0, over the numbers that no other gets.
func (s Share) nth(n int64) int64 { return n*int64(max(s.Of, 1)) + int64(s.Index) }

// source is what the users of one plan have in common.
type source struct {
	plan *plan.Plan
	// requests has each step that never changes, encoded for the wire.
	requests []*wire.Request
	share    Share
	// taken counts the rows of each table that have been handed out.
	taken     []atomic.Int64
	exhausted atomic.Bool
	// chores paces the requests that no schedule does.
	chores throttle

	// session is nil until the steps that run once have. renewing is held while they do.
	session  atomic.Pointer[session]
	renewing sync.Mutex
}

func newSource(p *plan.Plan, client *wire.Client) *source {
	s := &source{plan: p, requests: make([]*wire.Request, len(p.Steps)), taken: make([]atomic.Int64, len(p.Tables))}
	s.chores.gap = gapAt(p.RateCap)
	for i := range p.Steps {
		if !p.Steps[i].Changes() {
			s.requests[i] = client.Prepare(p.Steps[i].Message)
		}
	}
	return s
}

// row fails once a table that gives each row once has none left.
func (s *source) row(table int) (int, bool) {
	t := s.plan.Tables[table]
	if t.Order == plan.Random {
		return rand.N(t.Rows()), true //nolint:gosec // the order is no secret
	}
	n := s.share.nth(s.taken[table].Add(1) - 1)
	if t.Order == plan.Once && n >= int64(t.Rows()) {
		s.exhausted.Store(true)
		return 0, false
	}
	return int(n % int64(t.Rows())), true
}

// seat keeps the users of a load within the rows of a table that gives each of them its own.
func (s *source) seat(load *result.Load) *result.Error {
	for _, t := range s.plan.Tables {
		of := max(s.share.Of, 1)
		switch seats := (t.Rows() - s.share.Index + of - 1) / of; {
		case !t.PerUser || t.Order != plan.Once:
		case load.GrowUsers && seats > 0:
			load.Users = min(load.Users, seats)
		case startingUsers(*load) > seats:
			return result.Invalidf("the data %s has %s, too few for each user to have its own", t.Name, result.Plural(t.Rows(), "row")).
				WithFix("Give it more rows, lower --users, or set its order to in_turn.")
		}
	}
	return nil
}

// scenario picks by steps of the golden ratio, which keeps to the weights more closely than chance does.
func (s *source) scenario(turn int64) *plan.Scenario {
	all := s.plan.Scenarios
	if len(all) == 1 {
		return &all[0]
	}
	_, at := math.Modf(float64(turn%(1<<30)) * (math.Phi - 1))
	last := 0
	for i := range all {
		if all[i].Share > 0 {
			if last, at = i, at-all[i].Share; at < 0 {
				break
			}
		}
	}
	return &all[last]
}
