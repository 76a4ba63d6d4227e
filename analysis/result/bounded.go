package result

import (
	"encoding/json"
	"slices"
)

// MaxJSON is the size under which a result's shared form stays, so that any model can take it whole.
const MaxJSON = 9000

// Size is the length of a value's JSON form.
func Size[T any](value T) int {
	encoded, _ := json.Marshal(value) // the types of this package always encode
	return len(encoded)
}

// Bounded returns r with its long texts clipped, and without as many of its
// details as it takes to fit MaxJSON. The store keeps them all.
func (r Result) Bounded() Result {
	if r.Run != nil {
		r.Run = new(*r.Run)
	}
	for _, cut := range []func(){
		func() { r.Request = r.Request.clipped(500, 20) },
		func() { r.Request = r.Request.clipped(100, 5) },
		func() { r.shorten(2) },
		func() { r.shorten(0) },
		func() { r.Request, r.Load, r.Notes = nil, nil, r.Notes[:min(len(r.Notes), 2)] },
		func() { r.Findings, r.Gates = r.Findings[:min(len(r.Findings), 2)], failedFirst(r.Gates, 10) },
	} {
		if cut(); Size(r) <= MaxJSON {
			break
		}
	}
	return r
}

func failedFirst(gates []Gate, limit int) []Gate {
	if len(gates) > limit {
		if failed := slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.Passed }); len(failed) > 0 {
			gates = failed
		}
	}
	return gates[:min(len(gates), limit)]
}

func (r *Request) clipped(length, items int) *Request {
	if r == nil {
		return nil
	}
	c := *r
	c.URL, c.Body = Clip(c.URL, length), Clip(c.Body, length)
	for _, list := range []*[]string{&c.Headers, &c.ExpectBody, &c.ExpectJSON} {
		*list = slices.Clone((*list)[:min(len(*list), items)])
		for i, text := range *list {
			(*list)[i] = Clip(text, length)
		}
	}
	return &c
}

func (run *Run) shorten(samples int) {
	const mostStatuses = 20
	if run == nil {
		return
	}
	run.Slowest, run.Errors = run.Slowest[:min(len(run.Slowest), samples)], run.Errors[:min(len(run.Errors), samples)]
	if samples == 0 {
		statuses := map[int]int64{}
		for _, status := range ByCount(run.Statuses)[:min(len(run.Statuses), mostStatuses)] {
			statuses[status] = run.Statuses[status]
		}
		run.Histogram, run.ServerTiming, run.Statuses = nil, nil, statuses
	}
}
