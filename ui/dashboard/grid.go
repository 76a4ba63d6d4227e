package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// column is one of a table of Rows. One without a width takes what is left.
type column[Row any] struct {
	title string
	width int
	// from is the least width of screen that has room for it.
	from  int
	align func(string, int) string
	cell  func(st styles, row Row, width int) (string, lipgloss.Style)
}

func plainCell[Row any](text func(Row) string) func(styles, Row, int) (string, lipgloss.Style) {
	return func(_ styles, row Row, _ int) (string, lipgloss.Style) {
		return report.Safe(text(row)), lipgloss.Style{}
	}
}

// grid lays columns out for the screen, and keeps them still whatever they hold.
type grid[Row any] struct {
	*shared
	columns []column[Row]
}

func newGrid[Row any](s *shared, columns []column[Row]) grid[Row] {
	columns = slices.DeleteFunc(columns, func(c column[Row]) bool { return c.from > s.width })
	free := s.width - 2
	for _, c := range columns {
		free -= c.width + 1
	}
	for i := range columns {
		columns[i].width = cmp.Or(columns[i].width, max(free, 4))
	}
	return grid[Row]{s, columns}
}

func (g grid[Row]) head() string {
	line := "  "
	for _, c := range g.columns {
		line += c.align(c.title, c.width) + " "
	}
	return g.styles.faint.Render(line)
}

func (g grid[Row]) row(row Row, selected, marked bool) string {
	var base lipgloss.Style
	lead := []rune("  ")
	if selected {
		base, lead[0] = g.styles.selected, '▸'
	}
	if marked {
		lead[1] = '◆'
	}
	line := g.styles.key.Inherit(base).Render(string(lead))
	for _, c := range g.columns {
		text, style := c.cell(g.styles, row, c.width)
		line += style.Inherit(base).Render(c.align(text, c.width) + " ")
	}
	return line
}

// around is the head, and as many rows around the selected one as there is room for.
func (g grid[Row]) around(all []Row, at, room int) []string {
	lines := []string{g.head()}
	for i := firstRow(at, room, len(all)); i < len(all) && len(lines) <= room; i++ {
		lines = append(lines, g.row(all[i], i == at, false))
	}
	return lines
}

// firstRow keeps the selected one of total rows near the middle.
func firstRow(at, rows, total int) int { return min(max(at-rows/2, 0), max(total-rows, 0)) }

// rule closes a table, with the place of the selected row.
func (s *shared) rule(at int, total int64, about ...string) string {
	position := " " + strings.Join(append(about, result.FormatCount(int64(at+1))+" of "+result.FormatCount(total)), " · ") + " "
	return s.styles.faint.Render(strings.Repeat("─", max(s.width-widthOf(position)-2, 0)) + position + "──")
}
