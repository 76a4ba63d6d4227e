package report

import (
	"encoding/csv"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"perflab/analysis/result"
)

var csvColumns = strings.Fields(`result_id kind status created_at name tags git_commit load thresholds side target
	sent succeeded failed unfinished not_sent rps mean_ms p50_ms p95_ms p99_ms lower_bound
	verdict metric change_pct ci_low_pct ci_high_pct error`)

// formula finds where a spreadsheet would start one: at the start of a cell, or after the semicolon that splits cells in many locales.
var formula = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`) })

func textCells(texts ...string) []string {
	for i, text := range texts {
		texts[i] = formula().ReplaceAllString(Safe(text), "$1'$2")
	}
	return texts
}

func numberCells(values ...*float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if value != nil {
			cells[i] = strconv.FormatFloat(*value, 'f', -1, 64)
		}
	}
	return cells
}

func countCells(c result.Counts) (cells []string) {
	for _, count := range []int64{c.Sent, c.Succeeded, c.Failed, c.Unfinished, c.NotSent} {
		cells = append(cells, strconv.FormatInt(count, 10))
	}
	return cells
}

// renderCSV has a row for each run, and one for each side of a comparison. The candidate's carries the verdict. The steps of a plan follow.
func renderCSV(records []result.Record) string {
	rows := [][]string{csvColumns}
	for _, record := range records {
		r := record.Result
		head := textCells(r.ID, string(r.Kind), string(r.Status), r.CreatedAt.UTC().Format(time.RFC3339), r.Name, strings.Join(r.Tags, " "),
			r.Commit, DescribeAsked(r), gatesOutcome(r.Gates))
		verdict, problem := make([]string, 5), []string{""}
		if r.Error != nil {
			problem = textCells(r.Error.Message)
		}
		if r.Kind == result.KindComparison && r.Comparison != nil {
			rows = append(rows, slices.Concat(head, sideCells(r.Comparison, result.Baseline), verdict, problem))
		}
		if r.Comparison != nil {
			change := r.Metrics[r.Rule.Metric]
			verdict = append(textCells(string(r.Verdict), string(r.Rule.Metric)), numberCells(change.Pct, change.Low, change.High)...)
		}
		if r.Diagnosis != nil {
			verdict[0] = textCells(string(r.Cause))[0]
		}
		figures := runCells(r)
		if r.Kind == result.KindComparison && r.Comparison != nil {
			figures = sideCells(r.Comparison, result.Candidate)
		}
		rows = append(rows, slices.Concat(head, figures, verdict, problem))
		steps := map[result.Side][]result.StepFigures{"": r.Steps}
		if r.Kind == result.KindComparison && r.Comparison != nil {
			steps = map[result.Side][]result.StepFigures{result.Baseline: r.Baseline.Steps, result.Candidate: r.Candidate.Steps}
		}
		for _, side := range slices.Sorted(maps.Keys(steps)) {
			for _, s := range steps[side] {
				rows = append(rows, slices.Concat(head, textCells(string(side), "STEP "+StepTitle(s.Name, s.Part)), countCells(s.Counts), numberCells(&s.RPS, s.Mean, s.P50, s.P95, s.P99), make([]string, 7)))
			}
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(rows) // a Builder takes everything
	return out.String()
}

func runCells(r result.Result) []string {
	cells := textCells("", r.Target)
	if s := r.Summary(); r.Run == nil {
		var all result.Counts
		for _, step := range r.Curve {
			all.Merge(step.Counts)
		}
		if all.Sent == 0 {
			return append(cells, make([]string, 11)...)
		}
		return slices.Concat(cells, countCells(all), numberCells(s.RPS, nil, nil, nil, s.P99), []string{""})
	}
	latency := make([]string, 5)
	if l := r.Latency; l != nil {
		latency = append(numberCells(&l.Mean, &l.P50, &l.P95, &l.P99), textCells(strings.Join(l.LowerBound, " "))...)
	}
	return slices.Concat(cells, countCells(r.Counts), numberCells(&r.RPS), latency)
}

func sideCells(c *result.Comparison, side result.Side) []string {
	cells := append(textCells(string(side), c.Contender(side).Target), countCells(c.Contender(side).Counts)...)
	var bounds []string
	for _, m := range result.Metrics {
		change := c.Metrics[m]
		cells = append(cells, numberCells(change.Value(side))...)
		if slices.Contains(change.LowerBound, side) {
			bounds = append(bounds, string(m))
		}
	}
	return append(cells, strings.Join(bounds, " "))
}

func gatesOutcome(gates []result.Gate) string {
	failed, undecided := result.GateOutcome(gates)
	switch {
	case failed:
		return "failed"
	case undecided:
		return "undecided"
	case len(gates) > 0:
		return "passed"
	default:
		return ""
	}
}
