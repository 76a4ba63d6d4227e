package report

import (
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// longestName keeps a table of functions within a wide terminal. The JSON has the whole name.
const longestName = 70

// ShortName drops the start of a function's name where that is too long, since the end tells most.
func ShortName(name string, most int) string {
	if runes := []rune(name); len(runes) > most && most > 0 {
		return "…" + string(runes[len(runes)-most+1:])
	}
	return name
}

func frameText(f *result.Frame) string {
	if f == nil {
		return ""
	}
	return result.Frame{Function: ShortName(f.Name(), longestName), File: f.File, Line: f.Line}.String()
}

// DescribeRecording says what a profile rests on.
func DescribeRecording(p *result.Profile) string {
	parts := []string{strings.TrimSpace(string(p.Runtime) + " " + p.Format)}
	if p.Recorded > 0 {
		parts = append(parts, result.FormatMillis(1000*float64(p.Recorded))+" recorded")
	}
	if p.Total > 0 && p.Measure != "" {
		parts = append(parts, p.Unit.Format(float64(p.Total))+" of "+p.Measure.Label())
	} else if p.Total > 0 {
		parts = append(parts, p.Unit.Format(float64(p.Total))+" in the heap")
	}
	if p.Samples > 0 && p.Unit != result.Samples {
		parts = append(parts, result.Plural(p.Samples, "sample"))
	}
	if p.Meanwhile > 0 {
		parts = append(parts, result.Plural(p.Meanwhile, "request"))
	}
	return strings.Join(parts, " · ")
}

// Section is a table with its title.
type Section struct {
	Title string
	Table
}

// ProfileSections gives the tables of a view that have any rows.
func ProfileSections(p *result.Profile) []Section {
	var all []Section
	if d := p.Drift; d != nil {
		all = append(all, Section{"Grew", growthTable(p, d.Grew)}, Section{"Shrank", growthTable(p, d.Shrank)})
	}
	own := p.OwnCode
	if len(own) <= len(p.Hotspots) && slices.EqualFunc(own, p.Hotspots[:len(own)], func(a, b result.Hotspot) bool { return a.Function == b.Function && a.SelfPct < b.SelfPct+1 }) {
		own = nil // it would only repeat them
	}
	all = append(all,
		Section{"Waits", waitTable(p.Waits)}, Section{"Statements", queryTable(p.Queries)},
		Section{"Hotspots", hotspotTable(p.Hotspots, true)}, Section{"Your own code, with the libraries that it calls", hotspotTable(own, true)},
		Section{"By total", hotspotTable(p.Heaviest, false)}, Section{"Callers", shareTable(p.Callers)}, Section{"Callees", shareTable(p.Callees)},
	)
	for i, leak := range p.Leaks {
		t := Table{Align: "l"}
		for _, step := range leak.Path {
			t.Add(step)
		}
		all = append(all, Section{fmt.Sprintf("Suspect %d: %s keeps %s (%s)", i+1, leak.Field, result.FormatBytes(float64(leak.Retained)), result.FormatPct(leak.RetainedPct)), t})
	}
	classes := Table{Head: []string{"size", "objects", "class"}, Align: "rrl"}
	for _, c := range p.Classes {
		classes.Add(result.FormatBytes(float64(c.Bytes)), result.FormatCount(c.Objects), ShortName(c.Class, longestName))
	}
	return slices.DeleteFunc(append(all, Section{"Classes", classes}), func(s Section) bool { return len(s.Rows) == 0 })
}

func describeProfile(p page, record result.Record) {
	r := record.Result
	p.paragraph("Profile: " + DescribeRecording(r.Profile))
	if !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return strings.Contains(f.Summary, r.Gist) }) {
		p.conclusion("", r.Gist)
	}
	for _, s := range ProfileSections(r.Profile) {
		p.section(s.Title, s.Table)
	}
	if len(r.Others) > 0 {
		p.paragraph("The name also matches " + result.Join(r.Others) + ".")
	}
	if record.Recording != nil {
		p.flameGraphs(record.Recording)
	}
}

func describePrepared(p page, prepared *result.Prepared) {
	if prepared.Awaiting != "" {
		p.conclusion("", prepared.Awaiting)
	}
	if !prepared.Underway {
		p.paragraph("ARGUMENTS, for "+prepared.Example+". They are written for a shell: in a list of arguments, leave out any quotes around them.", Arguments(prepared))
	}
}

