// Package gate decides whether a run passes its thresholds, or should be aborted.
package gate

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"perflab/analysis/result"
)

const (
	metricErrors = "errors"
	metricRPS    = "rps"

	syntaxFix = "Write it like p99<200ms, mean<50ms, errors<1% or rps>1000. The metrics are min, mean, max, any percentile, errors and rps; for a stream, as in first_event_p95 and gap_max."
)

// Condition is a comparison such as p99<200ms.
type Condition struct {
	text string
	// Step is the one of a plan that the condition is about, as in "login: p99<200ms". Without one it is about all.
	Step   string
	metric string
	// ofStream is first_event or gap, as in first_event_p95<500ms, and empty for the latency of whole replies.
	ofStream string
	// quantile is set for a percentile.
	quantile float64
	op       string
	// limit is in milliseconds, per cent or requests a second.
	limit float64
}

func (c Condition) String() string { return c.text }

// ParseAll reads a list of conditions.
func ParseAll(texts []string) ([]Condition, error) {
	conditions := make([]Condition, len(texts))
	for i, text := range texts {
		var err error
		if conditions[i], err = Parse(text); err != nil {
			return nil, err
		}
	}
	return conditions, nil
}

// ParseAborts reads conditions that describe trouble. One written like a
// threshold would abort every healthy run, so it is refused.
func ParseAborts(texts []string) ([]Condition, error) {
	conditions, err := ParseAll(texts)
	for _, c := range conditions {
		if (c.op[0] == '>') == (c.metric == metricRPS) {
			return nil, result.Invalidf("%q is true of a healthy run, and would abort it", c.text).
				WithFix("Give --abort-on the trouble itself, such as errors>20%, p99>2s or rps<10.")
		}
	}
	return conditions, err
}

// Parse reads one condition.
func Parse(text string) (Condition, error) {
	c := Condition{text: strings.TrimSpace(text)}
	bad := func(reason string) (Condition, error) {
		return c, result.Invalidf("the condition %q %s", result.Clip(text, 80), reason).WithFix(syntaxFix)
	}
	colon := strings.LastIndexByte(text, ':')
	c.Step = strings.TrimSpace(text[:max(colon, 0)])
	compact := strings.ToLower(strings.Join(strings.Fields(text[colon+1:]), ""))
	for _, name := range []string{"first_event", "gap"} {
		if rest, found := strings.CutPrefix(compact, name+"_"); found && c.Step != "" {
			return c, result.Invalidf("the condition %q is about the events of one step", result.Clip(text, 80)).
				WithFix("Events are measured over all steps, so put it among the thresholds of the whole plan.")
		} else if found {
			c.ofStream, compact = name, rest
		}
	}
	at := strings.IndexAny(compact, "<>=")
	if at < 0 {
		return bad("has no < or >, which a shell takes away unless it is in quotes")
	}
	value := strings.TrimLeft(compact[at:], "<>=")
	switch c.op = strings.TrimSuffix(compact[at:], value); c.op {
	case "<", "<=", ">", ">=":
	case "=", "==":
		c.op = "="
	default:
		return bad("has an unknown comparison")
	}
	if !c.setMetric(compact[:at]) {
		return bad("has an unknown metric")
	}
	if reason := c.setLimit(value); reason != "" {
		return bad(reason)
	}
	return c, nil
}

func (c *Condition) setMetric(name string) bool {
	name = cmp.Or(map[string]string{"avg": "mean", "median": "p50", "p999": "p99.9", "error": metricErrors, "error_rate": metricErrors}[name], name)
	c.metric = strings.NewReplacer("(", "", ")", "").Replace(name)
	switch c.metric {
	case "min", "mean", "max", metricErrors, metricRPS:
		return true
	}
	digits, isPercentile := strings.CutPrefix(c.metric, "p")
	percent, err := strconv.ParseFloat(digits, 64)
	c.quantile = percent / 100
	return isPercentile && err == nil && percent > 0 && percent <= 100
}

// setLimit returns what is wrong with text, if anything.
func (c *Condition) setLimit(text string) string {
	var err error
	switch c.metric {
	case metricErrors:
		number, isPercent := strings.CutSuffix(text, "%")
		if c.limit, err = strconv.ParseFloat(number, 64); err == nil && c.limit != 0 && !isPercent {
			return "could mean a count or a share of errors; add %"
		}
		if c.limit > 100 {
			return "needs a share of at most 100%"
		}
	case metricRPS:
		c.limit, err = strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64)
	default:
		limit, parseErr := time.ParseDuration(text)
		if parseErr != nil {
			return "needs a time with a unit, such as 200ms or 1.5s"
		}
		c.limit = float64(limit) / float64(time.Millisecond)
	}
	if err != nil || c.limit < 0 || math.IsNaN(c.limit) || math.IsInf(c.limit, 0) {
		return "needs a number of zero or more"
	}
	return ""
}

// reading is a metric's value in a segment.
type reading struct {
	value      float64
	text       string
	lowerBound bool
}

// read fails when the segment has no samples of the metric.
func (c Condition) read(s *result.Segment) (reading, bool) {
	if c.Step != "" {
		s = s.OfStep(c.Step)
	}
	t := &s.Tally
	if c.ofStream != "" {
		t = &result.Tally{Latency: map[string]result.Histogram{"first_event": t.Stream.First, "gap": t.Stream.Gaps}[c.ofStream]}
	}
	switch c.metric {
	case metricErrors:
		return reading{value: t.ErrorPct(), text: result.FormatPct(t.ErrorPct())}, t.Sent > 0
	case metricRPS:
		rps := result.PerSecond(t.Succeeded, s.Measured)
		return reading{value: rps, text: result.FormatNumber(rps) + "/s"}, s.Measured > 0
	}
	span := t.Latency.Span()
	latency := t.Latency.Quantile(c.quantile)
	switch c.metric {
	case "min":
		latency = span.Min
	case "mean":
		latency = span.Mean()
	case "max":
		latency = span.Max
	}
	return reading{
		value: float64(latency) / float64(time.Millisecond), text: result.FormatMillis(result.Millis(latency)),
		lowerBound: t.Censored.Count > 0 && (c.metric == "mean" || latency >= t.Censored.Min),
	}, span.Count > 0
}

func (c Condition) holds(value float64) bool {
	return value < c.limit && c.op[0] == '<' || value > c.limit && c.op[0] == '>' || value == c.limit && strings.HasSuffix(c.op, "=")
}
