package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

// DescribeStep names a step's load.
func DescribeStep(s result.Step) string {
	switch {
	case s.Role == result.RoleProbe:
		return "single requests"
	case s.Role == result.RoleProfiled:
		return "while profiled"
	case s.Role == result.RoleRecheck:
		return "1 user again"
	case s.Rate > 0 && s.Role == result.RoleSustained:
		return result.MetricRPS.Format(s.Rate) + " held"
	case s.Rate > 0:
		return result.MetricRPS.Format(s.Rate)
	default:
		return result.Plural(s.Users, "user")
	}
}

// Knee is the step from which more load brings little more throughput, or the highest rate that held. Without one it is -1.
func Knee(r result.Result) int {
	knee, peak, most := -1, 0.0, 0
	for i, s := range r.Curve {
		if r.Capacity != nil && !r.AtLeast && s.Broke == "" && s.Rate > 0 && s.Rate == r.MaxRPS {
			knee = i
		}
		if s.Role == result.RoleMeasured {
			peak, most = max(peak, s.RPS), max(most, s.Users)
		}
	}
	if r.Kind == result.KindDiagnosis {
		knee = slices.IndexFunc(r.Curve, func(s result.Step) bool { return s.Role == result.RoleMeasured && s.RPS >= 0.85*peak && s.Users < most })
	}
	return knee
}

// CurveTable has a row for each step, and only the columns that any of them fills.
func CurveTable(curve []result.Step) Table {
	watched := slices.ContainsFunc(curve, func(s result.Step) bool { return s.BusyCores != nil || s.MemoryMB > 0 })
	t := Table{Head: []string{"load", "throughput", "p50", "p99", "errors"}, Align: "lrrrr"}
	if watched {
		t.Head, t.Align = append(t.Head, "cores", "memory"), t.Align+"rr"
	}
	broken := slices.ContainsFunc(curve, func(s result.Step) bool { return s.Broke != "" })
	if broken {
		t.Head, t.Align = append(t.Head, "broke on"), t.Align+"l"
	}
	for _, s := range curve {
		if s.Role == result.RoleProbe {
			continue
		}
		row := []string{DescribeStep(s), result.MetricRPS.Format(s.RPS), "-", "-", result.FormatPct(s.ErrorPct())}
		if s.P50 != nil && s.P99 != nil {
			row[2], row[3] = result.FormatMillis(*s.P50), Bounded(*s.P99, s.Bound)
		}
		if watched {
			cores, memory := usageFigures(s.BusyCores, s.MemoryMB)
			row = append(row, cmp.Or(cores, "-"), cmp.Or(memory, "-"))
		}
		if broken {
			row = append(row, string(s.Broke))
		}
		t.Add(row...)
	}
	return t
}

func usageFigures(busy *float64, megabytes float64) (cores, memory string) {
	if busy != nil {
		cores = fmt.Sprintf("%.2f", *busy)
	}
	if megabytes > 0 {
		memory = result.FormatBytes(megabytes * 1e6)
	}
	return cores, memory
}

// DescribeServer says what was watched, and what it used.
func DescribeServer(s *result.Server) string {
	if s == nil {
		return ""
	}
	var parts []string
	switch {
	case s.Behind:
		parts = append(parts, fmt.Sprintf("%s (pid %d) behind %s", s.Name, s.PID, s.Forwarder))
	case s.Forwarder != "" && s.Metrics == "":
		parts = append(parts, fmt.Sprintf("%s (pid %d), which may only forward", s.Name, s.PID))
	case s.PID != 0 && s.Forwarder == "":
		parts = append(parts, fmt.Sprintf("%s (pid %d)", s.Name, s.PID))
	}
	if s.Metrics != "" {
		parts = append(parts, s.Metrics)
	}
	cores, memory := usageFigures(s.BusyCores, s.MemoryMB)
	if cores != "" && s.Cores > 0 {
		cores += fmt.Sprintf(" of %g", s.Cores)
	}
	if cores != "" {
		parts = append(parts, cores+" cores")
	}
	if memory != "" {
		parts = append(parts, memory)
	}
	if s.Threads > 0 {
		parts = append(parts, result.Plural(s.Threads, "thread"))
	}
	return strings.Join(parts, ", ")
}

// Conclusion is a result's answer in a sentence, with the mood that it is shown in. It is empty for a plain run.
func Conclusion(r result.Result) (mood result.Verdict, text string) {
	switch {
	case r.Comparison != nil:
		return r.Verdict, r.Conclusion
	case r.Capacity != nil:
		return "", r.Answer
	case r.Diagnosis != nil && len(r.Findings) > 0:
		mood = map[result.Level]result.Verdict{result.Low: result.Equivalent, result.Medium: result.Inconclusive, result.High: result.Slower}[r.Findings[0].Severity]
		return mood, "Cause: " + string(r.Cause) + "."
	default:
		return "", ""
	}
}

// SuggestionLines numbers the suggestions.
func SuggestionLines(suggestions []diagnose.Suggestion) (lines []string) {
	for _, s := range suggestions {
		lines = append(lines, fmt.Sprintf("%d. %s: %s", s.Rank, strings.TrimSpace(string(s.Side)+" "+string(s.Cause)), s.Problem))
		for _, advice := range s.Advice {
			lines = append(lines, "  → "+advice)
		}
		if s.Gain != "" {
			lines = append(lines, "  Gain: "+s.Gain)
		}
	}
	if lines == nil {
		return []string{"This result shows nothing to fix."}
	}
	return lines
}

// ViewText is some lines on a stored result, with the findings behind them.
func ViewText(lead []string, findings []result.Finding, notes []string, nextStep string) string {
	var p plain
	p.paragraph(lead...)
	conclude(&p, result.Result{Findings: findings, Notes: notes, NextStep: nextStep})
	return p.String()
}
