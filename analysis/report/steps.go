package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perflab/analysis/result"
)

func millisOrDash(ms *float64) string {
	if ms == nil {
		return "-"
	}
	return result.FormatMillis(*ms)
}

// StepTitle is a step's name, marked if it is no part of the load.
func StepTitle(name string, part result.Part) string {
	if part != "" {
		return name + " (" + string(part) + ")"
	}
	return name
}

// StepTable has a row for each step of a plan.
func StepTable(b result.Breakdown) Table {
	t := Table{Head: []string{"step", "sent", "failed", "rate", "mean", "p50", "p95", "p99", "time", ""}, Align: "lrrrrrrrrl"}
	for _, s := range b.Steps {
		rate, p99, share, remark := "-", "-", "-", DescribeTally(s.Failures)
		if s.P99 != nil {
			p99 = Bounded(*s.P99, s.Bound)
		}
		if s.Part == "" && s.Sent > 0 {
			rate, share = result.MetricRPS.Format(s.RPS), result.FormatPct(s.TimePct)
		}
		if s.Name == b.SlowestStep && len(b.Steps) > 1 {
			remark = strings.TrimSuffix("slowest; "+remark, "; ")
		}
		t.Add(StepTitle(s.Name, s.Part), result.FormatCount(s.Sent), result.FormatCount(s.Failed), rate, millisOrDash(s.Mean), millisOrDash(s.P50), millisOrDash(s.P95), p99, share, remark)
	}
	return t
}

// StepChangeTable compares the steps that both sides have sent as load. Its changes are no verdicts, and have no intervals.
func StepChangeTable(c *result.Comparison) Table {
	t := Table{Head: []string{"step, by mean", "baseline", "candidate", "change", "errors", ""}, Align: "lrrrrl"}
	for _, after := range c.Candidate.Steps {
		i := slices.IndexFunc(c.Baseline.Steps, func(s result.StepFigures) bool { return s.Name == after.Name })
		if i < 0 || after.Part != "" {
			continue
		}
		before, change, remark := c.Baseline.Steps[i], "-", ""
		if before.Mean != nil && after.Mean != nil && *before.Mean > 0 {
			change = result.FormatChange(100 * (*after.Mean / *before.Mean - 1))
		}
		if after.Name == c.Candidate.SlowestStep {
			remark = "slowest"
		}
		t.Add(after.Name, millisOrDash(before.Mean), millisOrDash(after.Mean), change, result.FormatPct(before.ErrorPct())+" → "+result.FormatPct(after.ErrorPct()), remark)
	}
	return t
}

// DescribeIterations is empty where no plan was sent.
func DescribeIterations(i result.Iterations) string {
	if i == (result.Iterations{}) {
		return ""
	}
	return fmt.Sprintf("%s succeeded, %s failed", result.FormatCount(i.Succeeded), result.FormatCount(i.Failed))
}

// DescribeStream says how many events came, and how fast.
func DescribeStream(s *result.Stream) string {
	if s == nil {
		return ""
	}
	text := result.Plural(s.Events, "event") + ", " + result.MetricRPS.Format(s.PerSecond) + " in all"
	if s.PerStream > 0 {
		text += ", " + result.MetricRPS.Format(s.PerStream) + " within a stream"
	}
	return text
}

// DryRunText shows each exchange as curl -v would.
func DryRunText(d result.DryRun) string {
	var p plain
	p.heading(d.Target, "dry run")
	for _, s := range d.Steps {
		lines := []string{"ok  " + StepTitle(cmp.Or(s.Name, "request"), s.Part)}
		if s.Problem != "" {
			lines[0] = "FAILED  " + strings.TrimPrefix(lines[0], "ok  ") + ": " + s.Problem
		}
		add := func(mark string, texts ...string) {
			for _, text := range texts {
				if text != "" {
					lines = append(lines, "  "+mark+" "+text)
				}
			}
		}
		if add(">", slices.Concat([]string{s.Request}, s.RequestHeaders, []string{s.RequestBody})...); s.Status != 0 {
			add("<", fmt.Sprintf("%d in %s", s.Status, result.FormatMillis(s.Latency)))
		}
		if add("<", append(slices.Clip(s.ResponseHeaders), strings.Join(strings.Fields(s.ResponseBody), " "))...); s.Events > 0 {
			add("<", result.Plural(s.Events, "event"))
		}
		for _, name := range slices.Sorted(maps.Keys(s.Values)) {
			add("=", name+": "+s.Values[name])
		}
		p.paragraph(lines...)
	}
	conclude(&p, result.Result{Notes: d.Notes, NextStep: d.NextStep})
	return p.String()
}

// ErrorLines says what is wrong, and what to do about it.
func ErrorLines(problem *result.Error) []string {
	if len(problem.Mistakes) < 2 {
		return []string{Safe("Error: " + problem.Message), Safe("Fix: " + problem.Fix)}
	}
	head, _, _ := strings.Cut(problem.Message, "; the first")
	lines := []string{Safe("Error: " + head)}
	for _, m := range problem.Mistakes {
		lines = append(lines, Safe(fmt.Sprintf("  line %d: %s", m.Line, m.Message)), Safe("    Fix: "+m.Fix))
	}
	return lines
}
