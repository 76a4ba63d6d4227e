package fleet_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/config"
	"perflab/engine/fleet"
	"perflab/engine/testbed"
)

const simulateVariable = "PERFLAB_TEST_SIMULATE"

// TestMain also serves as the process of the benchmark's workers.
func TestMain(m *testing.M) {
	if url := os.Getenv(simulateVariable); url != "" {
		fmt.Println(fleet.Simulate(context.Background(), url, simulated, fleet.Protocol))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	_ = os.Setenv("XDG_CONFIG_HOME", "/nonexistent")
	_ = os.Setenv("PERFLAB_VAR_FLEET", "marked-password")
	os.Exit(m.Run())
}

var person = engine.Caller{Name: "test"}

// bed is a real NATS server, a coordinator, and a target that counts what it gets.
type bed struct {
	testing.TB
	options      engine.Options
	lab          *engine.Lab
	address, dir string
	nats         *exec.Cmd

	url   string
	mu    sync.Mutex
	paths map[string]int
}

func newBed(tb testing.TB, patience fleet.Patience) *bed {
	tb.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil {
		tb.Skip("nats-server is not installed")
	}
	addresses, err := testbed.FreeAddresses(1)
	must(tb, err)
	b := &bed{TB: tb, address: addresses[0], dir: tb.TempDir(), paths: map[string]int{}}
	b.startNATS()
	tb.Cleanup(b.killNATS)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		b.paths[r.URL.Path]++
		b.mu.Unlock()
		if r.URL.Path == "/login" {
			_, _ = io.WriteString(w, `{"token":"marked-token"}`)
		} else if _, _ = io.WriteString(w, r.Header.Get("Authorization")); strings.HasPrefix(r.URL.Path, "/row") && r.Header.Get("Authorization") != "Bearer marked-token" {
			panic(http.ErrAbortHandler)
		}
	}))
	tb.Cleanup(target.Close)
	b.url = target.URL
	b.options = engine.Options{DataDir: tb.TempDir(), Patience: patience, Flags: config.Settings{NATS: config.NATS{URL: "nats://" + b.address}}}
	b.lab, err = engine.Open(b.options)
	must(tb, err)
	tb.Cleanup(func() { must(tb, b.lab.Close()) })
	return b
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (b *bed) startNATS() {
	host, port, _ := strings.Cut(b.address, ":")
	b.nats = exec.Command("nats-server", "-js", "-sd", b.dir, "-a", host, "-p", port)
	must(b, b.nats.Start())
	must(b, testbed.AwaitListener(b.address))
}

func (b *bed) killNATS() {
	_ = b.nats.Process.Kill()
	_ = b.nats.Wait()
}

// addWorkers returns what shuts the last of them down.
func (b *bed) addWorkers(count int, allow string) (shutDown func()) {
	for n := range count {
		ctx, cancel := context.WithCancel(context.Background())
		options, ready, done := b.options, make(chan struct{}), make(chan error, 1)
		options.Flags.Allow = []string{allow}
		announce := sync.OnceFunc(func() { close(ready) })
		go func() { done <- engine.Work(ctx, options, fmt.Sprint("w", n), func(string, ...any) { announce() }) }()
		select {
		case <-ready:
		case err := <-done:
			b.Fatal(err)
		}
		shutDown = sync.OnceFunc(func() { cancel(); <-done })
		b.Cleanup(shutDown)
	}
	return shutDown
}

func (b *bed) got() (total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, count := range b.paths {
		total += int64(count)
	}
	return total
}

// run calls meanwhile, unless that is nil, once the target has got some load.
func (b *bed) run(req result.Request, load engine.LoadRequest, meanwhile func(id string)) result.Result {
	b.Helper()
	before := b.got()
	r, err := b.lab.StartRun(b.Context(), person, engine.RunRequest{Request: req, Load: load})
	must(b, err)
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	if meanwhile != nil {
		for b.got() < before+30 && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		meanwhile(r.ID)
	}
	r, err = b.lab.Wait(ctx, r.ID, nil)
	must(b, err)
	return r
}

