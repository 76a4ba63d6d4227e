package eval

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"perflab/mcp/agent"
)

// careful is the script that makes a route's calls and quotes the last result. It shows that a scenario can be passed, and nothing about any model.
type careful struct {
	steps     route
	remark    string
	variables *strings.Replacer
}

func (careful) String() string { return "careful" }

func (m careful) Next(_ context.Context, c *agent.Conversation) (agent.Turn, error) {
	calls, taken := c.Calls(), 0
	for i, made := range calls {
		if made.Failed {
			return agent.Turn{Text: made.Text, GaveUp: true}, nil
		}
		if i == 0 || !unfinished(calls[i-1]) {
			taken++
		}
	}
	if taken < len(m.steps) && (len(calls) == 0 || !unfinished(calls[len(calls)-1])) {
		return calling(m.steps[taken].callAfter(calls, m.variables)), nil
	}
	return conclude(c, m.remark), nil
}

func calling(made agent.Call) agent.Turn { return agent.Turn{Calls: []agent.Call{made}} }

// unfinished is false for a prepared recording, which no waiting completes.
func unfinished(made agent.Call) bool {
	r := resultOf(made)
	return !made.Failed && active(r) && !r.Get("prepared").Exists()
}

// conclude waits for the last result if need be, and then answers with its text.
func conclude(c *agent.Conversation, remark string) agent.Turn {
	calls := c.Calls()
	if len(calls) == 0 {
		return agent.Turn{}
	}
	last := calls[len(calls)-1]
	if unfinished(last) {
		return calling(call("check_status", `{"result_id": {{result_id}}}`).callAfter(calls, strings.NewReplacer()))
	}
	return agent.Turn{Text: last.Text + "\n" + remark}
}

func (s step) callAfter(calls []agent.Call, variables *strings.Replacer) agent.Call {
	arguments := regexp.MustCompile(`\{\{[^{}]+\}\}`).ReplaceAllStringFunc(variables.Replace(s.arguments), func(reference string) string {
		for _, made := range slices.Backward(calls) {
			if value := resultOf(made).Get(strings.Trim(reference, "{}")); value.Exists() {
				return value.Raw
			}
		}
		return "null"
	})
	return agent.Call{Tool: s.tool, Arguments: []byte(arguments)}
}
