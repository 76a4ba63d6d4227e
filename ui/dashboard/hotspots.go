package dashboard

import (
	"slices"
	"strconv"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"perflab/analysis/profile"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// ownMark tells the user's own code without colour.
const ownMark = "★"

var rankings = [...]string{"by self", "by total", "own code, with its libraries"}

// rank ends the ranking by self with the functions that only call others, so that a filter finds those too.
func rank(t *profile.Tree) [len(rankings)][]result.Hotspot {
	const most = 5000
	bySelf, byTotal := t.Hotspots(most), t.Heaviest(most)
	listed := map[result.Frame]bool{}
	for _, h := range bySelf {
		listed[h.Frame] = true
	}
	bySelf = append(bySelf, slices.DeleteFunc(slices.Clone(byTotal), func(h result.Hotspot) bool { return listed[h.Frame] })...)
	return [...][]result.Hotspot{bySelf, byTotal, t.OwnCode(most)}
}

// shareColumns are a share's figure and its bar, which is full at the peak.
func shareColumns[Row any](title string, screen int, peak float64, style lipgloss.Style, pct func(Row) float64) []column[Row] {
	return []column[Row]{
		{title, 6, 0, right, plainCell(func(row Row) string { return result.FormatPct(pct(row)) })},
		{"", screen / 12, 60, left, func(_ styles, row Row, width int) (string, lipgloss.Style) { return bar(pct(row)/peak, width), style }},
	}
}

// frameColumns are a function and its place.
func frameColumns[Row any](title string, screen int, of func(Row) (frame result.Frame, own bool)) []column[Row] {
	return []column[Row]{
		{title, 0, 0, left, func(st styles, row Row, width int) (string, lipgloss.Style) {
			frame, own := of(row)
			name := report.FitName(frame.Name(), width-2)
			if own {
				return ownMark + " " + name, st.third
			}
			return "  " + name, lipgloss.Style{}
		}},
		{"PLACE", screen / 5, 70, left, func(st styles, row Row, width int) (string, lipgloss.Style) {
			frame, _ := of(row)
			return report.ShortName(report.Safe(frame.Place()), width), st.faint
		}},
	}
}

func (s *shared) hotspotGrid(spots []result.Hotspot) grid[result.Hotspot] {
	var peak float64
	for _, h := range spots {
		peak = max(peak, h.SelfPct)
	}
	return newGrid(s, slices.Concat(
		shareColumns("SELF", s.width, peak, s.styles.second, func(h result.Hotspot) float64 { return h.SelfPct }),
		shareColumns("TOTAL", s.width, 100, s.styles.accent, func(h result.Hotspot) float64 { return h.TotalPct }),
		frameColumns("  FUNCTION ("+ownMark+" your own)", s.width, func(h result.Hotspot) (result.Frame, bool) { return h.Frame, h.Own })))
}

// fullName is a function and its place on one line. It gives up the folders, and then the start of the name.
func (s *shared) fullName(f result.Frame, own bool) string {
	name, style, place := report.Safe(f.Function), s.styles.title, report.Safe(pathOf(f))
	if own {
		name, style = ownMark+" "+name, s.styles.third.Bold(true)
	}
	if widthOf(name+place)+4 > s.width {
		place = report.Safe(f.Place())
	}
	return " " + style.Render(report.ShortName(name, s.width-widthOf(place)-4)) + "  " + s.styles.faint.Render(place)
}

// pathOf is a place as an editor takes it.
func pathOf(f result.Frame) string {
	if f.File == "" || f.Line <= 0 {
		return f.Place()
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

func copyFrame(f result.Frame) tea.Cmd { return copyText(report.Safe(f.Function + " " + pathOf(f))) }

// hotspotPane ranks the functions.
type hotspotPane struct {
	of          *profileScreen
	ranking, at int
	query       string
	rows        []result.Hotspot
}

func (*hotspotPane) name() string { return string(result.ViewHotspots) }

func (h *hotspotPane) narrow(query string) {
	rows := slices.DeleteFunc(slices.Clone(h.of.stacks().ranked[h.ranking]), func(spot result.Hotspot) bool { return !named(spot.Frame, query) })
	if !slices.Equal(rows, h.rows) {
		h.at = 0
	}
	h.query, h.rows = query, rows
}

func (h *hotspotPane) keys() []key.Binding {
	some := len(h.rows) > 0
	return []key.Binding{when(letter("enter", "callers"), some), keySort, when(keyCopyText, some), when(keyMove, some)}
}

func (h *hotspotPane) press(msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, keySort):
		h.ranking = (h.ranking + 1) % len(rankings)
		h.narrow(h.query)
	case len(h.rows) == 0:
	case key.Matches(msg, keyMove):
		h.at = moved(h.at, msg, h.of.height/2, len(h.rows)-1)
	case key.Matches(msg, keyOpen, keyCallers):
		return openCallers(h.of.shared, h.of.stacks(), h.rows[h.at].Frame)
	case key.Matches(msg, keyCopyText):
		return copyFrame(h.rows[h.at].Frame)
	}
	return nil
}

func (h *hotspotPane) view(room int) []string {
	s := h.of.shared
	if len(h.rows) == 0 {
		text := "No function is in the ranking “" + rankings[h.ranking] + "”. Press " + s.styles.key.Render("o") + " for another"
		if h.query != "" {
			text += ", or " + s.styles.key.Render("esc") + " to clear the filter"
		}
		return append([]string{""}, wrap(text+".", s.width)...)
	}
	spot, rows := h.rows[h.at], max(room-4, 1)
	lines := append(fit(s.hotspotGrid(h.rows).around(h.rows, h.at, rows), rows+1), s.rule(h.at, int64(len(h.rows)), rankings[h.ranking]), s.fullName(spot.Frame, spot.Own))
	if spot.Caller != nil {
		lines = append(lines, s.styles.faint.Render(" called from your ")+report.ShortName(report.Safe(spot.Caller.String()), s.width-19))
	}
	return lines
}
