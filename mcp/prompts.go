package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

// prompt is an investigation that a person starts from a menu. Its text has {name} for each argument.
type prompt struct {
	name, description string
	arguments         []promptArgument
	text              string
}

// promptArgument is required unless it has a fallback.
type promptArgument struct{ name, description, fallback string }

var endpointArgument = promptArgument{name: "url", description: "The endpoint"}

var prompts = []prompt{
	{
		"why_slow", "Find out why an endpoint is slow, down to the function", []promptArgument{endpointArgument},
		"Find out why {url} is slow. Call diagnose_endpoint on it. If the result has hotspots, call analyze_profile for the callers of the first function of own_code, " +
			"and read that code. Tell me the cause, its evidence, and the first change to make.",
	},
	{
		"why_failing", "Find the root cause of a service's errors in its logs",
		[]promptArgument{{name: "service", description: "The service's name"}, {"minutes", "How far to look back", "15"}},
		"Find out why the service {service} has been failing in the last {minutes} minutes. Call get_logs, and answer from root_cause: what fails, since when, how often, and what to do. " +
			"If root_cause is null, say that the logs show no incident.",
	},
	{
		"which_is_faster", "Find out whether one endpoint is really faster than another",
		[]promptArgument{{name: "baseline", description: "The URL as it is now"}, {name: "candidate", description: "The URL that may be faster"}},
		"Is {candidate} faster than {baseline}? Call compare_endpoints. Give me its verdict, with the change and its interval. If it is inconclusive, follow its next step once.",
	},
	{
		"make_it_faster", "Measure, change the code, and prove the gain", []promptArgument{endpointArgument},
		"Make {url} faster. Call run_load_test with profile=true as the baseline, and diagnose_endpoint for the cause. Make one change, restart the server, " +
			"and call rerun_test on the baseline. Keep the change only if the verdict is faster. End with generate_report.",
	},
	{
		"how_much_can_it_take", "Find the highest rate that meets an objective", []promptArgument{endpointArgument, {"slo", "What counts as fast enough", "p99<200ms"}},
		"How many requests a second can {url} take while it meets {slo}? Call find_capacity, and tell me the rate and what limits it.",
	},
	{
		"find_leak", "Find what keeps a program's memory alive", []promptArgument{{name: "target", description: "Its pid or URL"}},
		"Find the memory leak in {target}. Call capture_profile with heap_dump=true; I know that this pauses a JVM. Tell me what holds the memory, and find the code that adds to it.",
	},
}

func (p prompt) addTo(s *Server) {
	declared := protocol.Prompt{Name: p.name, Description: p.description}
	for _, a := range p.arguments {
		declared.Arguments = append(declared.Arguments, protocol.PromptArgument{Name: a.name, Description: a.description, Required: a.fallback == ""})
	}
	s.mcp.AddPrompt(declared, func(_ context.Context, request protocol.GetPromptRequest) (*protocol.GetPromptResult, error) {
		var values []string
		for _, a := range p.arguments {
			value := cmp.Or(strings.TrimSpace(request.Params.Arguments[a.name]), a.fallback)
			if value == "" {
				return nil, fmt.Errorf("%w: the prompt needs %s", protocol.ErrInvalidParams, a.name)
			}
			values = append(values, "{"+a.name+"}", value)
		}
		message := protocol.NewPromptMessage(protocol.RoleUser, protocol.NewTextContent(strings.NewReplacer(values...).Replace(p.text)))
		return protocol.NewGetPromptResult(p.description, []protocol.PromptMessage{message}), nil
	})
}
