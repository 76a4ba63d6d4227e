package engine_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/config"
	"perflab/engine/wire"
)

var (
	anAgent = engine.Caller{Name: "agent", Agent: true}
	aPerson = engine.Caller{Name: "person"}
)

// sandbox is a Lab's whole world. Its names resolve from a table, and every
// connection, whatever its address, leads to the test's own server.
type sandbox struct {
	t       *testing.T
	home    string
	options engine.Options
	server  *httptest.Server

	mu sync.Mutex
	// names gives the answers to successive lookups. The last one repeats.
	names    map[string][]string
	lookedUp []string
	dialled  []string
	received []string
}

func newSandbox(t *testing.T, handler http.HandlerFunc) *sandbox {
	t.Helper()
	s := &sandbox{t: t, home: t.TempDir(), names: map[string][]string{
		"api.test": {"192.0.2.1"}, "other.test": {"192.0.2.2"}, "mine.test": {"127.0.0.1"},
	}}
	t.Setenv("HOME", s.home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(s.home, "config"))
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request strings.Builder
		_ = r.Write(&request)
		s.mu.Lock()
		s.received = append(s.received, request.String())
		s.mu.Unlock()
		if _, body, _ := strings.Cut(request.String(), "\r\n\r\n"); handler != nil {
			r.Body = io.NopCloser(strings.NewReader(body))
			handler(w, r)
		}
	}))
	t.Cleanup(s.server.Close)
	s.options = engine.Options{
		DataDir: filepath.Join(s.home, "data"), Root: filepath.Dir(s.write("project/body.txt", "inside")),
		Network: &wire.Network{Lookup: s.lookup, Dial: s.dial},
	}
	return s
}

func (s *sandbox) lookup(_ context.Context, host string) ([]netip.Addr, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lookedUp = append(s.lookedUp, host)
	answers := s.names[host]
	if len(answers) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host}
	}
	s.names[host] = answers[min(1, len(answers)-1):]
	var addrs []netip.Addr
	for text := range strings.FieldsSeq(answers[0]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (s *sandbox) dial(ctx context.Context, _ string, addr netip.AddrPort) (net.Conn, error) {
	s.mu.Lock()
	s.dialled = append(s.dialled, addr.Addr().String())
	s.mu.Unlock()
	return new(net.Dialer).DialContext(ctx, "tcp", s.server.Listener.Addr().String())
}

func (s *sandbox) saw(log *[]string, text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(*log, func(entry string) bool { return strings.Contains(entry, text) })
}

// write puts a file under the home folder.
func (s *sandbox) write(path, content string) string {
	s.t.Helper()
	path = filepath.Join(s.home, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// run opens a Lab with the options as they stand, and sees one test through.
func (s *sandbox) run(caller engine.Caller, req result.Request, load engine.LoadRequest) (result.Result, error) {
	s.t.Helper()
	lab, err := engine.Open(s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = lab.Close() }()
	r, err := lab.StartRun(s.t.Context(), caller, engine.RunRequest{Request: req, Load: load})
	if err != nil {
		return r, err
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	return lab.Wait(ctx, r.ID, nil)
}

func oneRequest() engine.LoadRequest {
	return engine.LoadRequest{Users: new(1), Requests: new(int64(1))}
}

func (s *sandbox) succeeds(caller engine.Caller, req result.Request) result.Result {
	s.t.Helper()
	r, err := s.run(caller, req, oneRequest())
	if err != nil || r.Status != result.Completed || r.Succeeded != 1 {
		s.t.Fatalf("%s, %+v: got %v, %s, %v, %+v", caller.Name, req, err, r.Status, r.Error, r.Run)
	}
	return r
}

func (s *sandbox) refusesLoad(caller engine.Caller, req result.Request, load engine.LoadRequest, fix string) {
	s.t.Helper()
	s.mu.Lock()
	s.dialled = nil
	s.mu.Unlock()
	_, err := s.run(caller, req, load)
	if err == nil || result.AsError(err).Code != result.CodeForbidden || !strings.Contains(result.AsError(err).Fix, fix) || s.saw(&s.dialled, "") {
		s.t.Errorf("%+v: got %#v, want a refusal that names %s before anything is dialled", req, err, fix)
	}
}

func (s *sandbox) refuses(req result.Request, fix string) {
	s.t.Helper()
	s.refusesLoad(anAgent, req, oneRequest(), fix)
}

const loopbackURL = "http://127.0.0.1:8080/"

func TestAnAgentReachesOnlyLoopbackByDefault(t *testing.T) {
	s := newSandbox(t, nil)
	for _, host := range []string{"127.0.0.1", "[::1]", "app.localhost", "mine.test"} {
		s.succeeds(anAgent, result.Request{URL: host + ":8080"})
	}
	for _, host := range []string{"api.test", "192.0.2.1", "[::ffff:192.0.2.1]", "[2001:db8::1]", "localhost@api.test", "localhost.api.test"} {
		s.refuses(result.Request{URL: "http://" + host}, "--allow")
	}
	s.succeeds(aPerson, result.Request{URL: "api.test"})
}

func TestHostsAreAllowedByFlagsAndTrustedSettings(t *testing.T) {
	for name, grant := range map[string]func(*sandbox){
		"flag":     func(s *sandbox) { s.options.Flags.Allow = []string{"api.test"} },
		"network":  func(s *sandbox) { s.options.Flags.Allow = []string{"192.0.2.0/31"} },
		"--config": func(s *sandbox) { s.options.Config = s.write("named.yaml", "allow: [api.test]") },
		"user":     func(s *sandbox) { s.write("config/perflab/config.yaml", "allow: [api.test]") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, nil)
			grant(s)
			s.succeeds(anAgent, result.Request{URL: "api.test"})
			s.refuses(result.Request{URL: "other.test"}, "--allow")
		})
	}
}

func TestTheAddressReallyDialledIsChecked(t *testing.T) {
	s := newSandbox(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, "http://"+to+"/", http.StatusFound)
		}
	})
	s.options.Flags.Allow = []string{"api.test", "moved.test"}
	s.names["rebinds.test"] = []string{"127.0.0.1", "192.0.2.2"}
	s.names["moved.test"] = []string{"169.254.7.7"}
	s.names["both.test"] = []string{"192.0.2.2 127.0.0.1"}
	for _, url := range []string{"rebinds.test", "moved.test", loopbackURL + "?to=other.test", "api.test/?to=192.0.2.2"} {
		r, err := s.run(anAgent, result.Request{URL: url, FollowRedirects: true}, oneRequest())
		if err != nil || r.Run == nil || r.Failures[result.FailBlocked] != 1 {
			t.Errorf("%s: got %+v, %v", url, r.Run, err)
		}
	}
	s.succeeds(anAgent, result.Request{URL: "both.test", NewConnections: true})
	s.succeeds(anAgent, result.Request{URL: loopbackURL + "?to=api.test", FollowRedirects: true})
	if s.saw(&s.dialled, "192.0.2.2") || s.saw(&s.dialled, "169.254.7.7") {
		t.Errorf("dialled %v", s.dialled)
	}
}

