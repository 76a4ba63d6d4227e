package result

// Cause names what a finding is about.
type Cause string

// The causes of findings.
const (
	CauseErrors         Cause = "errors"
	CauseRateLimit      Cause = "rate_limit"
	CauseGeneratorLimit Cause = "generator_limit"
	CauseRateNotMet     Cause = "rate_not_met"
	CauseRedirects      Cause = "redirects"
	CauseCacheHits      Cause = "cache_hits"
	CauseUnknown        Cause = "unknown"
	CauseWarmUp         Cause = "warm_up"
	CauseDegradation    Cause = "degradation"
	CauseCarryOver      Cause = "carry_over"
)

// Level grades a finding's severity or confidence.
type Level string

// The levels.
const (
	Low    Level = "low"
	Medium Level = "medium"
	High   Level = "high"
)

// Finding is one conclusion with the numbers behind it. Advice spells options
// as Error.Fix does.
type Finding struct {
	Cause Cause `json:"cause"`
	// Side says which half of a comparison the finding is about.
	Side       Side     `json:"side,omitempty"`
	Severity   Level    `json:"severity"`
	Confidence Level    `json:"confidence"`
	Summary    string   `json:"summary"`
	Evidence   []string `json:"evidence"`
	Advice     []string `json:"advice"`
}
