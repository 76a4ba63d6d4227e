package engine_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

// servesPprof answers with the test's own goroutines for every profile, which takes no time.
func servesPprof(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/pprof/") {
		_, _ = w.Write([]byte("goroutine heap"))
	} else {
		_ = pprof.Lookup("goroutine").WriteTo(w, 0)
	}
}

func (s *sandbox) openForProfiles() *engine.Lab {
	s.t.Helper()
	lab, err := engine.Open(s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = lab.Close() })
	return lab
}

func isForbidden(_ result.Result, err error) bool {
	return err != nil && result.AsError(err).Code == result.CodeForbidden
}

func TestAnAgentRecordsOnlyAllowedHosts(t *testing.T) {
	s := newSandbox(t, servesPprof)
	lab := s.openForProfiles()
	for _, target := range []string{"api.test:6060", "ws://192.0.2.1:9229/id"} {
		if !isForbidden(lab.Capture(t.Context(), anAgent, engine.CaptureRequest{Target: target})) || s.saw(&s.dialled, "") {
			t.Errorf("%s was not refused before anything was dialled", target)
		}
		s.refuses(result.Request{URL: "mine.test", PprofURL: target}, "--allow")
	}
	s.options.Flags.Allow = []string{"api.test"}
	if r := s.succeeds(anAgent, result.Request{URL: "mine.test", PprofURL: "api.test:6060"}); r.Profile == nil {
		t.Errorf("there is no profile: %q", r.Notes)
	}
}

func TestARecorderFollowsNoRedirect(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://other.test/", http.StatusFound)
	})
	if _, err := s.openForProfiles().Capture(t.Context(), aPerson, engine.CaptureRequest{Target: "api.test:6060"}); err == nil || s.saw(&s.received, "other.test") {
		t.Errorf("got %v after %q", err, s.received)
	}
}

func TestAReadOnlyAgentNeitherDumpsNorInstruments(t *testing.T) {
	s := newSandbox(t, servesPprof)
	s.options.Flags.Agent.ReadOnly = true
	lab := s.openForProfiles()
	for _, req := range []engine.CaptureRequest{{Target: "mine.test", Heap: true}, {Target: "mine.test", SQL: true}} {
		if !isForbidden(lab.Capture(t.Context(), anAgent, req)) {
			t.Errorf("%+v was not refused", req)
		}
	}
}

func TestAnAgentLoadsOnlyProfilesUnderItsRoot(t *testing.T) {
	s := newSandbox(t, nil)
	lab := s.openForProfiles()
	if !isForbidden(lab.LoadProfile(t.Context(), anAgent, s.write("outside.txt", "a;b 1"), result.Labels{})) {
		t.Error("a file outside the root was read")
	}
	if r := ended(t, lab)(lab.LoadProfile(t.Context(), anAgent, s.write("project/inside.txt", "a;b 1"), result.Labels{})); r.Hotspots[0].Function != "b" {
		t.Errorf("got %+v", r.Profile)
	}
	waiting, err := lab.PrepareProfile(t.Context(), anAgent, "node", result.Labels{})
	if err != nil {
		t.Fatal(err)
	}
	ours := filepath.Join(s.options.DataDir, "recordings", waiting.ID, "a.cpuprofile")
	if _, err := lab.LoadProfile(t.Context(), anAgent, ours, result.Labels{}); err == nil || !strings.Contains(err.Error(), "belongs to the result "+waiting.ID) {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsInAPprofURLAreSentAndNotStored(t *testing.T) {
	s := newSandbox(t, servesPprof)
	const location = "http://ann:first-hidden@api.test:6060/debug/pprof/?token=second-hidden"
	s.succeeds(aPerson, result.Request{URL: "api.test", PprofURL: location})
	s.succeeds(aPerson, result.Request{URL: "api.test", PprofURL: "ws://api.test:9229/third-hidden"})
	lab := s.openForProfiles()
	ended(t, lab)(lab.Capture(t.Context(), aPerson, engine.CaptureRequest{Target: location}))
	if !s.saw(&s.received, "token=second-hidden") || !s.saw(&s.received, "Authorization: Basic") {
		t.Errorf("the server received %q", s.received)
	}
	files, _ := filepath.Glob(filepath.Join(s.options.DataDir, "perflab.db*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("-hidden")) {
			t.Errorf("%s holds a credential", file)
		}
	}
}
