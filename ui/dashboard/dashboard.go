// Package dashboard is the screen. It only watches the store, so a test shows
// in the same way whichever process runs it.
package dashboard

import (
	"context"
	"errors"
	"os"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"perflab/analysis/result"
	"perflab/engine"
	"perflab/mcp/agent"
)

// Options say what runs beside the dashboard.
type Options struct {
	MCPURL string
	// MCPError says why there is no MCPURL.
	MCPError *result.Error
	DemoURL  string
	// Agent is a client of this process's own server, through which Model answers questions.
	Agent *agent.Client
	Model agent.Model
}

// Run shows the dashboard until the person quits or ctx ends.
func Run(ctx context.Context, lab *engine.Lab, options Options) error {
	// The renderer wakes at this rate even when idle. Thirty still answers a key within 50 ms.
	const framesPerSecond = 30
	leave, err := lab.Attend()
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	settings := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond)}
	if os.Getenv("NO_COLOR") != "" {
		settings = append(settings, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err = tea.NewProgram(newModel(ctx, lab, options), settings...).Run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// Picture is the first screen as it stands, with its colours, for a dark terminal of the given size.
func Picture(ctx context.Context, lab *engine.Lab, options Options, width, height int) string {
	m := newModel(ctx, lab, options)
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	m.Update(m.snapshot()())
	return m.View().Content
}

var person = engine.Caller{Name: "dashboard"}

// shared is what every screen draws on.
type shared struct {
	ctx  context.Context
	lab  *engine.Lab
	logs logStore
	// attachable lists the JVMs of this machine.
	attachable func(context.Context) (result.Attachables, error)
	options    Options
	styles     styles
	now        func() time.Time
	// width and height are those of the space between header and footer.
	width, height int
}

// A screen fills the space between header and footer.
type screen interface {
	// refresh reads what the screen shows, and may be nil. Its message comes back to update.
	refresh() tea.Cmd
	update(msg tea.Msg) tea.Cmd
	view() []string
	// keys come in the order in which the footer gives them room.
	keys() []key.Binding
}

// A slowScreen reads when it opens and when the person asks, and never for a change of the store.
type slowScreen interface {
	load() tea.Cmd
	// abandon cancels the read, if one is under way.
	abandon()
}

// A filterScreen is one that / narrows.
type filterScreen interface {
	filterQuestion() *question
	// filtered says that Esc has a filter to clear before it goes back.
	filtered() bool
}

// A walkedScreen has a use of its own for some of the keys that go back.
type walkedScreen interface {
	takes(msg tea.KeyPressMsg) bool
}

// Screens talk to the model through these messages.
type (
	openMsg  struct{ screen screen }
	closeMsg struct{}
	askMsg   struct{ question *question }
	// noticeMsg has good news, or an error.
	noticeMsg struct {
		text string
		err  error
	}
	// startedMsg shows a result that the person has just asked for.
	startedMsg struct{ id string }
)

func send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

func started(r result.Result, err error) tea.Msg {
	if err != nil {
		return noticeMsg{err: err}
	}
	return startedMsg{r.ID}
}
