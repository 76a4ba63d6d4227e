package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// LogsText is what some logs say, for a terminal or a model.
func LogsText(l result.Logs) string {
	var p plain
	p.heading(LogsTitle(l), DescribeLogs(l))
	describeCause(&p, l.RootCause)
	if l.RootCause == nil && l.Records > 0 && l.Page == nil {
		p.paragraph("No root cause: nothing is new or has surged that looks like trouble.")
	}
	p.section(patternsTitle(l), patternTable(l.Patterns, true))
	p.section("SQL by total time", StatementTable(l.SlowSQL))
	for _, r := range l.Page {
		lines := []string{Cite(r)}
		for line := range strings.Lines(r.Detail) {
			lines = append(lines, "    "+strings.TrimSpace(line))
		}
		p.paragraph(lines...)
	}
	p.paragraph(append(LogsCaveats(l), "Next: "+l.NextStep)...)
	return p.String()
}

// LogsTitle names the logs.
func LogsTitle(l result.Logs) string {
	if l.Service == "" {
		return l.Source
	}
	return l.Service + " (" + l.Source + ")"
}

// DescribeLogs is a line on their window and their counts.
func DescribeLogs(l result.Logs) string {
	parts := []string{result.Plural(l.Records, "record")}
	for _, level := range []result.LogLevel{result.LogFatal, result.LogError, result.LogWarn} {
		if n := l.Levels[level.String()]; n > 0 {
			parts = append(parts, result.FormatCount(n)+" "+level.String())
		}
	}
	if from, until := l.From, l.Until; !from.IsZero() {
		parts = append(parts, describeSpan(from, until))
	} else if !l.Oldest.IsZero() {
		parts = append(parts, describeSpan(l.Oldest, l.Newest))
	}
	return strings.Join(parts, " · ")
}

func describeSpan(from, until time.Time) string {
	start, end := from.UTC().Format(time.DateTime), until.UTC().Format(time.DateTime)
	return start + " to " + strings.TrimPrefix(end, start[:len(time.DateOnly)+1]) + " UTC"
}

// LogsCaveats are the lines on what is missing or was assumed.
func LogsCaveats(l result.Logs) (lines []string) {
	for _, gap := range l.Gaps {
		lines = append(lines, "Incomplete: "+gap)
	}
	notes := slices.Clone(l.Notes)
	if l.Records == 0 && !l.Oldest.IsZero() {
		notes = append(notes, "The source holds records from "+describeSpan(l.Oldest, l.Newest)+".")
	}
	if l.Undated > 0 {
		notes = append(notes, result.Plural(l.Undated, "record")+" had no date. One counts in a window only if the dated record before it does.")
	}
	if l.Zone != "" {
		notes = append(notes, "Times without a zone were read as "+l.Zone+".")
	}
	if l.Simulated {
		notes = append(notes, "These logs are simulated.")
	}
	for _, note := range notes {
		lines = append(lines, "Note: "+note)
	}
	return lines
}

func describeCause(p page, cause *result.RootCause) {
	if cause == nil {
		return
	}
	lines := []string{fmt.Sprintf("Root cause (%s confidence): %s", cause.Confidence, cause.Summary)}
	for _, line := range CauseEvidence(cause) {
		lines = append(lines, "  - "+line)
	}
	p.paragraph(lines...)
}

// CauseEvidence cites the records behind a cause, those of the deepest service first.
func CauseEvidence(cause *result.RootCause) (lines []string) {
	if cause.Upstream != nil {
		lines = CauseEvidence(cause.Upstream)
	}
	for i, r := range cause.Evidence {
		if lines = append(lines, strings.TrimPrefix(cause.Service+": ", ": ")+Cite(r)); i == 0 && cause.Frame != "" {
			lines = append(lines, "thrown at "+cause.Frame)
		}
	}
	return lines
}

// Cite is a record on one line, with its place.
func Cite(r result.LogRecord) string {
	parts := []string{r.Origin, "", r.Level.String(), r.Message}
	if r.Line > 0 {
		parts[0] += fmt.Sprintf(":%d", r.Line)
	} else if r.Offset > 0 {
		parts[0] += fmt.Sprintf(" byte %d", r.Offset)
	}
	if !r.Time.IsZero() {
		parts[1] = r.Time.UTC().Format("15:04:05.000")
	}
	if r.Cause != "" && r.Detail == "" {
		parts = append(parts, "← "+r.Cause)
	}
	if r.Cut {
		parts = append(parts, "[cut]")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func patternsTitle(l result.Logs) string {
	if len(l.Patterns) < l.PatternCount {
		return fmt.Sprintf("Patterns (%d of %s)", len(l.Patterns), result.FormatCount(int64(l.PatternCount)))
	}
	return "Patterns"
}

func patternTable(patterns []result.Pattern, timed bool) Table {
	t := Table{Head: []string{"Id", "Level", "Count", "Trend", "First", "Last", "Template"}, Align: "llrllll"}
	layout := time.TimeOnly
	if slices.ContainsFunc(patterns, func(p result.Pattern) bool {
		return !p.Last.IsZero() && p.Last.Sub(patterns[0].First).Abs() > 12*time.Hour
	}) {
		layout = "Jan 02 15:04"
	}
	for _, p := range patterns {
		var first, last string
		if !p.First.IsZero() {
			first, last = p.First.UTC().Format(layout), p.Last.UTC().Format(layout)
		}
		t.Add(p.ID, p.Level.String(), result.FormatCount(p.Count), cmp.Or(string(p.Trend), "-"), first, last, p.Template)
	}
	if !timed || !slices.ContainsFunc(patterns, func(p result.Pattern) bool { return !p.First.IsZero() }) {
		t.Head, t.Align = slices.Delete(t.Head, 4, 6), "llrll"
		for i := range t.Rows {
			t.Rows[i] = slices.Delete(t.Rows[i], 4, 6)
		}
	}
	return t
}

// StatementTable lists SQL statements.
func StatementTable(statements []result.Statement) Table {
	t := Table{Head: []string{"Total", "Calls", "Mean", "Max", "Statement"}, Align: "rrrrl"}
	for _, s := range statements {
		t.Add(result.FormatMillis(s.TotalMS), result.FormatCount(s.Count), result.FormatMillis(s.MeanMS), result.FormatMillis(s.MaxMS), s.Text)
	}
	return t
}

// ServicesText lists the services that have logs.
func ServicesText(list result.Services) string {
	t := Table{Head: []string{"SERVICE", "SOURCE", "ALIASES", "URLS"}, Align: "llll"}
	for _, s := range list.Services {
		t.Add(s.Name, s.Source, result.Join(s.Aliases), result.Join(s.URLs))
	}
	var p plain
	p.section("", t)
	p.paragraph("Next: " + list.NextStep)
	return p.String()
}
