package dashboard

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// detailScreen is all about one result: its charts at full size, and below them every figure and finding.
type detailScreen struct {
	*shared
	id      string
	swapped bool
	detail  *detail
	gone    bool
	offset  int
	// lines are kept while nothing that they depend on changes, so that scrolling draws nothing anew.
	lines    []string
	drawnFor drawing
}

type drawing struct {
	detail        *detail
	width, height int
	dark          bool
}

type detailMsg struct {
	id      string
	swapped bool
	detail  *detail
	err     error
}

// newDetailScreen shows known at once, if it is that result.
func newDetailScreen(s *shared, id string, known *detail, swapped bool) *detailScreen {
	if known != nil && known.ID != id {
		known = nil
	}
	return &detailScreen{shared: s, id: id, detail: known, swapped: swapped}
}

func (d *detailScreen) refresh() tea.Cmd {
	msg, known, columns := detailMsg{id: d.id, swapped: d.swapped}, d.detail, d.chartColumns()
	return func() tea.Msg {
		if msg.swapped && known != nil && known.swapped && len(known.columns[""]) == columns {
			return nil
		}
		if msg.detail = d.readDetail(msg.id, columns, known); msg.detail != nil && msg.swapped {
			var swapped result.Result
			if swapped, msg.err = d.lab.Swapped(msg.id); msg.err == nil {
				msg.detail.Result, msg.detail.swapped = swapped, true
			}
		}
		return msg
	}
}

func (d *detailScreen) summary() result.Summary {
	if d.detail == nil {
		return result.Summary{}
	}
	return d.detail.Summary()
}

func (d *detailScreen) logged() *result.Logged {
	if d.detail == nil {
		return nil
	}
	return d.detail.Logged
}

func (d *detailScreen) keys() []key.Binding {
	s := d.summary()
	if d.swapped {
		return []key.Binding{keyBack, keyScroll, letter("v", "swap back")}
	}
	if d.detail.prepared() != nil {
		return []key.Binding{keyBack, keyArguments, keyCollect, keyStop, keyScroll}
	}
	return append([]key.Binding{keyBack, keyScroll, when(keyProfile, d.detail.profiled()), when(keyItsLogs, d.logged() != nil), when(keyStop, s.Status.Active()), when(keySwap, s.Verdict != "")}, actionKeys(s)...)
}

func (d *detailScreen) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case detailMsg:
		if msg.id != d.id || msg.swapped != d.swapped || msg.detail != nil && len(msg.detail.columns[""]) != d.chartColumns() {
			return nil
		}
		if d.detail, d.gone = msg.detail, msg.detail == nil; msg.err != nil {
			d.swapped = false
			return send(noticeMsg{err: msg.err})
		}
	case tea.KeyPressMsg:
		switch {
		case key.Matches(msg, keyScroll):
			d.offset = moved(d.offset, msg, d.height-1, len(d.content())-d.height)
		case key.Matches(msg, keySwap):
			d.swapped = !d.swapped
			return d.refresh()
		case key.Matches(msg, keyArguments) && d.detail.prepared() != nil:
			return copyArguments(d.detail.Prepared)
		case d.swapped:
			return send(noticeMsg{err: result.Invalidf("The swap is only a view").WithFix("Press v to act on the result as it is stored.")})
		default:
			return d.act(msg, d.summary())
		}
	}
	return nil
}

func (d *detailScreen) content() []string {
	const roomy, textRoom = 30, 14
	if d.detail == nil {
		return nil
	}
	if now := (drawing{d.detail, d.width, d.height, d.styles.dark}); now != d.drawnFor {
		height := max(d.height-textRoom, roomy)
		if d.detail.Kind == result.KindProfile {
			height = 0 // its tables follow in full
		} else if d.detail.swapped {
			height = min(height, d.height-1) // the verdict is what a swap is for
		}
		d.lines, d.drawnFor = slices.Concat(d.overview(d.detail, height), d.loggedLines(d.logged()), d.figures(d.detail.Result), d.profileTables(d.detail)), now
	}
	return d.lines
}