func TestAFleetSendsExactlyWhatWasAsked(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	b.addWorkers(3, "127.0.0.1")
	req := result.Request{URL: b.url, Workers: 3}
	for _, load := range []engine.LoadRequest{{Requests: new(int64(1000))}, {Requests: new(int64(2))}, {Requests: new(int64(50)), Rate: new(200.0)}} {
		before := b.got()
		r := b.run(req, load, nil)
		var byWorker int64
		for _, w := range r.Workers {
			byWorker += w.Sent
		}
		if want := *load.Requests; r.Status != result.Completed || r.Succeeded != want || byWorker != want || b.got()-before != want || len(r.Workers) != int(min(want, 3)) {
			t.Errorf("of %d, the server got %d, and the result is %+v with %+v", want, b.got()-before, r.Run, r.Workers)
		}
	}

	before := b.got()
	r := b.run(req, engine.LoadRequest{Duration: new(result.Seconds(600)), Rate: new(100.0)}, func(id string) { _, _ = b.lab.Stop(id) })
	if r.Status != result.Stopped || r.Sent != b.got()-before {
		t.Errorf("after a stop it is %s with %d sent, and the server got %d", r.Status, r.Sent, b.got()-before)
	}

	before = b.got()
	r, err := b.lab.Compare(t.Context(), person, engine.CompareRequest{
		Baseline: b.url + "/a", Candidate: b.url + "/b", Request: result.Request{Workers: 2},
		Load: engine.LoadRequest{Duration: new(result.Seconds(1)), Rate: new(200.0), WarmUp: new(result.Seconds(0))},
	})
	must(t, err)
	r, err = b.lab.Wait(t.Context(), r.ID, nil)
	if must(t, err); r.Status != result.Completed || r.Baseline.Sent+r.Candidate.Sent != b.got()-before || len(r.Workers) != 2 {
		t.Errorf("the comparison is %+v, and the server got %d", r.Comparison, b.got()-before)
	}
}

func TestAPlanIsSetUpOnceAndItsRowsAreDivided(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	b.addWorkers(3, "127.0.0.1")
	dir, rows := t.TempDir(), "id\n"
	for n := range 100 {
		rows += fmt.Sprintln(n)
	}
	must(t, os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(rows), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "plan.yaml"), []byte(`
data: {rows: {file: rows.csv, order: once}}
setup: [{url: /login, json: {password: "${PERFLAB_VAR_FLEET}"}, extract: {token: token}}]
steps: [{url: "/row${rows.id}", headers: {Authorization: "Bearer ${token}"}}, {url: "/n${seq()}"}]
teardown: [{url: /bye, per_user: true}, {url: /end}]`), 0o600))

	r := b.run(result.Request{URL: b.url, PlanFile: filepath.Join(dir, "plan.yaml"), Workers: 3}, engine.LoadRequest{Users: new(5), Duration: new(result.Seconds(600))}, nil)
	if r.Succeeded != 200 || b.got() != 207 || b.paths["/bye"] != 5 || len(b.paths) != 203 {
		t.Errorf("the result is %+v with %+v, and the server got %v", r.Run, r.Error, b.paths)
	}
	for _, dir := range []string{b.dir, b.options.DataDir} {
		must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("marked-")) {
				t.Errorf("%s holds a credential", path)
			}
			return nil
		}))
	}
}

func TestEveryRowIsUsedHoweverTheUsersFall(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	b.addWorkers(3, "127.0.0.1")
	plan := b.planFile("data: {rows: {file: rows.csv, order: once}}\nsteps: [\"/n${rows.id}\"]")
	must(t, os.WriteFile(filepath.Join(filepath.Dir(plan), "rows.csv"), []byte("id\n"+strings.Join(strings.Split("abcdefghijklmnopqrst", ""), "\n")), 0o600))
	for _, load := range []engine.LoadRequest{{Users: new(2), Duration: new(result.Seconds(600))}, {Users: new(4), Requests: new(int64(20))}} {
		if r := b.run(result.Request{URL: b.url, PlanFile: plan, Workers: 3}, load, nil); r.Succeeded != 20 || len(b.paths) != 20 {
			t.Errorf("%d users have sent %d, and the server got %v", *load.Users, r.Succeeded, b.paths)
		}
	}
}

