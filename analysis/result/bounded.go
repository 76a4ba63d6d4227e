package result

import (
	"bytes"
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

// JSON leaves <, > and & as they are, for a person or a model to read. value has to be one that encodes.
func JSON[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// Bounded returns r with its long texts clipped, and without as many of its
// details as it takes to fit MaxJSON. The store keeps them all.
func (r Result) Bounded() Result {
	if r.Run != nil {
		r.Run = new(*r.Run)
	}
	if r.Comparison != nil {
		r.Comparison = new(*r.Comparison)
	}
	for _, cut := range []func(){
		func() { r.Request, r.Rival = r.Request.clipped(500, 20), r.Rival.clipped(500, 20) },
		func() { r.Request, r.Rival = r.Request.clipped(100, 5), r.Rival.clipped(100, 5) },
		func() { r.Run.shorten(2); r.Logged = r.Logged.shortened() },
		func() { r.Profile = r.Shortened(12); r.shortenSteps(12); r.shortenWorkers(12) },
		func() { r.Profile = r.Shortened(8) },
		func() { r.Run.shorten(0); r.Comparison.shorten() },
		func() { r.Profile = r.Shortened(4); r.shortenSteps(5); r.shortenWorkers(4) },
		func() { r.Profile = r.Shortened(1); r.shortenSteps(2) },
		func() { r.Request, r.Rival, r.Load, r.Notes = nil, nil, nil, r.Notes[:min(len(r.Notes), 2)] },
		func() { r.Findings, r.Gates = r.Findings[:min(len(r.Findings), 3)], failedFirst(r.Gates, 10) },
		func() { r.Findings, r.Curve = r.Findings[:min(len(r.Findings), 1)], r.Curve[max(len(r.Curve)-20, 0):] },
	} {
		if cut(); Size(r) <= MaxJSON {
			break
		}
	}
	return r
}

func (r *Result) shortenSteps(most int) {
	if r.Breakdown = r.shortened(most); r.Comparison != nil {
		r.Baseline.Breakdown, r.Candidate.Breakdown = r.Baseline.shortened(most/2), r.Candidate.shortened(most/2)
	}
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
	c.URL, c.Body, c.Plan = Clip(c.URL, length), Clip(c.Body, length), Clip(c.Plan, length)
	for _, list := range []*[]string{&c.Headers, &c.ExpectBody, &c.ExpectJSON} {
		*list = slices.Clone((*list)[:min(len(*list), items)])
		for i, text := range *list {
			(*list)[i] = Clip(text, length)
		}
	}
	return &c
}

func (run *Run) shorten(samples int) {
	if run == nil {
		return
	}
	run.Slowest, run.Errors = run.Slowest[:min(len(run.Slowest), samples)], run.Errors[:min(len(run.Errors), samples)]
	if samples == 0 {
		run.Histogram, run.ServerTiming, run.Statuses = nil, nil, commonest(run.Statuses)
	}
}

func (l *Logged) shortened() *Logged {
	if l == nil {
		return nil
	}
	short := Logged{Service: l.Service, Surged: l.Surged[:min(len(l.Surged), 2)]}
	if l.RootCause != nil {
		short.RootCause = new(*l.RootCause)
		short.RootCause.Evidence, short.RootCause.Upstream = l.RootCause.Evidence[:1], nil
	}
	return &short
}

func (c *Comparison) shorten() {
	if c != nil {
		c.Baseline.Statuses, c.Candidate.Statuses = commonest(c.Baseline.Statuses), commonest(c.Candidate.Statuses)
		c.Baseline.Errors, c.Candidate.Errors = nil, nil
	}
}

func commonest(statuses map[int]int64) map[int]int64 {
	const most = 20
	kept := map[int]int64{}
	for _, status := range ByCount(statuses)[:min(len(statuses), most)] {
		kept[status] = statuses[status]
	}
	return kept
}
