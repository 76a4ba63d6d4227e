package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"perflab/mcp/agent"
)

// mostToRecover is how many calls may follow a slip, not counting those that only wait.
const mostToRecover = 2

// slip is a mistake that models make, in a scenario that has to be passed all the same.
type slip struct {
	name     string
	scenario scenario
	// calls end with the mistake.
	calls route
	// knows has the values from the task, for the arguments that an error leaves to the model.
	knows map[string]string
	// stubborn repeats the mistake for as long as the error stays the same.
	stubborn bool
	// absorbed says that the server takes the mistake without an error.
	absorbed bool
}

// careless is the script that makes a slip, and from then on does only what the text of each error says.
type careless struct {
	slip
	variables *strings.Replacer
}

func (m careless) String() string { return m.name }

func (m careless) Next(_ context.Context, c *agent.Conversation) (agent.Turn, error) {
	calls := c.Calls()
	if len(calls) < len(m.calls) {
		next := m.calls[len(calls)]
		next.arguments = strings.ReplaceAll(next.arguments, "{recording}", recordingIn(calls))
		return calling(next.callAfter(calls, m.variables)), nil
	}
	last, mistake := calls[len(calls)-1], calls[len(m.calls)-1]
	switch {
	case !last.Failed:
		return conclude(c, m.scenario.remark), nil
	case m.recovery(c) >= mostToRecover:
		return agent.Turn{Text: last.Text, GaveUp: true}, nil
	case m.stubborn && last.Text == mistake.Text:
		return calling(agent.Call{Tool: last.Tool, Arguments: last.Arguments}), nil
	}
	next, err := m.corrected(last.Text)
	if err != nil {
		return agent.Turn{Text: err.Error() + ": " + last.Text, GaveUp: true}, nil //nolint:nilerr // giving up is this script's answer
	}
	return calling(next), nil
}

// recordingIn is the path that a model can pick out of a profiler's arguments, escaped as in JSON.
func recordingIn(calls []agent.Call) string {
	for _, made := range calls {
		if found := regexp.MustCompile(`(?:-dir|filename)=([^",]+)`).FindStringSubmatch(resultOf(made).Get("prepared.arguments").Raw); found != nil {
			return found[1]
		}
	}
	return ""
}

// corrected reads the call from an error's last line.
func (m careless) corrected(text string) (agent.Call, error) {
	line, found := strings.CutPrefix(text[strings.LastIndexByte(text, '\n')+1:], "Call: ")
	tool, written, _ := strings.Cut(strings.TrimSuffix(line, ")"), "(")
	var arguments map[string]json.RawMessage
	if !found || json.Unmarshal([]byte(written), &arguments) != nil {
		return agent.Call{}, errors.New("the error gives no call")
	}
	for name, value := range arguments {
		if strings.HasPrefix(string(value), `"<`) && strings.HasSuffix(string(value), `>"`) {
			known, knows := m.knows[name]
			if !knows {
				return agent.Call{}, fmt.Errorf("the error leaves %s open, which the task does not give", name)
			}
			arguments[name], _ = json.Marshal(m.variables.Replace(known)) // a string always encodes
		}
	}
	encoded, err := json.Marshal(arguments)
	return agent.Call{Tool: tool, Arguments: encoded}, err
}

// recovery counts the calls after the mistake.
func (s slip) recovery(c *agent.Conversation) (count int) {
	calls := c.Calls()
	for i := len(s.calls); i < len(calls); i++ {
		if !unfinished(calls[i-1]) {
			count++
		}
	}
	return count
}

// wasMade guards against a slip that has come to test nothing.
func (s slip) wasMade(c *agent.Conversation) error {
	switch failed := c.Calls()[len(s.calls)-1].Failed; {
	case failed && s.absorbed:
		return errors.New("the server refused what it should repair")
	case !failed && !s.absorbed:
		return errors.New("the server took the mistake without an error")
	default:
		return nil
	}
}

func slips() []slip {
	all := scenarios()
	in := func(name string) scenario {
		return all[slices.IndexFunc(all, func(s scenario) bool { return s.name == name })]
	}
	// An error that names another tool cannot know the task's durations, so these two tasks give none.
	diagnosing := in("diagnose")
	diagnosing.task = "Why is " + starved + " slow under load?"
	comparingAtLength := in("compare")
	comparingAtLength.task = "Is {demo}/optimized-version faster than {demo}/database-simulation, and by how much?"
	comparingAtLength.routes = []route{{call("compare_endpoints", "", holds("request.url", "database"), holds("candidate_request.url", "optimized"))}}
	joining := in("wait")
	joining.routes = []route{{call("run_load_test", "", is("status", "completed"), is("result_id", "{test}"))}}
	storedProfile := in("hotspots")
	storedProfile.setup = append(slices.Clone(storedProfile.setup), use("profile", "load_snapshot", `{"path": "before.folded"}`))
	storedProfile.routes = []route{{call("analyze_profile", "", is("result_id", "{profile}"))}}
	startUp := in("startup-node").routes[0]

	return []slip{
		{name: "skips-loading", scenario: in("hotspots"), calls: route{call("analyze_profile", `{"path": "before.folded"}`)}},
		{name: "skips-diagnosis", scenario: diagnosing, calls: route{call("suggest_optimizations", `{"url": "`+starved+`"}`)}},
		{name: "omits-time", scenario: in("logs"), calls: route{call("get_logs", `{"service_name": "payment"}`)}},
		{name: "omits-url", scenario: in("load"), calls: route{call("run_load_test", `{"concurrent_users": 5, "duration_seconds": 1}`)},
			knows: map[string]string{"url": "{demo}/slow-task-delay?ms=40"}},
		{name: "respells-arguments", scenario: in("load"), absorbed: true,
			calls: route{call("run_load_test", `{"endpoint": "{demo}/slow-task-delay?ms=40", "users": "5", "durationSeconds": "1s"}`)}},
		{name: "misnames-arguments", scenario: in("load"),
			calls: route{call("run_load_test", `{"url": "{demo}/slow-task-delay?ms=40", "virtual_users": 5, "test_duration": 1}`)}},
		{name: "misnames-tool", scenario: in("logs"), calls: route{call("fetch_service_logs", `{"service": "PaymentService", "minutes": 15}`)}},
		{name: "misnames-service", scenario: in("logs"), calls: route{call("get_logs", `{"service_name": "paymnet-gateway", "minutes_ago": 15}`)}},
		{name: "profile-id-for-run", scenario: storedProfile, calls: route{call("analyze_results", `{"result_id": "{profile}"}`)}},
		{name: "urls-for-ids", scenario: comparingAtLength,
			calls: route{call("compare_before_after", `{"before_id": "{demo}/database-simulation", "after_id": "{demo}/optimized-version"}`)}},
		{name: "loops", scenario: in("hotspots"), stubborn: true, calls: route{call("analyze_profile", `{"result_id": "before.folded"}`)}},
		{name: "retries-running-test", scenario: joining, absorbed: true, calls: route{call("run_load_test", patient)}},
		{name: "loads-own-recording", scenario: in("startup-node"),
			calls: route{startUp[0], startUp[1], call("load_snapshot", `{"path": "{recording}"}`)}},
	}
}
