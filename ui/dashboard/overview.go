package dashboard

import (
	"slices"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// overview is a result in the lines that there is room for: what it is, its charts, and what it comes to.
func (s *shared) overview(d *detail, height int) []string {
	if d.Kind == result.KindProfile && (d.Profile != nil || d.Prepared != nil) {
		return append(s.heading(d), s.profileOverview(d, height-2)...)
	}
	lines, closing := s.heading(d), slices.Concat(s.conclusion(d.Result), s.loggedLine(d.Logged), s.profileLine(d))
	room := height - len(lines) - len(closing)
	parts := s.partLines(d, room)
	room -= len(parts)
	switch {
	case d.Status == result.Failed || len(d.columns[""]) != s.chartColumns():
		lines = append(lines, "")
	case d.Kind == result.KindRun && d.Run != nil && d.Comparison != nil:
		changes := s.changeRows(d)
		lines = slices.Concat(lines, changes, s.timeCharts(d, room-len(changes)))
	case d.Run != nil:
		lines = append(lines, s.timeCharts(d, room)...)
	case d.Comparison != nil:
		lines = append(lines, s.comparisonView(d, room)...)
	case len(d.Curve) > 0:
		curve := s.curveView(d.Result, room)
		lines = slices.Concat(lines, curve, s.timeCharts(d, room-len(curve)))
	}
	lines = append(lines, parts...)
	if last := lines[len(lines)-1]; last != "" && len(lines)+len(closing) < height {
		lines = append(lines, "")
	}
	return append(lines, closing...)
}

func (s *shared) heading(d *detail) []string {
	const progressWidth = 12
	symbol, colour := s.styles.status(d.Status)
	about := " " + colour.Render(symbol+" "+report.Safe(report.DescribeStatus(d.Result)))
	if d.Status == result.Running {
		about = left(about, 15) + s.styles.accent.Inherit(s.styles.selected).Render(bar(d.Progress, progressWidth))
	}
	if load := report.DescribeAsked(d.Result); load != "" {
		about += s.styles.faint.Render(" · " + report.Safe(load))
	}
	title := " " + s.styles.title.Render(report.Safe(report.Title(d.Summary())))
	if c := d.Comparison; c != nil && len(c.Baseline.Runs) > 0 {
		about += s.styles.faint.Render(" · " + report.Safe(result.Join(c.Candidate.Runs)+" against "+result.Join(c.Baseline.Runs)))
	}
	if d.swapped {
		title += s.styles.warning.Render(" (swapped)")
	}
	return []string{title, about + s.styles.faint.Render(" · by "+report.Safe(d.StartedBy))}
}

func (s *shared) failure(problem *result.Error) []string {
	if len(problem.Mistakes) > 1 {
		return s.mistakeLines(problem)
	}
	lines := wrap(s.styles.bad.Render("✗ ")+report.Safe(problem.Message), s.width)
	if problem.Fix == "" {
		return lines
	}
	return append(lines, wrap("→ "+report.Safe(respell(problem.Fix)), s.width)...)
}

// conclusion has a steady height while a test runs, so that the charts do not jump.
func (s *shared) conclusion(r result.Result) []string {
	finding := func(f result.Finding) string {
		symbol, colour := s.styles.severity(f.Severity)
		if f.Cause == result.CauseHealthy {
			symbol, colour = "✓", s.styles.good
		}
		return colour.Render(symbol+" "+report.Safe(string(f.Cause))+": ") + report.Safe(f.Summary)
	}
	switch {
	case r.Error != nil:
		return s.failure(r.Error)
	case r.Status == result.Waiting:
		return wrap("Nothing is sent until you answer below.", s.width)
	case r.Status == result.Queued:
		return wrap("One test sends load at a time, so that none spoils another's numbers.", s.width)
	case r.Comparison != nil && r.Verdict != "":
		symbol, colour := s.styles.verdict(r.Verdict)
		return wrap(colour.Render(symbol+" ")+report.Safe(r.Conclusion), s.width)
	case r.Capacity != nil:
		return wrap(s.styles.title.Render(report.Safe(r.Answer)), s.width)
	case r.Diagnosis != nil && len(r.Findings) > 0:
		return wrap(finding(r.Findings[0]), s.width)
	case r.Kind == result.KindProfile && !r.Status.Active():
		return wrap("It ended without a recording. Press P to make one.", s.width)
	case r.Status == result.Interrupted:
		return wrap("Its process died. Press r to run it again.", s.width)
	case r.Run == nil && r.Status.Active():
		return []string{s.styles.faint.Render(" The answer comes at the end."), ""}
	case r.Run == nil:
		return nil
	}
	lines := []string{" " + report.DescribeCounts(r.Counts), ""}
	if i := slices.IndexFunc(r.Gates, func(g result.Gate) bool { return !g.Passed }); i >= 0 {
		lines[1] = s.styles.bad.Render(" ✗ " + report.Safe(r.Gates[i].Threshold+": "+r.Gates[i].Detail))
	} else if len(r.Findings) > 0 {
		lines[1] = " " + finding(r.Findings[0])
	}
	return lines
}
