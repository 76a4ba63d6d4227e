package result

import "strconv"

// Verdict says how the candidate stands to the baseline.
type Verdict string

// The verdicts.
const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	Equivalent   Verdict = "equivalent"
	Inconclusive Verdict = "inconclusive"
)

// Verdicts lists them all.
var Verdicts = []Verdict{Faster, Slower, Equivalent, Inconclusive}

// Metric is a figure that sides are compared by.
type Metric string

// The metrics. All but the first are latencies in milliseconds.
const (
	MetricRPS  Metric = "rps"
	MetricMean Metric = "mean"
	MetricP50  Metric = "p50"
	MetricP95  Metric = "p95"
	MetricP99  Metric = "p99"
)

// Metrics lists every metric, in the order in which they are shown.
var Metrics = []Metric{MetricRPS, MetricMean, MetricP50, MetricP95, MetricP99}

// Label names m in a sentence.
func (m Metric) Label() string {
	if m == MetricRPS {
		return "throughput"
	}
	return string(m) + " latency"
}

// Format writes a value of m with its unit.
func (m Metric) Format(value float64) string {
	if m == MetricRPS {
		return FormatNumber(value) + "/s"
	}
	return FormatMillis(value)
}

// Rule is how a comparison is judged. It is fixed before anything is measured.
type Rule struct {
	Metric Metric `json:"metric"`
	// Margin is the smallest change that matters, in per cent.
	Margin           float64 `json:"margin_pct"`
	FailOnRegression bool    `json:"fail_on_regression,omitempty"`
}

// Change is one metric on both sides. What could not be measured is absent.
type Change struct {
	Baseline  *float64 `json:"baseline,omitempty"`
	Candidate *float64 `json:"candidate,omitempty"`
	// Pct is the candidate's change from the baseline. Low and High bound its 95% interval.
	Pct  *float64 `json:"change_pct,omitempty"`
	Low  *float64 `json:"ci_low_pct,omitempty"`
	High *float64 `json:"ci_high_pct,omitempty"`
	// LowerBound names the sides whose value rests on requests that never finished.
	LowerBound []Side `json:"lower_bound,omitempty"`
}

// Contender is one side of a comparison, with all the load that it got.
type Contender struct {
	Target string `json:"target"`
	// Runs are the stored results that stand for this side, if it was not measured in pairs.
	Runs []string `json:"result_ids,omitempty"`
	Counts
	Statuses   map[int]int64     `json:"status_codes"`
	Failures   map[Failure]int64 `json:"errors"`
	Errors     []Sample          `json:"error_samples,omitempty"`
	Reconnects int64             `json:"reconnects"`
	Replayed   int64             `json:"replayed"`
	// BodyBytes is the mean size of a success's body.
	BodyBytes *float64 `json:"mean_body_bytes,omitempty"`
	WarmUp    *WarmUp  `json:"warm_up,omitempty"`
	Server    *Server  `json:"server,omitempty"`
	Breakdown
}

// Comparison is the body of a comparison, and of a run that repeated an earlier one.
type Comparison struct {
	// Verdict and Conclusion, which is the verdict in words, are absent until the end.
	Verdict    Verdict `json:"verdict,omitempty"`
	Conclusion string  `json:"conclusion,omitempty"`
	// Settle is the time a side that should decide an inconclusive comparison, where more time can.
	Settle Seconds `json:"seconds_to_settle,omitempty"`

	Paired bool `json:"paired"`
	// Pairs counts the pairs of blocks, and Block is their mean length.
	Pairs int     `json:"pairs,omitempty"`
	Block Seconds `json:"block_seconds,omitempty"`

	Metrics   map[Metric]Change `json:"metrics"`
	Baseline  Contender         `json:"baseline"`
	Candidate Contender         `json:"candidate"`
}

// Contender returns one side.
func (c *Comparison) Contender(side Side) *Contender {
	if side == Baseline {
		return &c.Baseline
	}
	return &c.Candidate
}

// FormatChange writes a change in per cent with its sign.
func FormatChange(pct float64) string {
	switch {
	case pct >= 0.05:
		return "+" + formatTenths(pct) + "%"
	case pct <= -0.05:
		return "-" + formatTenths(-pct) + "%"
	default:
		return "0.0%"
	}
}

func formatTenths(x float64) string {
	if x >= 99.95 {
		return FormatNumber(x)
	}
	return strconv.FormatFloat(x, 'f', 1, 64)
}

// Value is one side's, or nil.
func (c Change) Value(side Side) *float64 {
	if side == Baseline {
		return c.Baseline
	}
	return c.Candidate
}

// Interval writes the 95% interval, or nothing where there is none.
func (c Change) Interval() string {
	if c.Low == nil || c.High == nil {
		return ""
	}
	return FormatChange(*c.Low) + " to " + FormatChange(*c.High)
}
