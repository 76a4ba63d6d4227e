package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// A page lays a result out in one format. All text comes to it unescaped.
type page interface {
	heading(title, subtitle string)
	// section shows nothing for a table without rows. The title may be empty.
	section(title string, t Table)
	conclusion(verdict result.Verdict, text string)
	finding(f result.Finding)
	paragraph(lines ...string)
	// detail adds what only this format has room for, after the main tables.
	detail(record result.Record)
	flameGraphs(recording result.Packed)
}

// describe says all about a result, in the same order for every format.
func describe(p page, record result.Record) {
	r := record.Result
	p.heading(r.Target, subtitle(r))
	// Where nothing succeeded, the error says it all.
	brief := r.Status == result.Failed && (r.Run == nil || r.Succeeded == 0)
	if r.Run != nil && r.Comparison != nil && r.Conclusion != "" && !brief { // it is what a rerun was made for
		p.conclusion(r.Verdict, r.Conclusion)
	}
	if r.Run != nil {
		facts := runFacts(r.Run)
		if text := DescribeIterations(r.Iterations); text != "" {
			facts.Rows = slices.Insert(facts.Rows, 1, []string{"Iterations", text})
		}
		if brief {
			facts.Rows = facts.Rows[:1]
		} else if r.Server != nil {
			facts.Add("Server", DescribeServer(r.Server))
		}
		p.section("", facts)
	}
	if r.Run != nil && !brief {
		p.section("", latencyTable(r.Run))
		p.section("", StepTable(r.Breakdown))
		p.detail(record)
		p.section("Failed", sampleTable(r.Errors, true))
	}
	if r.Comparison != nil && !brief {
		p.section("", sidesTable(r.Comparison))
		p.section("", ChangeTable(r.Comparison))
		p.section("", StepChangeTable(r.Comparison))
		if r.Run == nil {
			if r.Conclusion != "" {
				p.conclusion(r.Verdict, r.Conclusion)
			}
			p.detail(record)
			p.section("Failed on the baseline", sampleTable(r.Baseline.Errors, true))
			p.section("Failed on the candidate", sampleTable(r.Candidate.Errors, true))
		}
	}
	if len(r.Curve) > 0 && !brief {
		if r.Server != nil {
			p.paragraph("Server: " + DescribeServer(r.Server))
		}
		p.section("", CurveTable(r.Curve))
		p.section("", StepTable(r.Breakdown))
		if mood, text := Conclusion(r); text != "" {
			p.conclusion(mood, text)
		}
		p.detail(record)
	}
	if !brief {
		p.section("", WorkerTable(r.Workers))
	}
	if r.Profile != nil {
		describeProfile(p, record)
	} else if r.Prepared != nil {
		describePrepared(p, r.Prepared)
	}
	conclude(p, r)
}

// conclude says what follows from a result's numbers.
func conclude(p page, r result.Result) {
	p.section("Thresholds", gateTable(r.Gates))
	for _, finding := range r.Findings {
		p.finding(finding)
	}
	if r.Logged != nil {
		describeCause(p, r.Logged.RootCause)
		p.section("What "+r.Logged.Service+" logged more of", patternTable(r.Logged.Surged, false))
	}
	var closing []string
	if r.Status == result.Interrupted {
		closing = append(closing, "Note: Its process died. These numbers cover only part of the test, and nothing was judged.")
	}
	for _, note := range r.Notes {
		closing = append(closing, "Note: "+note)
	}
	if r.Error != nil {
		closing = append(closing, "Error: "+r.Error.Message, "Fix: "+r.Error.Fix)
	} else if r.NextStep != "" {
		closing = append(closing, "Next: "+r.NextStep)
	}
	p.paragraph(closing...)
}

// describeAll leads several results with a line for each.
func describeAll(p page, records []result.Record) {
	if len(records) > 1 {
		t := Table{Head: []string{"Result", "Target", "Status", "Started", "Requests/s", "p99", "Errors", "Verdict"}, Align: "llllrrrl"}
		for _, record := range records {
			s := record.Result.Summary()
			rps, p99, errors := SummaryFigures(s)
			t.Add(s.ID, result.Clip(Title(s), 100), string(s.Status), s.CreatedAt.UTC().Format(time.DateTime)+" UTC", rps, p99, errors, DescribeVerdict(s))
		}
		p.section("", t)
	}
	for _, record := range records {
		describe(p, record)
	}
}

func subtitle(r result.Result) string {
	parts := []string{string(r.Kind) + " " + r.ID}
	if r.Name != "" {
		parts[0] += " (" + r.Name + ")"
	}
	parts = append(parts, DescribeStatus(r))
	if load := DescribeAsked(r); load != "" {
		parts = append(parts, load)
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

// DescribeAsked is DescribeLoad for a result of any kind. It is empty for one that sent no load.
func DescribeAsked(r result.Result) string {
	switch {
	case r.Load == nil:
		return ""
	case r.Kind == result.KindDiagnosis:
		users := r.Load.Users
		if len(r.Curve) > 0 && !r.Status.Active() {
			users = slices.MaxFunc(r.Curve, func(a, b result.Step) int { return a.Users - b.Users }).Users
		}
		return "up to " + result.Plural(users, "user") + describeObjective(r.Objective)
	case r.Kind == result.KindCapacity:
		return "fixed rates" + describeObjective(r.Objective)
	case r.Kind != result.KindComparison:
		return DescribeLoad(*r.Load)
	case r.Comparison == nil || r.Pairs == 0:
		return DescribeLoad(*r.Load) + " a side"
	default:
		return fmt.Sprintf("%s a side, in %s of %s", DescribeLoad(*r.Load), result.Plural(r.Pairs, "pair"), result.FormatMillis(1000*float64(r.Block)))
	}
}

func describeObjective(o *result.Objective) string {
	if o == nil {
		return ""
	}
	against := slices.Clone(o.SLO)
	if o.Usual != nil {
		against = append(against, o.Usual.ID)
	}
	return strings.TrimSuffix(", against "+result.Join(against), ", against ")
}

// DescribeVerdict is a list's word on a comparison or a diagnosis.
func DescribeVerdict(s result.Summary) string {
	if s.Cause != "" {
		return string(s.Cause)
	}
	if s.ChangePct != nil && (s.Verdict == result.Faster || s.Verdict == result.Slower) {
		return string(s.Verdict) + " " + result.FormatChange(*s.ChangePct)
	}
	return string(s.Verdict)
}

// findingTitle leads a finding's summary.
func findingTitle(f result.Finding) string {
	parts := []string{string(f.Side), string(f.Cause), string(f.Severity)}
	return "Finding (" + strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ", ") + ")"
}
