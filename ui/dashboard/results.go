package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
	"perflab/engine/demo"
)

// window is how many results around the selected one are read at a time.
const window = 60

// resultsScreen lists results above a view of the selected one.
type resultsScreen struct {
	*shared
	query string
	order engine.Order
	// at is the selected result's place among all that match, and selected its id once that is known.
	at       int
	selected string
	marked   []string
	// pinned is set while the person has moved away from the newest result.
	pinned bool
	// changes counts what the person did, so that a read from before is dropped.
	changes atomic.Int64

	page   pageMsg
	loaded bool
}

// pageMsg is a part of the list, with the selected result in full.
type pageMsg struct {
	result.List
	offset, at int
	changes    int64
	detail     *detail
}

func newResultsScreen(s *shared) *resultsScreen { return &resultsScreen{shared: s} }

// filterOf reads words such as kind:run, status:failed and tag:main, and takes the rest as text.
func filterOf(query string) (f engine.Filter) {
	var words []string
	for word := range strings.FieldsSeq(query) {
		name, value, _ := strings.Cut(word, ":")
		kind := slices.IndexFunc(result.Kinds, func(k result.Kind) bool {
			return value != "" && (shortKinds[k] == value || strings.HasPrefix(string(k), value))
		})
		switch {
		case name == "kind" && kind >= 0:
			f.Kind = result.Kinds[kind]
		case name == "status" && (slices.Contains(result.Statuses, result.Status(value)) || slices.Contains(result.Verdicts, result.Verdict(value))):
			f.Status = result.Status(value)
		case name == "tag" && value != "":
			f.Tag = value
		default:
			words = append(words, word)
		}
	}
	f.Text = strings.Join(words, " ")
	return f
}

func (r *resultsScreen) refresh() tea.Cmd {
	filter, msg := filterOf(r.query), pageMsg{at: r.at, changes: r.changes.Load()}
	selected, follow, known, columns := r.selected, !r.pinned && r.order == "" && len(r.marked) == 0, r.page.detail, r.chartColumns()
	filter.Order, filter.Limit = r.order, window
	return func() tea.Msg {
		var err error
		for range 2 { // again if the list has become shorter than the place
			msg.offset = max(msg.at-window/2, 0)
			filter.Offset = msg.offset
			if r.changes.Load() != msg.changes {
				return nil
			} else if msg.List, err = r.lab.List(filter); err != nil {
				return noticeMsg{err: err}
			} else if msg.at = max(min(msg.at, msg.Total-1), 0); len(msg.Results) > 0 {
				break
			}
		}
		// Unless the person is busy with something else, follow the test that sends load, or else the newest.
		found := slices.IndexFunc(msg.Results, func(s result.Summary) bool { return s.ID == selected })
		if follow {
			found = max(slices.IndexFunc(msg.Results, func(s result.Summary) bool { return s.Status == result.Running }), 0)
		}
		if found >= 0 {
			msg.at = msg.offset + found
		}
		if s := msg.current(msg.at); s.ID != "" && r.changes.Load() == msg.changes {
			msg.detail = r.readDetail(s.ID, columns, known)
		}
		return msg
	}
}

func (p *pageMsg) current(at int) result.Summary {
	if i := at - p.offset; i >= 0 && i < len(p.Results) {
		return p.Results[i]
	}
	return result.Summary{}
}

func (r *resultsScreen) changed() tea.Cmd {
	r.changes.Add(1)
	return r.refresh()
}

func (r *resultsScreen) toTop() tea.Cmd {
	r.at, r.selected, r.pinned = 0, "", false
	return r.changed()
}

func (r *resultsScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pageMsg:
		if msg.changes == r.changes.Load() {
			r.page, r.loaded, r.at, r.selected = msg, true, msg.at, msg.current(msg.at).ID
		}
	case startedMsg:
		r.query, r.order, r.marked = "", "", nil
		return r.toTop()
	case tea.KeyPressMsg:
		return r.press(msg)
	}
	return nil
}

func (r *resultsScreen) filterQuestion() *question {
	apply := func(query string) tea.Cmd {
		r.query, r.marked = strings.TrimSpace(query), nil // a mark out of sight could be deleted unseen
		return r.toTop()
	}
	q := r.askText("Filter:", r.query, "part of a URL or name, kind:run, status:failed, tag:main", apply)
	q.changed = apply
	return q
}

func (r *resultsScreen) filtered() bool { return r.query != "" }

// selectedDetail is nil while the detail is still that of the result that was selected before.
func (r *resultsScreen) selectedDetail() *detail {
	if d := r.page.detail; d != nil && d.ID == r.page.current(r.at).ID {
		return d
	}
	return nil
}

func (r *resultsScreen) keys() []key.Binding {
	s := r.page.current(r.at)
	some := s.ID != ""
	if n := len(r.marked); n > 0 {
		return []key.Binding{when(letter("c", "compare the marked"), n == 2), keyMark, keyMove, keySave, keyDelete, letter("esc", "unmark")}
	}
	d := r.selectedDetail()
	if d.prepared() != nil {
		return []key.Binding{keyArguments, keyCollect, keyStop, keyMove, when(keyUnfilter, r.filtered()), keyNew, keyRecord}
	}
	isProfile := s.Kind == result.KindProfile && !s.Status.Active()
	return slices.Concat([]key.Binding{
		when(keyProfile, d.profiled() && !d.isRecording()), when(keyOpen, isProfile), when(keyMark, isProfile), when(keyRecord, isProfile),
		when(keyDemo, r.options.DemoURL != "" && !some), when(keyStop, some && s.Status.Active()), when(keyUnfilter, r.filtered()),
		keyNew, keyCompare, keyDiagnose, keyAsk, when(keyOpen, some && !isProfile), actionKeys(s)[0], keyLogs, keyCapacity, when(keyRecord, !isProfile),
		when(keyMark, some && !isProfile), when(keyFilter, some), when(keySort, some), keyActivity, when(keyDemo, r.options.DemoURL != "" && some),
	}, actionKeys(s)[1:])
}