func (d *detailScreen) view() []string {
	if d.gone {
		return []string{"", d.styles.title.Render(" " + d.id + " has been deleted."), "", " Press " + d.styles.key.Render("esc") + " to go back."}
	}
	return d.scrolled(d.content(), d.offset)
}

// scrolled shows lines from an offset on, and says on the last row when more follow.
func (s *shared) scrolled(lines []string, offset int) []string {
	return s.scrolledIn(lines, offset, s.height)
}

func (s *shared) scrolledIn(lines []string, offset, height int) []string {
	lines = lines[max(min(offset, len(lines)-max(height, 0)), 0):]
	if more := len(lines) - height; more > 0 && height > 1 {
		return append(slices.Clone(lines[:height-1]), s.styles.faint.Render(right("↓ "+result.Plural(more+1, "more line")+" ", s.width)))
	}
	return lines
}

// figures is the result's text, findings first, without what the overview has said. A wide screen gets two columns.
func (s *shared) figures(r result.Result) []string {
	const twoColumns = 156
	if r.Status == result.Failed || r.StartedAt.IsZero() {
		return nil
	}
	r.NextStep, r.Error, r.Curve, r.Logged, r.Profile = "", nil, nil, nil, nil
	width := s.width
	if width >= twoColumns {
		width /= 2
	}
	var findings, others []string
	for _, paragraph := range strings.Split(strings.TrimSuffix(report.Text(r), "\n"), "\n\n")[1:] {
		prose := strings.HasPrefix(paragraph, "Finding") || strings.HasPrefix(paragraph, "Note")
		if r.Comparison != nil && (strings.Contains(paragraph, "95% interval") && !prose || paragraph == report.Safe(r.Conclusion)) {
			continue
		}
		lines := []string{""}
		for _, line := range squeezed(strings.Split(narrowWorkers(narrowSteps(paragraph, r.Breakdown, width), r.Workers, width), "\n"), width) {
			lines = append(lines, s.styledLine(line, width)...)
		}
		if prose || strings.HasPrefix(paragraph, "Thresholds") || strings.HasPrefix(paragraph, "Failed") || strings.HasPrefix(paragraph, "Slowest") {
			findings = append(findings, lines...)
		} else {
			others = append(others, lines...)
		}
	}
	if width == s.width {
		return append(findings, others...)
	}
	lines := fit(others, max(len(others), len(findings)))
	for i := range lines {
		lines[i] = left(lines[i], width) + fit(findings, len(lines))[i]
	}
	return lines
}

// squeezed narrows the gaps between the columns of a table that is too wide.
func squeezed(lines []string, width int) []string {
	rows := make([][]rune, len(lines))
	var widest int
	for i, line := range lines {
		rows[i] = []rune(line)
		widest = max(widest, len(rows[i]))
	}
	for x := widest - 1; x > 0 && widest >= width && len(rows) > 1; x-- {
		if !slices.ContainsFunc(rows, func(row []rune) bool { return x >= len(row) || row[x] != ' ' || row[x-1] != ' ' }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], x, x+1)
				lines[i] = string(rows[i])
			}
			widest--
		}
	}
	return lines
}

// styledLine wraps a line under its own indent, and stresses the words that lead it.
func (s *shared) styledLine(line string, width int) []string {
	indent := strings.Repeat(" ", len(line)-len(strings.TrimLeft(line, " ")))
	switch lead, rest, _ := strings.Cut(line, ": "); {
	case widthOf(line) < width && !strings.HasPrefix(line, "Finding"):
		if at := strings.IndexAny(line, "█▏"); at >= 0 {
			line = line[:at] + s.styles.second.Render(line[at:])
		}
		return []string{" " + line}
	case strings.HasPrefix(line, "Finding"):
		line = s.styles.warning.Bold(true).Render(lead+":") + " " + rest
	}
	lines := wrap(line[len(indent):], width-len(indent)-2)
	for i := range lines {
		lines[i] = indent + strings.Repeat("  ", min(i, 1)) + lines[i]
	}
	return lines
}