func hotspotTable(spots []result.Hotspot, callers bool) Table {
	t := Table{Head: []string{"self", "total", "function (its hottest line)"}, Align: "rrl"}
	if callers = callers && slices.ContainsFunc(spots, func(h result.Hotspot) bool { return h.Caller != nil }); callers {
		t.Head, t.Align = append(t.Head, "called from (your code)"), t.Align+"l"
	}
	for _, h := range spots {
		t.Add([]string{result.FormatPct(h.SelfPct), result.FormatPct(h.TotalPct), frameText(&h.Frame), frameText(h.Caller)}[:len(t.Align)]...)
	}
	return t
}

func shareTable(shares []result.Share) Table {
	t := Table{Align: "rl"}
	for _, s := range shares {
		t.Add(result.FormatPct(s.Pct), frameText(&s.Frame))
	}
	return t
}

func waitTable(waits []result.Wait) Table {
	t := Table{Head: []string{"total", "waits", "longest", "for", "called from (your code)"}, Align: "rrrll"}
	for _, w := range waits {
		t.Add(result.FormatMillis(w.TotalMS), result.FormatCount(w.Count), result.FormatMillis(w.MaxMS), string(w.Kind)+" "+ShortName(w.Peer, longestName), frameText(w.Caller))
	}
	return t
}

func queryTable(queries []result.Query) Table {
	t := Table{Head: []string{"total", "count", "mean", "", "statement", "called from (your code)"}, Align: "rrrlll"}
	for _, q := range queries {
		count, mean, mark := "-", "-", ""
		if q.Count > 0 {
			count, mean = result.FormatCount(q.Count), result.FormatMillis(q.MeanMS)
		}
		if q.Repeats > 0 {
			mark = "N+1"
		}
		t.Add(result.FormatMillis(q.TotalMS), count, mean, mark, result.Clip(q.Text, 100), frameText(q.Caller))
	}
	return t
}

func growthTable(p *result.Profile, changes []result.Growth) Table {
	t := Table{Head: []string{"before", "after", "function, with the libraries that it calls"}, Align: "rrl"}
	for _, g := range changes {
		t.Add(profile.FormatDrift(p, g.Before), profile.FormatDrift(p, g.After), frameText(&g.Frame))
	}
	return t
}

// AttachablesText lists the JVMs.
func AttachablesText(list result.Attachables) string {
	t := Table{Head: []string{"PID", "JVM"}, Align: "rl"}
	for _, jvm := range list.JVMs {
		t.Add(fmt.Sprint(jvm.PID), jvm.Name)
	}
	var p plain
	p.section("", t)
	p.paragraph("Next: " + list.NextStep)
	return p.String()
}

// nextOfProfile leads to the callers of the function that matters most, and then to the other views.
func nextOfProfile(r result.Result, v Vocabulary) string {
	p := r.Profile
	views := slices.DeleteFunc(slices.Clone(p.Views), func(view result.View) bool {
		return view == p.View || view == result.ViewCallers || view == result.ViewHotspots && p.View == result.ViewCallers
	})
	var others string
	if len(views) > 0 {
		others = " It also has the views " + result.Join(views) + ": use " + fmt.Sprintf(v.View, r.ID, views[0]) + "."
	}
	switch spots := slices.Concat(p.OwnCode, p.Hotspots); {
	case p.Drift != nil && len(p.Drift.Grew) > 0:
		return "Look at what changed in that function. For its callers and callees, use " + v.Callers(p.Drift.After, p.Drift.Grew[0].Name()) + "."
	case p.Drift != nil:
		return "Share it with " + fmt.Sprintf(v.Report, r.ID) + "."
	case len(p.Leaks) > 0:
		return "Find where the code adds to " + p.Leaks[0].Field + ", and remove its entries again or give it a bound."
	case len(p.Classes) > 0:
		return "If its memory keeps growing, let it grow further, and then take another dump."
	case len(p.Queries) > 0:
		return "Run EXPLAIN on the slowest statement, and replace any N+1 with a join." + others
	case len(spots) > 0:
		return "For its callers and callees, use " + v.Callers(r.ID, spots[0].Name()) + "." + others
	case p.Subject != nil:
		return "Make it cheaper, or call it less. Then record again, and give both ids to " + v.Compare + "." + others
	case len(views) > 0:
		return strings.TrimSpace(others)
	default:
		return "If the program was idle, record it again while it works."
	}
}

func nextOfPrepared(r result.Result, v Vocabulary) string {
	collect := fmt.Sprintf(v.Wait, r.ID)
	if r.Prepared.Underway {
		return "Let it do its work, end it normally or with Ctrl-C or SIGTERM, and then use " + collect + "."
	}
	return "Run the program with these arguments, verbatim, where the example has them. Create and edit no file for this. Once the program has ended, use " + collect + "."
}
