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
	fallback  string
	holdsFile bool
}

func (f *field) typed() string { return strings.TrimSpace(f.input.Value()) }

type (
	// refusedMsg keeps the form open with what is wrong.
	refusedMsg struct{ err error }
	recentMsg  struct{ plans, urls []string }
)

// formScreen asks for a new test.
type formScreen struct {
	*shared
	kind   formKind
	fields []field
	focus  int
	// known plans and URLs are offered where they hold what was typed. picked is the place among those, or -1.
	known  *recentMsg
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
		f.fields = append(f.fields, field{fieldKind: k, input: s.newInput(""), fallback: fallback})
	}
	f.fields[0].input.Focus()
	return f
}

func (f *formScreen) applies(field *field) bool { return field.only == nil || field.only(f) }

func (f *formScreen) planned() bool {
	return f.kind.sendsLoad() && slices.ContainsFunc(f.fields, func(field field) bool { return field.holdsFile || field.isPlan && field.typed() != "" })
}

// text is what a field sends. Beside a plan that is only what the person has typed, since anything else would override it.
func (f *formScreen) text(field *field) string {
	if !f.applies(field) {
		return ""
	} else if f.planned() {
		return field.typed()
	}
	return cmp.Or(field.typed(), field.fallback)
}

// refresh reads the suggestions once.
func (f *formScreen) refresh() tea.Cmd {
	const looked, kept = 100, 20
	if f.known != nil {
		return nil
	}
	return func() tea.Msg {
		var recent []string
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
		if f.kind.sendsLoad() {
			return recentMsg{planFiles(), recent}
		}
		return recentMsg{urls: recent}
	}
}

func (f *formScreen) suggestions() []string {
	var offered []string
	switch current := &f.fields[f.focus]; {
	case f.known == nil:
	case current.isURL:
		offered = slices.Concat(f.known.plans, f.known.urls)
	case current.isPlan:
		offered = slices.Clone(f.known.plans)
	}
	return slices.DeleteFunc(offered, func(url string) bool { return !strings.Contains(url, f.typed) })
}

func (f *formScreen) keys() []key.Binding {
	return []key.Binding{keyStart, keyNext, when(keyTick, f.fields[f.focus].isChoice), when(keyPick, len(f.suggestions()) > 0), keyCancel}
}

func (f *formScreen) update(msg tea.Msg) tea.Cmd {
	current := &f.fields[f.focus]
	switch msg := msg.(type) {
	case recentMsg:
		f.known = &msg
		return nil
	case refusedMsg:
		f.problem, f.starting = result.AsError(msg.err), false
		if page := f.mistakesPage(msg.err); page != nil {
			f.problem = result.Invalidf("the plan has %s", result.Plural(len(f.problem.Mistakes), "mistake")).WithFix("Correct its file, and press enter again.")
			return send(openMsg{page})
		}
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
			current.holdsFile, f.problem = isFile(current.typed()), nil
			return nil
		case key.Matches(msg, keyNext, keyPrevious, keyPick):
			return f.focusOn(f.neighbour(step))
		case key.Matches(msg, keyTick) && current.isChoice:
			current.input.SetValue(map[string]string{"": ticked}[current.typed()])
			f.problem = nil
		}
	}
	if current.isChoice {
		return nil
	}
	var cmd tea.Cmd
	before := current.input.Value()
	if current.input, cmd = current.input.Update(msg); current.input.Value() != before {
		f.typed, f.picked, f.problem = current.typed(), -1, nil
		current.holdsFile = current.isURL && isFile(f.typed)
	}
	return cmd
}

// neighbour is the next field that applies, in the direction of step. The first always does.
func (f *formScreen) neighbour(step int) int {
	for i := f.focus; ; {
		if i = (i + step + len(f.fields)) % len(f.fields); f.applies(&f.fields[i]) {
			return i
		}
	}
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
		if text := f.text(field); text == "" && field.isURL {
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
	if e.dry {
		return send(openMsg{&dryRunScreen{shared: f.shared, request: engine.RunRequest{Request: e.request, Load: e.load}}})
	} else if f.starting {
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
