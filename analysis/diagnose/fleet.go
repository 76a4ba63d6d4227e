package diagnose

import (
	"fmt"

	"perflab/analysis/result"
)

// Worker summarises one machine of a fleet, and judges it as this one would be judged.
func Worker(w *result.WorkerTally) result.Worker {
	figures := w.Figures()
	figures.Limit = WorkerLimit(&w.Tally)
	return figures
}

// WorkerLimit says what held a worker back, if anything did.
func WorkerLimit(t *result.Tally) string {
	if limits := apply(&result.Segment{Tally: *t}, shortage, generatorCPU, pacerLate); len(limits) > 0 {
		return limits[0].Evidence[0]
	}
	return ""
}

func workersLost(e *evidence) *result.Finding {
	const named = 3
	m := e.missing
	if m == nil {
		return nil
	}
	f := &result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.High, Confidence: result.High,
		Summary: fmt.Sprintf("%s of the load is missing from %s on, so throughput reads low and the server had it easier than was asked for.",
			result.FormatPct(m.SharePct), result.FormatMillis(1000*float64(m.From))),
		Advice: []string{"See why the worker went, and repeat the test. The server may have got a few requests from it that were never reported."},
	}
	for _, loss := range m.Losses[:min(len(m.Losses), named)] {
		f.Evidence = append(f.Evidence, fmt.Sprintf("the worker %s was lost after %s: %s", loss.Worker, result.FormatMillis(1000*float64(loss.From)), loss.Reason))
	}
	return f
}
