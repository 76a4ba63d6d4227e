package engine

import (
	"cmp"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/store"
)

// countLoad adds the requests that tests in this store sent to a program between two times.
func (l *Lab) countLoad(recording *result.Recording, p program, from, until time.Time) {
	const recent = 50
	tests, _, _ := l.store.List(store.Filter{Limit: recent}) // without them, the recording is compared by shares
	for _, test := range tests {
		if test.Kind == result.KindProfile || test.CreatedAt.After(until) {
			continue
		}
		r, err := l.store.Get(test.ID)
		if err != nil || r.Request == nil || r.StartedAt.IsZero() || !r.FinishedAt.IsZero() && r.FinishedAt.Before(from) || r.Imported || !p.serves(r) {
			continue
		}
		intervals, _ := l.store.Intervals(r.ID, AllIntervals)
		recording.Requests += result.SentBetween(intervals, from.Sub(r.StartedAt), until.Sub(r.StartedAt))
	}
}

// serves reports whether a test's load went to p. Of a program that is known by neither its process nor its host, it goes by the runtime.
func (p program) serves(r result.Result) bool {
	server := cmp.Or(r.Server, &result.Server{})
	if p.pid != 0 && server.PID != 0 {
		return p.pid == server.PID
	}
	if p.runtime != "" {
		return p.runtime == server.Runtime
	}
	location, err := plan.ParseURL(r.Request.URL)
	return err == nil && r.Rival == nil && location.Origin.Host == p.host
}
