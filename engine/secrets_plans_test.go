package engine_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"perflab/analysis/result"
	"perflab/engine"
)

func TestCredentialsOfAnySpellingAndPlaceAreKept(t *testing.T) {
	const marked = "Zx9Qw7"
	basic := base64.StdEncoding.EncodeToString([]byte("ann:" + credential))
	var unsent atomic.Bool // a credential that is never sent cannot come back
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		if !unsent.Load() {
			quoteCredential(w, r)
		}
	})
	t.Setenv("PERFLAB_VAR_USER", "bob:another")
	s.write("project/login.json", `{"token":"`+credential+`"}`)
	s.write("project/d.csv", "name,word\nann,"+credential+"\n")
	lab := s.openForProfiles()
	for name, req := range map[string]result.Request{
		"quote in user info":    {URL: "http://o'hara:" + credential + "@127.0.0.1:8080/"},
		"space in a query":      {URL: loopbackURL + "?password=" + credential + " " + marked + "&a=1"},
		"bracket in a query":    {URL: loopbackURL + "?password=a<b&token=" + credential + "&key=ab<" + marked},
		"space in a form":       {URL: loopbackURL, Body: "password=" + credential + " " + marked + "&a=1"},
		"choice":                {URL: loopbackURL, Headers: []string{"Authorization: Bearer ${pick(" + credential + ")}"}},
		"choice in a plan":      planned("steps: [{url: /a, json: {token: '${pick(" + credential + ", other)}'}}]"),
		"replaced base":         planned("{base_url: 'http://ann:" + credential + "@api.test', steps: [/a]}"),
		"replaced header":       planned("{headers: {X-Key: " + credential + "}, steps: [{url: /a, headers: {X-Key: ''}}]}"),
		"replaced basic_auth":   {URL: loopbackURL, BasicAuth: "${PERFLAB_VAR_USER}", Plan: "steps: [{url: /a, basic_auth: 'ann:" + credential + "'}]"},
		"comment":               planned("# Authorization: Bearer " + credential + "\nsteps: [/a]"),
		"set":                   planned("steps: [{url: /a, set: {t: " + credential + "}, headers: {Authorization: 'Bearer ${t}'}}]"),
		"earlier step's path":   planned("steps: [/a/" + credential + ", {url: /b, headers: {X-Key: " + credential + "}}]"),
		"uploaded file":         planned("steps: [{url: /a, multipart: {f: {file: login.json}}}]"),
		"basic_auth from a row": planned("{data: {d: d.csv}, steps: [{url: /a, basic_auth: '${d.name}:${d.word}'}]}"),
		"extracted":             planned("{setup: [{url: /login, extract: {token: {header: X-Request-Id}}}], steps: [/a]}"),
	} {
		t.Run(name, func(t *testing.T) {
			unsent.Store(strings.HasPrefix(name, "replaced") || name == "comment")
			r, err := lab.StartRun(t.Context(), anAgent, engine.RunRequest{Request: req, Load: oneRequest()})
			if err == nil {
				r, err = lab.Wait(t.Context(), r.ID, nil)
			}
			if err != nil || r.Run == nil || r.Succeeded != 1 {
				t.Fatalf("got %+v, %v", r, err)
			}
			s.keeps(marked, r)
			s.keeps(basic, r)
			tried, err := lab.DryRun(t.Context(), anAgent, engine.RunRequest{Request: req})
			if shown, _ := json.Marshal(tried); err != nil || strings.Contains(string(shown), marked) || strings.Contains(string(shown), basic) {
				t.Errorf("a dry run gives %s, %v", shown, err)
			}
		})
	}
}

func TestAPlanThatOnlyRefersToCredentialsIsStored(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"access_token":"abcdef"}`) })
	t.Setenv("PERFLAB_VAR_TOKEN", credential)
	req := planned(`# Logs in, and sends the token with each step.
headers:
  Authorization: Bearer ${token}
setup:
  - url: /login?colour=${pick(red,blue)}
    set: {id: "${uuid()}", word: "${PERFLAB_VAR_TOKEN}"}
    json: {password: "${word}", key: "${id}"}
    extract:
      token: access_token
steps: [/a]`)
	if stored := s.succeeds(anAgent, req).Request; stored.Plan != req.Plan {
		t.Errorf("got %+v", stored)
	}
}

func TestAProfilersRefusalIsMasked(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"refusal": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Go-Pprof", "1")
			http.Error(w, "unknown "+credential, http.StatusInternalServerError)
		},
		"no HTTP": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = fmt.Fprint(conn, credential+"\r\n\r\n")
			_ = conn.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			lab := newSandbox(t, handler).openForProfiles()
			_, err := lab.Capture(t.Context(), aPerson, engine.CaptureRequest{Target: "api.test/debug/pprof/?token=" + credential})
			if err == nil || strings.Contains(err.Error(), credential) || !strings.Contains(err.Error(), result.Mask) {
				t.Errorf("got %v", err)
			}
		})
	}
}