func (r *resultsScreen) press(msg tea.KeyPressMsg) tea.Cmd {
	s, marked := r.page.current(r.at), slices.Clone(r.marked)
	switch {
	case key.Matches(msg, keyMove):
		r.at = moved(r.at, msg, r.tableRows(), r.page.Total-1)
		r.selected, r.pinned = r.page.current(r.at).ID, r.at > 0 || r.page.Total > 1 && r.page.current(1).Status == result.Running
		return r.changed()
	case key.Matches(msg, keyDemo, keyEndpoint):
		return r.testDemo(max(strings.Index("1234567", msg.String()), 0))
	case key.Matches(msg, keySort):
		r.order = engine.Orders[(slices.Index(engine.Orders, r.order)+1)%len(engine.Orders)]
		return r.toTop()
	case key.Matches(msg, keyImport):
		return send(r.askUntilDone("Baseline file:", "", "its path", func(path string) (string, error) {
			added, err := r.lab.AddBaseline(person, path, "")
			return added.ID + " is in the list: " + added.Target, err
		}))
	case msg.String() == "esc" && len(marked) > 0:
		r.marked = nil
	case msg.String() == "esc":
		r.query, r.order = "", ""
		return r.toTop()
	case len(marked) > 0 && key.Matches(msg, keyCompare):
		return r.compareMarked(marked)
	case len(marked) > 0 && key.Matches(msg, keyDelete):
		r.marked = nil
		return r.confirmDelete(marked)
	case len(marked) > 0 && key.Matches(msg, keySave):
		return r.askFormat(marked)
	case s.ID != "" && key.Matches(msg, keyMark):
		if r.marked = slices.DeleteFunc(r.marked, func(id string) bool { return id == s.ID }); len(r.marked) == len(marked) {
			r.marked = append(r.marked, s.ID)
		}
	case key.Matches(msg, keyArguments) && r.selectedDetail().prepared() != nil:
		return copyArguments(r.page.detail.Prepared)
	case key.Matches(msg, keyOpen) && r.selectedDetail().isRecording():
		return r.openProfile(s.ID)
	case s.ID != "" && key.Matches(msg, keyOpen, keySwap):
		return send(openMsg{newDetailScreen(r.shared, s.ID, r.page.detail, key.Matches(msg, keySwap))})
	default:
		return r.act(msg, s)
	}
	return nil
}

// compareMarked takes the older of the two as the baseline.
func (r *resultsScreen) compareMarked(ids []string) tea.Cmd {
	return func() tea.Msg {
		if len(ids) != 2 {
			return noticeMsg{err: result.Invalidf("A comparison takes two results").WithFix("Mark two runs or two profiles with space, or press esc and then c to type two URLs.")}
		}
		first, _ := r.lab.Result(ids[0]) // CompareRuns reports one that has gone
		if second, _ := r.lab.Result(ids[1]); second.CreatedAt.Before(first.CreatedAt) {
			slices.Reverse(ids)
		}
		return started(r.lab.CompareRuns(r.ctx, person, engine.CompareRequest{Baseline: ids[0], Candidate: ids[1]}))
	}
}

func (r *resultsScreen) testDemo(endpoint int) tea.Cmd {
	if r.options.DemoURL == "" {
		return send(noticeMsg{err: result.Invalidf("The demo is not running").WithFix("Start perflab with --demo, or press n to test a URL.")})
	}
	return func() tea.Msg {
		return started(r.lab.StartRun(r.ctx, person, engine.RunRequest{Request: result.Request{URL: r.options.DemoURL + demo.Endpoints[endpoint].Path}}))
	}
}

func (r *resultsScreen) view() []string {
	switch {
	case !r.loaded:
		return nil
	case r.page.Total == 0 && r.query != "":
		return append([]string{"", r.styles.title.Render(" No result matches " + report.Safe(r.query)), "", " Press " + r.styles.key.Render("esc") + " to see them all.", ""},
			wrap(r.styles.faint.Render("After kind: comes one of "+result.Join(result.Kinds)+". After status: comes one of "+result.Join(result.Statuses)+", "+result.Join(result.Verdicts)+"."), r.width)...)
	case r.page.Total == 0:
		return r.emptyView()
	}
	lines := r.table()
	if d := r.page.detail; d != nil {
		lines = append(lines, r.overview(d, r.height-len(lines))...)
	}
	return lines
}

func (r *resultsScreen) emptyView() []string {
	s := r.styles
	lines := []string{"", s.title.Render(" No results yet.") + " Tests from agents and from the command line show here too.", ""}
	for _, kind := range formKinds {
		lines = append(lines, "   "+s.key.Render(kind.key.Help().Key)+"  "+kind.title)
	}
	lines = append(lines, "   "+s.key.Render(keyLogs.Help().Key)+"  Find the root cause in a service's logs", "   "+s.key.Render(keyAsk.Help().Key)+"  Ask in plain words")
	if r.options.DemoURL == "" {
		return append(lines, "", s.faint.Render(" For a sample API to try it on, start with: perflab --demo"))
	}
	lines = append(lines, "", " Press "+s.key.Render("d")+" to test the demo, or the number of one of its endpoints:", "")
	for i, e := range demo.Endpoints {
		lines = append(lines, "   "+s.key.Render(fmt.Sprint(i+1))+"  "+left(e.Path, 22)+s.faint.Render(e.Description))
	}
	return lines
}
