package load

import (
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// request is a step, encoded for the wire.
type request struct {
	*wire.Request
	checks *plan.Checks
}

// source says what a user sends next: the plan's steps, in turn.
type source struct {
	requests []request
}

func newSource(p *plan.Plan, client *wire.Client) *source {
	s := &source{}
	for i := range p.Steps {
		s.requests = append(s.requests, request{client.Prepare(p.Steps[i].Message), &p.Steps[i].Checks})
	}
	return s
}

// next returns the request at a user's position, and moves the position on.
func (s *source) next(position *int) request {
	if *position == len(s.requests) {
		*position = 0
	}
	*position++
	return s.requests[*position-1]
}
