package dashboard

import (
	"strconv"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

var (
	keyStart    = binding("enter", "start", "enter")
	keyNext     = binding("tab", "next field", "tab", "down")
	keyPrevious = binding("shift+tab", "previous field", "shift+tab", "up")
)

// field is one line of the form. apply puts its text, if there is any, into the request.
type field struct {
	label string
	input textinput.Model
	apply func(req *engine.RunRequest, text string) error
}

// refusedMsg keeps the form open with what is wrong.
type refusedMsg struct{ err error }

// formScreen asks for a new test.
type formScreen struct {
	*shared
	fields  []field
	focus   int
	problem *result.Error
	// suggested is tested when no URL is typed.
	suggested string
	starting  bool
}

func newFormScreen(s *shared, selected result.Result) *formScreen {
	f := &formScreen{shared: s}
	if req := selected.Request; req != nil && len(req.Masked) == 0 && !strings.Contains(req.URL, "${") && selected.StartedBy == person.Name {
		f.suggested = req.URL
	} else if s.options.DemoURL != "" {
		f.suggested = s.options.DemoURL + "/fast"
	}
	add := func(label, placeholder string, apply func(*engine.RunRequest, string) error) {
		input := textinput.New()
		input.Prompt, input.Placeholder = "", placeholder
		look := input.Styles()
		look.Cursor.Blink, look.Blurred.Text = false, look.Focused.Text
		look.Focused.Placeholder, look.Blurred.Placeholder = s.styles.faint, s.styles.faint
		input.SetStyles(look)
		f.fields = append(f.fields, field{label, input, apply})
	}
	placeholder := f.suggested
	if placeholder == "" {
		placeholder = "such as localhost:8080/health"
	}
	add("URL", report.Safe(placeholder), func(req *engine.RunRequest, text string) error {
		req.Request.URL = text
		return nil
	})
	add("Users", "10", func(req *engine.RunRequest, text string) error {
		users, err := strconv.Atoi(text)
		req.Load.Users = &users
		return err
	})
	add("Duration", "10s", func(req *engine.RunRequest, text string) error {
		duration, err := result.ParseSeconds(text)
		req.Load.Duration = &duration
		return err
	})
	add("Rate", "as fast as replies come, or requests a second", func(req *engine.RunRequest, text string) error {
		rate, err := strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64)
		req.Load.Rate = &rate
		return err
	})
	f.fields[0].input.Focus()
	return f
}

func (f *formScreen) keys() []key.Binding { return []key.Binding{keyStart, keyNext, keyBack} }

func (f *formScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case startedMsg:
		if f.starting {
			return send(closeMsg{})
		}
	case refusedMsg:
		f.problem, f.starting = result.AsError(msg.err), false
	case tea.KeyPressMsg:
		switch {
		case key.Matches(msg, keyStart):
			return f.start()
		case key.Matches(msg, keyNext):
			return f.move(1)
		case key.Matches(msg, keyPrevious):
			return f.move(len(f.fields) - 1)
		}
	}
	var cmd tea.Cmd
	f.fields[f.focus].input, cmd = f.fields[f.focus].input.Update(msg)
	return cmd
}

func (f *formScreen) move(by int) tea.Cmd {
	f.fields[f.focus].input.Blur()
	f.focus = (f.focus + by) % len(f.fields)
	return f.fields[f.focus].input.Focus()
}

func (f *formScreen) start() tea.Cmd {
	req := engine.RunRequest{Request: result.Request{URL: f.suggested}}
	for _, field := range f.fields {
		if text := strings.TrimSpace(field.input.Value()); text != "" && field.apply(&req, text) != nil {
			f.problem = result.Invalidf("%s cannot be %q", field.label, text).WithFix("Type a number, or leave it empty for the default.")
			return nil
		}
	}
	if f.starting {
		return nil
	}
	f.starting = true
	return func() tea.Msg {
		started, err := f.lab.StartRun(f.ctx, person, req)
		if err != nil {
			return refusedMsg{err}
		}
		return startedMsg{started.ID}
	}
}

func (f *formScreen) view() []string {
	lines := []string{"", f.styles.title.Render(" New test"), ""}
	for i, field := range f.fields {
		label := "   " + left(field.label, 10)
		if i == f.focus {
			label = f.styles.key.Render(" ▸ " + left(field.label, 10))
		}
		f.fields[i].input.SetWidth(max(f.width-16, 1))
		lines = append(lines, label+f.fields[i].input.View(), "")
	}
	if f.problem != nil {
		lines = append(lines, wrap(f.styles.bad.Render("✗ ")+report.Safe(f.problem.Message), f.width)...)
		lines = append(lines, wrap("→ "+strings.ReplaceAll(f.problem.Fix, "--", ""), f.width)...)
	}
	return lines
}
