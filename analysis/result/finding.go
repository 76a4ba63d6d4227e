package result

// Cause names what a finding is about.
type Cause string

// The causes of findings.
const (
	CauseHealthy          Cause = "healthy"
	CauseFixedDelay       Cause = "fixed_delay"
	CauseConcurrencyLimit Cause = "concurrency_limit"
	CauseCPU              Cause = "cpu_saturation"
	CauseGC               Cause = "gc_pressure"
	CausePauses           Cause = "pauses"
	CauseMemoryGrowth     Cause = "memory_growth"
	CauseSlowTail         Cause = "slow_tail"
	CauseRateLimit        Cause = "rate_limit"
	CauseErrors           Cause = "errors"
	CauseDegradation      Cause = "degradation"
	CauseWarmUp           Cause = "warm_up"
	CauseConnectionSetup  Cause = "connection_setup"
	CauseGeneratorLimit   Cause = "generator_limit"
	CauseUnknown          Cause = "unknown"
	CauseRateNotMet       Cause = "rate_not_met"
	CauseRedirects        Cause = "redirects"
	CauseCacheHits        Cause = "cache_hits"
	CauseSetUp            Cause = "setup_failed"
	CauseCarryOver        Cause = "carry_over"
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
	// Gain is what following the advice should bring, where that can be derived.
	Gain string `json:"expected_gain,omitempty"`
}
