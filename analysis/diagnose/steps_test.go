package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

func TestTheMedianOfAPlanHidesNoSlowStep(t *testing.T) {
	for slow, want := range map[time.Duration]result.Cause{200 * time.Millisecond: result.CauseFixedDelay, 2 * time.Millisecond: result.CauseUnknown} {
		s := result.Segment{Role: result.RoleMeasured, Load: result.Load{Users: 1, Duration: 30}, Measured: 30 * time.Second}
		for name, took := range map[string]time.Duration{"list": time.Millisecond, "read": time.Millisecond, "pay": slow} {
			step := result.StepTally{Name: name, Counts: result.Counts{Sent: 100, Succeeded: 100}}
			record(&step.Latency, 100, took)
			s.Tally.Merge(&result.Tally{Counts: step.Counts, Latency: step.Latency, Steps: []result.StepTally{step}, Users: 1})
		}
		a := diagnose.Analyse(result.Record{Result: result.Result{Header: result.Header{Kind: result.KindRun}}, Segments: []result.Segment{s}}, "")
		if a.Cause != want || want == result.CauseFixedDelay && !strings.Contains(a.Findings[0].Summary, `"pay"`) {
			t.Errorf("a step of %v: got %s, %+v", slow, a.Cause, a.Findings)
		}
	}
}
