package engine_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine"
)

// ended waits for a result that has just been started, and wants it to hold a profile.
func ended(t *testing.T, lab *engine.Lab) func(result.Result, error) result.Result {
	t.Helper()
	return func(r result.Result, err error) result.Result {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		if err == nil {
			r, err = lab.Wait(ctx, r.ID, nil)
		}
		if err != nil || r.Status != result.Completed || r.Profile == nil {
			t.Fatalf("got %v, %s, %v, %q", err, r.Status, r.Error, r.Notes)
		}
		return r
	}
}

// workshop is a Lab on the machine's own network, with real programs.
type workshop struct {
	*engine.Lab
	t *testing.T
}

func newWorkshop(t *testing.T, programs ...string) workshop {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not on PATH")
		}
	}
	t.Parallel()
	return workshopIn(t, t.TempDir())
}

func workshopIn(t *testing.T, dir string) workshop {
	t.Helper()
	settings := filepath.Join(dir, "settings.yaml")
	if err := os.WriteFile(settings, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	lab, err := engine.Open(engine.Options{DataDir: dir, Config: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lab.Close() })
	return workshop{lab, t}
}

func (w workshop) output(command ...string) string {
	w.t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return string(output)
}

// shop is a program of testdata, with the two lines that it prints.
type shop struct {
	*exec.Cmd
	address, profiler string
}

func (w workshop) start(command ...string) shop {
	w.t.Helper()
	s := shop{Cmd: exec.Command(command[0], command[1:]...)}
	_, inErr := s.StdinPipe()
	out, outErr := s.StdoutPipe()
	if err := cmp.Or(inErr, outErr, s.Start()); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { s.end(os.Kill) })
	lines := bufio.NewScanner(out)
	for _, line := range []*string{&s.address, &s.profiler} {
		if !lines.Scan() {
			w.t.Fatalf("%q: %v", command, cmp.Or(lines.Err(), io.EOF))
		}
		*line = lines.Text()
	}
	return s
}

func (s shop) end(signal os.Signal) { _, _ = s.Process.Signal(signal), s.Wait() }

// load sends a number of requests, so that a busy machine gives as many samples as an idle one.
func (w workshop) load(req result.Request, requests int64) (result.Result, error) {
	r, err := w.StartRun(w.t.Context(), anAgent, engine.RunRequest{Request: req, Load: engine.LoadRequest{Users: new(1), Requests: &requests}})
	if err != nil {
		return r, err
	}
	return w.Wait(w.t.Context(), r.ID, nil)
}

func (w workshop) checkFirst(id string, view result.View, function, caller string) {
	w.t.Helper()
	r, err := w.AnalyseProfile(id, engine.Question{View: view})
	if err != nil || len(r.OwnCode) == 0 {
		w.t.Fatalf("%s: got %+v, %v", view, r.Profile, err)
	}
	if first := r.OwnCode[0]; first.Function != function || first.Line == 0 || caller != "" && cmp.Or(first.Caller, &result.Frame{}).Function != caller {
		w.t.Errorf("%s: got %s, want %s from %q", view, r.Gist, function, caller)
	}
}

func (w workshop) checkGrew(before, after, function string) {
	w.t.Helper()
	r := ended(w.t, w.Lab)(w.Compare(w.t.Context(), anAgent, engine.CompareRequest{Baseline: before, Candidate: after}))
	if d := r.Drift; !d.PerRequest || len(d.Grew) == 0 || d.Grew[0].Function != function {
		w.t.Errorf("got %+v, want %s per request", d, function)
	}
}

