package dashboard

import (
	"math"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/NimbleMarkets/ntcharts/v2/canvas/runes"

	"perflab/analysis/result"
)

// beside puts a label before each line of a drawing.
func beside(labels, drawing []string) []string {
	lines := make([]string, len(drawing))
	for i, label := range fit(labels, len(drawing)) {
		lines[i] = " " + left(label, labelWidth) + drawing[i]
	}
	return lines
}

// label is a name with a figure at the right edge of the room for it.
func label(name string, nameStyle lipgloss.Style, figure string, figureStyle lipgloss.Style) string {
	return nameStyle.Render(name) + figureStyle.Render(right(figure, labelWidth-1-widthOf(name)))
}

// bars draws values from zero to peak.
func (s *shared) bars(values []float64, peak float64, rows int, style lipgloss.Style) []string {
	lines := fit(nil, rows)
	if peak <= 0 {
		lines[rows-1] = s.styles.faint.Render(strings.Repeat("┈", len(values)))
		return lines
	}
	// The library's sparkline keeps a style for each cell, which would take a third of a frame's time.
	for y := range lines {
		row := make([]rune, len(values))
		for x, value := range values {
			row[x] = max(runes.LowerBlockElementFromFloat64(min(max(value/peak*float64(rows)-float64(rows-1-y), 0), 1)), ' ')
		}
		lines[y] = style.Render(string(row))
	}
	return lines
}

// sparkRune draws a level from 0 to 8. None fills its cell, so that the rows of a table stay apart.
func sparkRune(level int) rune { return []rune(" ▁▂▃▄▅▆▇▇")[min(level, 8)] }

// sparkline draws counts in a width, where even one among thousands shows.
func sparkline(counts []int64, width int) string {
	values := stretch(counts, width)
	line, peak := make([]rune, width), max(slices.Max(values), 1)
	for x, value := range values {
		line[x] = sparkRune(int(math.Ceil(7 * value / peak)))
	}
	return string(line)
}

// stretch gives each column the sum of the counts that start in it, or else the one that covers it.
func stretch(counts []int64, columns int) []float64 {
	values := make([]float64, columns)
	for x := range values {
		first := x * len(counts) / columns
		for _, n := range counts[first:min(max((x+1)*len(counts)/columns, first+1), len(counts))] {
			values[x] += float64(n)
		}
	}
	return values
}

// bar is a share of a width, in eighths of a cell.
func bar(share float64, width int) string {
	eighths := int(math.Ceil(8 * float64(width) * min(max(share, 0), 1)))
	if !(share > 0) || width <= 0 {
		return left("", width)
	}
	return left(strings.Repeat("█", eighths/8)+[]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8], width)
}

// trace is one line of a plot. A value of zero is a gap.
type trace struct {
	values []float64
	style  lipgloss.Style
}

// plot draws traces of equal length in Braille dots, from zero to peak. Where they meet, the later one's colour shows.
func plot(traces []trace, peak float64, rows int) []string {
	columns := len(traces[0].values)
	dots, owner := make([]rune, rows*columns), make([]int, rows*columns)
	height := func(value float64) int { return int(math.Round(float64(4*rows-1) * min(value/max(peak, 1e-9), 1))) }
	for t, line := range traces {
		for x, value := range line.values {
			if value <= 0 {
				continue
			}
			from := value
			if x > 0 && line.values[x-1] > 0 {
				from = line.values[x-1]
			}
			// The left dots join the value before, and the right dot is this one.
			for y := min(height(from), height(value)); y <= max(height(from), height(value)); y++ {
				cell := (rows-1-y/4)*columns + x
				dots[cell], owner[cell] = dots[cell]|[]rune{0x40, 0x04, 0x02, 0x01}[y%4], t
				if y == height(value) {
					dots[cell] |= []rune{0x80, 0x20, 0x10, 0x08}[y%4]
				}
			}
		}
	}
	lines := make([]string, rows)
	for row := range lines {
		var line strings.Builder
		for x := 0; x < columns; {
			var run []rune
			first := row*columns + x
			for ; x < columns && (owner[row*columns+x] == owner[first] || dots[row*columns+x] == 0); x++ {
				run = append(run, ' ')
				if d := dots[row*columns+x]; d != 0 {
					run[len(run)-1] = 0x2800 + d
				}
			}
			line.WriteString(traces[owner[first]].style.Render(string(run)))
		}
		lines[row] = line.String()
	}
	return lines
}

// heat shades how many of each moment's requests fall into each band of latency, and names the outer bands.
// Shades go by powers of ten, so that a second mode of one request in a thousand shows. A stall is an empty column.
func (s *shared) heat(moments []moment, rows int) (lines []string, low, high time.Duration) {
	var all result.Span
	for _, m := range moments {
		all.Merge(m.Latency.Span())
	}
	low, high = max(all.Min, time.Microsecond), max(all.Max, 2*all.Min, 2*time.Microsecond)
	scale := float64(rows) / math.Log(float64(high)/float64(low))
	edges := make([]time.Duration, rows)
	for band := range edges {
		edges[band] = time.Duration(float64(low) * math.Exp(float64(band+1)/scale))
	}
	cells := make([][]rune, rows)
	for row := range cells {
		cells[row] = slices.Repeat([]rune{' '}, len(moments))
	}
	for x, m := range moments {
		counts, band := make([]int64, rows), 0
		for value, count := range m.Latency.Buckets() {
			for band < rows-1 && value > edges[band] {
				band++
			}
			counts[band] += count
		}
		for band, count := range counts {
			if count > 0 {
				share := float64(count) / float64(m.Latency.Span().Count)
				cells[rows-1-band][x] = []rune("█▓▒░")[min(max(int(math.Ceil(-math.Log10(share/0.4))), 0), 3)]
			}
		}
	}
	for _, row := range cells {
		lines = append(lines, s.styles.second.Render(string(row)))
	}
	return lines, low, high
}

// axis spreads labels evenly under a chart.
func (s *shared) axis(columns int, labels ...string) string {
	line := labels[0]
	for i, text := range labels[1:] {
		end := (i + 1) * columns / (len(labels) - 1)
		if i+2 < len(labels) {
			end += widthOf(text) / 2
		}
		line += right(text, max(end-widthOf(line), 0))
	}
	return s.styles.faint.Render(strings.Repeat(" ", labelWidth+1) + line)
}

func (s *shared) timeAxis(d *detail) string {
	return s.axis(len(d.columns[""]), d.from.Round(time.Second).String(), d.to.Round(100*time.Millisecond).String())
}
