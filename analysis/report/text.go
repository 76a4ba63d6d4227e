package report

import (
	"fmt"
	"strings"
	"time"

	"perflab/analysis/result"
)

// page gathers paragraphs of plain text.
type page struct{ text strings.Builder }

func (p *page) String() string { return p.text.String() }

func (p *page) paragraph(lines ...string) {
	if len(lines) > 0 && p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
	for _, line := range lines {
		p.text.WriteString(Safe(line) + "\n")
	}
}

func (p *page) section(title string, t Table) {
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

// Text is a whole result for a terminal or a model.
func Text(r result.Result) string {
	var p page
	p.paragraph(r.Target, subtitle(r))
	if r.Run != nil {
		p.run(r.Run, r.Status == result.Failed)
	}
	p.section("Thresholds", gateTable(r.Gates))
	for _, finding := range r.Findings {
		p.finding(finding)
	}
	var closing []string
	for _, note := range r.Notes {
		closing = append(closing, "Note: "+note)
	}
	if r.Error != nil {
		closing = append(closing, "Error: "+r.Error.Message, "Fix: "+r.Error.Fix)
	} else if r.NextStep != "" {
		closing = append(closing, "Next: "+r.NextStep)
	}
	p.paragraph(closing...)
	return p.String()
}

func subtitle(r result.Result) string {
	parts := []string{string(r.Kind) + " " + r.ID}
	if r.Name != "" {
		parts[0] += " (" + r.Name + ")"
	}
	parts = append(parts, DescribeStatus(r))
	if r.Load != nil {
		parts = append(parts, DescribeLoad(*r.Load))
	}
	parts = append(parts, "by "+r.StartedBy)
	if r.Commit != "" {
		parts = append(parts, "commit "+r.Commit[:min(len(r.Commit), 10)])
	}
	if len(r.Tags) > 0 {
		parts = append(parts, "tags "+result.Join(r.Tags))
	}
	return strings.Join(parts, " · ")
}

// run leaves the details out of a failed run, where the error says it all.
func (p *page) run(run *result.Run, failed bool) {
	facts := runFacts(run)
	if failed && run.Succeeded == 0 {
		facts.Rows = facts.Rows[:1]
		p.section("", facts)
		return
	}
	p.section("", facts)
	p.section("", latencyTable(run))
	p.section("", histogramTable(run.Histogram))
	p.section("Slowest", sampleTable(run.Slowest, false))
	p.section("Failed", sampleTable(run.Errors, true))
}

func histogramTable(bars []result.Bar) Table {
	const width = 40
	var most, total int64
	for _, bar := range bars {
		most, total = max(most, bar.Count), total+bar.Count
	}
	t := Table{Align: "rrrl"}
	for _, bar := range bars {
		drawn := strings.Repeat("█", int(width*bar.Count/most))
		if drawn == "" && bar.Count > 0 {
			drawn = "▏"
		}
		t.Add("≤ "+result.FormatMillis(bar.UpTo), result.FormatCount(bar.Count), result.FormatPct(100*float64(bar.Count)/float64(total)), drawn)
	}
	return t
}

func (p *page) finding(f result.Finding) {
	lines := []string{fmt.Sprintf("Finding (%s, %s): %s", f.Cause, f.Severity, f.Summary)}
	for _, evidence := range f.Evidence {
		lines = append(lines, "  - "+evidence)
	}
	for _, advice := range f.Advice {
		lines = append(lines, "  → "+advice)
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
	return line
}

// ListText is a page of results, with their ages as of now.
func ListText(list result.List, now time.Time) string {
	t := Table{Head: []string{"ID", "KIND", "STATUS", "AGE", "BY", "RPS", "P99", "ERRORS", "TARGET"}, Align: "lllrlrrrl"}
	for _, s := range list.Results {
		rps, p99, errors := SummaryFigures(s)
		t.Add(s.ID, string(s.Kind), string(s.Status), Age(now.Sub(s.CreatedAt)), result.Clip(s.StartedBy, 24), rps, p99, errors, result.Clip(Title(s), 100))
	}
	var p page
	if p.section("", t); len(t.Rows) == 0 {
		p.paragraph("No results.")
	}
	p.paragraph("Next: " + list.NextStep)
	return p.String()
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
	var p page
	p.section("", t)
	return p.String()
}
