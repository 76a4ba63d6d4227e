package report

import (
	"fmt"
	"strings"
	"time"

	"perflab/analysis/result"
)

// plain is the page of a terminal or a model.
type plain struct{ text strings.Builder }

func (p *plain) String() string { return p.text.String() }

func (p *plain) paragraph(lines ...string) {
	if len(lines) > 0 && p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
	for _, line := range lines {
		p.text.WriteString(Safe(line) + "\n")
	}
}

func (p *plain) section(title string, t Table) {
	if len(t.Rows) == 0 {
		return
	}
	lines := t.Lines()
	if title != "" {
		for i := range lines {
			lines[i] = "  " + lines[i]
		}
		lines = append([]string{title}, lines...)
	}
	p.paragraph(lines...)
}

func (p *plain) heading(title, subtitle string) { p.paragraph(title, subtitle) }

func (p *plain) conclusion(_ result.Verdict, text string) { p.paragraph(text) }

// detail leaves the room to the comparison in a run that has one.
func (p *plain) detail(record result.Record) {
	if r := record.Result; r.Run != nil && r.Comparison == nil {
		p.section("", histogramTable(r.Histogram))
		p.section("Slowest", sampleTable(r.Slowest, false))
	}
}

func (*plain) flameGraphs(result.Packed) {}

// Text is a whole result for a terminal or a model.
func Text(r result.Result) string {
	var p plain
	describe(&p, result.Record{Result: r})
	return p.String()
}

func histogramTable(bars []result.Bar) Table {
	const width = 40
	most, total := int64(1), int64(0)
	for _, bar := range bars {
		most, total = max(most, bar.Count), total+bar.Count
	}
	t := Table{Align: "rrrl"}
	for _, bar := range bars {
		drawn := strings.Repeat("█", int(width*bar.Count/most))
		if drawn == "" && bar.Count > 0 {
			drawn = "▏"
		}
		t.Add("≤ "+result.FormatMillis(bar.UpTo), result.FormatCount(bar.Count), result.FormatPct(100*float64(bar.Count)/float64(max(total, 1))), drawn)
	}
	return t
}

func (p *plain) finding(f result.Finding) {
	lines := []string{findingTitle(f) + ": " + f.Summary}
	for _, evidence := range f.Evidence {
		lines = append(lines, "  - "+evidence)
	}
	for _, advice := range f.Advice {
		lines = append(lines, "  → "+advice)
	}
	if f.Gain != "" {
		lines = append(lines, "  Gain: "+f.Gain)
	}
	p.paragraph(lines...)
}

// ProgressLine is one line on a result that has not ended.
func ProgressLine(r result.Result) string {
	line := DescribeStatus(r)
	if r.Run != nil && r.Sent > 0 {
		rps, p99, errors := SummaryFigures(r.Summary())
		line += fmt.Sprintf(" · %s sent · %s/s · p99 %s · errors %s", result.FormatCount(r.Sent), rps, p99, errors)
	}
	if n := len(r.Curve); n > 0 {
		line += " · " + DescribeStep(r.Curve[n-1]) + " · " + result.MetricRPS.Format(r.Curve[n-1].RPS)
	}
	if r.Run == nil && r.Comparison != nil {
		if change := r.Metrics[r.Rule.Metric]; change.Low != nil && change.Pct != nil {
			line += fmt.Sprintf(" · %s · %s %s (%s)", result.Plural(r.Pairs, "pair"), r.Rule.Metric, result.FormatChange(*change.Pct), change.Interval())
		}
	}
	return line
}

// ListText is a page of results, with their ages as of now.
func ListText(list result.List, now time.Time) string {
	t := Table{Head: []string{"ID", "KIND", "STATUS", "AGE", "BY", "RPS", "P99", "ERRORS", "TARGET"}, Align: "lllrlrrrl"}
	for _, s := range list.Results {
		rps, p99, errors := SummaryFigures(s)
		title := result.Clip(Title(s), 100)
		if s.Top != "" {
			title += ": " + DescribeTop(s, 50)
		}
		t.Add(s.ID, string(s.Kind), strings.TrimSuffix(string(s.Status)+", "+DescribeVerdict(s), ", "), Age(now.Sub(s.CreatedAt)), result.Clip(s.StartedBy, 24), rps, p99, errors, title)
	}
	var p plain
	if p.section("", t); len(t.Rows) == 0 {
		p.paragraph("No results.")
	}
	p.paragraph("Next: " + list.NextStep)
	return p.String()
}

// DescribeTop is what a profile comes to, in at most so many cells. It is empty for any other result.
func DescribeTop(s result.Summary, width int) string {
	lead := "grew: "
	if s.Top == "" {
		return ""
	} else if s.TopPct != nil {
		lead = result.FormatPct(*s.TopPct) + " "
	}
	return lead + FitName(s.Top, width-len(lead))
}

// Arguments are those of a prepared recording, as a shell takes them.
func Arguments(p *result.Prepared) string {
	var line commandLine
	for _, argument := range p.Arguments {
		line.word(argument)
	}
	return strings.Join(line, " ")
}

// Title is a result's target, behind its name if it has one.
func Title(s result.Summary) string {
	if s.Name != "" {
		return s.Name + ": " + s.Target
	}
	return s.Target
}

// PointsText is a result's series.
func PointsText(points []result.Point) string {
	t := Table{Head: []string{"START", "SECONDS", "PART", "SENT", "FAILED", "RPS", "P50", "P99", "MAX"}, Align: "rrlrrrrrr"}
	for _, point := range points {
		latency := []string{"-", "-", "-"}
		if l := point.Latency; l != nil {
			latency = []string{result.FormatMillis(l.P50), result.FormatMillis(l.P99), result.FormatMillis(l.Max)}
		}
		t.Add(append([]string{
			fmt.Sprintf("%.2f", point.Start), fmt.Sprintf("%.2f", point.Width), strings.TrimSpace(string(point.Side) + " " + string(point.Role)),
			result.FormatCount(point.Sent), result.FormatCount(point.Failed), result.FormatNumber(point.RPS),
		}, latency...)...)
	}
	var p plain
	p.section("", t)
	return p.String()
}
