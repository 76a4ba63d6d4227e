package dashboard

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/wire"
)

// noProcess is above the highest pid of any system.
const noProcess = 1<<31 - 1

// driver runs the model as Bubble Tea does, and lets a test read the screen between messages.
type driver struct {
	t        *testing.T
	model    *model
	messages chan tea.Msg
	dir, url string
	// clock is the model's, and moves only when a test moves it.
	clock    time.Time
	quit     bool
	requests *atomic.Int64
}

func openLab(t *testing.T, dir string) *engine.Lab {
	t.Helper()
	// Every name leads to a documentation address, and that to loopback, so nothing leaves this machine.
	network := wire.Network{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
		},
		Dial: func(ctx context.Context, host string, to netip.AddrPort) (net.Conn, error) {
			return wire.System().Dial(ctx, host, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), to.Port()))
		},
	}
	lab, err := engine.Open(engine.Options{DataDir: dir, Network: &network})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lab.Close() })
	return lab
}

func newDriver(t *testing.T, options Options) *driver {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if time.Sleep(2 * time.Millisecond); r.URL.Path == "/hostile" {
			http.Error(w, "\x1b[2J\x1b]0;owned\a", http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	d := &driver{t: t, messages: make(chan tea.Msg, 1000), dir: t.TempDir(), url: server.URL, requests: requests}
	options.DemoURL = server.URL
	d.model = newModel(t.Context(), openLab(t, d.dir), options)
	d.model.now = func() time.Time { return d.clock }
	d.model.attachable = func(context.Context) (result.Attachables, error) {
		return result.Attachables{JVMs: []result.Attachable{{PID: noProcess, Name: "shop.Main"}}}, nil
	}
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
	} else if _, quit := msg.(tea.QuitMsg); quit {
		d.quit = true
	} else if msg != nil {
		_, cmd := d.model.Update(msg)
		d.start(cmd)
	}
}

func (d *driver) typeText(text string) {
	for _, r := range text {
		d.send(keyPress(r))
		d.settle()
	}
}

func (d *driver) press(code rune) {
	d.send(tea.KeyPressMsg{Code: code})
	d.settle()
}

// settle handles the messages that follow at once, as a person's next key would let them.
func (d *driver) settle() {
	for {
		select {
		case msg := <-d.messages:
			d.send(msg)
		case <-time.After(5 * time.Millisecond):
			return
		}
	}
}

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
