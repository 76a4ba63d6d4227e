package dashboard

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/report"
)

func (a *askScreen) view() []string {
	var about string
	if a.options.Model != nil {
		about = a.styles.faint.Render(report.Safe(a.options.Model.String()))
	}
	if a.cancelling {
		about = a.styles.warning.Render("● stopping…  ") + about
	} else if a.busy() {
		about = a.styles.warning.Render("● working…  ") + about
	}
	all, start, room := a.transcript()
	lines := append([]string{apart(a.styles.title.Render(" Ask"), about+" ", a.width)}, a.scrolledIn(all, a.offset(len(all), start, room), room)...)
	if a.live == nil {
		return lines
	}
	return slices.Concat(fit(lines, room+1), []string{a.styles.faint.Render(strings.Repeat("─", a.width))}, a.overview(a.live, a.height-room-2))
}

// transcript has all exchanges, the line at which the last one starts, and the rows that there are to show them in.
func (a *askScreen) transcript() (lines []string, start, room int) {
	for i, e := range a.exchanges {
		if i > 0 {
			lines = append(lines, "")
		}
		start = len(lines)
		lines = append(lines, a.exchangeLines(e)...)
	}
	if room = a.height - 1; a.live != nil {
		room = a.height / 5
	}
	return lines, start, max(room, 1)
}

// anchor is the first line before any scrolling: the newest call has to show while they come, and then the question.
func (a *askScreen) anchor(total, start, room int) int {
	if a.busy() {
		start = total
	}
	return max(min(start, total-room), 0)
}

func (a *askScreen) offset(total, start, room int) int {
	return max(min(a.anchor(total, start, room)+a.scroll, total-room), 0)
}

func (a *askScreen) exchangeLines(e *exchange) (lines []string) {
	st, lead := a.styles, a.styles.key.Render(" › ")
	for _, line := range flowed(e.typed, a.width-4) {
		lines, lead = append(lines, lead+st.title.Render(line)), "   "
	}
	for _, call := range e.calls {
		mark := st.good.Render("✓ ")
		switch {
		case call.Failed:
			mark = st.bad.Render("✗ ")
		case !call.answered && e.problem != nil:
			mark = st.warning.Render("■ ")
		case !call.answered:
			mark = st.accent.Render("● ")
		}
		brief := flowed(call.Brief(), a.width-6)
		if call.Failed {
			brief = append(brief, flowed(call.Reason(), a.width-6)...)
		}
		for _, line := range brief {
			lines, mark = append(lines, "   "+mark+st.faint.Render(line)), "  "
		}
	}
	if e.problem != nil {
		return append(lines, a.failure(e.problem)...)
	} else if e.answer.Text == "" {
		return lines
	}
	lines = append(lines, "")
	for paragraph := range strings.SplitSeq(strings.TrimSpace(e.answer.Text), "\n") {
		// The lines of a list's item hang under its text.
		paragraph = report.Safe(paragraph)
		text := strings.TrimPrefix(strings.TrimLeft(paragraph, " "), "- ")
		lead := paragraph[:len(paragraph)-len(text)]
		for _, line := range flowed(text, a.width-4-len(lead)) {
			lines, lead = append(lines, "   "+lead+line), left("", len(lead))
		}
	}
	return lines
}

// unbreakable finds a word, or a Chinese character, with the marks that may not be parted from it.
var unbreakable = sync.OnceValue(func() *regexp.Regexp {
	const opening, closing = `（“`, `，。、；：？！）”`
	return regexp.MustCompile(` *[` + opening + `]*(?:\p{Han}|[^ \p{Han}` + opening + closing + `]+|[^ ])[` + closing + `]*`)
})

// flowed makes outside text safe, and breaks it at spaces and also between Chinese characters, which have none.
func flowed(text string, width int) []string {
	width = max(width, 2)
	lines := []string{""}
	for _, piece := range unbreakable().FindAllString(report.Safe(text), -1) {
		last := len(lines) - 1
		switch word := strings.TrimLeft(piece, " "); {
		case widthOf(lines[last]+piece) <= width:
			lines[last] += piece
		case widthOf(word) <= width && lines[last] != "":
			lines = append(lines, word)
		default:
			lines = append(lines[:last], strings.Split(ansi.Hardwrap(lines[last]+piece, width, false), "\n")...)
		}
	}
	return lines
}
