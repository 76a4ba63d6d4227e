package report_test

import (
	"encoding/csv"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"perflab/analysis/compare"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// storedRun has the given text wherever a user or a server can put any.
func storedRun(id, text string, latency time.Duration) result.Record {
	var record result.Record
	segment := result.Segment{Role: result.RoleMeasured, Load: result.Load{Users: 2, Duration: 2}, Measured: 2 * time.Second}
	var meter result.Meter
	for i := range 8 {
		interval := result.Interval{Role: result.RoleMeasured, Start: time.Duration(i) * time.Second / 4, Width: time.Second / 4, Counts: result.Counts{Sent: 20, Succeeded: 20}}
		for n := range 20 {
			meter.Record(latency + time.Duration(n+i)*time.Microsecond)
		}
		meter.DrainInto(&interval.Latency)
		segment.Tally.Merge(&result.Tally{Counts: interval.Counts, Latency: interval.Latency})
		record.Intervals = append(record.Intervals, interval)
	}
	segment.Tally.Errors = []result.Sample{{Status: 500, Body: text, Detail: text, TraceID: text}}
	segment.Tally.AddServerTiming(text, result.Span{Count: 1})
	record.Segments = []result.Segment{segment}
	record.Result = result.Result{
		Header: result.Header{ID: id, Kind: result.KindRun, Status: result.Completed, Target: text, StartedBy: text, Labels: result.Labels{Name: text, Tags: []string{text}}},
		Asked:  result.Asked{Load: &segment.Load}, Run: result.RunOf(&segment),
		Error:    &result.Error{Message: text, Fix: text},
		Gates:    []result.Gate{{Threshold: "p99<1s", Passed: true}, {Threshold: text, Detail: text}},
		Findings: []result.Finding{{Summary: text, Evidence: []string{text}, Advice: []string{text}}}, Notes: []string{text},
	}
	return record
}

func records(text string) []result.Record {
	before, after := storedRun("a2aaaa", text, 10*time.Millisecond), storedRun("b2bbbb", text, 5*time.Millisecond)
	rule := compare.DefaultRule
	o := compare.Stored([]result.Record{before}, []result.Record{after}, rule)
	compared := result.Record{Result: result.Result{
		Header: result.Header{ID: "c2cccc", Kind: result.KindComparison, Status: result.Completed, Target: text},
		Asked:  result.Asked{Rule: &rule}, Comparison: o.Comparison, Gates: []result.Gate{{Threshold: "no regression", Undecided: true}},
	}}
	return []result.Record{before, compared, {Result: result.Result{Header: result.Header{ID: "d2dddd", Kind: result.KindRun, Status: result.Queued, Target: text}}}}
}

func render(t *testing.T, format, text string) string {
	t.Helper()
	f, err := report.FormatNamed(format)
	if err != nil {
		t.Fatal(err)
	}
	return f.Render(records(text)).Content
}

// skeleton is a page's tags with the names of their attributes.
func skeleton(page string) (tags []string) {
	for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Type != html.TextToken {
			for i := range token.Attr {
				token.Attr[i].Val = ""
			}
			tags = append(tags, token.String())
		}
	}
	return tags
}

var (
	inertMarkdown  = regexp.MustCompile("\\\\[@#]&#8288;|-&#8288;|\\\\.|`(?:perflab[\\w -]*|https?://[^`| ]+)`|&(?:lt|gt|amp);")
	activeMarkdown = regexp.MustCompile("[\\\\*\\[\\]<>|~&$@#`\n]|://|www\\.")
)

// markdownStructure is what is left for a renderer to act on.
func markdownStructure(page string) string {
	return strings.Join(activeMarkdown.FindAllString(inertMarkdown.ReplaceAllString(page, " "), -1), "")
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		`</title></style><script>alert(1)</script><img src=x onerror="y">`, "a | b\n## c\n- [d](http://e.test/f) ![g](h) **i** `j` @k #1 www.l.test",
		`=cmd|' /C calc'!A0`, "+1;-2;\t@SUM(A1)", "\x1b[2J\x1b]0;x\a\u202e\x00\r\n", "]]></system-out>&amp;\ufffe", "`http://a.test/x`|``http://b.test\\",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text += "x" // an empty text leaves parts of a page out
		if got, want := skeleton(render(t, "html", text)), skeleton(render(t, "html", "plain")); !slices.Equal(got, want) {
			t.Errorf("the HTML has other tags:\n%s", got)
		}
		if got, want := markdownStructure(render(t, "markdown", text)), markdownStructure(render(t, "markdown", "plain")); got != want {
			t.Errorf("the Markdown has other structure:\n%s", render(t, "markdown", text))
		}
		rows, err := csv.NewReader(strings.NewReader(render(t, "csv", text))).ReadAll()
		if err != nil || len(rows) != 5 {
			t.Fatalf("the CSV has %d rows: %v", len(rows), err)
		}
		for _, cell := range slices.Concat(rows...) {
			if regexp.MustCompile(`(^|;)\s*[=+@-]`).MatchString(cell) && !regexp.MustCompile(`^-[\d.]+$`).MatchString(cell) {
				t.Errorf("the cell %q is a formula", cell)
			}
		}
		var suites struct {
			Suites []struct{} `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(render(t, "junit", text)), &suites); err != nil || len(suites.Suites) != 3 {
			t.Errorf("the XML has %d suites: %v", len(suites.Suites), err)
		}
		terminal, harmless := report.Text(records(text)[0].Result), report.Text(records("plain")[0].Result)
		if strings.ContainsAny(terminal, "\x1b\r\a\u202e") || strings.Count(terminal, "\n") != strings.Count(harmless, "\n") {
			t.Errorf("the text has escapes or lines of its own: %q", terminal)
		}
	})
}

func TestEachFormatHoldsTheFigures(t *testing.T) {
	for format, wanted := range map[string][]string{
		"markdown": {"## GET `http://localhost/a?b=c`", "|  | baseline | candidate | change | 95% interval |", "| mean | 10.0 ms | 5.01 ms | -49.9% |", "**The candidate is 2.00 times faster"},
		"html":     {"Throughput over time", "Latency over time", "Latency by percentile", "95% interval and the margin", "default-src 'none'"},
		"csv":      {",baseline,GET http://localhost/a?b=c,160,160,0,0,0,80,10.013,", ",faster,mean,-49.935,"},
		"junit":    {`<testsuites tests="4" failures="2" errors="1">`, `<testcase name="p99&lt;1s"`, `<failure message="it is queued">`},
	} {
		content := render(t, format, "GET http://localhost/a?b=c")
		for _, text := range wanted {
			if !strings.Contains(content, text) || strings.Contains(content, "NaN") {
				t.Errorf("the %s lacks %q, or has a NaN:\n%s", format, text, content)
			}
		}
	}
	if page := render(t, "html", "x"); regexp.MustCompile(`src=|href=|url\(|@import|<script`).MatchString(page) {
		t.Error("the page refers to something outside itself")
	}
}
