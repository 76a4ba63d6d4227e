package load

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

// rowsWorld has one file, whose column n counts from 0.
type rowsWorld struct {
	bareWorld
	rows int
}

func (w rowsWorld) ReadFile(string) ([]byte, error) {
	file := []byte("n\n")
	for n := range w.rows {
		file = fmt.Appendln(file, n)
	}
	return file, nil
}

// stage is a server that counts requests by path, and a Runner for it.
type stage struct {
	*Runner
	t     *testing.T
	total result.Tally

	mu   sync.Mutex
	seen map[string]int
}

type protocol struct {
	tls     bool
	request result.Request
}

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	t.Helper()
	for name, p := range map[string]protocol{
		"HTTP/1.1": {}, "TLS": {tls: true}, "h2c": {request: result.Request{HTTP2: true}}, "HTTP/2": {true, result.Request{HTTP2: true, Streams: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func newStage(t *testing.T, over protocol, rows int, text string, handler http.HandlerFunc) *stage {
	t.Helper()
	s := &stage{t: t, seen: map[string]int{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen[r.URL.Path]++
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	server.Config.Protocols, server.EnableHTTP2 = new(http.Protocols), over.request.HTTP2
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetHTTP2(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	if over.tls {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	over.request.URL, over.request.Plan, over.request.Insecure = server.URL, text, true
	p, err := plan.Compile(over.request, rowsWorld{rows: rows})
	if err != nil {
		t.Fatal(err)
	}
	s.Runner = New(p, wire.System())
	t.Cleanup(s.Close)
	return s
}

func (s *stage) send(load result.Load) Outcome {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	load.Timeout, load.Drain = 30, 30
	outcome := s.Run(ctx, load, func(r *Reading) { s.total.Merge(&r.Tally) })
	if ctx.Err() != nil {
		s.t.Fatal("the load did not end by itself")
	}
	return outcome
}

func (s *stage) finish() { s.total.Merge(&s.Finish().Tally) }

func (s *stage) counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.seen)
}

func (s *stage) saw(want map[string]int) {
	s.t.Helper()
	if got := s.counts(); !maps.Equal(got, want) {
		s.t.Errorf("the server saw %v, want %v", got, want)
	}
}

func (s *stage) succeeded(want int64) {
	s.t.Helper()
	if s.total.Counts != (result.Counts{Sent: want, Succeeded: want}) {
		s.t.Errorf("got %+v, want %d successes: %+v", s.total.Counts, want, s.total.Errors)
	}
}

func TestUsersKeepTheirOwnCookiesAndValues(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over protocol) {
		t.Helper()
		s := newStage(t, over, 4, `data: {d: {file: d.csv, order: once}}
headers: {Cookie: lang=en}
setup: [{url: /login, per_user: true, form: {who: ${d.n}}, follow_redirects: true, expect: {body: "hello ${d.n}"}}]
steps:
  - {url: /make, json: {n: ${seq()}}, expect: 201, extract: {where: {header: Location}, n: n}}
  - {url: "${where}", expect: {body: "${n} of ${d.n}"}}
teardown: [{url: /logout, per_user: true}, /clean]`, func(w http.ResponseWriter, r *http.Request) {
			switch who, _ := r.Cookie("who"); {
			case r.URL.Path == "/login":
				http.SetCookie(w, &http.Cookie{Name: "who", Value: r.FormValue("who")})
				http.Redirect(w, r, "/home", http.StatusSeeOther)
			case r.URL.Path == "/clean":
			case who == nil || r.ProtoMajor == 1 && len(r.Header["Cookie"]) != 1:
				w.WriteHeader(http.StatusForbidden)
			case r.URL.Path == "/make":
				body, _ := io.ReadAll(r.Body)
				w.Header().Set("Location", "/item?n="+strings.Trim(string(body), `{"n:}`))
				w.WriteHeader(http.StatusCreated)
				_, _ = w.Write(body)
			default:
				_, _ = fmt.Fprintf(w, "hello %[1]s, %[2]s of %[1]s", who.Value, r.FormValue("n"))
			}
		})
		s.send(result.Load{Users: 4, Requests: 101})
		s.send(result.Load{Users: 4, Requests: 100, Rate: 2000})
		s.finish()
		s.succeeded(201)
		made, read := int(s.total.Steps[0].Sent), int(s.total.Steps[1].Sent)
		s.saw(map[string]int{"/login": 4, "/home": 4, "/make": made, "/item": read, "/logout": 4, "/clean": 1})
		if made-read > 4 || s.total.Iterations.Succeeded != int64(read) {
			t.Errorf("%d made, %d read, in %+v", made, read, s.total.Iterations)
		}
	})
}

func TestEachRowIsUsedOnce(t *testing.T) {
	const rows = 53
	want := map[string]int{}
	for n := range rows {
		want[fmt.Sprint("/a/", n)], want[fmt.Sprint("/b/", n)] = 1, 1
	}
	eachProtocol(t, func(t *testing.T, over protocol) {
		t.Helper()
		for _, load := range []result.Load{{Users: 7}, {Users: 80}, {Users: 7, Rate: 1000}, {Users: 100, Rate: 1000, GrowUsers: true}} {
			s := newStage(t, over, rows, `{data: {d: {file: d.csv, order: once}}, steps: ["/a/${d.n}", "/b/${d.n}"]}`, nil)
			if load.Duration = 600; !s.send(load).Exhausted {
				t.Errorf("%+v: the rows did not run out", load)
			}
			s.succeeded(2 * rows)
			s.saw(want)
		}
	})
}

func TestRowsThatUsersHoldAreNotUsedUp(t *testing.T) {
	s := newStage(t, protocol{}, 5, `{data: {d: {file: d.csv, order: once}}, steps: ["/${d.n}"]}`, nil)
	if s.send(result.Load{Users: 4, Requests: 4}).Exhausted {
		t.Error("a row was never sent")
	}
}

func TestUsersNeedARowEach(t *testing.T) {
	const text = `{data: {d: {file: d.csv, order: once}}, setup: [{url: "/${d.n}", per_user: true}], steps: [/a]}`
	s := newStage(t, protocol{}, 2, text, nil)
	if outcome := s.send(result.Load{Users: 3, Requests: 9}); outcome.Error == nil || len(s.counts()) > 0 {
		t.Errorf("got %+v, and sent %v", outcome, s.counts())
	}
	if s.send(result.Load{Users: 100, GrowUsers: true, Rate: 5000, Requests: 50}).Exhausted {
		t.Error("a rate ran out of rows")
	}
	s.saw(map[string]int{"/0": 1, "/1": 1, "/a": 50})
}

func TestScenariosKeepToTheirWeights(t *testing.T) {
	s := newStage(t, protocol{}, 0, `scenarios: [{weight: 3, steps: [/a]}, {weight: 0, steps: [/never]}, {steps: [/b]}]`, nil)
	s.send(result.Load{Users: 3, Requests: 400})
	if seen := s.counts(); len(seen) != 2 || seen["/b"] < 90 || seen["/b"] > 110 {
		t.Errorf("got %v", seen)
	}
}

func TestOnlyAFailedStepThatExtractsEndsItsIteration(t *testing.T) {
	s := newStage(t, protocol{}, 0, `steps: [{url: /a, expect: 201}, {url: /b, extract: {id: id}}, "/c/${id}"]`, nil)
	s.send(result.Load{Users: 1, Requests: 6})
	s.saw(map[string]int{"/a": 3, "/b": 3})
	if s.total.Iterations != (result.Iterations{Failed: 3}) || s.total.Failures[result.FailExtract] != 3 {
		t.Errorf("got %+v and %v", s.total.Iterations, s.total.Failures)
	}
}

func TestAFailedSetUpSendsNoLoadAndIsTornDown(t *testing.T) {
	s := newStage(t, protocol{}, 0, `{setup: [{url: /login, extract: {id: id}}, /later], steps: [/a], teardown: ["/drop/${id}", /clean]}`, nil)
	if problem := s.send(result.Load{Users: 2, Requests: 5}).Error; problem == nil || !strings.Contains(problem.Message, "id cannot be extracted") {
		t.Errorf("got %v", problem)
	}
	s.finish()
	s.saw(map[string]int{"/login": 1, "/clean": 1})
}

func TestAStopWakesThinkersAndIsTornDown(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := newStage(t, protocol{}, 0, `{steps: [{url: /a, think: 1h}], teardown: [/clean]}`, func(http.ResponseWriter, *http.Request) { stop() })
	s.Run(ctx, result.Load{Users: 1, Duration: 3600, Timeout: 30, Drain: 30, Think: true}, func(*Reading) {})
	s.finish()
	s.saw(map[string]int{"/a": 1, "/clean": 1})
}

func TestLoginsAreRenewed(t *testing.T) {
	jwt := "h." + base64.RawURLEncoding.EncodeToString([]byte(`{"iat":1000,"exp":1001.1}`)) + "."
	for name, c := range map[string]struct {
		expires, reply, token string
		refuse                bool
	}{
		"expires": {expires: ", expires: 100ms"}, "expires_in": {reply: `,"expires_in":0.1`}, "JWT": {token: jwt}, "401": {refuse: true},
	} {
		for _, perUser := range []bool{false, true} {
			t.Run(fmt.Sprint(name, perUser), func(t *testing.T) {
				t.Parallel()
				ctx, stop := context.WithTimeout(t.Context(), time.Minute)
				defer stop()
				var logins atomic.Int64
				var renewed atomic.Bool
				text := fmt.Sprintf(`{setup: [{url: /login, per_user: %t, extract: {token: t}%s}], steps: [{url: "/a?t=${token}", think: 5ms}]}`, perUser, c.expires)
				s := newStage(t, protocol{}, 0, text, func(w http.ResponseWriter, r *http.Request) {
					switch {
					case r.URL.Path == "/login":
						_, _ = fmt.Fprintf(w, `{"t":"%s%d"%s}`, c.token, logins.Add(1), c.reply)
					case r.FormValue("t") != c.token+"1":
						renewed.Store(true)
						stop()
					case c.refuse:
						w.WriteHeader(http.StatusUnauthorized)
					}
				})
				if s.Run(ctx, result.Load{Users: 1, Timeout: 30, Think: true}, func(*Reading) {}); !renewed.Load() {
					t.Error("no new token was sent")
				}
			})
		}
	}
}

func TestALoginThatRunsOutInTheWaitForAnArrivalIsRenewed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over protocol) {
		t.Helper()
		var runner atomic.Pointer[Runner]
		expire := sync.OnceFunc(func() { runner.Load().source.session.Load().renewAt.Store(1) })
		s := newStage(t, over, 0, `{setup: [{url: /login, login: true}], steps: [/a]}`, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/a" {
				expire()
			}
		})
		runner.Store(s.Runner)
		// One user has waited since the start for the second arrival.
		s.send(result.Load{Users: 2, Rate: 5, Requests: 3})
		s.succeeded(3)
		s.saw(map[string]int{"/login": 2, "/a": 3})
	})
}

