package report

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table is rows of text under a heading, before any format has escaped them.
type Table struct {
	// Head may be empty. Align has a letter for each column: l or r.
	Head  []string
	Align string
	Rows  [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Lines lays the table out in columns, for a terminal.
func (t Table) Lines() []string {
	rows := t.Rows
	if len(t.Head) > 0 {
		rows = append([][]string{t.Head}, rows...)
	}
	widths := make([]int, len(t.Align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(Safe(cell)))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			fill := runewidth.FillRight
			if t.Align[i] == 'r' {
				fill = runewidth.FillLeft
			}
			cells[i] = fill(Safe(cell), widths[i])
		}
		lines[n] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return lines
}
