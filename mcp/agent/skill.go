package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/mcp/agent/question"
)

// slot is the kind of fact that a parameter takes.
type slot int

const (
	slotNone slot = iota
	slotURL
	slotTarget
	slotFile
	slotPlan
	slotService
	slotID
	slotIDs
	slotMinutes
	slotStart
	slotEnd
	slotWait
	slotDuration
	slotUsers
	slotRequests
	slotRate
	slotMillis
	slotObjective
	slotMethod
	slotBody
	slotHeaders
	slotFunction
	slotText
	slotLabel
	slotLimit
	slotArguments
	slotChoice
	slotSwitch
)

type parameter struct {
	name     string
	slot     slot
	required bool
	list     bool
	enum     []string
}

// skill is a tool as the parser understands it, from nothing but its listing.
type skill struct {
	Tool
	// parameters has the required ones first, in the schema's order, which puts a baseline before its candidate.
	parameters []parameter
	// These are the concepts of its name, of the sentence that says what it is for, and of its switches and choices.
	named, described, offered []question.Concept
}

func skillOf(t Tool) *skill {
	purpose, _, _ := strings.Cut(t.Description, ". ")
	s := &skill{Tool: t, named: question.Concepts(t.Name), described: question.Concepts(purpose)}
	var required []string
	for _, name := range gjson.GetBytes(t.Schema, "required").Array() {
		required = append(required, name.Str)
	}
	for name, schema := range gjson.GetBytes(t.Schema, "properties").ForEach {
		p := parameter{name: name.Str, slot: slotOf(name.Str, schema), required: slices.Contains(required, name.Str), list: schema.Get("type").Str == "array"}
		for _, value := range schema.Get("enum").Array() {
			p.enum = append(p.enum, value.Str)
		}
		if p.slot == slotSwitch {
			s.offered = append(s.offered, p.switchedBy()...)
		}
		s.parameters = append(s.parameters, p)
	}
	rank := func(p parameter) int {
		return (slices.Index(required, p.name) + len(required) + 1) % (len(required) + 1)
	}
	slices.SortStableFunc(s.parameters, func(a, b parameter) int { return rank(a) - rank(b) })
	return s
}

// switchedBy are the concepts of a switch's first word: a thread dump is no reason for heap_dump.
func (p parameter) switchedBy() []question.Concept {
	first, _, _ := strings.Cut(p.name, "_")
	return question.Concepts(first)
}

// slotOf goes by the type, and by the words that such parameters are commonly named with.
func slotOf(name string, schema gjson.Result) slot {
	kind := schema.Get("type").Str
	if kind == "boolean" {
		return slotSwitch
	} else if schema.Get("enum").Exists() && name != "method" {
		return slotChoice
	}
	var slots map[string]slot
	if kind == "number" || kind == "integer" {
		slots = map[string]slot{
			"minutes": slotMinutes, "wait": slotWait, "duration": slotDuration, "users": slotUsers, "concurrency": slotUsers,
			"requests": slotRequests, "rate": slotRate, "rps": slotRate, "ms": slotMillis, "limit": slotLimit,
		}
	} else {
		slots = map[string]slot{
			"url": slotURL, "target": slotTarget, "pid": slotTarget, "path": slotFile, "file": slotFile, "service": slotService, "id": slotID, "ids": slotIDs,
			"start": slotStart, "end": slotEnd, "slo": slotObjective, "thresholds": slotObjective, "method": slotMethod, "body": slotBody,
			"headers": slotHeaders, "function": slotFunction, "text": slotText, "search": slotText, "name": slotLabel, "arguments": slotArguments,
			"pattern": slotNone, "metrics": slotNone, "pprof": slotNone,
		}
	}
	for word := range strings.SplitSeq(name, "_") {
		if found, ok := slots[word]; found == slotFile && strings.Contains(name, "plan") {
			return slotPlan
		} else if ok {
			return found
		}
	}
	return slotNone
}

// takes counts the parameters of a slot, and needs the required ones.
func (s *skill) takes(kind slot) (n int) {
	for _, p := range s.parameters {
		if p.slot == kind {
			n++
		}
	}
	return n
}

func (s *skill) needs(kind slot) (n int) {
	for _, p := range s.parameters {
		if p.slot == kind && p.required {
			n++
		}
	}
	return n
}

// needsURL holds also where the schema leaves it optional only because a plan can stand in for it.
func (s *skill) needsURL() bool {
	return s.needs(slotURL) > 0 || s.takes(slotURL) > 0 && s.takes(slotPlan) > 0
}

func (s *skill) readsResults() bool { return s.needs(slotID)+s.takes(slotIDs) > 0 }

