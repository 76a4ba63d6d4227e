package engine_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

const credential = "hunter22-Zx9Qw7"

// quoteCredential answers as a careless server does, without the field's name that would give the credential away.
func quoteCredential(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Request-Id", credential)
	w.Header().Set("Server-Timing", credential+";dur=1")
	w.Header().Set("X-Cache", "HIT "+credential)
	w.Header().Set("Location", "/next/"+credential)
	switch r.URL.Path {
	case "/reject":
		w.WriteHeader(http.StatusUnauthorized)
	case "/redirect":
		w.WriteHeader(http.StatusFound)
	}
	_, basic, _ := strings.Cut(r.Header.Get("Authorization"), "Basic ")
	_, _ = fmt.Fprintf(w, "unknown %s %s", credential, basic)
}

// keeps checks that no trace of text is in what a caller gets, or in any file of the store.
func (s *sandbox) keeps(text string, r result.Result) {
	s.t.Helper()
	shown, err := json.Marshal(r)
	if err != nil || strings.Contains(string(shown), text) {
		s.t.Errorf("%q is in %s, %v", text, shown, err)
	}
	paths, _ := filepath.Glob(filepath.Join(s.options.DataDir, "*"))
	var stored []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			s.t.Fatal(err)
		}
		stored = append(stored, content...)
	}
	if strings.Contains(string(stored), text) || !strings.Contains(string(stored), r.ID) {
		s.t.Errorf("%q is in the store's files, or the result is not", text)
	}
}

func TestCredentialsReachTheServerAndNothingElse(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("ann:" + credential))
	for name, c := range map[string]struct {
		req    result.Request
		masked string
	}{
		"header":         {result.Request{Headers: []string{"Authorization: Bearer " + credential}}, "headers"},
		"cookie":         {result.Request{Headers: []string{"Cookie: theme=night; id=" + credential}}, "headers"},
		"twice":          {result.Request{Headers: []string{"X-Api-Key: " + credential}, Body: "note " + credential}, "body"},
		"query":          {result.Request{URL: "http://127.0.0.1:8080/PATH?api_key=" + credential}, "url"},
		"user info":      {result.Request{URL: "http://ann:" + credential + "@127.0.0.1:8080/PATH"}, "url"},
		"basic":          {result.Request{BasicAuth: "ann:" + credential}, "basic_auth"},
		"JSON":           {result.Request{Body: `{"user":{"password":"` + credential + `"}}`}, "body"},
		"form":           {result.Request{Body: "a=1&client_secret=" + credential}, "body"},
		"file":           {result.Request{BodyFile: "login.json"}, ""},
		"variable":       {result.Request{Headers: []string{"X-Harmless: ${PERFLAB_VAR_TOKEN}"}}, ""},
		"whole variable": {result.Request{Headers: []string{"Authorization: ${PERFLAB_VAR_BEARER}"}}, ""},
		"settings":       {result.Request{URL: "http://127.0.0.1:8081/PATH"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, quoteCredential)
			t.Setenv("PERFLAB_VAR_TOKEN", credential)
			t.Setenv("PERFLAB_VAR_BEARER", "Bearer "+credential)
			t.Setenv("PRIVATE", credential)
			s.write("project/login.json", `{"token":"`+credential+`"}`)
			s.write("config/perflab/config.yaml", `origins: {"http://127.0.0.1:8081": {headers: {Authorization: "Bearer ${PRIVATE}"}}}`)
			for _, path := range []string{"reject", "redirect"} {
				req := c.req
				req.URL = strings.Replace(cmp.Or(req.URL, loopbackURL+"PATH"), "PATH", path, 1)
				r, err := s.run(anAgent, req, oneRequest())
				if err != nil || r.Run == nil {
					t.Fatalf("got %+v, %v", r, err)
				}
				if samples := slices.Concat(r.Errors, r.Slowest); len(samples) != 1 || !strings.HasPrefix(samples[0].Body, "unknown ***") {
					t.Errorf("the samples are %+v", samples)
				}
				if got := r.Request.Masked; c.masked == "" && len(got) > 0 || c.masked != "" && !slices.Contains(got, c.masked) {
					t.Errorf("masked %v, want %q", got, c.masked)
				}
				s.keeps(credential[:8], r)
				s.keeps(basic, r)
			}
			if !s.saw(&s.received, credential) && !s.saw(&s.received, basic) {
				t.Errorf("the server received %q", s.received)
			}
		})
	}
}

func TestARequestIsStoredUnexpanded(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PERFLAB_VAR_TOKEN", credential)
	req := result.Request{URL: loopbackURL + "?token=${PERFLAB_VAR_TOKEN}", Headers: []string{"Authorization: Bearer ${PERFLAB_VAR_TOKEN}"}}
	if stored := s.succeeds(anAgent, req).Request; stored.URL != req.URL || !slices.Equal(stored.Headers, req.Headers) {
		t.Errorf("got %+v", stored)
	}
}

func TestAnEchoThatTheSampleCutsShortIsMasked(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	t.Setenv("PERFLAB_VAR_TOKEN", strings.Repeat(credential, 60))
	s.keeps(credential[:8], s.succeeds(anAgent, result.Request{URL: loopbackURL, Body: "${PERFLAB_VAR_TOKEN}"}))
}

func TestConfiguredCredentialsStayWithTheirOrigin(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://127.0.0.1:8081/", http.StatusTemporaryRedirect)
		} else if r.Header.Get("X-Pass") != "" {
			t.Errorf("%s got the credential", r.Host)
		}
	})
	s.write("config/perflab/config.yaml", `origins: {"http://127.0.0.1:8080": {headers: {X-Pass: `+credential+`}}}`)
	s.succeeds(anAgent, result.Request{URL: loopbackURL + "away", FollowRedirects: true})
	s.succeeds(anAgent, result.Request{URL: "127.0.0.1:8081", Headers: []string{"Host: 127.0.0.1:8080"}})
	if !s.saw(&s.received, credential) {
		t.Error("the origin itself did not get the credential")
	}
}
