package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

const (
	// A graph has flameBytes of the page, and a page that has grown to pageBytes gets no further one.
	flameBytes, pageBytes = 100 << 10, 650 << 10
	// narrowestBox is a share of the whole: two pixels on a wide page.
	narrowestBox = 0.002
	// lettersAcross is how many fit a box of full width on a wide page.
	lettersAcross = 145
)

// FitName makes a function's name fit so many cells. It gives up the packages and the class before the function's own name.
func FitName(name string, width int) string {
	name = Safe(name)
	for runewidth.StringWidth(name) > width {
		// A dot after a space or a bracket belongs to a file or a type argument.
		at := strings.IndexAny(name, ". [<")
		if at < 0 || name[at] != '.' || at == len(name)-1 {
			return runewidth.Truncate(name, max(width, 0), strings.Repeat("…", min(max(width-1, 0), 1)))
		}
		name = name[at+1:]
	}
	return name
}

// DescribeBox gives the shares of a box in t's flame graph.
func DescribeBox(t *profile.Tree, box *profile.Flame) string {
	return fmt.Sprintf("%s of the %s (%s), %s by itself", result.FormatPct(t.Pct(box.Total)), t.Measure.Label(), t.Unit.Format(float64(box.Total)), result.FormatPct(t.Pct(box.Self)))
}

// flameGraphs draws one for each measure, and opens the first.
func (p *webPage) flameGraphs(packed result.Packed) {
	recording, err := packed.Unpack()
	if err != nil {
		p.paragraph("There is no flame graph: " + err.Error())
		return
	}
	if len(recording.Tracks) == 0 {
		return
	}
	p.printf(`<h2>Flame graph</h2><p class="legend">A function is below its caller, and as wide as its share. Point at one for its figures. <span class="own">★ your own code</span> <span>libraries and runtime</span></p>` + "\n")
	for i, track := range recording.Tracks {
		if p.text.Len() > pageBytes {
			p.paragraph("Further graphs are left out, to keep this page small. The dashboard has them all.")
			return
		}
		t := profile.NewTree(recording, track.Measure)
		p.printf(`<details %s><summary>%s of %s</summary>`, map[bool]string{true: "open"}[i == 0], t.Unit.Format(float64(t.Total)), t.Measure.Label())
		p.flameGraph(t)
		p.printf("</details>\n")
	}
}

// placedBox starts after so much weight, in the row of its depth.
type placedBox struct {
	*profile.Flame
	start int64
	depth int
}

func place(boxes []placedBox, box placedBox) []placedBox {
	boxes = append(boxes, box)
	start := box.start
	for _, callee := range box.Callees {
		boxes = place(boxes, placedBox{callee, start, box.depth + 1})
		start += callee.Total
	}
	return boxes
}

// flameGraph draws the widest boxes that its bytes allow. A caller is never narrower than its callee, so none hangs in the air.
func (p *webPage) flameGraph(t *profile.Tree) {
	const longestTip = 200
	boxes := place(nil, placedBox{Flame: t.Flame(narrowestBox)})
	slices.SortStableFunc(boxes, func(a, b placedBox) int { return cmp.Compare(b.Total, a.Total) })
	percent := func(weight int64) string { return strconv.FormatFloat(t.Pct(weight), 'f', -1, 64) }
	var drawn webPage
	var rows int
	for _, box := range boxes {
		if drawn.text.Len() > flameBytes {
			break
		}
		var class, label string
		name, room := cmp.Or(box.Name(), "all"), int(t.Pct(box.Total)*lettersAcross/100)-1
		if box.Own {
			class, label, room = "own", "★ ", room-2
		}
		if label += FitName(name, room); room < 3 {
			label = ""
		}
		drawn.printf(`<div class="%s" style="--row:%s;left:%s%%;width:%s%%" title="%s&#10;%s">%s</div>`+"\n", class, strconv.Itoa(box.depth), percent(box.start), percent(box.Total),
			ShortName(cmp.Or(box.String(), name), longestTip), DescribeBox(t, box.Flame), label)
		rows = max(rows, box.depth+1)
	}
	p.printf(`<div class="flame" style="--rows:%s">`+"\n", strconv.Itoa(rows))
	p.text.WriteString(drawn.text.String() + "</div>")
}
