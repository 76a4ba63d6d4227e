package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/demo"
)

var (
	keyStart    = letter("enter", "start")
	keyNext     = letter("tab", "next field")
	keyPrevious = letter("shift+tab", "previous field")
	keyPick     = binding("↑↓", "pick one", "up", "down")
	keyTick     = letter("space", "tick")
)

// ticked is the text of a choice that is made.
const ticked = "x"

type field struct {
	fieldKind
	input textinput.Model
	// fallback is the URL that is tested when none is typed.
	fallback string
}

func (f *field) text() string { return cmp.Or(strings.TrimSpace(f.input.Value()), f.fallback) }

type (
	// refusedMsg keeps the form open with what is wrong.
	refusedMsg struct{ err error }
	recentMsg  []string
)

// formScreen asks for a new test.
type formScreen struct {
	*shared
	kind   formKind
	fields []field
	focus  int
	// known URLs are offered where they hold what was typed. picked is the place among those, or -1.
	known  []string
	typed  string
	picked int

	problem  *result.Error
	starting bool
}

// urlOf is the URL of a result that can be sent again as a plain GET.
func urlOf(s result.Summary) (string, bool) {
	url, isGET := strings.CutPrefix(s.Target, "GET ")
	return url, isGET && s.Kind != result.KindComparison && !strings.ContainsAny(url, "*…") && url == report.Safe(url)
}

func newFormScreen(s *shared, kind formKind, selected result.Summary) *formScreen {
	f := &formScreen{shared: s, kind: kind, picked: -1}
	fields := kind.fields
	if kind.sendsLoad() {
		fields = slices.Concat(fields, requestFields)
	}
	for i, k := range fields {
		var fallback string
		if k.isURL && s.options.DemoURL != "" {
			fallback = s.options.DemoURL + kind.demo[i]
		}
		// An agent's URL is never what Enter alone sends.
		if url, ok := urlOf(selected); ok && i == 0 && !strings.HasPrefix(selected.StartedBy, "agent:") && !selected.Imported && (len(kind.demo) == 1 || fallback == "") {
			fallback = url
		}
		f.fields = append(f.fields, field{k, s.newInput(cmp.Or(fallback, k.placeholder)), fallback})
	}
	f.fields[0].input.Focus()
	return f
}

// refresh reads the suggestions once.
func (f *formScreen) refresh() tea.Cmd {
	const looked, kept = 100, 20
	if f.known != nil {
		return nil
	}
	return func() tea.Msg {
		recent := recentMsg{}
		if !f.kind.sendsLoad() {
			running, _ := f.attachable(f.ctx) // a pid can still be typed
			for _, jvm := range running.JVMs {
				recent = append(recent, fmt.Sprintf(offeredJVM, jvm.PID)+report.Safe(jvm.Name))
			}
		}
		list, _ := f.lab.List(engine.Filter{Limit: looked}) // a form works without suggestions
		for _, s := range list.Results {
			if url, ok := urlOf(s); ok && s.Sent > 0 && s.Status != result.Failed && len(recent) < kept && !slices.Contains(recent, url) {
				recent = append(recent, url)
			}
		}
		for _, e := range demo.Endpoints {
			if url := f.options.DemoURL + e.Path; f.options.DemoURL != "" && f.kind.sendsLoad() && !slices.Contains(recent, url) {
				recent = append(recent, url)
			}
		}
		return recent
	}
}

func (f *formScreen) suggestions() []string {
	if !f.fields[f.focus].isURL {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.known), func(url string) bool { return !strings.Contains(url, f.typed) })
}

func (f *formScreen) keys() []key.Binding {
	return []key.Binding{keyStart, keyNext, when(keyTick, f.fields[f.focus].isChoice), when(keyPick, len(f.suggestions()) > 0), keyCancel}
}

