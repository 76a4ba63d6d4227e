package compare

import (
	"cmp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// RuleRequest is a rule as it was asked for. What was not given is empty.
type RuleRequest struct {
	Metric           string
	Margin           *float64
	FailOnRegression bool
}

// DefaultRule holds unless another is asked for.
var DefaultRule = result.Rule{Metric: result.MetricMean, Margin: 5}

var metricNames = map[string]result.Metric{"throughput": result.MetricRPS, "avg": result.MetricMean, "median": result.MetricP50}

// CheckMetric refuses to judge by throughput where the load sets it.
func CheckMetric(rule result.Rule, l result.Load) error {
	if rule.Metric == result.MetricRPS && l.Rate > 0 {
		return result.Invalidf("under a fixed rate, throughput is that rate on both sides").WithFix("Choose a latency as --metric, or drop --rate.")
	}
	return nil
}

// Resolve checks r, and takes what it leaves open from rule.
func (r RuleRequest) Resolve(rule result.Rule) (result.Rule, error) {
	name := strings.ToLower(strings.TrimSpace(r.Metric))
	rule.Metric, rule.FailOnRegression = cmp.Or(metricNames[name], result.Metric(name), rule.Metric), r.FailOnRegression
	if r.Margin != nil {
		rule.Margin = *r.Margin
	}
	if !slices.Contains(result.Metrics, rule.Metric) {
		return rule, result.Invalidf("%q is not a metric to compare by", result.Clip(string(rule.Metric), 40)).
			WithFix("Set --metric to one of " + result.Join(result.Metrics) + ".")
	}
	if inRange := rule.Margin >= 0.1 && rule.Margin < 100; !inRange {
		return rule, result.Invalidf("a margin of %g%% is out of range", rule.Margin).WithFix("Give --margin in per cent, from 0.1 to 99: 5 means 5%.")
	}
	return rule, nil
}
