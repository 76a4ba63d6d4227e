package capacity_test

import (
	"math"
	"testing"
	"time"

	"perflab/analysis/capacity"
	"perflab/analysis/gate"
	"perflab/analysis/result"
)

func search(t *testing.T, alone, ceiling float64, server func(rate float64, long bool) capacity.Outcome) (*result.Capacity, int) {
	t.Helper()
	s, steps := capacity.NewSearch(alone, ceiling, result.LimitMaxRate), 0
	for rate, long, more := s.Next(); more; rate, long, more = s.Next() {
		if steps++; steps > 40 || rate > ceiling*1.001 || rate <= 0 {
			t.Fatalf("step %d asks for %g", steps, rate)
		}
		s.Add(server(rate, long))
	}
	return s.Answer(), steps
}

func TestTheSearchFindsALimitWhateverOverloadLooksLike(t *testing.T) {
	for name, served := range map[string]func(rate, limit float64) float64{
		"it serves what it can": func(_, limit float64) float64 { return limit },
		"it collapses":          func(_, limit float64) float64 { return limit / 3 },
		"it only gets slow":     func(rate, _ float64) float64 { return rate },
	} {
		for limit := 3.0; limit < 200_000; limit *= 1.37 {
			c, steps := search(t, 20, 1e7, func(rate float64, _ bool) capacity.Outcome {
				if rate <= limit {
					return capacity.Outcome{Served: rate}
				}
				return capacity.Outcome{Broke: result.LimitBacklog, Served: served(rate, limit)}
			})
			if c.MaxRPS > limit*1.001 || c.MaxRPS < 0.94*limit || c.AtLeast || !c.Confirmed || c.LimitedBy != result.LimitBacklog || steps > 20 {
				t.Errorf("%s, at %g: %+v after %d steps", name, limit, c, steps)
			}
		}
	}
}

func TestTheLongStepCorrectsWhatABurstAllowanceHid(t *testing.T) {
	c, _ := search(t, 1000, 1e7, func(rate float64, long bool) capacity.Outcome {
		if rate <= 100 || !long && rate <= 150 {
			return capacity.Outcome{Served: rate}
		}
		return capacity.Outcome{Broke: result.LimitRateLimit, Served: 100}
	})
	if math.Abs(c.MaxRPS-100) > 5 || !c.Confirmed {
		t.Errorf("%+v", c)
	}
}

func TestLimitsThatAreNotTheServers(t *testing.T) {
	if c, _ := search(t, 50, 400, func(float64, bool) capacity.Outcome { return capacity.Outcome{} }); c.MaxRPS != 400 || !c.AtLeast || c.LimitedBy != result.LimitMaxRate {
		t.Errorf("under a ceiling: %+v", c)
	}
	c, _ := search(t, 50, 1e7, func(rate float64, _ bool) capacity.Outcome {
		return capacity.Outcome{Broke: map[bool]result.Limit{true: result.LimitGenerator}[rate > 9000]}
	})
	if c.MaxRPS < 8000 || !c.AtLeast || c.LimitedBy != result.LimitGenerator {
		t.Errorf("on a slow machine: %+v", c)
	}
	if c, _ := search(t, 2, 1e7, func(float64, bool) capacity.Outcome { return capacity.Outcome{Broke: result.LimitLatency} }); c.MaxRPS != 0 || c.AtLeast {
		t.Errorf("where no rate will do: %+v", c)
	}
}

func TestWhatFailsAStep(t *testing.T) {
	for name, c := range map[string]struct {
		slo string
		// slope is the latency that each second adds to 20 ms, and failed the failures among 1,000.
		slope  time.Duration
		failed int64
		want   result.Limit
	}{
		"nothing":          {"p99<200ms", 0, 5, ""},
		"latency":          {"p99<10ms", 0, 0, result.LimitLatency},
		"errors":           {"p99<200ms", 0, 20, result.LimitErrors},
		"tolerated errors": {"errors<5%", 0, 20, ""},
		"a backlog":        {"p99<200ms", 30 * time.Millisecond, 0, result.LimitBacklog},
	} {
		s := result.Segment{Load: result.Load{Rate: 500, Duration: 2}, Measured: 2 * time.Second}
		var intervals []result.Interval
		var meter result.Meter
		for i := range time.Duration(8) {
			interval := result.Interval{Start: i * 250e6, Width: 250e6, Counts: result.Counts{Sent: 125, Succeeded: 125}}
			meter.Record(20*time.Millisecond + time.Duration(float64(c.slope)*interval.Start.Seconds()))
			meter.DrainInto(&interval.Latency)
			s.Tally.Merge(&result.Tally{Counts: interval.Counts, Latency: interval.Latency})
			intervals = append(intervals, interval)
		}
		s.Tally.Failed = c.failed
		objective, err := gate.ParseObjective([]string{c.slo})
		if o := capacity.Judge(&s, intervals, objective); err != nil || o.Broke != c.want {
			t.Errorf("%s: %+v, %v", name, o, err)
		}
	}
}
