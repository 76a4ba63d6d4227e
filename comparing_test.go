package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (h home) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	h.t.Cleanup(server.Close)
	return server.URL
}

func (h home) write(name, content string) {
	if err := os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

func TestSidesTakeTurnsOnTheSameConnectionsAndEveryRequestCounts(t *testing.T) {
	h := newHome(t)
	var mu sync.Mutex
	inFlight, seen, clients, overlapped := map[string]int{}, map[string]int64{}, map[string]bool{}, false
	url := h.serve(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		inFlight[r.URL.Path]++
		seen[r.URL.Path]++
		clients[r.RemoteAddr], overlapped = true, overlapped || inFlight["/a"] > 0 && inFlight["/b"] > 0
		mu.Unlock()
		time.Sleep(map[string]time.Duration{"/a": 5 * time.Millisecond, "/b": 40 * time.Millisecond}[r.URL.Path])
		mu.Lock()
		inFlight[r.URL.Path]--
		mu.Unlock()
	})
	r := h.result(1, "compare", url+"/a", url+"/b", "-c", "4", "-d", "2s", "--fail-on-regression")
	if r.Verdict != result.Slower || !r.Paired || r.Pairs < 6 || *r.Metrics[result.MetricRPS].High >= 0 {
		t.Errorf("%s, in %d pairs", r.Conclusion, r.Pairs)
	}
	mu.Lock()
	defer mu.Unlock()
	if a, b := r.Baseline.Sent+r.Baseline.WarmUp.Sent, r.Candidate.Sent+r.Candidate.WarmUp.Sent; overlapped || len(clients) != 4 || a != seen["/a"] || b != seen["/b"] {
		t.Errorf("overlapped: %t; %d connections; counted %d and %d of %v", overlapped, len(clients), a, b, seen)
	}
	if page := document[report.Report](h, 0, "report", "-f", "html").Content; strings.Count(page, "<svg") != 4 {
		t.Errorf("the report has %d charts", strings.Count(page, "<svg"))
	}
}

func TestACandidateThatCannotAnswerIsNotFaster(t *testing.T) {
	h := newHome(t)
	good := h.target() + "?wait=10ms"
	for status, want := range map[int]result.Status{404: result.Failed, 500: result.Completed} {
		bad := h.serve(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Millisecond)
			w.WriteHeader(status)
		})
		if r := h.result(1, "compare", good, bad, "-d", "0.6", "-c", "2"); r.Verdict != result.Inconclusive || r.Status != want {
			t.Errorf("against %d it is %s: %s", status, r.Status, r.Conclusion)
		}
	}
}

func TestRerunRepeatsARunAndJudgesTheChange(t *testing.T) {
	h := newHome(t)
	var wait atomic.Int64
	wait.Store(int64(100 * time.Millisecond))
	url := h.serve(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "order" || r.Header.Get("Authorization") != "Bearer s3cret" || r.Header.Get("X-Shop") != "7" {
			w.WriteHeader(http.StatusBadRequest)
		}
		time.Sleep(time.Duration(wait.Load()))
	})
	h.write("body", "order")
	const credential = "Authorization: Bearer s3cret"
	before := h.result(0, "run", url, "-c", "3", "-d", "1.5", "--body", "@body", "-H", credential, "-H", "X-Shop: 7", "--name", "before")
	if problem := document[result.Error](h, 2, "rerun", "before"); !strings.Contains(problem.Message, "Authorization") || !strings.Contains(problem.Fix, "--header") {
		t.Errorf("without the credential: %+v", problem)
	}
	wait.Store(int64(5 * time.Millisecond))
	elsewhere := h.command("rerun", "before", "-H", credential, "--fail-on-regression")
	elsewhere.Dir = t.TempDir()
	if output, err := elsewhere.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	after := h.result(0, "show", "latest")
	if after.Kind != result.KindRun || after.Failed > 0 || after.Load.Users != 3 || after.Verdict != result.Faster || after.Paired || after.Baseline.Runs[0] != before.ID {
		t.Errorf("%s with %d failures: %s", after.Kind, after.Failed, after.Conclusion)
	}
	if r := h.result(1, "compare", after.ID, "before", "--fail-on-regression"); r.Verdict != result.Slower {
		t.Error(r.Conclusion)
	}
}

func TestABaselineTravelsAsOneFile(t *testing.T) {
	h := newHome(t)
	other, url := home{t, t.TempDir()}, h.target()
	saved, file := h.result(0, "run", url, "-d", "1", "-c", "2"), filepath.Join(h.dir, "main.json")
	h.run("baseline", "save", saved.ID, file)
	for range 2 {
		if added := other.result(0, "baseline", "add", file, "--name", "main"); added.ID != saved.ID || added.Latency.P99 != saved.Latency.P99 || !added.Imported {
			t.Fatalf("it was added as %+v", added.Header)
		}
	}
	if r := other.result(0, "compare", "main", url+"?wait=80ms"); r.Verdict != result.Slower || r.Load.Users != 2 {
		t.Errorf("against a URL: %s", r.Conclusion)
	}
	other.result(0, "run", url, "-d", "0.3", "-c", "5", "--tag", "pr")
	if r := other.result(3, "compare", "main", "tag:pr", "--fail-on-regression"); r.Verdict != result.Inconclusive || !strings.Contains(r.Conclusion, "5 users") {
		t.Errorf("under unequal load: %s", r.Conclusion)
	}
	for _, c := range []struct{ args, want string }{
		{"compare main main", "on both sides"}, {"compare main mian", "there is no result"}, {"compare main latest", "is a comparison"},
		{"compare main tag:pr -c 3", "its own request and load"}, {"compare main tag:none", "no completed run"}, {"rerun latest", "sent no load"},
		{"compare :1 :2 --block 9s", "do not fit"}, {"compare :1 :2 --metric p42", "not a metric"}, {"run :1 --name latest", "cannot name"},
		{"report -f pdf", "not a format"}, {"baseline add absent.json", "cannot read"},
	} {
		if problem := document[result.Error](other, 2, strings.Fields(c.args)...); !strings.Contains(problem.Message, c.want) {
			t.Errorf("%s: %s", c.args, problem.Message)
		}
	}
}

func TestAResultNamesItsCommit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	h := newHome(t)
	git := exec.Command("sh", "-c", "git init -q && git -c user.name=a -c user.email=a@b.test commit -q --allow-empty -m first && git rev-parse HEAD")
	git.Dir, git.Env = h.dir, []string{"PATH=" + os.Getenv("PATH")}
	commit, err := git.Output()
	if r := h.result(0, "run", h.target(), "-n", "1"); err != nil || r.Commit+"\n" != string(commit) {
		t.Errorf("the commit is %q, want %q (%v)", r.Commit, commit, err)
	}
}

func TestBlocksKeepAFixedRate(t *testing.T) {
	h := newHome(t)
	url := h.target()
	if r := h.result(0, "compare", url+"/a", url+"/b", "--rate", "7", "-d", "2", "--warm-up", "0"); r.Baseline.Sent+r.Baseline.NotSent != 14 {
		t.Errorf("the baseline got %+v", r.Baseline.Counts)
	}
}
