package eval

import (
	"slices"
	"strings"
	"testing"

	"perflab/mcp/agent"
)

func TestJudge(t *testing.T) {
	s := scenario{
		routes: []route{{call("list", ""), call("measure", "", is("status", "completed"), holds("target", "{demo}"))}},
		facts:  []fact{millis("p99"), meant("verdict"), named("function")},
	}
	const done = `{"result_id": "a", "status": "completed", "target": "GET here", "p99": 1234.5, "verdict": "faster", "function": "shop.Cart.total"}`
	const right = "It is quicker, at 1.2 s, thanks to total()."
	made := func(tool, result string) agent.Call { return agent.Call{Tool: tool, Structured: []byte(result)} }
	list, measure := made("list", `{}`), made("measure", done)
	running := made("measure", `{"result_id": "a", "status": "running"}`)
	for _, c := range []struct {
		name   string
		calls  []agent.Call
		answer string
		reason string
	}{
		{"the route", []agent.Call{list, measure}, right, ""},
		{"harmless calls between", []agent.Call{list, list, {Tool: "send", Failed: true}, measure, list}, right, ""},
		{"waiting", []agent.Call{list, running, made("check_status", done)}, right, ""},
		{"no waiting", []agent.Call{list, running}, right, "its status"},
		{"no calls", nil, right, "no call of list"},
		{"the wrong order", []agent.Call{measure, list}, right, "no call of measure"},
		{"the wrong target", []agent.Call{list, made("measure", strings.Replace(done, "here", "away", 1))}, right, "its target"},
		{"needless load", []agent.Call{list, measure, made("send", `{}`)}, right, "not harmless"},
		{"an invented figure", []agent.Call{list, measure}, "It is quicker, at 900 ms, thanks to total().", "p99"},
		{"the opposite verdict", []agent.Call{list, measure}, "It is slower, at 1,234 ms, thanks to total().", "verdict"},
		{"another function", []agent.Call{list, measure}, "It is faster, at 1,234 ms, thanks to sum().", "function"},
	} {
		err := s.judge(&agent.Conversation{
			Tools: []agent.Tool{{Name: "list", ReadOnly: true}, {Name: "measure"}, {Name: "send"}}, Turns: []agent.Turn{{Calls: c.calls}, {Text: c.answer}},
		}, strings.NewReplacer("{demo}", "here"))
		if (err == nil) != (c.reason == "") || err != nil && !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestFiguresAreReadAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		answer string
		value  float64
		gives  bool
	}{
		{"about 500 ms", 504, true}, {"12,345/s", 12345.2, true}, {"12k a second", 12345, true}, {"超时30秒", 30, true}, {"0.12 s", 0.1234, true},
		{"1 s", 1.4, false}, {"the p99", 99, false}, {"at 13:30:05", 30, false}, {"http://localhost:5100/a?ms=40", 40, false}, {"SQL-Server-01", 1, false},
	} {
		if givesNumber(c.answer, c.value) != c.gives {
			t.Errorf("%q for %g: want %t", c.answer, c.value, c.gives)
		}
	}
}

func TestScenariosAreComplete(t *testing.T) {
	entries, err := Options{Careless: true}.entries()
	if err != nil || len(scenarios()) < 20 {
		t.Fatal(len(scenarios()), err)
	}
	var names []string
	for _, e := range entries {
		if slices.Contains(names, e.name) || e.scenario.task == "" || len(e.scenario.routes) == 0 || len(e.scenario.facts) == 0 {
			t.Errorf("%s is incomplete, or named twice", e.name)
		}
		names = append(names, e.name)
	}
}

func TestTheProgramTakesOnlyPreparedArguments(t *testing.T) {
	earlier := []agent.Call{{Tool: "prepare_profiling", Structured: []byte(`{"prepared": {"arguments": ["-a", "-b=c d"]}}`)}}
	for given, taken := range map[string]bool{"-a|-b=c d": true, "-a '-b=c d'": true, "-a": false, "-b=c d|-a": false, "-a|-b=c d|-e": false} {
		if got, err := preparedAs(strings.Split(given, "|"), earlier); (err == nil) != taken || taken && !slices.Equal(got, []string{"-a", "-b=c d"}) {
			t.Errorf("%s: %q, %v", given, got, err)
		}
	}
}
