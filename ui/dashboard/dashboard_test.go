package dashboard

import (
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"perflab/analysis/result"
	"perflab/engine"
)

func TestOneKeyStartsATestAndOneStopsIt(t *testing.T) {
	d := newDriver(t, Options{MCPURL: "http://127.0.0.1:5200/mcp"})
	d.await("No results yet", "http://127.0.0.1:5200/mcp")
	d.typeText("d")
	d.await("● running", "/fast", "by dashboard", "█")
	d.typeText("s")
	d.await("■ stopped")
}

func TestAnotherProcessShowsWithWhoStartedIt(t *testing.T) {
	d := newDriver(t, Options{MCPError: result.Errorf(result.CodeConflict, "cannot listen")})
	d.await("No results yet", "MCP is off")
	_, err := openLab(t, d.dir).StartRun(t.Context(), engine.Caller{Name: "agent:\x1b[2Jx", Agent: true},
		engine.RunRequest{Request: result.Request{URL: d.url + "/hostile"}, Load: engine.LoadRequest{Requests: new(int64(5))}})
	if err != nil {
		t.Fatal(err)
	}
	d.await("✓ completed", "by agent:", "5 failed")
	d.press(tea.KeyEnter)
	d.send(tea.WindowSizeMsg{Width: 160, Height: 70})
	d.await("owned")
	if content := d.model.View().Content; strings.Contains(content, "\x1b[2J") || strings.Contains(content, "\a") {
		t.Errorf("an escape from outside reached the screen: %q", content)
	}
}

func TestAFormChecksAsYouTypeAndTakesAPaste(t *testing.T) {
	d := newDriver(t, Options{})
	d.typeText("n")
	d.await("Run a load test", "/optimized-version")
	d.send(tea.PasteMsg{Content: d.url + "/?q\n"})
	d.press(tea.KeyTab)
	d.typeText("0")
	d.await("0 users is out of range", d.url+"/?q")
	d.typeText("3")
	d.press(tea.KeyEnter)
	d.await("● running", "3 users")

	d.typeText("q")
	d.await("Quitting stops the running test")
	if d.typeText("n"); d.quit {
		t.Error("it quit without a yes")
	}
	d.typeText("s")
	d.await("■ stopped")
	d.typeText("w")
	d.await("Recent and demo URLs")
	d.typeText("cpu")
	d.press(tea.KeyDown)
	d.await("▸ " + d.url + "/cpu-heavy")
}

func (d *driver) finished(path string) string {
	lab := d.model.lab
	r, err := lab.StartRun(d.t.Context(), person, engine.RunRequest{Request: result.Request{URL: d.url + path}, Load: engine.LoadRequest{Requests: new(int64(20))}})
	if err == nil {
		_, err = lab.Wait(d.t.Context(), r.ID, nil)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.await("▸ "+r.ID, "✓ completed ·")
	return r.ID
}

func TestWorkingWithResults(t *testing.T) {
	d := newDriver(t, Options{})
	older, newer := d.finished("/older"), d.finished("/newer")
	d.typeText(" j ")
	d.await("2 marked", "c compare the marked")
	d.typeText("c")
	d.await("1 of 3", "/older vs /newer", "baseline")
	d.typeText("v")
	d.await("/newer vs /older (swapped)")
	d.press(tea.KeyEscape)

	d.typeText("/kind:r old")
	d.press(tea.KeyEnter)
	d.await("1 of 1", "▸ "+older)
	d.typeText("e")
	d.await("Name " + older)
	d.typeText("first")
	d.press(tea.KeyEnter)
	d.await("first: GET")
	d.typeText("Y")
	d.await("perflab run " + d.url + "/older -c 10 -n 20")
	d.typeText("p")
	d.await("which format")
	d.typeText("m")
	d.await("Saved")
	if saved, err := os.ReadFile(strings.TrimPrefix(d.model.notice.text, "Saved ")); err != nil || !strings.Contains(string(saved), older) {
		t.Errorf("the report is %q (%v)", saved, err)
	}

	d.typeText("r")
	d.await("1 of 4", "candidate", "95% interval")
	d.typeText("t")
	d.await("History of GET "+d.url+"/older", "first")
	d.press(tea.KeyEscape)
	d.typeText("/newer kind:run")
	d.press(tea.KeyEnter)
	d.await("▸ " + newer)
	for _, answer := range []string{"n", "y"} {
		if _, err := d.model.lab.Result(newer); err != nil {
			t.Fatal("it was deleted without a yes")
		}
		d.typeText("x")
		d.await("Delete " + newer)
		d.typeText(answer)
	}
	d.await("No result matches")
}

func TestOnlyADeliberateKeyAllowsAHost(t *testing.T) {
	d := newDriver(t, Options{})
	agent, url := openLab(t, d.dir), strings.Replace(d.url, "127.0.0.1", "shop.test", 1)
	ask := func() (result.Result, error) {
		return agent.StartRun(t.Context(), engine.Caller{Name: "agent:x", Agent: true},
			engine.RunRequest{Request: result.Request{URL: url}, Load: engine.LoadRequest{Requests: new(int64(3))}})
	}
	prompted := func() string {
		r, err := ask()
		if err != nil || r.Status != result.Waiting {
			t.Fatalf("it is %s (%v)", r.Status, err)
		}
		d.await("Host "+strings.TrimPrefix(url, "http://"), "3 requests", r.ID)
		return r.ID
	}
	ends := func(id string, want result.Status, sent int64) {
		t.Helper()
		d.await("▸ "+id, " "+string(want)+" ·")
		if got := d.requests.Load(); got != sent {
			t.Fatalf("the host has had %d requests, want %d", got, sent)
		}
	}
	answer := func(key string) {
		d.clock = d.clock.Add(time.Second)
		d.typeText(key)
	}
	if _, err := ask(); err == nil {
		t.Fatal("it waits although nobody can be asked")
	}
	leave, err := d.model.lab.Attend()
	if err != nil {
		t.Fatal(err)
	}

	id := prompted()
	d.typeText("OAy") // in the midst of other keys
	d.typeText("/")
	answer("O") // into the filter
	d.press(tea.KeyEscape)
	answer("N")
	ends(id, result.Failed, 0)
	d.typeText("r") // repeating it asks again
	d.await("allow once")
	answer("N")
	d.await("1 of 2", "✗ failed ·")

	id = prompted()
	answer("O")
	ends(id, result.Completed, 3)
	id = prompted()
	answer("A")
	ends(id, result.Completed, 6)
	r, _ := ask()
	ends(r.ID, result.Completed, 9)

	url = strings.Replace(url, "shop", "bank", 1)
	id = prompted()
	leave()
	ends(id, result.Failed, 9)
}
