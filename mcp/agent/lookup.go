package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/mcp/agent/question"
)

// lister is the harmless skill that lists things of a concept.
func (in *inquiry) lister(of question.Concept) *skill {
	return in.find(func(s *skill) bool {
		return s.ReadOnly && slices.Contains(s.named, question.List) && slices.Contains(s.named, of)
	})
}

func (in *inquiry) lookUpServices() *Turn {
	s := in.lister("service")
	if s == nil {
		return nil
	}
	// Where the list is itself the answer, it is not fetched twice.
	if best(in.skills, in.q, false) == s {
		return nil
	}
	call, end := in.call(s.Name, map[string]any{})
	var list result.Services
	_ = json.Unmarshal(call.Structured, &list) // a list of another form names no service
	in.services = list.Services
	return end
}

// storedResults gives the ids that the question means, the oldest first unless it names them.
func (in *inquiry) storedResults(s *skill) (ids []string, end *Turn) {
	q, wanted := in.q, max(s.needs(slotID), 1)
	lister := in.lister("result")
	if len(q.IDs) >= wanted {
		return q.IDs, nil
	} else if lister == nil {
		return nil, in.ask(in.say.WhichResult(wanted))
	}
	call, end := in.call(lister.Name, in.filters(lister, s))
	var list result.List
	if end != nil || json.Unmarshal(call.Structured, &list) != nil {
		return nil, end
	}
	stopping := slices.Contains(s.named, question.Stop)
	var named, fitting []string
	var kind result.Kind
	for _, r := range list.Results {
		if q.Says(r.ID) || slices.Contains(q.IDs, r.ID) || q.Says(r.Name) && question.Concepts(r.Name) == nil {
			named = append(named, r.ID)
		}
		onTarget := len(q.URLs)+len(q.Paths) == 0 || slices.ContainsFunc(slices.Concat(q.URLs, q.Paths), func(place string) bool { return strings.Contains(r.Target, place) })
		// Only two of a kind compare, and only a status can be told of what has not ended.
		if onTarget && (r.Status.Active() == stopping || s.takes(slotWait) > 0) && (wanted == 1 || r.Kind == kind || kind == "" && (r.Kind == result.KindRun || r.Kind == result.KindProfile)) {
			fitting, kind = append(fitting, r.ID), r.Kind
		}
	}
	if s.takes(slotIDs) > 0 {
		if wanted = max(q.Latest, 1); q.Latest == 0 && q.Has(question.List) || q.Says("all") {
			wanted = max(len(fitting), 1)
		}
	}
	switch {
	case len(named) >= max(s.needs(slotID), 1):
		ids = named
	case len(fitting) < wanted:
		return nil, in.giveUp(in.say.TooFewResults(len(fitting), wanted, stopping))
	// Stopping the wrong one of several would lose someone's test.
	case s.needs(slotID) > 1 && q.Latest == 0 && !q.Has("result") && !q.Has(question.Profile), stopping && len(fitting) > 1 && q.Latest == 0:
		return nil, in.ask(in.say.WhichResult(wanted))
	default:
		ids = fitting[:wanted]
	}
	slices.Reverse(ids)
	return ids, nil
}

// filters narrow a list to the kind of result that the question names, or that the reader is for.
func (in *inquiry) filters(lister, reader *skill) map[string]any {
	kind := in.q.Kind
	if kind == "" && (slices.Contains(reader.named, question.Profile) || in.q.Has(question.Profile)) {
		kind = string(result.KindProfile)
	}
	// "The last test" may be a diagnosis or a comparison, but "the last two runs" are runs.
	if kind == "run" && in.q.Latest == 1 {
		kind = ""
	}
	filters := map[string]any{}
	for _, p := range lister.parameters {
		for _, value := range p.enum {
			if kind != "" && strings.HasPrefix(strings.Replace(kind, "diagnoses", "diagnosis", 1), value) {
				filters[p.name] = value
			}
		}
	}
	return filters
}

// chooseProcess lists what can be attached to, and gives the one that the question names.
func (in *inquiry) chooseProcess(s *skill) (pid string, end *Turn) {
	call, end := in.call(s.Name, map[string]any{})
	if end != nil {
		return "", end
	}
	var named []string
	processes := gjson.GetBytes(call.Structured, "jvms").Array()
	for _, process := range processes {
		// A process goes by its main class or its jar, without the package, the folder or the arguments.
		name, _, _ := strings.Cut(process.Get("name").Str, " ")
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".jar"), ".java")
		if in.q.Says(name[strings.LastIndexAny(name, `./\`)+1:]) {
			named = append(named, process.Get("pid").String())
		}
	}
	listing := in.say.Describe(call.Structured, call.Text)
	switch {
	case len(named) == 1:
		return named[0], nil
	case in.q.Has(question.List) && named == nil:
		return "", &Turn{Text: listing}
	}
	return "", in.ask(listing + "\n" + in.say.WhichProcess())
}
