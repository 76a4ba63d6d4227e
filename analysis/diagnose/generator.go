package diagnose

import (
	"fmt"
	"time"

	"perflab/analysis/result"
)

// ShortageFix says how to lift a limit of this machine.
func ShortageFix(shortage result.Failure) string {
	if shortage == result.FailPorts {
		return "Keep connections open (drop --new-connections), lower --rate or --users, or widen the range of local ports (net.ipv4.ip_local_port_range on Linux)."
	}
	return "Raise the limit on open files (ulimit -n) above the number of users, or lower --users."
}

func shortage(s *result.Segment) *result.Finding {
	t := &s.Tally
	if len(t.Shortages) == 0 {
		return nil
	}
	worst, what := result.ByCount(t.Shortages)[0], "file descriptors"
	if worst == result.FailPorts {
		what = "local ports"
	}
	return &result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.High, Confidence: result.High,
		Summary:  "This machine ran out of " + what + ", so the server got less load than was asked for.",
		Evidence: []string{result.Plural(t.Shortages[worst], "request") + " found no connection, and count as not sent"},
		Advice:   []string{ShortageFix(worst)},
	}
}

func generatorCPU(s *result.Segment) *result.Finding {
	const busy, longEnough = 0.9, 200 * time.Millisecond
	t := &s.Tally
	if t.CPUAvailable < longEnough || float64(t.CPU) < busy*float64(t.CPUAvailable) {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.Medium, Confidence: result.High,
		Summary:  "perflab's own CPU was the limit. The server may be faster than these numbers say.",
		Evidence: []string{"perflab used " + share(min(int64(t.CPU), int64(t.CPUAvailable)), int64(t.CPUAvailable)) + " of the cores that it may use"},
		Advice:   []string{"Give perflab more cores or a machine of its own. To measure latency, set a --rate below this throughput."},
	}
}

func pacerLate(s *result.Segment) *result.Finding {
	const usually, rarely = 10 * time.Millisecond, 100 * time.Millisecond
	p90, p99 := s.Tally.Lateness.Quantile(0.9), s.Tally.Lateness.Quantile(0.99)
	if p90 < usually && p99 < rarely {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.Medium, Confidence: result.High,
		Summary: "perflab fell behind its own schedule, so requests left in bursts.",
		Evidence: []string{fmt.Sprintf("the pacer was late by %s at p90 and %s at p99, which latency does not count",
			result.FormatMillis(result.Millis(p90)), result.FormatMillis(result.Millis(p99)))},
		Advice: []string{"Free this machine of other work, or lower --rate."},
	}
}

func throttled(s *result.Segment) *result.Finding {
	if s.Tally.Throttled*100 <= s.Tally.Sent {
		return nil
	}
	return &result.Finding{
		Cause: result.CauseGeneratorLimit, Severity: result.Medium, Confidence: result.High,
		Summary:  "An agent may send " + result.FormatNumber(s.Load.RateCap) + " requests a second, and the server could take more.",
		Evidence: []string{result.Plural(s.Tally.Throttled, "request") + " waited for the cap, which latency does not count"},
		Advice:   []string{"A person can raise the cap by starting perflab with --agent-max-rate."},
	}
}
