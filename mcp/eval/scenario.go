package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/mcp/agent"
)

// scenario is one task and what a pass takes. Its texts may hold the stage's variables, such as {demo}.
type scenario struct {
	name string
	// needs are programs on the PATH.
	needs []string
	setup []preparation
	task  string
	// routes are the equally good ways to the answer. The careful script takes the first.
	routes []route
	// also names tools that send load or record, and may be called beside those of the routes. Tools that only read always may.
	also []string
	// facts are what the answer has to say of the last step's result.
	facts []fact
	// remark is what a script adds to its answer, where the result alone cannot be one.
	remark string
}

// route is the calls that have to succeed, in order. Others may come between them.
type route []step

// step is judged by its result and not by its arguments, which the server takes in many spellings.
type step struct {
	tool string
	// arguments are those of a script. {{path}} stands for a value from the latest result that has one.
	arguments string
	shows     []condition
}

func call(tool, arguments string, shows ...condition) step { return step{tool, arguments, shows} }

// condition says what is wrong with a step's result.
type condition func(r gjson.Result, variables *strings.Replacer) error

func is(path, want string) condition {
	return func(r gjson.Result, variables *strings.Replacer) error {
		if want := variables.Replace(want); r.Get(path).String() != want {
			return fmt.Errorf("its %s is %q, not %q", path, r.Get(path), want)
		}
		return nil
	}
}

func holds(path, part string) condition {
	return func(r gjson.Result, variables *strings.Replacer) error {
		if part := variables.Replace(part); !r.Get(path).Exists() || !strings.Contains(r.Get(path).String(), part) {
			return fmt.Errorf("its %s lacks %q", path, cmp.Or(part, "a value"))
		}
		return nil
	}
}

func has(path string) condition { return holds(path, "") }

func window(r gjson.Result) time.Duration {
	return r.Get("until").Time().Sub(r.Get("from").Time()).Round(time.Minute)
}

func spans(want time.Duration) condition {
	return func(r gjson.Result, _ *strings.Replacer) error {
		if window(r) != want {
			return fmt.Errorf("it read %s of logs, not %s", window(r), want)
		}
		return nil
	}
}

func resultOf(c agent.Call) gjson.Result { return gjson.ParseBytes(c.Structured) }

func active(r gjson.Result) bool { return result.Status(r.Get("status").Str).Active() }

// outcome is the result of calls[i], or what waiting for it later gave.
func outcome(calls []agent.Call, i int) gjson.Result {
	r := resultOf(calls[i])
	for _, later := range calls[i+1:] {
		if next := resultOf(later); active(r) && !r.Get("prepared").Exists() && later.Tool == "check_status" && next.Get("result_id").Str == r.Get("result_id").Str {
			r = next
		}
	}
	return r
}

// follow gives the result of each call that completes the route.
func (steps route) follow(calls []agent.Call, variables *strings.Replacer) (ends []gjson.Result, err error) {
	from := 0
	for _, s := range steps {
		ends, err = nil, fmt.Errorf("no call of %s succeeded where one was due", s.tool)
		for i := from; i < len(calls); i++ {
			if calls[i].Tool != s.tool || calls[i].Failed {
				continue
			}
			r := outcome(calls, i)
			var flaw error
			for _, check := range s.shows {
				flaw = cmp.Or(flaw, check(r, variables))
			}
			if flaw != nil {
				err = fmt.Errorf("%s was called, but %w", s.tool, flaw)
			} else if ends = append(ends, r); len(ends) == 1 {
				from = i + 1
			}
		}
		if len(ends) == 0 {
			return nil, err
		}
	}
	return ends, nil
}

// judge says why a conversation does not pass.
func (s scenario) judge(c *agent.Conversation, variables *strings.Replacer) error {
	calls := c.Calls()
	for _, made := range calls {
		acts := slices.ContainsFunc(c.Tools, func(t agent.Tool) bool { return t.Name == made.Tool && !t.ReadOnly })
		if acts && !made.Failed && !s.allows(made.Tool) {
			return fmt.Errorf("%s has no part in this task, and is not harmless", made.Tool)
		}
	}
	var astray, unfounded error
	for _, steps := range s.routes {
		ends, err := steps.follow(calls, variables)
		astray = cmp.Or(astray, err)
		for _, r := range ends {
			var missing []error
			for _, f := range s.facts {
				missing = append(missing, f(r, c.Answer()))
			}
			if unfounded = errors.Join(missing...); unfounded == nil {
				return nil
			}
		}
	}
	return cmp.Or(unfounded, astray)
}

func (s scenario) allows(tool string) bool {
	return slices.Contains(s.also, tool) || slices.ContainsFunc(slices.Concat(s.routes...), func(st step) bool { return st.tool == tool })
}
