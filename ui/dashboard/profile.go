package dashboard

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/profile"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// A pane is one view of a recording, under the profile screen's tabs.
type pane interface {
	name() string
	// narrow takes the filter in lower case, whenever that or the measure has changed.
	narrow(query string)
	press(msg tea.KeyPressMsg) tea.Cmd
	view(room int) []string
	keys() []key.Binding
}

// stacks is one measure of a recording, made ready away from the screen's goroutine. It never changes.
type stacks struct {
	*profile.Tree
	// ranked has the functions in each of the rankings.
	ranked [len(rankings)][]result.Hotspot
	root   *flameBox
}

// recorded is all that the profile screen shows.
type recorded struct {
	*result.Recording
	measures []*stacks
	answers  []*result.Profile
}

func readRecorded(ctx context.Context, r *result.Recording) (recorded, error) {
	const rows = 100
	all := recorded{Recording: r}
	for _, track := range r.Tracks {
		if err := ctx.Err(); err != nil {
			return all, err
		}
		t := profile.NewTree(r, track.Measure)
		all.measures = append(all.measures, &stacks{t, rank(t), newFlameBox(t.Flame(narrowestBox), nil)})
	}
	views := slices.DeleteFunc(profile.Views(r), func(v result.View) bool { return v == result.ViewHotspots || v == result.ViewCallers })
	if len(views)+len(all.measures) == 0 {
		views = []result.View{""} // whose answer says why there is nothing
	}
	for _, view := range views {
		answer, err := profile.Answer(r, profile.Question{View: view, Rows: rows})
		if err != nil {
			return all, err
		}
		all.answers = append(all.answers, answer)
	}
	return all, nil
}

// profileScreen is a recording, with a tab for each of its views.
type profileScreen struct {
	*shared
	reader
	id, title string
	// first names the tab to open on.
	first result.View

	recorded    recorded
	panes       []pane
	at, measure int
	query       string
}

func newProfileScreen(s *shared, r result.Result) *profileScreen {
	p := &profileScreen{shared: s, id: r.ID, title: report.Title(r.Summary()), first: r.View}
	if r.Drift != nil && r.Drift.After != r.ID {
		p.id, p.title = r.Drift.After, r.Drift.After+", the later of the two"
	}
	return p
}

func (p *profileScreen) load() tea.Cmd {
	return read(p.ctx, &p.reader, func(ctx context.Context) (recorded, error) {
		recording, err := p.lab.Recording(p.id)
		if err != nil {
			return recorded{}, err
		}
		return readRecorded(ctx, recording)
	}, p.show)
}

func (p *profileScreen) show(all recorded) {
	if p.problem != nil {
		return
	}
	if p.recorded = all; len(all.measures) > 0 {
		p.panes = []pane{&hotspotPane{of: p}, &flamePane{of: p}}
	}
	for _, answer := range all.answers {
		p.panes = append(p.panes, &answerPane{of: p, answer: answer})
	}
	p.at = max(slices.IndexFunc(p.panes, func(pane pane) bool { return pane.name() == string(p.first) }), 0)
	p.filterBy(p.query)
}

func (p *profileScreen) stacks() *stacks { return p.recorded.measures[p.measure] }

// weighs says that the pane on the screen follows the measure.
func (p *profileScreen) weighs() bool {
	_, answer := p.panes[p.at].(*answerPane)
	return !answer
}

func (p *profileScreen) filtered() bool { return p.query != "" }

func (p *profileScreen) filterBy(query string) tea.Cmd {
	if p.query = strings.TrimSpace(query); len(p.panes) > 0 {
		p.panes[p.at].narrow(strings.ToLower(p.query))
	}
	return nil
}

func (p *profileScreen) filterQuestion() *question {
	q := p.askText("Find:", p.query, "part of a function's name or file", p.filterBy)
	q.changed = p.filterBy
	return q
}

// named reports whether a frame holds a query in lower case.
func named(f result.Frame, query string) bool {
	return strings.Contains(strings.ToLower(f.Function+" "+f.Place()), query)
}

func (p *profileScreen) takes(msg tea.KeyPressMsg) bool {
	if len(p.panes) == 0 {
		return false
	}
	flame, ok := p.panes[p.at].(*flamePane)
	return ok && (flame.zoomed() || !key.Matches(msg, keyZoomOut))
}

func (p *profileScreen) keys() []key.Binding {
	if len(p.panes) == 0 {
		return []key.Binding{wayBack(p), when(keyReload, p.problem != nil)}
	}
	back, own := wayBack(p), p.panes[p.at].keys()
	if !p.filtered() && p.takes(tea.KeyPressMsg{Code: tea.KeyEscape}) {
		back = keyZoomOut
	}
	return slices.Concat([]key.Binding{back, when(keyView, len(p.panes) > 1)}, own[:min(len(own), 2)],
		[]key.Binding{letter("/", "find"), when(keyMeasure, p.weighs() && len(p.recorded.measures) > 1)}, own[min(len(own), 2):])
}

func (p *profileScreen) update(msg tea.Msg) tea.Cmd {
	press, ok := msg.(tea.KeyPressMsg)
	switch {
	case !ok:
		return nil
	case key.Matches(press, keyUnfilter) && p.filtered():
		return p.filterBy("")
	case key.Matches(press, keyReload) && p.problem != nil:
		return p.load()
	case len(p.panes) == 0:
		return nil
	case key.Matches(press, keyView):
		p.at = (p.at + len(p.panes) + map[string]int{"tab": 1, "shift+tab": -1}[press.String()]) % len(p.panes)
	case key.Matches(press, keyViewAt):
		p.at = min(slices.Index(keyViewAt.Keys(), press.String()), len(p.panes)-1)
	case key.Matches(press, keyMeasure) && p.weighs():
		p.measure = (p.measure + 1) % len(p.recorded.measures)
	default:
		return p.panes[p.at].press(press)
	}
	return p.filterBy(p.query)
}

func (p *profileScreen) view() []string {
	st := p.styles
	var about string
	if p.filtered() {
		about = st.accent.Render("/" + clip(report.Safe(p.query), p.width/4))
	}
	lines := []string{p.titleBar(&p.reader, st.title.Render(report.Safe(p.title)), about)}
	if len(p.panes) == 0 {
		return slices.Concat(lines, []string{""}, p.readFailure(&p.reader))
	}
	tabs := " "
	for i, pane := range p.panes {
		if i == p.at {
			tabs += st.brand.Render("[" + strconv.Itoa(i+1) + " " + pane.name() + "]")
		} else {
			tabs += p.hint(letter(strconv.Itoa(i+1), pane.name()))
		}
	}
	lines = append(lines, tabs, " "+st.faint.Render(report.Safe(report.DescribeRecording(p.basis()))))
	return append(lines, p.panes[p.at].view(p.height-len(lines))...)
}

// basis is what the pane on the screen rests on.
func (p *profileScreen) basis() *result.Profile {
	if pane, ok := p.panes[p.at].(*answerPane); ok {
		return pane.answer
	}
	t := p.stacks()
	return &result.Profile{Format: t.Format, Runtime: t.Runtime, Recorded: t.Duration, Meanwhile: t.Requests, Measure: t.Measure, Unit: t.Unit, Total: t.Total, Samples: t.Samples}
}
