package engine_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

// entries are the operations that send a request, each with the least load that it takes.
func entries(t *testing.T, lab *engine.Lab) map[string]func(result.Request) (result.Result, error) {
	t.Helper()
	ctx := t.Context()
	return map[string]func(result.Request) (result.Result, error){
		"run": func(req result.Request) (result.Result, error) {
			return lab.StartRun(ctx, anAgent, engine.RunRequest{Request: req, Load: oneRequest()})
		},
		"dry run": func(req result.Request) (result.Result, error) {
			tried, err := lab.DryRun(ctx, anAgent, engine.RunRequest{Request: req})
			return result.Result{Header: result.Header{Target: tried.Target}}, err
		},
		"diagnosis": func(req result.Request) (result.Result, error) {
			return lab.StartDiagnosis(ctx, anAgent, engine.DiagnoseRequest{Request: req})
		},
		"capacity": func(req result.Request) (result.Result, error) {
			return lab.StartCapacity(ctx, anAgent, engine.CapacityRequest{Request: req})
		},
		"candidate": func(req result.Request) (result.Result, error) {
			return lab.StartComparison(ctx, anAgent, engine.CompareRequest{Baseline: loopbackURL, Candidate: req.URL, Request: req})
		},
	}
}

func TestEveryEntryRefusesTheSame(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PRIVATE", "hunter22")
	s.options.Flags.Agent.ReadOnly = true
	outside := s.write("outside.yaml", "steps: ['"+loopbackURL+"']")
	if err := os.Symlink(outside, filepath.Join(s.options.Root, "link.yaml")); err != nil {
		t.Fatal(err)
	}
	s.write("project/plans/up.yaml", "{data: {d: ../../outside.yaml}, steps: [/a]}")
	s.names["3221225985"], s.names["0xc0.0.2.1"] = []string{"192.0.2.1"}, []string{"192.0.2.1"}
	requests := []result.Request{
		{URL: loopbackURL, Workers: 1, Proxy: loopbackURL},
		{URL: "api.test", Workers: 1},
		{URL: "api.test", Plan: "{base_url: localhost, steps: [/a]}"},
		{URL: loopbackURL, Plan: "{setup: [{url: 'http://api.test/', per_user: true}], steps: [/a]}"},
		{URL: loopbackURL, Plan: "steps: [{url: /a, query: {q: '${PRIVATE}'}}]"},
		{URL: loopbackURL, Plan: "steps: [{url: /a, headers: {X-HTTP-Method: PUT}}]"},
		{URL: loopbackURL, Headers: []string{"X_HTTP_METHOD_OVERRIDE: DELETE"}},
		{URL: loopbackURL, PlanFile: "link.yaml"},
		{URL: loopbackURL, PlanFile: "plans/up.yaml"},
		{URL: outside},
	}
	for _, host := range []string{"3221225985", "0xc0.0.2.1", "API.test.", "ａｐｉ。test", "[::ffff:c000:201]", "127.0.0.1:80@api.test", "api.test#@localhost", "api.test?@localhost"} {
		requests = append(requests, result.Request{URL: "http://" + host})
	}
	for name, enter := range entries(t, s.openForProfiles()) {
		for _, req := range requests {
			if r, err := enter(req); !isForbidden(r, err) {
				t.Errorf("%s of %+v: got %v", name, req, err)
			}
		}
		if name != "dry run" && !isForbidden(enter(result.Request{URL: loopbackURL, MetricsURL: "api.test/metrics"})) {
			t.Errorf("%s watches a host that is not allowed", name)
		}
	}
	if s.saw(&s.dialled, "") {
		t.Errorf("dialled %v", s.dialled)
	}
}