func TestAGoProgramsHotFunctionRegressionAndLeakComeFirst(t *testing.T) {
	w, program := newWorkshop(t, "go"), filepath.Join(t.TempDir(), "shop.exe")
	w.output("go", "build", "-buildvcs=false", "-o", program, "./testdata/shop")
	old, now, done := w.start(program), w.start(program, "regress"), ended(t, w.Lab)
	before := done(w.load(result.Request{URL: old.address + "/checkout", Profile: true}, 150))
	w.checkFirst(before.ID, result.ViewHotspots, "main.hashPrices", "main.checkout")
	after := done(w.load(result.Request{URL: now.address + "/checkout", PprofURL: now.profiler}, 100))
	w.checkGrew(before.ID, after.ID, "main.applyDiscounts")

	if _, err := w.load(result.Request{URL: old.address + "/remember"}, 300); err != nil {
		t.Fatal(err)
	}
	heap := done(w.Capture(t.Context(), anAgent, engine.CaptureRequest{Target: strconv.Itoa(old.Process.Pid), Heap: true}))
	w.checkFirst(heap.ID, "", "main.remember", "")
}

func TestANodeProgramIsRecordedOnItsInspector(t *testing.T) {
	w := newWorkshop(t, "node")
	s, done := w.start("node", "--inspect=127.0.0.1:0", "--no-turbo-inlining", "testdata/shop.js"), ended(t, w.Lab)
	w.checkFirst(done(w.load(result.Request{URL: s.address + "/checkout", PprofURL: s.profiler}, 200)).ID, result.ViewHotspots, "hashPrices", "checkout")
	w.checkFirst(done(w.load(result.Request{URL: s.address + "/remember", PprofURL: s.profiler}, 300)).ID, result.ViewLeaks, "remember", "")

	r, err := w.Capture(t.Context(), anAgent, engine.CaptureRequest{Target: strconv.Itoa(s.Process.Pid), Duration: new(result.Seconds(300))})
	if _, _ = w.Stop(r.ID); err == nil { // a busy machine may outlast its patience
		r, err = w.Wait(t.Context(), r.ID, nil)
	}
	if err != nil || r.Status != result.Stopped {
		t.Errorf("got %s, %v, %v", r.Status, r.Error, err)
	}
}

func TestARecordingFromTheStartOutlivesTheLabThatPreparedIt(t *testing.T) {
	w, dir := newWorkshop(t, "node"), t.TempDir()
	first := workshopIn(t, dir)
	waiting, err := first.PrepareProfile(t.Context(), anAgent, "node", result.Labels{})
	if err = cmp.Or(err, first.Close()); err != nil {
		t.Fatal(err)
	}
	w = workshopIn(w.t, dir)
	command := slices.Concat([]string{"node", "--no-turbo-inlining"}, waiting.Prepared.Arguments, []string{"testdata/shop.js"})
	checkAwaits := func(why string) {
		t.Helper()
		if r, err := w.Result(waiting.ID); err != nil || r.Prepared == nil || !strings.Contains(r.Prepared.Awaiting, why) {
			t.Fatalf("got %+v, %v, want %q", r.Prepared, err, why)
		}
	}
	checkAwaits("not started")
	w.start(command...).end(os.Kill)
	checkAwaits("SIGKILL")
	s := w.start(command...)
	checkAwaits("still running")
	if _, err := w.load(result.Request{URL: s.address + "/checkout"}, 200); err != nil {
		t.Fatal(err)
	}
	s.end(syscall.SIGTERM)
	w.checkFirst(waiting.ID, result.ViewHotspots, "hashPrices", "checkout")
	if left, _ := os.ReadDir(filepath.Join(dir, "recordings")); len(left) > 0 {
		t.Errorf("%v stays behind", left)
	}
}

func TestAJVMIsRecordedUnderLoadAndItsLeakIsNamed(t *testing.T) {
	w := newWorkshop(t, "java", "javac", "jcmd")
	s, done := w.start("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "testdata/Shop.java"), ended(t, w.Lab)
	w.checkFirst(done(w.load(result.Request{URL: s.address + "/checkout", Profile: true}, 150)).ID, result.ViewHotspots, "Shop.hashPrices", "Shop.checkout")
	heap := done(w.Capture(t.Context(), anAgent, engine.CaptureRequest{Target: s.profiler, Heap: true}))
	if len(heap.Leaks) == 0 || heap.Leaks[0].Field != "Shop.sessions" {
		t.Errorf("got %s", heap.Gist)
	}
}
