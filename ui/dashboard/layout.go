package dashboard

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

func widthOf(text string) int { return ansi.StringWidth(text) }

func clip(text string, width int) string { return ansi.Truncate(text, max(width, 0), "…") }

// left and right make text exactly width cells wide.
func left(text string, width int) string {
	text = clip(text, width)
	return text + strings.Repeat(" ", max(width-widthOf(text), 0))
}

func right(text string, width int) string {
	text = clip(text, width)
	return strings.Repeat(" ", max(width-widthOf(text), 0)) + text
}

// fit makes lines exactly height long.
func fit(lines []string, height int) []string {
	fitted := make([]string, max(height, 0))
	copy(fitted, lines)
	return fitted
}

// wrap breaks text into lines with a margin of one cell.
func wrap(text string, width int) []string {
	lines := strings.Split(ansi.Wrap(text, max(width-2, 1), ""), "\n")
	for i := range lines {
		lines[i] = " " + lines[i]
	}
	return lines
}

// hanging wraps text after a lead, and indents the lines that follow as far.
func hanging(lead, text string, width int) []string {
	lines := wrap(text, width-widthOf(lead))
	for i := range lines {
		lines[i] = " " + lead + lines[i][1:]
		lead = left("", widthOf(lead))
	}
	return lines
}

// atMost keeps the first lines, and marks the last of them if more followed.
func atMost(lines []string, most, width int) []string {
	if len(lines) <= most {
		return lines
	}
	if lines = fit(lines, most); most > 0 {
		lines[most-1] = clip(lines[most-1]+" …", width-1)
	}
	return lines
}

// apart puts one text at each end of a line. The first gives way.
func apart(start, end string, width int) string { return left(start, width-widthOf(end)) + end }
