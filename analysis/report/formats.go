package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Format is one way to write a report.
type Format struct {
	Name, Extension string
	// HasCharts says that it needs the records' segments and intervals.
	HasCharts bool
	render    func([]result.Record) string
}

// Formats lists them all, the default first.
var Formats = []Format{
	{"markdown", "md", false, renderMarkdown},
	{"html", "html", true, renderHTML},
	{"csv", "csv", false, renderCSV},
	{"junit", "xml", false, renderJUnit},
}

// FormatNamed finds a format by its name or its extension. Without a name it is the default.
func FormatNamed(name string) (Format, error) {
	name = cmp.Or(strings.ToLower(strings.TrimSpace(name)), Formats[0].Name)
	if i := slices.IndexFunc(Formats, func(f Format) bool { return name == f.Name || name == f.Extension }); i >= 0 {
		return Formats[i], nil
	}
	return Format{}, result.Invalidf("%q is not a format of report", result.Clip(name, 40)).WithFix("Set --format to markdown, html, csv or junit.")
}

// Report is results written out.
type Report struct {
	Format    string   `json:"format"`
	ResultIDs []string `json:"result_ids"`
	// Path is the file that holds it, if one was written.
	Path     string `json:"path,omitempty"`
	Content  string `json:"content,omitempty"`
	NextStep string `json:"next_step,omitempty"`

	extension string
}

// Render writes one or more records.
func (f Format) Render(records []result.Record) Report {
	r := Report{Format: f.Name, extension: f.Extension}
	records = slices.Clone(records)
	for i := range records {
		records[i].Result.NextStep = "" // a reader of the report has no store to go on in
		r.ResultIDs = append(r.ResultIDs, records[i].Result.ID)
	}
	r.Content = f.render(records)
	return r
}

// FileName is made of the first few ids.
func (r Report) FileName() string {
	const named = 4
	name := strings.Join(r.ResultIDs[:min(len(r.ResultIDs), named)], "-")
	if more := len(r.ResultIDs) - named; more > 0 {
		name += fmt.Sprintf("-and-%d-more", more)
	}
	return "perflab-" + name + "." + r.extension
}
