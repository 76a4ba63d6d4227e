package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/mcp/agent/question"
	"perflab/mcp/agent/reply"
)

// parser is the model that needs no key or network. It matches the question against the listed tools.
type parser struct{}

func (parser) String() string { return "the built-in parser" }

// Next works the question through from its start. Calls that the conversation holds are answered from
// there, and the first one that it does not hold is the next turn. So the parser needs no state.
func (parser) Next(_ context.Context, c *Conversation) (Turn, error) {
	in := &inquiry{q: question.Read(c.Question, c.Instructions, time.Now()), made: c.Calls()}
	in.say = reply.Language{Chinese: in.q.Chinese}
	for _, t := range c.Tools {
		in.skills = append(in.skills, skillOf(t))
	}
	if end := in.run(); end != nil {
		return *end, nil
	}
	return Turn{Text: strings.Join(in.answer, "\n")}, nil
}

// inquiry is one pass through a question. Its steps return a turn when the pass ends with them, and otherwise nil.
type inquiry struct {
	q      *question.Question
	say    reply.Language
	skills []*skill
	// made are the conversation's calls that this pass has not come to yet.
	made     []Call
	services []result.Service
	answer   []string
}

func (in *inquiry) run() *Turn {
	q := in.q
	names := q.LogFiles
	// The services are looked up only if naming one would decide the matter.
	if s := best(in.skills, q, true); s != nil && s.takes(slotService) > 0 && names == nil {
		if end := in.lookUpServices(); end != nil {
			return end
		}
		names = q.Services(in.services)
	}
	s := best(in.skills, q, names != nil)
	switch {
	case s == nil && len(q.URLs) == 1 && !q.Forbids:
		return in.ask(in.say.WhatOf(mask.Name(q.URLs[0])))
	case s == nil:
		return in.giveUp(in.say.NotUnderstood())
	case !s.ReadOnly && q.Forbids:
		return in.giveUp(in.say.NothingDone())
	case !s.ReadOnly && s.unplaced(q) != "":
		return in.giveUp(in.say.Unplaced(s.unplaced(q), s.Name))
	case s.takes(slotService) > 0:
		return in.readLogs(s, names)
	case s.readsResults():
		ids, end := in.storedResults(s)
		if end != nil {
			return end
		}
		return in.conclude(s, subject{ids: ids})
	}
	return in.produce(s)
}

func (in *inquiry) readLogs(s *skill, names []string) *Turn {
	if names == nil {
		return in.ask(in.say.WhichService(in.services))
	}
	var ids []string
	if in.q.Latest+len(in.q.IDs) > 0 {
		var end *Turn
		if ids, end = in.storedResults(s); end != nil {
			return end
		}
	}
	if minutes, given := window(in.q); !given {
		in.answer = append(in.answer, in.say.DefaultWindow(minutes))
	}
	for _, name := range names {
		end := in.conclude(s, subject{service: name, ids: ids})
		if listed := slices.ContainsFunc(in.services, func(s result.Service) bool { return s.Name == name }); end != nil && end.GaveUp && !listed {
			in.answer = nil
			return in.ask(in.say.NoSuchService(name) + in.say.WhichService(in.services))
		} else if end != nil {
			return end
		}
	}
	return nil
}

// produce makes a result for each file, or one, and then asks of them whatever else the question wants to know.
func (in *inquiry) produce(s *skill) *Turn {
	subjects := []subject{{pid: in.q.PID}}
	if len(in.q.Files) > 0 {
		subjects = nil
		for _, file := range in.q.Files {
			subjects = append(subjects, subject{file: file})
		}
	} else if s.takes(slotTarget) > 0 && in.q.PID == "" && len(in.q.URLs) == 0 {
		var end *Turn
		if subjects[0].pid, end = in.chooseProcess(s); end != nil {
			return end
		}
	}
	var ids, texts []string
	var last Call
	for _, about := range subjects {
		var end *Turn
		if last, end = in.use(s, about); end != nil {
			return end
		}
		texts = append(texts, in.say.Describe(last.Structured, last.Text))
		if id := gjson.GetBytes(last.Structured, "result_id").Str; id != "" {
			ids = append(ids, id)
		}
	}
	sequels := in.sequels(s, last, len(ids))
	if len(sequels) == 0 || s.takes(slotPlan) > 0 || len(in.q.Files)+len(subjects[0].pid) == 0 { // a view of a profile replaces the first one
		in.answer = append(in.answer, texts...)
	}
	for _, sequel := range sequels {
		if end := in.conclude(sequel, subject{ids: ids}); end != nil {
			return end
		}
	}
	return nil
}

