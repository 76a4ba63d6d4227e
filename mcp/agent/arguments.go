package agent

import (
	"slices"
	"strings"

	"perflab/mcp/agent/question"
)

// subject is what one call is about, where the question does not say it outright or names several.
type subject struct {
	service, file, pid string
	ids                []string
}

// arguments fills the skill's parameters, and names the first required one that it cannot fill.
func (s *skill) arguments(q *question.Question, about subject) (arguments map[string]any, missing *parameter) {
	arguments = map[string]any{}
	seen := map[slot]int{}
	for _, p := range s.parameters {
		value := s.value(p, seen[p.slot], q, about)
		seen[p.slot]++
		needed := p.required || p.slot == slotURL && about.file == "" && s.needsURL()
		if value != nil {
			arguments[p.name] = value
		} else if needed && missing == nil {
			missing = &p
		}
	}
	return arguments, missing
}

// value is for the nth parameter of its slot, and nil if there is none.
func (s *skill) value(p parameter, n int, q *question.Question, about subject) any {
	switch p.slot {
	case slotURL:
		if !s.readsResults() {
			return nth(q.URLs, n)
		}
	case slotTarget:
		if about.pid != "" {
			return about.pid
		}
		return nth(q.URLs, n)
	case slotID:
		return nth(about.ids, n)
	case slotIDs:
		return about.ids
	case slotMinutes:
		if minutes, _ := window(q); len(q.Moments)+len(about.ids) == 0 {
			return unlessZero(minutes)
		}
	case slotStart:
		return nth(q.Moments, 0)
	case slotEnd:
		return nth(q.Moments, 1)
	case slotDuration:
		return nth(q.Durations, n)
	case slotUsers, slotRequests, slotRate:
		if amount := map[slot]*float64{slotUsers: q.Users, slotRequests: q.Requests, slotRate: q.Rate}[p.slot]; amount != nil {
			return *amount
		}
	case slotMillis:
		return unlessZero(q.Millis)
	case slotLimit:
		return unlessZero(q.Latest)
	case slotObjective:
		if p.list && len(q.Objectives) > 0 {
			return q.Objectives
		}
		return unlessZero(strings.Join(q.Objectives, ","))
	case slotHeaders:
		if q.Headers != nil {
			return q.Headers
		}
	case slotChoice:
		// A filter on levels would hide the evidence of a cause, and "run" is mostly a verb.
		if choice := p.choice(q); s.takes(slotService) == 0 && (choice != "run" || q.Says("runs")) {
			return unlessZero(choice)
		}
	case slotSwitch:
		return unlessZero(slices.ContainsFunc(p.switchedBy(), q.Has) || strings.Contains(p.name, "_") && q.Says(p.name))
	default:
		return unlessZero(map[slot]string{
			slotFile: about.file, slotPlan: about.file, slotService: about.service, slotMethod: q.Method, slotBody: q.Body, slotFunction: q.Function, slotText: q.Quoted, slotLabel: q.Label,
		}[p.slot])
	}
	return nil
}

// window is how many minutes back to look, and whether the question says so.
func window(q *question.Question) (minutes float64, given bool) {
	switch {
	case q.Past > 0:
		return q.Past / 60, true
	case len(q.Durations) > 0:
		return q.Durations[0] / 60, true
	case q.LogFiles != nil: // they are read whole
		return 0, true
	}
	return defaultMinutes, len(q.Moments)+len(q.IDs)+q.Latest > 0
}

// unplaced is a part of the question that would change the load, and that the skill has no parameter for.
func (s *skill) unplaced(q *question.Question) string {
	switch {
	case s.takes(slotURL)+s.takes(slotTarget) == 0 && !slices.Contains(s.named, "again"):
		return ""
	case q.Has(question.Dry) && !slices.Contains(s.offered, question.Dry):
		return "dry run"
	case len(q.Files) > s.takes(slotFile)+s.takes(slotPlan):
		return q.Files[len(q.Files)-1]
	case len(q.Paths) > 0 && len(q.Files) > 0: // a plan has its own paths
		return q.Paths[0]
	case len(q.Stray) > 0:
		return strings.Trim(q.Stray[0], " §")
	}
	for _, fact := range []struct {
		name  string
		slot  slot
		count int
	}{
		{"duration", slotDuration, len(q.Durations)}, {"users", slotUsers, count(q.Users)}, {"requests", slotRequests, count(q.Requests)}, {"rate", slotRate, count(q.Rate)},
		{"method", slotMethod, min(len(q.Method), 1)}, {"body", slotBody, min(len(q.Body), 1)}, {"headers", slotHeaders, min(len(q.Headers), 1)},
	} {
		if fact.count > s.takes(fact.slot) {
			return fact.name
		}
	}
	return ""
}

func count(amount *float64) int {
	if amount == nil {
		return 0
	}
	return 1
}

func nth[T any](values []T, n int) any {
	if n < len(values) {
		return values[n]
	}
	return nil
}

func unlessZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
