package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
	"perflab/engine"
)

// driver runs the model as Bubble Tea does, and lets a test read the screen between messages.
type driver struct {
	t        *testing.T
	model    *model
	messages chan tea.Msg
	dir, url string
}

func openLab(t *testing.T, dir string) *engine.Lab {
	t.Helper()
	lab, err := engine.Open(engine.Options{DataDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lab.Close() })
	return lab
}

func newDriver(t *testing.T, options Options) *driver {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Sleep(2 * time.Millisecond); r.URL.Path == "/hostile" {
			http.Error(w, "\x1b[2J\x1b]0;owned\a", http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	d := &driver{t: t, messages: make(chan tea.Msg, 1000), dir: t.TempDir(), url: server.URL}
	options.DemoURL = server.URL
	d.model = newModel(t.Context(), openLab(t, d.dir), options)
	d.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	d.start(d.model.Init())
	return d
}

func (d *driver) start(cmd tea.Cmd) {
	if cmd != nil {
		go func() { d.messages <- cmd() }()
	}
}

func (d *driver) send(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			d.start(cmd)
		}
	} else if msg != nil {
		_, cmd := d.model.Update(msg)
		d.start(cmd)
	}
}

func (d *driver) typeText(text string) {
	for _, r := range text {
		d.send(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func (d *driver) press(code rune) { d.send(tea.KeyPressMsg{Code: code}) }

func (d *driver) screen() string { return ansi.Strip(d.model.View().Content) }

// await handles messages until the screen shows every text.
func (d *driver) await(texts ...string) {
	d.t.Helper()
	timeout := time.After(20 * time.Second)
	for i := 0; i < len(texts); {
		if strings.Contains(d.screen(), texts[i]) {
			i++
			continue
		}
		select {
		case msg := <-d.messages:
			d.send(msg)
			i = 0
		case <-timeout:
			d.t.Fatalf("the screen never showed %q:\n%s", texts[i], d.screen())
		}
	}
}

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
	d.await("owned")
	if content := d.model.View().Content; strings.Contains(content, "\x1b[2J") || strings.Contains(content, "\a") {
		t.Errorf("an escape from outside reached the screen: %q", content)
	}
}

func TestFormKeepsItsTextWhenRefused(t *testing.T) {
	d := newDriver(t, Options{})
	d.typeText("n")
	d.await("New test")
	d.typeText(d.url + "/?q")
	d.press(tea.KeyTab)
	d.typeText("0")
	d.press(tea.KeyEnter)
	d.await("0 users is out of range", d.url+"/?q")
	d.typeText("3")
	d.press(tea.KeyEnter)
	d.await("● running", "3 users")
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	d := newDriver(t, Options{})
	d.typeText("d")
	d.await("█")
	for key, shows := range map[string]string{"": "Throughput", "l": "Requests", "?": "Keys", "n": "New test"} {
		d.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		d.press(tea.KeyEscape)
		d.typeText(key)
		d.await(shows)
		for _, width := range []int{0, 1, 20, 27, 28, 80, 200} {
			for _, height := range []int{0, 1, 4, 10, 15, 24, 60} {
				d.send(tea.WindowSizeMsg{Width: width, Height: height})
				lines := strings.Split(d.screen(), "\n")
				for _, line := range lines {
					if widthOf(line) > width || len(lines) > max(height, 1) {
						t.Fatalf("%q overflows %d×%d:\n%s", shows, width, height, d.screen())
					}
				}
			}
		}
	}
}