// sequels are the skills that read n fresh results, and that answer a part of the question which their maker does not.
func (in *inquiry) sequels(maker *skill, last Call, n int) (sequels []*skill) {
	view := gjson.GetBytes(last.Structured, "view").Str
	for _, s := range in.skills {
		if n == 0 || last.active() || !s.ReadOnly || s.needs(slotID) != n && s.takes(slotIDs) == 0 || s.takes(slotWait) > 0 {
			continue
		}
		var wanted bool
		if s.takes(slotFunction) > 0 {
			arguments, _ := s.arguments(in.q, subject{})
			for _, value := range arguments {
				wanted = wanted || view != "" && value != view
			}
		} else if view == "" || s.takes(slotIDs) > 0 {
			wanted = slices.ContainsFunc(s.named, func(c question.Concept) bool {
				return in.q.Has(c) && c != "result" && c != "analyse" && (c != "slow" || !in.q.Has(question.Cause)) && !slices.Contains(maker.named, c)
			})
		}
		if wanted || n > 1 && s.needs(slotID) == n {
			sequels = append(sequels, s)
		}
	}
	return sequels
}

// conclude uses a skill, and adds what it gives to the answer.
func (in *inquiry) conclude(s *skill, about subject) *Turn {
	call, end := in.use(s, about)
	if end == nil {
		in.answer = append(in.answer, in.say.Describe(call.Structured, call.Text))
	}
	return end
}

// use calls a skill with what the question holds, and waits for its result to end.
func (in *inquiry) use(s *skill, about subject) (Call, *Turn) {
	arguments, missing := s.arguments(in.q, about)
	if missing != nil {
		return Call{}, in.askFor(*missing)
	}
	call, end := in.call(s.Name, arguments)
	waiter := in.find(func(s *skill) bool { return s.takes(slotWait) > 0 && s.needs(slotID) == 1 })
	if end != nil || waiter == nil {
		return call, end
	}
	id := map[string]any{waiter.parameters[0].name: gjson.GetBytes(call.Structured, "result_id").Str}
	// A recording that awaits its program ends only when that has been run: by a tool if there is one, else by the person.
	prepared := func() gjson.Result { return gjson.GetBytes(call.Structured, "prepared.arguments") }
	if runner := in.find(func(s *skill) bool { return len(s.parameters) == 1 && s.takes(slotArguments) == 1 }); runner != nil && s != waiter && prepared().Exists() {
		if _, end = in.call(runner.Name, map[string]any{runner.parameters[0].name: prepared().Value()}); end == nil {
			call, end = in.call(waiter.Name, id)
		}
	}
	for end == nil && call.active() && (s != waiter || in.q.Has(question.Wait)) && !prepared().Exists() {
		call, end = in.call(waiter.Name, id)
	}
	return call, end
}

// call gives the answer to a call, or the turn that makes it. A failure ends the pass.
func (in *inquiry) call(tool string, arguments map[string]any) (Call, *Turn) {
	call, end := in.replay(Call{Tool: tool, Arguments: result.JSON(arguments)})
	if end == nil && call.Failed {
		// A correction is taken if it reads the same result with another tool. Any other would change what was asked.
		meant := gjson.GetBytes(call.Structured, "call")
		id := meant.Get("arguments.result_id").Str
		if in.find(func(s *skill) bool { return s.Name == meant.Get("tool").Str && s.Name != tool && s.ReadOnly }) != nil && id != "" && id == arguments["result_id"] {
			call, end = in.replay(Call{Tool: meant.Get("tool").Str, Arguments: json.RawMessage(meant.Get("arguments").Raw)})
		}
	}
	if end == nil && call.Failed {
		end = in.giveUp(in.say.Failure(call.Structured, call.Text))
	}
	return call, end
}

func (in *inquiry) replay(call Call) (Call, *Turn) {
	if len(in.made) == 0 {
		return call, &Turn{Calls: []Call{call}}
	}
	call, in.made = in.made[0], in.made[1:]
	return call, nil
}

func (in *inquiry) find(fits func(*skill) bool) *skill {
	if i := slices.IndexFunc(in.skills, fits); i >= 0 {
		return in.skills[i]
	}
	return nil
}

func (in *inquiry) askFor(p parameter) *Turn {
	switch p.slot {
	case slotURL:
		return in.ask(in.say.WhichURL(in.q.Paths))
	case slotObjective:
		return in.ask(in.say.WhichObjective())
	default:
		return in.ask(in.say.WhichValue(p.name, p.enum))
	}
}

func (in *inquiry) ask(text string) *Turn {
	return &Turn{Text: strings.Join(append(in.answer, text), "\n"), Asks: true}
}

func (in *inquiry) giveUp(text string) *Turn {
	return &Turn{Text: strings.Join(append(in.answer, text), "\n"), GaveUp: true}
}