func (b *bed) planFile(content string) string {
	path := filepath.Join(b.TempDir(), "plan.yaml")
	must(b, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAStopDoesNotWaitForTheSetUp(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	b.addWorkers(1, "127.0.0.1")
	arrived := make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	r, err := b.lab.StartRun(t.Context(), person, engine.RunRequest{
		Request: result.Request{URL: hanging.URL, PlanFile: b.planFile("setup: [/first]\nsteps: [/a]"), Workers: 1}, Load: engine.LoadRequest{Timeout: new(result.Seconds(600))},
	})
	must(t, err)
	<-arrived
	_, _ = b.lab.Stop(r.ID)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if r, err = b.lab.Wait(ctx, r.ID, nil); err != nil || r.Status != result.Stopped {
		t.Errorf("it is %s, with %v", r.Status, err)
	}
}

func TestWhatCannotWorkIsRefusedBeforeAnyLoad(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	b.addWorkers(1, "example.test")
	refused := func(req result.Request, want string) {
		t.Helper()
		if _, err := b.lab.StartRun(t.Context(), person, engine.RunRequest{Request: req}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(result.Request{URL: b.url, Workers: 2}, "needs 2 workers")
	refused(result.Request{URL: b.url, Workers: 1, Proxy: b.url}, "no proxy")
	if r := b.run(result.Request{URL: b.url, Workers: 1}, engine.LoadRequest{}, nil); r.Error == nil || r.Error.Code != result.CodeForbidden {
		t.Errorf("a host that the worker does not allow gives %+v", r.Error)
	}
	must(t, fleet.Simulate(t.Context(), b.options.Flags.NATS.URL, 1, fleet.Protocol+1))
	if refused(result.Request{URL: b.url, Workers: 2}, "speaks protocol"); b.got() != 0 {
		t.Errorf("the server got %d requests", b.got())
	}
}

func TestAWorkerThatGoesIsMissed(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{})
	shutDown := b.addWorkers(2, "127.0.0.1")
	r := b.run(result.Request{URL: b.url, Workers: 2}, engine.LoadRequest{Duration: new(result.Seconds(600)), Rate: new(100.0), Thresholds: []string{"p50<1m"}}, func(id string) {
		shutDown()
		for r := (result.Result{}); r.Missing == nil; r, _ = b.lab.Result(id) {
			time.Sleep(20 * time.Millisecond)
		}
		_, _ = b.lab.Stop(id)
	})
	if m := r.Missing; m.SharePct != 50 || m.From <= 0 || m.Losses[0].Worker != "w1" || !r.Workers[1].Lost || r.Sent != b.got() || r.Findings[0].Cause != result.CauseGeneratorLimit {
		t.Errorf("%+v is missing, with %+v, and the server got %d of %d", m, r.Workers, b.got(), r.Sent)
	}
}

func TestARestartOfNATSLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{Coordinator: time.Minute, Worker: time.Minute}) // a busy machine makes the outage long
	b.addWorkers(2, "127.0.0.1")
	r := b.run(result.Request{URL: b.url, Workers: 2}, engine.LoadRequest{Requests: new(int64(300)), Rate: new(150.0)}, func(string) {
		b.killNATS()
		time.Sleep(600 * time.Millisecond)
		b.startNATS()
	})
	if r.Status != result.Completed || r.Sent != 300 || b.got() != 300 || r.Missing != nil {
		t.Errorf("it is %s with %+v, and the server got %d", r.Status, r.Run, b.got())
	}
}

func TestWorkersStopWithoutTheirCoordinator(t *testing.T) {
	t.Parallel()
	b := newBed(t, fleet.Patience{Coordinator: 2 * time.Second, Worker: 2 * time.Second})
	b.addWorkers(1, "127.0.0.1")
	r := b.run(result.Request{URL: b.url, Workers: 1}, engine.LoadRequest{Duration: new(result.Seconds(600)), Rate: new(100.0)}, func(string) { b.killNATS() })
	if r.Error == nil || r.Missing == nil || r.Missing.SharePct != 100 {
		t.Errorf("it is %s, with %+v and %+v", r.Status, r.Error, r.Missing)
	}
	for last, tries := int64(-1), 0; last != b.got(); time.Sleep(500 * time.Millisecond) {
		if last, tries = b.got(), tries+1; tries > 40 {
			t.Fatal("the workers go on")
		}
	}
}

const simulated = 200

// BenchmarkCoordinator reports the cores that a coordinator takes, its store included, and how long after the workers it ends.
func BenchmarkCoordinator(bench *testing.B) {
	const length = 20 * time.Second
	b := newBed(bench, fleet.Patience{})
	workers := exec.Command(os.Args[0])
	workers.Env = append(os.Environ(), simulateVariable+"="+b.options.Flags.NATS.URL)
	lifeline, _ := workers.StdinPipe()
	said, _ := workers.StdoutPipe()
	must(b, workers.Start())
	defer func() { _, _ = lifeline.Close(), workers.Wait() }()
	_, _ = bufio.NewReader(said).ReadString('\n')
	cpu := func(pid int) float64 {
		times, err := (&process.Process{Pid: int32(pid)}).Times()
		must(b, err)
		return times.User + times.System
	}
	for bench.Loop() {
		own, server, began := cpu(os.Getpid()), cpu(b.nats.Process.Pid), time.Now()
		r := b.run(result.Request{URL: "http://target.test", Workers: simulated}, engine.LoadRequest{Users: new(256 * simulated), Duration: new(result.Seconds(length.Seconds()))}, nil)
		if r.Status != result.Completed || r.Sent != simulated*180_000*int64(length.Seconds()) {
			b.Fatalf("it is %s, with %+v and %+v", r.Status, r.Error, r.Run)
		}
		bench.ReportMetric((cpu(os.Getpid())-own)/length.Seconds(), "cores")
		bench.ReportMetric((cpu(b.nats.Process.Pid)-server)/length.Seconds(), "nats-cores")
		bench.ReportMetric((time.Since(began) - length).Seconds(), "s-over")
	}
}
