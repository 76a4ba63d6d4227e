package main

import (
	"cmp"
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

const cellWidth, cellHeight, margin = 8, 17, 12

func hex(c color.Color) string {
	if c == nil {
		return ""
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg draws a screen cell by cell. Blocks and Braille become shapes, since a reader's font may lack them.
func svg(screen string) string {
	const paper, ink = "#16161c", "#dddddd"
	cells := uv.NewScreenBuffer(columns, rows)
	uv.NewStyledString(screen).Draw(cells, cells.Bounds())
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="13">`+
		"\n"+`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", columns*cellWidth+2*margin, rows*cellHeight+2*margin, paper)
	for row := range rows {
		shapes, texts := map[string]string{}, map[string][2]string{}
		var fills, looks []string
		fill := func(colour, path string) {
			if shapes[colour] == "" {
				fills = append(fills, colour)
			}
			shapes[colour] += path
		}
		for column := range columns {
			cell, x, y := cells.CellAt(column, row), margin+column*cellWidth, margin+row*cellHeight
			front, back := cmp.Or(hex(cell.Style.Fg), ink), hex(cell.Style.Bg)
			if cell.Style.Attrs&uv.AttrReverse != 0 {
				front, back = cmp.Or(back, paper), front
			}
			if back != "" {
				fill(back, box(x, y, cellWidth, cellHeight))
			}
			glyph := []rune(cell.Content + " ")[0]
			if path := shape(glyph, x, y); path != "" {
				fill(front, path)
			} else if glyph != ' ' {
				look := fmt.Sprintf(`fill="%s"%s`, front, map[bool]string{true: ` font-weight="bold"`}[cell.Style.Attrs&uv.AttrBold != 0])
				if texts[look][0] == "" {
					looks = append(looks, look)
				}
				texts[look] = [2]string{texts[look][0] + fmt.Sprint(x, " "), texts[look][1] + html.EscapeString(string(glyph))}
			}
		}
		for _, colour := range fills {
			fmt.Fprintf(&out, `<path fill="%s" shape-rendering="crispEdges" d="%s"/>`+"\n", colour, shapes[colour])
		}
		for _, look := range looks {
			fmt.Fprintf(&out, `<text %s y="%d" x="%s">%s</text>`+"\n", look, margin+row*cellHeight+13, strings.TrimSpace(texts[look][0]), texts[look][1])
		}
	}
	return out.String() + "</svg>\n"
}

func box(x, y, width, height int) string {
	return fmt.Sprintf("M%d %dh%dv%dh-%dz", x, y, width, height, width)
}

func shape(glyph rune, x, y int) (path string) {
	switch {
	case glyph >= '▁' && glyph <= '█':
		height := cellHeight * int(glyph-'▀') / 8
		return box(x, y+cellHeight-height, cellWidth, height)
	case glyph >= '▉' && glyph <= '▏':
		return box(x, y, int('▐'-glyph), cellHeight)
	case glyph > 0x2800 && glyph <= 0x28ff:
		for bit, place := range [][2]int{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
			if glyph&(1<<bit) != 0 {
				path += box(x+1+4*place[0], y+1+4*place[1], 2, 2)
			}
		}
	}
	return path
}
