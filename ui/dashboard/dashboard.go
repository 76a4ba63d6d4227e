// Package dashboard is the screen. It only watches the store, so a test shows
// in the same way whichever process runs it.
package dashboard

import (
	"context"
	"errors"
	"os"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// Options say what runs beside the dashboard.
type Options struct {
	MCPURL string
	// MCPError says why there is no MCPURL.
	MCPError *result.Error
	DemoURL  string
}

// Run shows the dashboard until the person quits or ctx ends.
func Run(ctx context.Context, lab *engine.Lab, options Options) error {
	// The renderer wakes at this rate even when idle. Twenty still answers a key within 50 ms.
	const framesPerSecond = 20
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	settings := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond)}
	if os.Getenv("NO_COLOR") != "" {
		settings = append(settings, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(newModel(ctx, lab, options), settings...).Run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// shared is what every screen draws on.
type shared struct {
	ctx     context.Context
	lab     *engine.Lab
	options Options
	styles  styles
	// width and height are those of the space between header and footer.
	width, height int
}

// A screen fills the space between header and footer.
type screen interface {
	update(msg tea.Msg) tea.Cmd
	view() []string
	keys() []key.Binding
}

// Screens talk to the model through these messages.
type (
	openMsg   struct{ screen screen }
	closeMsg  struct{}
	noticeMsg struct{ err error }
)

func send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

var (
	keyQuit      = binding("q", "quit", "q")
	keyInterrupt = binding("ctrl+c", "quit", "ctrl+c")
	keyHelp      = binding("?", "help", "?")
	keyBack      = binding("esc", "back", "esc")
)

func binding(label, action string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, action))
}

// model is the frame: the header, the footer and the keys that mean the same everywhere.
type model struct {
	*shared
	results *resultsScreen
	// overlay covers the results while it is open.
	overlay  screen
	notice   string
	quitting bool
	rows     int
}

func newModel(ctx context.Context, lab *engine.Lab, options Options) *model {
	s := &shared{ctx: ctx, lab: lab, options: options, styles: newStyles(true)}
	return &model{shared: s, results: newResultsScreen(s)}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.results.load(true)) }

func (m *model) top() screen {
	if m.overlay != nil {
		return m.overlay
	}
	return m.results
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.rows, m.height = msg.Width, msg.Height, max(msg.Height-3, 0)
	case tea.BackgroundColorMsg:
		m.styles = newStyles(msg.IsDark())
	case openMsg:
		m.overlay = msg.screen
	case closeMsg:
		m.overlay = nil
	case noticeMsg:
		problem := result.AsError(msg.err)
		m.notice = problem.Message + ". " + problem.Fix
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		return m, m.top().update(msg)
	default:
		cmd := m.results.update(msg)
		if m.overlay != nil {
			cmd = tea.Batch(cmd, m.overlay.update(msg))
		}
		return m, cmd
	}
	return m, nil
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	asked := m.quitting
	m.notice, m.quitting = "", false
	_, typing := m.overlay.(*formScreen)
	switch {
	case key.Matches(msg, keyInterrupt) || key.Matches(msg, keyQuit) && !typing:
		if asked || !m.lab.Busy() {
			return tea.Quit
		}
		m.quitting, m.notice = true, "Quitting stops the running test and keeps its numbers. Press "+msg.String()+" again."
	case key.Matches(msg, keyBack):
		m.overlay = nil
	case key.Matches(msg, keyHelp) && !typing:
		m.overlay = newHelpScreen(m.shared, m.results.keys())
	default:
		return m.top().update(msg)
	}
	return nil
}

func (m *model) View() tea.View {
	lines := append([]string{m.header()}, fit(m.top().view(), m.height)...)
	lines = append(lines, m.statusLine(), m.footer())
	for i := range lines {
		lines[i] = clip(lines[i], m.width)
	}
	view := tea.NewView(strings.Join(fit(lines, m.rows), "\n"))
	view.AltScreen, view.WindowTitle = true, "perflab"
	return view
}

func (m *model) header() string {
	s := m.styles
	line := s.brand.Render(" perflab ")
	if m.options.MCPURL != "" {
		line += s.faint.Render("  MCP ") + m.options.MCPURL
	} else {
		line += s.warning.Render("  ! MCP is off: its port is taken")
	}
	if m.options.DemoURL != "" {
		line += s.faint.Render("  demo ") + m.options.DemoURL
	}
	return line
}

func (m *model) statusLine() string {
	switch {
	case m.notice != "":
		return m.styles.warning.Render(" ! " + report.Safe(m.notice))
	case m.options.MCPError != nil:
		return m.styles.faint.Render(" " + m.options.MCPError.Message + "; try --listen")
	default:
		return ""
	}
}

// footer drops the screen's last keys before the two that always lead on.
func (m *model) footer() string {
	hint := func(b key.Binding) string {
		return " " + m.styles.key.Render(b.Help().Key) + " " + m.styles.faint.Render(b.Help().Desc) + " "
	}
	var line, always string
	if _, typing := m.overlay.(*formScreen); !typing {
		always = hint(keyHelp) + hint(keyQuit)
	}
	for _, b := range m.top().keys() {
		if b.Enabled() && widthOf(line+hint(b)+always) <= m.width {
			line += hint(b)
		}
	}
	return line + always
}
