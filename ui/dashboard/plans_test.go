package dashboard

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
)

// newPlanner works in a folder with plans. The server of shop.yaml is one that each test has to replace.
func newPlanner(t *testing.T) *driver {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"shop.yaml": "base_url: http://127.0.0.1:1\nload: {users: 2, duration: 5m}\nsteps:\n  - {name: 浏览, url: /a}\n  - {name: pay, url: /b}\n",
		"bad.yaml":  "base_url: http://127.0.0.1:1\nsteps:\n  - {url: /a, think: soon}\n  - {url: /b, think: later}\n",
		"sour.yaml": "steps:\n  - {name: first, url: /a}\n  - {name: second, url: /hostile}\n",
		"ci.yaml":   "jobs:\n  test:\n    steps: []\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return newDriver(t, Options{})
}

// fill opens a form, and pastes into its fields in turn.
func (d *driver) fill(form string, texts ...string) {
	d.typeText(form)
	d.await("Plans in this folder")
	for i, text := range texts {
		if i > 0 {
			d.press(tea.KeyTab)
		}
		d.send(tea.PasteMsg{Content: text})
	}
}

func TestAPlanKeepsItsLoadAndShowsItsStepsLive(t *testing.T) {
	d := newPlanner(t)
	if d.fill("n"); !strings.Contains(d.screen(), "shop.yaml") || strings.Contains(d.screen(), "ci.yaml") {
		t.Errorf("the offers are wrong:\n%s", d.screen())
	}
	d.press(tea.KeyEscape)
	d.fill("n", "shop.yaml", d.url)
	d.await("Users       as in the plan")
	d.press(tea.KeyEnter)
	d.await("● running", "2 users for 300 s", "浏览", "pay", "◀ slowest")
	for width := 1; width < 170; width += 7 {
		d.send(tea.WindowSizeMsg{Width: width, Height: 1 + width/3})
		d.screen() // no size panics
	}
	d.typeText("s")
	d.await("■ stopped")
}

func TestNoFormSendsADefaultBesideAPlan(t *testing.T) {
	d := newPlanner(t)
	for _, kind := range formKinds[:4] {
		var got entry
		kind.start = func(_ *shared, e entry) (result.Result, error) { got = e; return result.Result{}, nil }
		f := newFormScreen(d.model.shared, kind, result.Summary{})
		if f.update(tea.PasteMsg{Content: "shop.yaml"}); f.fields[1].isURL {
			if f.start(); f.problem == nil {
				t.Error("a plan is compared with the demo")
			}
			f.update(tea.PasteMsg{Content: "sour.yaml"})
		}
		f.start()()
		if r, l := got.request, got.load; r.URL != "shop.yaml" || r.BaseURL+r.Method+r.Body != "" || r.Headers != nil || l.Users != nil || l.Duration != nil || l.Rate != nil || got.slo != nil {
			t.Errorf("%s sends %+v", kind.title, got)
		}
	}
}

func TestEveryMistakeShowsWithItsLine(t *testing.T) {
	d := newPlanner(t)
	d.fill("w", "bad.yaml")
	d.press(tea.KeyEnter)
	d.await("line 3", "soon", "line 4", "later")
	d.press(tea.KeyEscape)
	d.await("bad.yaml", "2 mistakes", "enter start")
}

func TestADryRunShowsItsExchangesAndStoresNothing(t *testing.T) {
	d := newPlanner(t)
	d.fill("n", "sour.yaml", d.url, "", "", "", "", "")
	d.press(tea.KeySpace)
	d.press(tea.KeyEnter)
	d.await("not every step passed", "✗ second", "> GET "+d.url+"/hostile", "owned")
	if content := d.model.View().Content; strings.Contains(content, "\x1b[2J") || strings.Contains(content, "\a") {
		t.Errorf("an escape from outside reached the screen: %q", content)
	}
	d.press(tea.KeyEnter)
	if list, _ := d.model.lab.List(engine.Filter{}); list.Total != 0 || d.requests.Load() != 2 {
		t.Errorf("%d results, after %d requests", list.Total, d.requests.Load())
	}
	if err := os.WriteFile("sour.yaml", []byte("load: {requests: 3}\nsteps: [/a]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.typeText("r")
	d.await("✓ every step passed", "start the load")
	d.press(tea.KeyEnter)
	d.await("✓ completed", "3 sent")
}

func TestOnePlanComparesTwoServers(t *testing.T) {
	d := newPlanner(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Millisecond) }))
	defer other.Close()
	d.send(tea.WindowSizeMsg{Width: 120, Height: 40})
	d.fill("c", d.url, other.URL, "shop.yaml", "1", "2s")
	d.press(tea.KeyEnter)
	d.await("STEP, BY MEAN", "浏览", "◀ slowest")
}

func TestAStreamShowsItsEvents(t *testing.T) {
	d := newPlanner(t)
	stream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: a\n\ndata: b\n\n")
	}))
	defer stream.Close()
	if _, err := d.model.lab.StartRun(t.Context(), person, engine.RunRequest{Request: result.Request{URL: stream.URL}, Load: engine.LoadRequest{Requests: new(int64(4))}}); err != nil {
		t.Fatal(err)
	}
	d.await("8 events", "First event", "Event gap")
}
