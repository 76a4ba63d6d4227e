package dashboard

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// answerPane scrolls through the tables of one view, such as sql or leaks.
type answerPane struct {
	of     *profileScreen
	answer *result.Profile
	query  string
	offset int
	// drawn is kept for the screen as it was, so that scrolling lays nothing out anew.
	drawn    []string
	drawnFor drawing
}

func (a *answerPane) name() string { return string(a.answer.View) }

func (a *answerPane) narrow(query string) {
	if query != a.query {
		a.query, a.offset, a.drawn = query, 0, nil
	}
}

func (*answerPane) keys() []key.Binding { return []key.Binding{keyScroll, keyCopyText} }

func (a *answerPane) press(msg tea.KeyPressMsg) tea.Cmd {
	const above = 3 // the title, the tabs and the basis
	switch room := a.of.height - above; {
	case key.Matches(msg, keyScroll):
		a.offset = moved(a.offset, msg, room-1, len(a.lines())-room)
	case key.Matches(msg, keyCopyText):
		lines := []string{a.answer.Gist}
		for _, section := range wholeSections(a.answer) {
			lines = append(append(lines, "", section.Title), section.Lines()...)
		}
		return copyLines(strings.Join(lines, "\n"))
	}
	return nil
}

func (a *answerPane) lines() []string {
	s := a.of.shared
	if now := (drawing{width: s.width, dark: s.styles.dark}); a.drawn == nil || now != a.drawnFor {
		tables := s.sectionLines(a.answer, a.query)
		if len(tables) == 0 && a.query != "" {
			tables = []string{"", " No row matches. Press " + s.styles.key.Render("esc") + " to see them all."}
		}
		a.drawn, a.drawnFor = append(wrap(report.Safe(a.answer.Gist), s.width), tables...), now
		if notes := a.of.recorded.Notes; len(notes) > 0 {
			a.drawn = slices.Concat(a.drawn, []string{""}, s.noteLines(notes))
		}
	}
	return a.drawn
}

func (a *answerPane) view(room int) []string { return a.of.scrolledIn(a.lines(), a.offset, room) }

// wholeSections has each statement uncut, since the screen wraps it.
func wholeSections(p *result.Profile) []report.Section {
	sections := report.ProfileSections(p)
	for _, section := range sections {
		if at := slices.Index(section.Head, "statement"); at >= 0 {
			for i, row := range section.Rows {
				row[at] = p.Queries[i].Text
			}
		}
	}
	return sections
}

// sectionLines has the rows of a profile's tables that hold a query in lower case. A title that holds it keeps all of its rows.
func (s *shared) sectionLines(p *result.Profile, query string) (lines []string) {
	lacks := func(texts []string) bool { return !strings.Contains(strings.ToLower(strings.Join(texts, " ")), query) }
	for _, section := range wholeSections(p) {
		if lacks([]string{section.Title}) {
			section.Rows = slices.DeleteFunc(section.Rows, lacks)
		}
		if len(section.Rows) == 0 {
			continue
		}
		lines = append(lines, "")
		for _, line := range wrap(report.Safe(section.Title), s.width) {
			lines = append(lines, s.styles.title.Render(line))
		}
		lines = append(lines, s.tableLines(section.Table)...)
	}
	return lines
}

// tableLines keeps the columns of a table that fits. In any other, the texts wrap beside the figures, and a caller has a line of its own.
func (s *shared) tableLines(t report.Table) []string {
	lines := t.Lines()
	if slices.ContainsFunc(lines, func(line string) bool { return widthOf(line)+3 > s.width }) {
		return s.wrappedTable(t)
	}
	for i := range lines {
		if lines[i] = "  " + lines[i]; i == 0 && len(t.Head) > 0 {
			lines[i] = s.styles.faint.Render(strings.ToUpper(lines[i]))
		}
	}
	return lines
}

func (s *shared) wrappedTable(t report.Table) (lines []string) {
	figures, texts := strings.Count(t.Align, "r"), len(t.Align)
	if slices.ContainsFunc(t.Head, func(title string) bool { return strings.Contains(title, "your") }) { // the callers get a line of their own
		texts--
	}
	rows, leads := t.Rows, report.Table{Align: t.Align[:figures]}
	if len(t.Head) > 0 {
		rows = append([][]string{t.Head}, rows...)
	}
	for _, row := range rows {
		leads.Add(row[:figures]...)
	}
	for i, lead := range leads.Lines() {
		lead, row := " "+lead+strings.Repeat("  ", min(figures, 1)), rows[i]
		text := report.Safe(strings.TrimSpace(strings.Join(row[figures:texts], " ")))
		if i == 0 && len(t.Head) > 0 {
			lines = append(lines, s.styles.faint.Render(strings.ToUpper(" "+lead+text)))
			continue
		}
		lines = append(lines, hanging(lead, text, s.width)...)
		if caller := strings.Join(row[texts:], ""); caller != "" {
			lines = append(lines, left("", widthOf(lead)+3)+s.styles.faint.Render("from your "+report.ShortName(report.Safe(caller), s.width-widthOf(lead)-14)))
		}
	}
	return lines
}
