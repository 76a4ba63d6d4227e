package dashboard

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// span is a box with the cells that it covers.
type span struct {
	*flameBox
	from, to int
}

// flameRows has the boxes in view at each depth, from left to right.
type flameRows [][]span

// find gives a box's place in its row, or -1.
func (rows flameRows) find(b *flameBox) int {
	if b.depth >= len(rows) {
		return -1
	}
	return slices.IndexFunc(rows[b.depth], func(s span) bool { return s.flameBox == b })
}

// nearest is a box itself, or its first caller in view once it has become too narrow to draw.
func (rows flameRows) nearest(b *flameBox) *flameBox {
	for rows.find(b) < 0 {
		b = b.caller
	}
	return b
}

func (f *flamePane) cells() int { return max(f.of.width-2, 1) }

// layout rounds the edges and not the widths, so that no callee sticks out from under its caller.
func (f *flamePane) layout() flameRows {
	zoom, cells := f.zooms[len(f.zooms)-1], f.cells()
	rows := make(flameRows, zoom.depth+1)
	for b := zoom; b != nil; b = b.caller {
		rows[b.depth] = []span{{b, 0, cells}}
	}
	edge := func(weight int64) int {
		return int(math.Round(float64(weight) / float64(max(zoom.Total, 1)) * float64(cells)))
	}
	var place func(b *flameBox, start int64)
	place = func(b *flameBox, start int64) {
		for _, callee := range b.callees {
			if from, to := edge(start), edge(start+callee.Total); to > from {
				if callee.depth == len(rows) {
					rows = append(rows, nil)
				}
				rows[callee.depth] = append(rows[callee.depth], span{callee, from, to})
				place(callee, start)
			}
			start += callee.Total
		}
	}
	place(zoom, 0)
	return rows
}

func (f *flamePane) view(room int) []string {
	s, rows, height := f.of.shared, f.layout(), max(room-3, 1)
	selected := rows.nearest(f.selected)
	var lines []string
	first := firstRow(selected.depth, height, len(rows))
	for _, row := range rows[first:min(first+height, len(rows))] {
		line, at := " ", 0
		for i, box := range row {
			touched := i+1 < len(row) && row[i+1].from == box.to
			line += strings.Repeat(" ", box.from-at) + f.draw(box, (i+box.depth)%2, box.flameBox == selected, touched)
			at = box.to
		}
		lines = append(lines, line)
	}
	frame := selected.Frame
	frame.Function = cmp.Or(frame.Function, "all")
	return append(fit(lines, height), s.rule(selected.depth, int64(len(rows)), f.about()...), s.fullName(frame, selected.Own), " "+report.DescribeBox(f.of.stacks().Tree, selected.Flame))
}

// about leads the depth on the rule under the graph.
func (f *flamePane) about() []string {
	t, about := f.of.stacks(), []string{ownMark + " your own"}
	if f.query != "" {
		var weight int64
		for _, b := range f.matches {
			weight += b.Total
		}
		about = append(about, "» "+result.FormatPct(t.Pct(weight))+" in "+result.Plural(len(f.matches), "place"))
	}
	if f.zoomed() {
		about = append(about, "zoomed to "+result.FormatPct(t.Pct(f.zooms[len(f.zooms)-1].Total)))
	}
	return about
}

// draw starts a box with a symbol, which tells its edge and its state without colour. One that no neighbour touches ends with an edge too.
func (f *flamePane) draw(box span, shade int, selected, touched bool) string {
	st, width := f.of.styles, box.to-box.from
	edge, mark, style := "▏", "", st.libraryBox[shade]
	if box.Own {
		mark, style = ownMark+" ", st.ownBox[shade]
	}
	if box.depth < f.zooms[len(f.zooms)-1].depth {
		style = st.faint // its width no longer says anything
	}
	if f.matched(box.flameBox) {
		edge, style = "»", st.matchedBox
	}
	if selected {
		edge, style = "▸", st.title.Reverse(true)
	}
	if width < 3 {
		return style.Render(left(edge, width))
	}
	text := edge + mark + report.FitName(cmp.Or(box.Name(), "all"), width-1-widthOf(mark))
	if !touched && widthOf(text) < width {
		return style.Render(apart(text, "▕", width))
	}
	return style.Render(left(text, width))
}