func TestAFailingLoginNeitherFloodsNorHoldsUpTheLoad(t *testing.T) {
	for _, perUser := range []bool{false, true} {
		var logins atomic.Int64
		s := newStage(t, protocol{}, 0, fmt.Sprintf(`{setup: [{url: /login, per_user: %t, expires: 1ms}], steps: [{url: /a, think: 2ms}]}`, perUser), func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" || logins.Add(1) > 1 {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		start := time.Now()
		s.send(result.Load{Users: 1, Requests: 100, Think: true})
		if most := 2 + int64(time.Since(start)/loginPause); s.total.Sent != 100 || logins.Load() > most {
			t.Errorf("%d requests and %d logins", s.total.Sent, logins.Load())
		}
	}
}

func TestStagesBoundTheLoad(t *testing.T) {
	s := newStage(t, protocol{}, 0, `steps: ["/${user()}"]`, nil)
	s.send(result.Load{Users: 5, Requests: 30, Stages: result.Stages{{Level: 2}, {Duration: 600, Level: 2}, {Duration: 1, Level: 5}}})
	if seen := s.counts(); seen["/1"]+seen["/2"] != 30 {
		t.Errorf("got %v", seen)
	}
	timetable, n := arrivals{rate: 100, stages: result.Stages{{Duration: 2, Level: 100}, {Duration: 1, Level: 100}, {Duration: 1}}}, [4]int{}
	for ; timetable.due < 4; timetable.advance() {
		n[int(timetable.due)]++
	}
	if n != [4]int{25, 75, 100, 50} {
		t.Errorf("arrivals by second: %v", n)
	}
}

func TestEventsAreCounted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, over protocol) {
		t.Helper()
		s := newStage(t, over, 0, `steps: [/events, /whole, /plain]`, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/plain" {
				w.Header().Set("Content-Type", "Text/Event-Stream; charset=utf-8")
			}
			for _, c := range []byte(": ping\n\ndata: a\r\n\r\ndata: b\n\n") {
				if _, _ = w.Write([]byte{c}); r.URL.Path == "/events" {
					w.(http.Flusher).Flush()
				}
			}
		})
		s.send(result.Load{Users: 1, Requests: 15})
		if stream := s.total.Stream; stream.Events != 20 || stream.First.Span().Count != 10 || stream.Gaps.Span().Count != 10 {
			t.Errorf("got %d events", stream.Events)
		}
	})
}

func TestADryRunShowsValuesAndNoCredentials(t *testing.T) {
	s := newStage(t, protocol{}, 0, `setup: [{url: /login, extract: {token: t, id: id}}]
steps: [{url: "/a/${id}", headers: {X-Who: "${token}"}, extract: {lost: lost}}, "/b/${lost}"]`, func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "c", Value: "hidden-cookie"})
		_, _ = fmt.Fprintf(w, `{"t":"hidden-token","id":"shown-id","echo":%q}`, cmp.Or(r.Header.Get("Cookie"), "none"))
	})
	out := DryRun(t.Context(), s.plan, wire.System(), time.Minute)
	s.saw(map[string]int{"/login": 1, "/a/shown-id": 1})
	skipped := slices.IndexFunc(out.Steps, func(s result.DryStep) bool { return strings.HasPrefix(s.Problem, "skipped") })
	if out.Passed || skipped != 2 || out.Steps[0].Values["id"] != "shown-id" || strings.Contains(fmt.Sprint(out), "hidden") {
		t.Errorf("got %+v", out)
	}
}