func (f *formScreen) update(msg tea.Msg) tea.Cmd {
	current := &f.fields[f.focus]
	switch msg := msg.(type) {
	case recentMsg:
		f.known = msg
		return nil
	case refusedMsg:
		f.problem, f.starting = result.AsError(msg.err), false
		return nil
	case tea.KeyPressMsg:
		step := map[string]int{"up": -1, "down": 1, "shift+tab": -1, "tab": 1}[msg.String()]
		switch offered := f.suggestions(); {
		case key.Matches(msg, keyStart):
			return f.start()
		case key.Matches(msg, keyPick) && len(offered) > 0:
			f.picked = (max(f.picked+step, -1) + len(offered)) % len(offered)
			current.input.SetValue(offered[f.picked])
			current.input.CursorEnd()
			return nil
		case key.Matches(msg, keyNext, keyPrevious, keyPick):
			return f.focusOn((f.focus + step + len(f.fields)) % len(f.fields))
		case key.Matches(msg, keyTick) && current.isChoice:
			current.input.SetValue(map[string]string{"": ticked}[current.text()])
			f.problem = nil
		}
	}
	if current.isChoice {
		return nil
	}
	var cmd tea.Cmd
	before := current.input.Value()
	if current.input, cmd = current.input.Update(msg); current.input.Value() != before {
		f.typed, f.picked, f.problem = strings.TrimSpace(current.input.Value()), -1, nil
	}
	return cmd
}

func (f *formScreen) focusOn(i int) tea.Cmd {
	f.fields[f.focus].input.Blur()
	f.focus, f.typed, f.picked = i, "", -1
	return f.fields[i].input.Focus()
}

// start goes to the first field that is wrong or still needs a URL, if there is one.
func (f *formScreen) start() tea.Cmd {
	var e entry
	for i := range f.fields {
		field := &f.fields[i]
		if text := field.text(); text == "" && field.isURL {
			f.problem = result.Invalidf("%s is empty", field.label).WithFix("Type or paste it.")
			return f.focusOn(i)
		} else if text != "" && field.apply(&e, text) != nil {
			return f.focusOn(i)
		}
	}
	// A URL of the person's own is never compared with the demo just because Enter came early.
	if second := &f.fields[1]; second.isURL && f.focus == 0 && f.fields[0].input.Value() != "" && second.input.Value() == "" {
		return f.focusOn(1)
	}
	if f.starting {
		return nil
	}
	f.starting = true
	return func() tea.Msg {
		r, err := f.kind.start(f.shared, e)
		if err != nil {
			return refusedMsg{err}
		}
		return startedMsg{r.ID}
	}
}

func (f *formScreen) view() []string {
	const labels = 12
	st := f.styles
	lines := []string{"", st.title.Render(" " + f.kind.title), ""}
	var trouble []string
	for i := range f.fields {
		field, lead := &f.fields[i], "   "+left(f.fields[i].label, labels)
		if i == f.focus {
			lead = st.key.Render(" ▸ " + left(field.label, labels))
		}
		if text := field.text(); text != "" {
			if err := field.apply(&entry{}, text); err != nil {
				lead = st.bad.Render(" ✗ " + left(field.label, labels))
				trouble = append(trouble, wrap(st.bad.Render("✗ ")+report.Safe(field.label+": "+err.Error()+". "+respell(result.AsError(err).Fix)), f.width)...)
			}
		}
		if field.isChoice {
			lines = append(lines, lead+"["+left(field.text(), 1)+"] "+st.faint.Render(field.placeholder))
			continue
		}
		field.input.SetWidth(max(f.width-labels-5, 1))
		lines = append(lines, lead+field.input.View())
	}
	if f.problem != nil {
		trouble = slices.Concat(wrap(st.bad.Render("✗ ")+report.Safe(f.problem.Message), f.width), wrap("→ "+strings.ReplaceAll(respell(f.problem.Fix), "--", ""), f.width))
	}
	lines = append(lines, fit(trouble, max(len(trouble), 1))...)
	offered, rows := f.suggestions(), max(f.height-len(lines)-1, 1)
	if len(offered) > 0 && f.kind.sendsLoad() {
		lines = append(lines, st.faint.Render("   Recent and demo URLs"))
	} else if len(offered) > 0 {
		lines = append(lines, st.faint.Render("   Running JVMs and recent URLs"))
	}
	for i := firstRow(f.picked, rows, len(offered)); i < len(offered); i++ {
		if i == f.picked {
			lines = append(lines, st.key.Render(" ▸ ")+st.selected.Render(offered[i]))
		} else {
			lines = append(lines, "   "+offered[i])
		}
	}
	return lines
}