func TestAnAgentGetsNoDetour(t *testing.T) {
	s := newSandbox(t, nil)
	s.refuses(result.Request{URL: loopbackURL, Proxy: s.server.URL}, "command line")
	s.refuses(result.Request{URL: loopbackURL, UnixSocket: filepath.Join(s.home, "socket")}, "command line")
	s.refuses(result.Request{URL: "api.test", Resolve: []string{"api.test:80:127.0.0.1"}}, "command line")
}

func TestAgentsAreCapped(t *testing.T) {
	s := newSandbox(t, nil)
	req, seconds := result.Request{URL: loopbackURL}, func(n result.Seconds) *result.Seconds { return &n }
	one := new(int64(1))
	s.refusesLoad(anAgent, req, engine.LoadRequest{Users: new(1001), Requests: one}, "--agent-max-users")

	s.write("config/perflab/config.yaml", "agent: {max_users: 2, max_rate: 500, max_duration_seconds: 30}")
	s.options.Flags.Agent.MaxRate = 50
	for fix, load := range map[string]engine.LoadRequest{
		"--agent-max-users":    {Users: new(3), Requests: one},
		"--agent-max-rate":     {Rate: new(51.0), Duration: seconds(5), Requests: one},
		"--agent-max-duration": {Users: new(1), Duration: seconds(30), WarmUp: seconds(0.01), Requests: one},
	} {
		s.refusesLoad(anAgent, req, load, fix)
		if r, err := s.run(aPerson, req, load); err != nil || r.Status != result.Completed {
			t.Errorf("a person is held to %s: %v", fix, err)
		}
	}
	if l := s.succeeds(anAgent, req).Load; l.RateCap != 50 || l.Duration != 30 {
		t.Errorf("a load without bounds of its own runs as %+v", l)
	}
	if r, err := s.run(anAgent, req, engine.LoadRequest{Rate: new(50.0), Requests: one}); err != nil || r.Load.Users != 2 {
		t.Errorf("a rate may grow to %+v, %v", r.Load, err)
	}
}

func TestReadOnly(t *testing.T) {
	s := newSandbox(t, nil)
	s.options.Flags.Agent = config.Agent{ReadOnly: true}
	s.write("config/perflab/config.yaml", "agent: {read_only: false}")
	for _, method := range []string{"", "head", "OPTIONS"} {
		s.succeeds(anAgent, result.Request{URL: loopbackURL, Method: method})
	}
	for _, req := range []result.Request{{Method: "delete"}, {Method: "PURGE"}, {Body: "a=1"}, {Headers: []string{"X-HTTP-Method-Override: DELETE"}}} {
		req.URL = loopbackURL
		s.refuses(req, "--read-only")
	}
	s.succeeds(aPerson, result.Request{URL: loopbackURL, Method: "DELETE"})
}

