package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"perflab/analysis/mask"
	"perflab/analysis/names"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// answerError writes an error as the model's next prompt.
func (c *call) answerError(tool *signature, err error) answer {
	problem := *result.AsError(err)
	next := correction{c, tool, &problem}.suggest()
	problem.Message, problem.Fix = result.Clip(c.withoutCredentials(problem.Message), 1000), respell(problem.Fix)
	if blunt := c.bluntness(problem.Message, next != nil); blunt != "" {
		problem.Fix = blunt + problem.Fix
	}
	problem.Mistakes = slices.Clone(problem.Mistakes)
	for i := range problem.Mistakes {
		problem.Mistakes[i].Fix = respell(problem.Mistakes[i].Fix)
	}
	for result.Size(problem) > result.MaxJSON-1000 && len(problem.Mistakes) > 1 {
		problem.Mistakes = problem.Mistakes[:len(problem.Mistakes)-1]
	}
	text := strings.Join(report.ErrorLines(&problem), "\n")
	if next != nil {
		text += "\nCall: " + report.Safe(next.String())
	}
	a := answerOf(text, struct {
		result.Error
		Call *nextCall `json:"call,omitempty"`
	}{problem, next})
	a.failed, a.outcome = true, string(problem.Code)
	return a
}

// withoutCredentials is for a message that quotes an argument, such as a URL that was given in place of an id.
func (c *call) withoutCredentials(message string) string {
	for _, value := range flattened(argumentsOf(c.request.Params)) {
		const longestName = 80
		text := strings.TrimSpace(textOf(value))
		for _, quoted := range []string{text, strconv.Quote(result.Clip(text, longestName))} {
			if len(quoted) <= len(message) && strings.Contains(message, quoted) && mask.Name(text) != text {
				message = strings.ReplaceAll(message, quoted, mask.Name(text))
			}
		}
	}
	return new(mask.Masker).Fields(message) // the quotation may have been clipped otherwise
}

// bluntness is empty unless this very call has failed in this way before.
func (c *call) bluntness(why string, hasAlternative bool) string {
	var session string
	if s := server.ClientSessionFromContext(c.ctx); s != nil && !server.IsModernRequest(c.ctx) {
		session = s.SessionID()
	}
	arguments, _ := argumentsOf(c.request.Params).Value().(map[string]any) // so that their order does not count
	count := c.server.repeats.failed(fingerprintOf([]string{session, c.client, c.name, string(result.JSON(arguments)), why}))
	switch {
	case count < 2:
		return ""
	case hasAlternative:
		return fmt.Sprintf("STOP: this exact call has now failed %d times, and will fail again. Make the corrected call instead. ", count)
	default:
		return fmt.Sprintf("STOP: this exact call has now failed %d times. Do not repeat it until its cause is gone; if you cannot remove that, tell the person. ", count)
	}
}

// misnamed is where a call's own name is kept when it names no tool.
const misnamed = "perflab/misnamed"

// catchMisnamed hands such a call to any tool, whose wrapper then answers it. The library would give a protocol error, which the model never sees.
func (s *Server) catchMisnamed(_ context.Context, _ any, request *protocol.CallToolRequest) {
	if s.tools[request.Params.Name] == nil {
		if request.Params.Meta == nil {
			request.Params.Meta = &protocol.Meta{}
		}
		request.Params.Meta.AdditionalFields = map[string]any{misnamed: request.Params.Name}
		request.Params.Name = runLoadTestName
	}
}

// toolMeant picks the tool whose name shares the most with a wrong one, and that takes most of the call's arguments.
func (c *call) toolMeant() (*signature, error) {
	all := slices.SortedFunc(maps.Values(c.server.tools), func(a, b *signature) int { return strings.Compare(a.name, b.name) })
	fit := func(t *signature) (score float64) {
		for word := range strings.SplitSeq(t.name, "_") {
			if strings.Contains(names.Bare(c.name), word[:min(len(word), 5)]) {
				score++
			}
		}
		for key := range flattened(argumentsOf(c.request.Params)) {
			if _, known := t.parameters.named(key.Str); !known {
				score--
			}
		}
		return score - names.Distance(c.name, t.name)
	}
	meant := all[0]
	for _, t := range all {
		if fit(t) > fit(meant) {
			meant = t
		}
	}
	c.unbound = true
	problem := result.Errorf(result.CodeNotFound, "there is no tool %q", c.name).WithFix("Call " + meant.name + " if you meant that, or another tool from the list.")
	problem.Nearest = []string{meant.name}
	return meant, problem
}