// evidence says how well the question's words fit. The name counts most, since descriptions get reworded.
// It is sure if more than the description fits.
func (s *skill) evidence(q *question.Question) (score float64, sure bool) {
	asked := q.Concepts()
	for _, concept := range asked {
		switch {
		case slices.Contains(s.named, concept) && (concept == "result" || concept == "test" || concept == "status" || concept == "analyse"):
			score, sure = score+2, true // these words turn up in questions of every kind
		case slices.Contains(s.named, concept) && concept == question.Cause:
			score, sure = score+3.5, true // whoever asks why wants more than a measurement
		case slices.Contains(s.named, concept):
			score, sure = score+3, true
		case slices.Contains(s.offered, concept):
			score, sure = score+1.5, true
		case slices.Contains(s.described, concept):
			score += 0.5
		}
	}
	for _, concept := range q.Implied() {
		if slices.Contains(s.named, concept) {
			score, sure = score+3.25, true
		}
	}
	for _, p := range s.parameters {
		if p.slot == slotChoice && (p.required || s.takes(slotIDs)+s.takes(slotFunction) > 0) && p.choice(q) != "" {
			score, sure = score+2, sure || s.ReadOnly
		}
	}
	for _, concept := range s.named {
		if !slices.Contains(asked, concept) {
			score -= 0.25
		}
	}
	return score, sure
}

// choice is the value that the question names. Of several it is the last, since a list starts with the most general.
func (p parameter) choice(q *question.Question) (chosen string) {
	for _, value := range p.enum {
		if q.Means(value) {
			chosen = value
		}
	}
	return chosen
}

// fit says how well the skill takes what the question is about, and whether it can at all.
func (s *skill) fit(q *question.Question, service bool) (score float64, ok bool) {
	places := len(q.URLs) + len(q.Paths)
	switch {
	case q.Past > 0 || len(q.Moments) > 0: // no test can look back
		return 4, s.takes(slotMinutes) > 0
	case q.PID != "":
		return 4, s.takes(slotTarget) > 0
	case q.MayNamePlan() && s.takes(slotPlan) > 0: // a URL beside a plan is its server
		return 2 - 0.5*float64(max(s.needs(slotURL)-places, 0)), s.takes(slotURL) >= places
	case q.MayNamePlan() && s.takes(slotFile) > 0:
		return 2 + float64(s.needs(slotFile)), s.takes(slotURL) >= places
	case places > 0 && s.takes(slotTarget) > 0:
		return 2, places == 1 && len(q.URLs) == 1 && (q.Has(question.Capture) || regexp.MustCompile(`pprof|^(https?://)?[^/]+/?$`).MatchString(q.URLs[0]))
	case places > 0 && s.takes(slotURL) > 0 && !s.readsResults():
		if len(q.Objectives) > 0 && s.needs(slotObjective) > 0 && q.Rate == nil && q.Users == nil {
			score++
		}
		// Beside a stored result, a URL only says which one is meant.
		return score + 2 - 3*float64(s.takes(slotURL)-places), s.takes(slotURL) >= places && q.Latest+len(q.IDs) == 0
	case places > 0 && q.Latest+len(q.IDs) == 0:
		return -1, s.takes(slotIDs) > 0
	case len(q.Files) > 0 && slices.Contains(s.named, question.Import): // to import a recording is to read it
		return 2, s.takes(slotFile) > 0 && q.NamesRequests()
	case len(q.Files) > 0:
		return 2 + float64(s.needs(slotFile)), s.takes(slotFile) > 0
	case q.Latest+len(q.IDs) > 0:
		if s.takes(slotService) > 0 {
			return map[bool]float64{true: 4, false: -1}[service], true
		} else if s.takes(slotLimit) > 0 {
			return 1, len(q.IDs) == 0
		}
		return 2, s.readsResults() && s.needs(slotID) <= max(q.Latest, len(q.IDs), 1)+map[bool]int{true: 1}[q.Has(question.Compare)]
	case service && s.takes(slotService) > 0:
		return 4.25, true
	case s.needsURL():
		return -0.5 * float64(s.takes(slotURL)), true
	}
	return -0.5 * float64(s.needs(slotFile)), true
}

// best gives the skill that fits the question, or nil. One that acts is never chosen on a guess.
func best(skills []*skill, q *question.Question, service bool) (chosen *skill) {
	var highest float64
	for _, s := range skills {
		score, sure := s.evidence(q)
		fit, ok := s.fit(q, service)
		// Reading what the question points at is harmless, whatever else it says.
		pointed := s.ReadOnly && (len(q.Files) > 0 && !q.NamesYAML() && s.needs(slotFile) > 0 && !slices.Contains(s.named, question.Import) || s.takes(slotService) > 0 && (service || q.Past > 0) || s.takes(slotWait) > 0 && q.Latest+len(q.IDs) > 0)
		// A URL or a plan with an amount of load can mean one thing only.
		loaded := (q.Users != nil || q.Rate != nil || q.Requests != nil) && (len(q.URLs) > 0 || q.MayNamePlan()) && s.takes(slotRequests) > 0
		if ok && (sure || pointed || loaded) && score+fit > highest {
			chosen, highest = s, score+fit
		}
	}
	return chosen
}
