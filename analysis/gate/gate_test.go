package gate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/gate"
	"perflab/analysis/result"
)

// segment lasts ten seconds. Its successes took 1 ms, 2 ms and so on.
func segment(successes int64) *result.Segment {
	s := &result.Segment{Measured: 10 * time.Second}
	var m result.Meter
	for i := range successes {
		m.Record(time.Duration(i+1) * time.Millisecond)
	}
	m.DrainInto(&s.Tally.Latency)
	s.Tally.Sent, s.Tally.Succeeded = successes, successes
	return s
}

func failing(s *result.Segment, n int64) *result.Segment {
	s.Tally.Sent, s.Tally.Failed = s.Tally.Sent+n, n
	return s
}

func unfinished(s *result.Segment, n int64, age time.Duration) *result.Segment {
	var m result.Meter
	for range n {
		m.Record(age)
		s.Tally.Censored.Add(age)
	}
	m.DrainInto(&s.Tally.Latency)
	s.Tally.Sent, s.Tally.Unfinished = s.Tally.Sent+n, n
	return s
}

func paced(s *result.Segment, notSent int64, overrun time.Duration) *result.Segment {
	s.Load.Rate, s.Tally.NotSent, s.Overrun = 10, notSent, overrun
	return s
}

func parse(t *testing.T, texts ...string) []gate.Condition {
	t.Helper()
	conditions, err := gate.ParseAll(texts)
	if err != nil {
		t.Fatal(err)
	}
	return conditions
}

func failed(gates []result.Gate) (names []string) {
	for _, g := range gates {
		if !g.Passed {
			names = append(names, g.Threshold)
		}
	}
	return names
}

func TestConditions(t *testing.T) {
	s := segment(100)
	for text, want := range map[string]bool{
		"p99<100ms": true, "p99<98ms": false, "P(95) < 0.096s": true, "p95<94ms": false, "median<51ms": true, "median<49ms": false,
		"p999<100ms": false, "p99.9<=100ms": true, "max<100ms": false, "max<=100ms": true, "min>=1000us": true, "min>1000µs": false,
		"avg=50.5ms": true, "mean<50ms": false, "errors=0": true, "error_rate<0.1%": true, "errors<0%": false,
		"rps>=10/s": true, "rps>10": false, "rps==10": true,
	} {
		if gates := gate.Evaluate(parse(t, text), s, false); len(gates) != 1 || gates[0].Passed != want {
			t.Errorf("%s: got %+v, want %v", text, gates, want)
		}
	}
}

func TestBadConditions(t *testing.T) {
	for _, text := range []string{
		"", "p99", "p99<", "<1s", "p99<200", "p99=>1s", "p99<<1s", "p0<1s", "p101<1s", "pnan<1s", "speed<1s", "p99<-1s", "p99<1%", "1s<p99<2s",
		"errors<1", "errors<101%", "errors<nan%", "rps>inf", "rps>1,000", "rps>-1", "p99<1s,errors<1%",
	} {
		if _, err := gate.Parse(text); err == nil || result.AsError(err).Code != result.CodeInvalid || result.AsError(err).Fix == "" {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAGateNeverPassesByAccident(t *testing.T) {
	short := segment(100)
	short.Tally.NotSent, short.Tally.Shortages = 1, map[result.Failure]int64{result.FailPorts: 1}
	for _, c := range []struct {
		name, thresholds string
		segment          *result.Segment
		endedEarly       bool
		failed           []string
	}{
		{"healthy", "p99<1s errors<1% rps>5", segment(100), false, nil},
		{"no thresholds", "", failing(segment(0), 9), true, nil},
		{"nothing sent", "p99<1s errors<1% rps<5", segment(0), false, []string{"p99<1s", "errors<1%", "rps<5"}},
		{"no latency", "p99<1s errors<=100%", failing(segment(0), 9), false, []string{"p99<1s"}},
		{"lower bounds", "p99<5s p100<5s mean<5s max<5s", unfinished(segment(199), 1, time.Second), false, []string{"p100<5s", "mean<5s", "max<5s"}},
		{"a young unfinished request", "p50<5s", unfinished(segment(199), 1, time.Millisecond), false, []string{"p50<5s"}},
		{"early end", "p99<1s", segment(100), true, []string{"ran to the end"}},
		{"1% not sent", "p99<1s", paced(segment(99), 1, 0), false, nil},
		{"2% not sent", "p99<1s", paced(segment(98), 2, 0), false, []string{"rate met"}},
		{"sent late", "p99<1s", paced(segment(100), 0, time.Second), false, []string{"rate met"}},
		{"out of ports", "p99<1s", short, false, []string{"load met"}},
		{"1% errors", "p99<1s", failing(segment(99), 1), false, nil},
		{"2% errors", "p99<1s", failing(segment(98), 2), false, []string{"errors<=1%"}},
		{"errors that are allowed", "p99<1s errors<5%", failing(segment(98), 2), false, nil},
		{"a floor allows none", "p99<1s errors>=0%", failing(segment(50), 50), false, []string{"errors<=1%"}},
		{"hangs are no errors", "errors<1%", unfinished(segment(90), 10, time.Second), false, []string{"requests finished"}},
		{"the strictest limit counts", "errors<50% errors<2%", unfinished(segment(90), 10, time.Second), false, []string{"requests finished"}},
	} {
		gates := gate.Evaluate(parse(t, strings.Fields(c.thresholds)...), c.segment, c.endedEarly)
		if !slices.Equal(failed(gates), c.failed) {
			t.Errorf("%s: got %+v, want %v to fail", c.name, gates, c.failed)
		}
	}
}

func TestAborts(t *testing.T) {
	for _, text := range []string{"p99<1s", "errors<5%", "errors=0", "rps>10", "nonsense"} {
		if _, err := gate.ParseAborts([]string{text}); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
	aborts, err := gate.ParseAborts([]string{"errors>20%", "p99>2s", "rps<1"})
	if err != nil {
		t.Fatal(err)
	}
	for want, s := range map[string]*result.Segment{
		"":                             segment(100),
		"errors>20% (errors is 50.0%)": failing(segment(50), 50),
		"p99>2s (p99 is 3.00 s)":       unfinished(segment(50), 50, 3*time.Second),
		"rps<1 (rps is 0/s)":           segment(0),
	} {
		if got, tripped := gate.Tripped(aborts, s); got != want || tripped != (want != "") {
			t.Errorf("got %q, %v, want %q", got, tripped, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"p99<200ms", "errors <= 1%", "rps>1e3/s", "p(99.9)==1m2s"} {
		f.Add(seed)
	}
	empty, hung := segment(0), unfinished(segment(0), 5, time.Second)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := gate.Parse(text)
		if err != nil {
			return
		}
		if again, err := gate.Parse(c.String()); err != nil || again != c {
			t.Errorf("%+v reads back as %+v, %v", c, again, err)
		}
		if gate.Evaluate([]gate.Condition{c}, empty, false)[0].Passed {
			t.Error("it passes without samples")
		}
		if gates := gate.Evaluate([]gate.Condition{c}, hung, false); failed(gates) == nil && !strings.HasPrefix(gates[0].Detail, "errors") {
			t.Errorf("it passes although every request hangs: %+v", gates)
		}
	})
}
