// Package diagnose draws findings from what was measured. Each rule is one
// function, with its evidence and advice beside it.
package diagnose

import (
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// A rule returns nil when it has nothing to say.
type rule func(s *result.Segment) *result.Finding

// The generator's rules come first, because they put all other numbers in doubt.
var rules = []rule{shortage, generatorCPU, pacerLate, throttled, rateNotMet, failures, unanswered, choresFailed, redirects, cacheHits}

// Findings applies every rule to a measured segment. The most severe come first.
func Findings(s *result.Segment) []result.Finding { return apply(s, rules...) }

func apply(s *result.Segment, rules ...rule) []result.Finding {
	findings := []result.Finding{}
	for _, rule := range rules {
		if finding := rule(s); finding != nil {
			findings = append(findings, *finding)
		}
	}
	BySeverity(findings)
	return findings
}

// BySeverity puts the most severe findings first, and otherwise keeps their order.
func BySeverity(findings []result.Finding) {
	rank := map[result.Level]int{result.High: 0, result.Medium: 1, result.Low: 2}
	slices.SortStableFunc(findings, func(a, b result.Finding) int { return rank[a.Severity] - rank[b.Severity] })
}

// Notes says how to read a segment's numbers, where that is not plain.
func Notes(s *result.Segment) []string {
	const enoughForP99 = 100
	var notes []string
	t := &s.Tally
	if n := t.Latency.Span().Count; n > 0 && n < enoughForP99 {
		notes = append(notes, fmt.Sprintf("Latency rests on %s, too few for the high percentiles: p99 needs 100.", result.Plural(n, "sample")))
	}
	if t.Censored.Count > 0 {
		notes = append(notes, fmt.Sprintf("%s timed out or never finished. They count at their age, so figures that reach them are lower bounds.",
			result.Plural(t.Censored.Count, "request")))
	}
	if t.Replayed > 0 {
		notes = append(notes, fmt.Sprintf("%s went out a second time, because the server closed the connection without acting on them or without answering.",
			result.Plural(t.Replayed, "request")))
	}
	return notes
}

func share(part, whole int64) string {
	return result.FormatPct(100 * float64(part) / float64(max(whole, 1)))
}
