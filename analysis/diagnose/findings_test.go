package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"perflab/analysis/diagnose"
	"perflab/analysis/result"
)

func record(h *result.Histogram, n int, d time.Duration) {
	var m result.Meter
	for range n {
		m.Record(d)
	}
	m.DrainInto(h)
}

func thousandSuccesses() *result.Segment {
	s := &result.Segment{Measured: 10 * time.Second}
	s.Tally.Sent, s.Tally.Succeeded, s.Tally.Users = 1000, 1000, 10
	s.Tally.CPU, s.Tally.CPUAvailable = time.Second, 10*time.Second
	record(&s.Tally.Latency, 1000, time.Millisecond)
	return s
}

func TestFindings(t *testing.T) {
	type change func(s *result.Segment)
	reject := func(status int, n int64) change {
		return func(s *result.Segment) {
			s.Tally.Succeeded, s.Tally.Failed = s.Tally.Succeeded-n, n
			s.Tally.Statuses, s.Tally.Failures = map[int]int64{status: n}, map[result.Failure]int64{result.FailStatus: n}
		}
	}
	behind := func(s *result.Segment) { s.Load.Rate, s.Tally.NotSent = 200, 1000 }
	busy := func(s *result.Segment) { s.Tally.CPU = s.Tally.CPUAvailable }
	late := func(s *result.Segment) { record(&s.Tally.Lateness, 10, 20*time.Millisecond) }
	noPorts := func(s *result.Segment) { s.Tally.Shortages = map[result.Failure]int64{result.FailPorts: 9} }
	redirect := func(n int64) change {
		return func(s *result.Segment) { s.Tally.Redirects = result.Sighting{Count: n, Example: "/login"} }
	}
	for _, c := range []struct {
		name           string
		changes        []change
		want, mentions string
	}{
		{"healthy", nil, "", ""},
		{"nothing measured", []change{func(s *result.Segment) { *s = result.Segment{} }}, "", ""},
		{"1% errors", []change{reject(503, 10)}, "errors/low", "1.00%"},
		{"2% errors", []change{reject(503, 20)}, "errors/medium", "20 requests"},
		{"5% errors", []change{reject(503, 50)}, "errors/high", "--expect-status"},
		{"rate limit", []change{reject(429, 400)}, "rate_limit/high", "40.0%"},
		{"rate not met", []change{behind}, "rate_not_met/high", "1,000 of 2,000"},
		{"schedule overrun", []change{func(s *result.Segment) { s.Load.Rate, s.Overrun = 100, 2*time.Second }}, "rate_not_met/high", "2.00 s after"},
		{"own CPU is not the server's fault", []change{behind, busy}, "generator_limit/medium", "CPU"},
		{"nor is a late pacer", []change{behind, late}, "generator_limit/medium", "20.0 ms"},
		{"nor are ports", []change{behind, noPorts}, "generator_limit/high", "local ports"},
		{"too short to judge the CPU", []change{func(s *result.Segment) { s.Tally.CPUAvailable = time.Millisecond }}, "", ""},
		{"an agent's cap", []change{func(s *result.Segment) { s.Load.RateCap, s.Tally.Throttled = 100, 900 }}, "generator_limit/medium", "--agent-max-rate"},
		{"hangs", []change{func(s *result.Segment) { s.Tally.Unfinished = 100 }}, "unknown/high", "10.0%"},
		{"half redirects", []change{redirect(500)}, "", ""},
		{"mostly redirects", []change{redirect(501)}, "redirects/medium", "/login"},
		{"cache", []change{func(s *result.Segment) { s.Tally.CacheHits = result.Sighting{Count: 900, Example: "Age: 3"} }}, "cache_hits/medium", "Age: 3"},
		{"the most severe first", []change{busy, reject(500, 100)}, "errors/high generator_limit/medium", ""},
	} {
		s := thousandSuccesses()
		for _, change := range c.changes {
			change(s)
		}
		findings := diagnose.Findings(s)
		var got []string
		for _, f := range findings {
			got = append(got, string(f.Cause)+"/"+string(f.Severity))
			if f.Summary == "" || f.Confidence == "" || len(f.Evidence) == 0 || len(f.Advice) == 0 {
				t.Errorf("%s: incomplete: %+v", c.name, f)
			}
		}
		if findings == nil || strings.Join(got, " ") != c.want || !strings.Contains(fmt.Sprint(findings), c.mentions) {
			t.Errorf("%s: got %+v, want %q with %q", c.name, findings, c.want, c.mentions)
		}
	}
}

func TestNotes(t *testing.T) {
	if notes := diagnose.Notes(thousandSuccesses()); notes != nil {
		t.Errorf("a healthy run has notes: %q", notes)
	}
	var s result.Segment
	record(&s.Tally.Latency, 5, time.Second)
	s.Tally.Censored.Add(time.Second)
	s.Tally.Replayed = 2
	notes := strings.Join(diagnose.Notes(&s), "\n")
	for _, want := range []string{"5 samples", "lower bounds", "2 requests went out a second time"} {
		if !strings.Contains(notes, want) {
			t.Errorf("%q is not in %q", want, notes)
		}
	}
}
