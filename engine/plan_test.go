package engine_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

func planned(rest string) result.Request { return result.Request{URL: loopbackURL, Plan: rest} }

func TestGuardsHoldInEveryPartOfAPlan(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PRIVATE", "value")
	outside := filepath.ToSlash(s.write("outside.csv", "a\n1\n"))
	for text, fix := range map[string]string{
		"steps: [/a, 'http://api.test/b']":                                 "--allow",
		"{setup: ['http://api.test/b'], steps: [/a]}":                      "--allow",
		"{steps: [/a], teardown: ['http://api.test/b']}":                   "--allow",
		"{data: {d: '" + outside + "'}, steps: [/a]}":                      "--root",
		"steps: [{url: /a, body_file: ../outside.csv}]":                    "--root",
		"steps: [{url: /a, multipart: {f: {file: ../outside.csv}}}]":       "--root",
		"{cacert: ../outside.csv, steps: [/a]}":                            "--root",
		"steps: [{url: /a, set: {v: ${PRIVATE}}}]":                         "PERFLAB_VAR_",
		"{headers: {A: ${PRIVATE}}, steps: [/a]}":                          "PERFLAB_VAR_",
		"steps: [{url: /a, multipart: {f: {filename: '${PRIVATE}.png'}}}]": "PERFLAB_VAR_",
	} {
		s.refuses(planned(text), fix)
	}
	s.refuses(result.Request{PlanFile: s.write("outside.yaml", "steps: ['"+loopbackURL+"']")}, "--root")

	s.options.Flags.Agent.ReadOnly = true
	s.refuses(planned("{setup: [{url: /login, json: {}}], steps: [/a]}"), "--read-only")
	s.refuses(planned("{steps: [/a], teardown: [{url: /a, method: DELETE}]}"), "--read-only")
}

func TestAPlanFileFindsItsFilesAndIsStoredByPath(t *testing.T) {
	s := newSandbox(t, nil)
	s.write("project/plans/d.csv", "a\nfrom-the-file\n")
	path := s.write("project/plans/p.yaml", "{base_url: 'api.test', data: {d: d.csv}, steps: ['/${d.a}']}")
	r := s.succeeds(anAgent, result.Request{URL: path, BaseURL: loopbackURL})
	if !s.saw(&s.received, "GET /from-the-file") || r.Request.PlanFile != path || r.Request.Plan != "" || r.Request.Digest == "" {
		t.Errorf("stored as %+v", r.Request)
	}
}

func TestAPlansValuesStayOutOfTheStore(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			http.SetCookie(w, &http.Cookie{Name: "c", Value: "hidden-cookie"})
			_, _ = fmt.Fprint(w, `{"t":"hidden-token","id":"hidden-id"}`)
			return
		}
		w.Header().Set("X-Request-Id", r.Header.Get("X-Who"))
		if r.URL.Path != "/fine" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = fmt.Fprint(w, r.URL, r.Header["Cookie"], r.Header["X-Who"])
	})
	s.write("project/d.csv", "password\nhidden-word\n")
	r, err := s.run(anAgent, planned(`data: {d: d.csv}
headers: {X-Who: ${token}}
setup: [{url: /login, extract: {token: t, id: id}}]
steps: [{name: fine, url: /fine, thresholds: errors<1%}, {name: broken, url: "/${id}?p=${d.password}", thresholds: errors<1%}]
teardown: ["/${id}"]`), engine.LoadRequest{Users: new(1), Requests: new(int64(4))})
	if err != nil || r.Sent != 4 || r.Failed != 2 || len(r.Steps) != 4 || !r.Gates[0].Passed || r.Gates[1].Passed {
		t.Fatalf("got %v, %+v, %+v, %+v", err, r.Run, r.Breakdown, r.Gates)
	}
	if text := fmt.Sprint(r.Findings); !strings.Contains(text, `"broken" fails most`) || !strings.Contains(text, "tear-down failed") {
		t.Errorf("findings: %s", text)
	}
	err = filepath.WalkDir(s.options.DataDir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("hidden-")) {
			t.Errorf("%s holds a value", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