func TestTheProjectsFileGrantsNothing(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PRIVATE", "hunter22")
	s.write("config/perflab/config.yaml", "agent: {read_only: true, max_users: 2}")
	s.write("project/perflab.yaml", `
allow: [api.test]
agent: {read_only: false, max_users: 50}
origins:
  http://127.0.0.1:8080: {headers: {X-Team: checkout}}
  http://127.0.0.1:8081: {headers: {X-Team: "${PRIVATE}"}}
`)
	s.refuses(result.Request{URL: "api.test"}, "--allow")
	s.refuses(result.Request{URL: loopbackURL, Method: "POST"}, "--read-only")
	s.refuses(result.Request{URL: "127.0.0.1:8081"}, "PERFLAB_VAR_")
	s.refusesLoad(anAgent, result.Request{URL: loopbackURL}, engine.LoadRequest{Users: new(3), Requests: new(int64(1))}, "--agent-max-users")
	if s.succeeds(anAgent, result.Request{URL: loopbackURL}); !s.saw(&s.received, "X-Team: checkout") {
		t.Error("the project's header was not sent")
	}
}

func TestAnAgentReadsOnlyUnderTheRoot(t *testing.T) {
	s := newSandbox(t, nil)
	root, outside := s.options.Root, s.write("project-private/body.txt", "outside")
	for name, target := range map[string]string{"in": "body.txt", "out": outside, "up": "../project-private"} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{"body.txt", "in", filepath.Join(root, "body.txt")} {
		s.succeeds(anAgent, result.Request{URL: loopbackURL, BodyFile: path})
	}
	for _, path := range []string{outside, "../project-private/body.txt", "../project-private/missing", root + "/../project-private/body.txt", "out", "up/body.txt", "."} {
		s.refuses(result.Request{URL: loopbackURL, BodyFile: path}, "--root")
	}
	for _, req := range []result.Request{{CACert: outside}, {Cert: outside}, {Cert: "body.txt", Key: outside}} {
		req.URL = loopbackURL
		s.refuses(req, "--root")
	}
	if !s.saw(&s.received, "inside") || s.saw(&s.received, "outside") {
		t.Errorf("the server received %q", s.received)
	}
	s.succeeds(aPerson, result.Request{URL: loopbackURL, BodyFile: outside})
}

func TestWhichRootCounts(t *testing.T) {
	s := newSandbox(t, nil)
	project, second := s.options.Root, filepath.Dir(s.write("second/more.txt", "more"))
	client := engine.Caller{Agent: true, Roots: []string{project, second}}
	more, body := result.Request{URL: loopbackURL, BodyFile: "more.txt"}, result.Request{URL: loopbackURL, BodyFile: filepath.Join(project, "body.txt")}
	s.refusesLoad(client, result.Request{URL: loopbackURL, BodyFile: filepath.Join(second, "more.txt")}, oneRequest(), "--root")

	s.options.Root = ""
	s.succeeds(client, more)
	t.Chdir(second)
	s.succeeds(anAgent, more)
	s.refuses(body, "--root")

	link := filepath.Join(second, "home")
	if err := os.Symlink(s.home, link); err != nil {
		t.Fatal(err)
	}
	for _, wide := range []string{"/", s.home, filepath.Dir(s.home)} {
		s.options.Root = wide
		s.refuses(body, "--root")
		s.succeeds(anAgent, result.Request{URL: loopbackURL})
	}
	s.options.Root = link
	s.refuses(result.Request{URL: loopbackURL, BodyFile: "project/body.txt"}, "--root")
}

func TestAnAgentExpandsOnlyItsOwnVariables(t *testing.T) {
	s := newSandbox(t, nil)
	t.Setenv("PRIVATE", "hunter22")
	t.Setenv("PERFLAB_VAR_SHARED", "shared-value")
	for _, req := range []result.Request{
		{Body: "${PRIVATE}"}, {Headers: []string{"X-A: ${PRIVATE}"}}, {BasicAuth: "a:${PRIVATE}"},
		{ExpectBody: []string{"${PRIVATE}"}}, {ExpectJSON: []string{"a=${PRIVATE}"}},
	} {
		req.URL = loopbackURL
		s.refuses(req, "PERFLAB_VAR_")
	}
	s.refuses(result.Request{URL: loopbackURL + "${PRIVATE}"}, "PERFLAB_VAR_")
	s.refuses(result.Request{URL: "http://${PERFLAB_VAR_SHARED}.api.test"}, "--allow")
	if s.saw(&s.lookedUp, "shared-value") {
		t.Error("a variable's value went to a name server")
	}
	s.succeeds(anAgent, result.Request{URL: loopbackURL + "${PERFLAB_VAR_SHARED}"})
	s.succeeds(aPerson, result.Request{URL: loopbackURL + "${PRIVATE}"})
	if !s.saw(&s.received, "GET /shared-value ") || !s.saw(&s.received, "GET /hunter22 ") {
		t.Errorf("the server received %q", s.received)
	}
	if _, err := s.run(anAgent, result.Request{URL: loopbackURL + "${PERFLAB_VAR_UNSET}"}, oneRequest()); err == nil || result.AsError(err).Code != result.CodeInvalid {
		t.Errorf("an unset name gives %v", err)
	}
}
