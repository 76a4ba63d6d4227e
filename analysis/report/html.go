package report

import (
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"strings"

	"perflab/analysis/result"
)

//go:embed report.css
var styleSheet string

// webPage is one file that needs no network and runs no script.
type webPage struct{ text strings.Builder }

func renderHTML(records []result.Record) string {
	var p webPage
	p.printf(`<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>perflab: %s</title>
`, Title(records[0].Result.Summary()))
	p.text.WriteString("<style>\n" + styleSheet + "</style>\n<main>\n")
	describeAll(&p, records)
	p.printf("<footer>perflab · %s UTC</footer>\n</main>\n</html>\n", records[0].Result.CreatedAt.UTC().Format("2 January 2006, 15:04"))
	return p.text.String()
}

// printf escapes every text. Nothing from outside reaches the page in another way.
func (p *webPage) printf(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(Safe(text))
	}
	fmt.Fprintf(&p.text, format, escaped...)
}

func (p *webPage) heading(title, subtitle string) {
	p.printf("<header><h1>%s</h1><p>%s</p></header>\n", title, subtitle)
}

func (p *webPage) section(title string, t Table) {
	if len(t.Rows) == 0 {
		return
	}
	if title != "" {
		p.printf("<h2>%s</h2>\n", title)
	}
	row := func(format string, cells []string) {
		p.printf("<tr>")
		for i, cell := range cells {
			p.printf(format, t.Align[i:i+1], cell)
		}
		p.printf("</tr>\n")
	}
	if len(t.Head) > 0 {
		p.printf(`<div class="scroll"><table class="ruled">`)
		row(`<th class="%s">%s</th>`, t.Head)
	} else {
		p.printf(`<div class="scroll"><table>`)
	}
	for _, cells := range t.Rows {
		row(`<td class="%s">%s</td>`, cells)
	}
	p.printf("</table></div>\n")
}

func (p *webPage) conclusion(verdict result.Verdict, text string) {
	p.printf(`<p class="box verdict %s">%s</p>`+"\n", string(verdict), text)
}

func (p *webPage) finding(f result.Finding) {
	p.printf(`<div class="box %s"><p><b>%s:</b> %s</p><ul>`, string(f.Severity), findingTitle(f), f.Summary)
	for _, evidence := range f.Evidence {
		p.printf("<li>%s</li>", evidence)
	}
	p.printf("</ul>")
	for _, advice := range f.Advice {
		p.printf("<p>→ %s</p>", advice)
	}
	if f.Gain != "" {
		p.printf("<p>Gain: %s</p>", f.Gain)
	}
	p.printf("</div>\n")
}

func (p *webPage) paragraph(lines ...string) {
	for _, line := range lines {
		p.printf("<p>%s</p>\n", line)
	}
}

func (p *webPage) detail(record result.Record) {
	p.printf(`<div class="charts">` + "\n")
	if r := record.Result; r.Comparison != nil {
		p.intervalChart(r.Comparison, *r.Rule)
	}
	for _, chart := range chartsOf(record) {
		p.lineChart(chart)
	}
	p.printf("</div>\n")
	if run := record.Result.Run; run != nil {
		p.section("Slowest", sampleTable(run.Slowest, false))
	}
}
