package diagnose

import (
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// byTiming are the causes that a server which computes seems to have whenever it gets less of the CPU than before, or than it could use.
var byTiming = []result.Cause{result.CauseDegradation, result.CauseWarmUp, result.CauseConcurrencyLimit, result.CausePauses}

// blameTheCrowd puts those down to other programs, where they kept a local server from the CPU.
func (e *evidence) blameTheCrowd() {
	const computes, full, crowd = 0.25, 0.9, 0.35
	if e.server == nil || e.server.PID == 0 || find(e.found, byTiming...) == nil {
		return
	}
	var worst float64
	for _, s := range e.steps {
		if all := float64(s.Effort.MachineTime); all > 0 && s.Usage.Cores() >= computes && float64(s.Effort.MachineBusy) >= full*all {
			worst = max(worst, float64(s.Effort.MachineBusy-s.Usage.CPU-s.Tally.CPU)/all)
		}
	}
	if worst < crowd {
		return
	}
	f := result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.Low, Confidence: result.Medium,
		Summary:  "Other programs took this machine's CPU from the server, so its timings do not show what it can do.",
		Evidence: []string{fmt.Sprintf("at times no core was idle, and %.0f%% of their time went to neither the server nor perflab", 100*worst)},
		Advice:   []string{"Repeat the test on a quiet machine. If that other work is the server's own database or a service that it calls, watch that with --pid."},
	}
	e.found = slices.DeleteFunc(e.found, func(seeming result.Finding) bool {
		if !slices.Contains(byTiming, seeming.Cause) {
			return false
		}
		if f.Evidence = append(f.Evidence, "that alone can look like "+string(seeming.Cause)+": "+seeming.Summary); seeming.Severity != result.Low {
			f.Severity = result.Medium
		}
		return true
	})
	e.found, e.limit = append(e.found, f), 0
}
