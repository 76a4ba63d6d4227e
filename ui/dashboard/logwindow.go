package dashboard

import (
	"fmt"
	"slices"
	"time"

	"perflab/analysis/result"
	"perflab/engine"
)

const (
	minute result.Seconds = 60
	hour                  = 60 * minute
	day                   = 24 * hour

	usualWindow = 15 * minute
)

var windowSteps = []result.Seconds{minute, 5 * minute, usualWindow, hour, 6 * hour, day, 7 * day, 30 * day, 365 * day}

// logWindow is the time that a logs screen asks for. A service's ends now.
// That of a test or a file starts as its own span, and keeps its end when it is resized.
type logWindow struct {
	// since is zero for the own span.
	since    result.Seconds
	resultID string
	// own and end are known once the own span has been read.
	own result.Seconds
	end time.Time
}

// spanOf is the window of an answer, or the span of its source if that was read whole.
func spanOf(logs result.Logs) (from, until time.Time) {
	if logs.From.IsZero() {
		return logs.Oldest, logs.Newest
	}
	return logs.From, logs.Until
}

func (w *logWindow) learn(logs result.Logs) {
	if from, until := spanOf(logs); w.since == 0 && !from.IsZero() {
		if logs.From.IsZero() { // a window stops short of its end, and has to hold the newest record
			until = until.Add(time.Millisecond)
		}
		w.own, w.end = result.Seconds(until.Sub(from).Seconds()), until
	}
}

// resize moves to the next longer or shorter step, if there is one.
func (w *logWindow) resize(longer bool) bool {
	steps, current := slices.Clone(windowSteps), w.since
	if w.own > 0 {
		// Nothing is longer than the whole of a file.
		steps = append(slices.DeleteFunc(steps, func(s result.Seconds) bool { return s == w.own || s > w.own && w.resultID == "" }), w.own)
		slices.Sort(steps)
	}
	if current == 0 {
		current = w.own
	}
	at, next := slices.Index(steps, current), -1
	if longer {
		next = 1
	}
	if next += at; at < 0 || next < 0 || next == len(steps) {
		return false
	}
	if w.since = steps[next]; w.since == w.own {
		w.since = 0
	}
	return true
}

func (w *logWindow) apply(req engine.LogsRequest) engine.LogsRequest {
	req.Since, req.ResultID = nil, w.resultID
	if w.since > 0 {
		req.Since, req.Until, req.ResultID = new(w.since), exactTime(w.end), ""
	}
	return req
}

// exactly asks again for the very window of an answer, however much time has passed.
func exactly(req engine.LogsRequest, logs result.Logs) engine.LogsRequest {
	req.Since, req.ResultID, req.From, req.Until = nil, "", exactTime(logs.From), exactTime(logs.Until)
	return req
}

func exactTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func (w *logWindow) String() string {
	length := fmt.Sprintf("%g min", w.since/minute)
	if w.since > day {
		length = fmt.Sprintf("%g days", w.since/day)
	} else if w.since >= hour {
		length = fmt.Sprintf("%g h", w.since/hour)
	}
	switch {
	case w.since == 0 && w.resultID != "":
		return "during " + w.resultID
	case w.since == 0:
		return "all of it"
	case w.resultID != "":
		return length + " to the end of " + w.resultID
	case w.own > 0:
		return "its last " + length
	default:
		return "last " + length
	}
}