func TestAnAgentInheritsNothingByRepeatingAPersonsTest(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PRIVATE", "hunter22")
	t.Chdir(filepath.Dir(s.write("private/body.txt", "outside")))
	s.write("private/plan.yaml", "steps: ['"+loopbackURL+"']")
	s.options.Flags.Agent.ReadOnly, s.options.Flags.Agent.MaxUsers = true, 2
	lab := s.openForProfiles()
	crowd := oneRequest()
	crowd.Users = new(3)
	for _, req := range []engine.RunRequest{
		{Request: result.Request{URL: "api.test"}},
		{Request: result.Request{URL: "plan.yaml"}},
		{Request: result.Request{URL: loopbackURL, Method: "GET", BodyFile: "body.txt"}},
		{Request: result.Request{URL: loopbackURL + "${PRIVATE}"}},
		{Request: result.Request{URL: loopbackURL, Proxy: "http://other.test:3128"}},
		{Request: result.Request{URL: "localhost", Resolve: []string{"localhost:80:192.0.2.1"}}},
		{Request: result.Request{URL: loopbackURL, Method: "DELETE"}},
		{Request: result.Request{URL: loopbackURL}, Load: crowd},
	} {
		if req.Load.Users == nil {
			req.Load = oneRequest()
		}
		r, err := lab.StartRun(t.Context(), aPerson, req)
		if err == nil {
			_, err = lab.Wait(t.Context(), r.ID, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if again, err := lab.Rerun(t.Context(), anAgent, engine.RerunRequest{Ref: r.ID}); !isForbidden(again, err) {
			t.Errorf("%+v: got %v", req.Request, err)
		}
	}
}

func TestWhatAReplyNamesLeadsAnAgentNowhereElse(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.URL.Query().Get("to"))
		if r.URL.Path == "/moved" {
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
	})
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "ALL_PROXY"} {
		t.Setenv(name, "http://other.test:3128")
	}
	lab := s.openForProfiles()
	for _, to := range []string{"http://api.test/x", "//api.test/x", "@api.test/x", "http://localhost@api.test"} {
		tried, err := lab.DryRun(t.Context(), anAgent, engine.RunRequest{Request: result.Request{URL: "mine.test", Plan: `
setup: [{url: /link, query: {to: "` + to + `"}, extract: {next: {header: Location}}}]
steps: ["${next}"]
teardown: [{url: "/moved?to=http://api.test/", follow_redirects: true}]`}})
		if err != nil || tried.Steps[1].Problem != "" || !strings.Contains(tried.Steps[2].Problem, "allowed hosts") {
			t.Errorf("%s: got %+v, %v", to, tried, err)
		}
	}
	if s.saw(&s.dialled, "192.0.2.") || s.saw(&s.lookedUp, "other.test") {
		t.Errorf("dialled %v", s.dialled)
	}
}

func TestAPlansOwnLoadIsCapped(t *testing.T) {
	s := newSandbox(t, nil)
	s.write("config/perflab/config.yaml", "agent: {max_users: 2, max_rate: 50, max_duration_seconds: 30}")
	for load, fix := range map[string]string{
		"{stages: [{duration: 1s, users: 1}, {duration: 0s, users: 3}]}":   "--agent-max-users",
		"{stages: [{duration: 1s, rate: 51}, {duration: 1s, rate: 1}]}":    "--agent-max-rate",
		"{stages: [{duration: 20s, users: 1}, {duration: 11s, users: 0}]}": "--agent-max-duration",
		"{users: 1, duration: 20s, warm_up: 11s}":                          "--agent-max-duration",
		"{users: 1, requests: 1, warm_up: 30s}":                            "--agent-max-duration",
	} {
		s.refusesLoad(anAgent, planned("{steps: [/a], load: "+load+"}"), engine.LoadRequest{}, fix)
	}
}

func TestASetUpCannotOutlastAnAgentsTime(t *testing.T) {
	s := newSandbox(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.options.Flags.Agent.MaxDuration = 0.2
	load := oneRequest()
	load.Timeout, load.Drain = new(result.Seconds(3600)), new(result.Seconds(0))
	r, err := s.run(anAgent, planned("{setup: [/hangs], steps: [/a]}"), load)
	if err != nil || r.Status != result.Stopped || r.Error == nil || !strings.Contains(r.Error.Fix, "--agent-max-duration") {
		t.Errorf("got %s, %v, %v", r.Status, r.Error, err)
	}
}

func TestASetUpKeepsToAnAgentsRate(t *testing.T) {
	s := newSandbox(t, nil)
	s.options.Flags.Agent.MaxDuration, s.options.Flags.Agent.MaxRate = 0.3, 0.001
	load := oneRequest()
	load.Drain = new(result.Seconds(0))
	if _, err := s.run(anAgent, planned("{setup: [/first, /second], steps: [/a]}"), load); err != nil || s.saw(&s.received, "/second") {
		t.Errorf("got %v after %q", err, s.received)
	}
}

func TestABodyCannotBeReadAsARequestOfItsOwn(t *testing.T) {
	s := newSandbox(t, nil)
	for _, req := range []result.Request{
		{Body: "${text(99)}", Headers: []string{"Content-Length: 18"}}, // the length of what stands in for the reference
		{Body: "abc", Headers: []string{"Content-Length: 3", "Transfer-Encoding: chunked"}},
	} {
		req.URL, req.Method = loopbackURL, "GET"
		if _, err := s.run(anAgent, req, oneRequest()); err == nil || !strings.Contains(err.Error(), "Content-Length") {
			t.Errorf("%+v: got %v", req, err)
		}
	}
}
