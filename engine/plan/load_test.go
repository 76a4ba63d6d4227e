package plan_test

import (
	"math"
	"reflect"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/plan"
)

func seconds(s float64) *result.Seconds { return new(result.Seconds(s)) }

func TestLoadDefaults(t *testing.T) {
	for _, c := range []struct {
		asked plan.LoadRequest
		want  result.Load
	}{
		{plan.LoadRequest{}, result.Load{Users: 10, Duration: 10}},
		{plan.LoadRequest{Requests: new(int64(3))}, result.Load{Users: 10, Requests: 3}},
		{plan.LoadRequest{Requests: new(int64(3)), Duration: seconds(2)}, result.Load{Users: 10, Requests: 3, Duration: 2}},
		{plan.LoadRequest{Rate: new(0.5)}, result.Load{Users: plan.GrowingUsers, GrowUsers: true, Rate: 0.5, Duration: 10}},
		{plan.LoadRequest{Rate: new(5.0), Users: new(2), WarmUp: seconds(0)}, result.Load{Users: 2, Rate: 5, Duration: 10}},
	} {
		c.want.Timeout, c.want.Drain = 30, 5
		if got, err := c.asked.Resolve(); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, %v, want %+v", got, err, c.want)
		}
	}
}

func TestLoadLimits(t *testing.T) {
	bad := []plan.LoadRequest{
		{Users: new(0)}, {Users: new(100_001)}, {Requests: new(int64(0))}, {Rate: new(0.0)}, {Duration: seconds(0)}, {Timeout: seconds(0)},
		{Poisson: true}, {Thresholds: []string{"p99"}}, {AbortOn: []string{"p99<1s"}},
	}
	for _, x := range []float64{-1, 1e8, math.NaN(), math.Inf(1)} {
		bad = append(bad, []plan.LoadRequest{{Rate: new(x)}, {Duration: seconds(x)}, {WarmUp: seconds(x)}, {Timeout: seconds(x)}, {Drain: seconds(x)}}...)
	}
	for i, asked := range bad {
		if load, err := asked.Resolve(); err == nil || result.AsError(err).Code != result.CodeInvalid || result.AsError(err).Fix == "" {
			t.Errorf("case %d: got %+v, %v", i, load, err)
		}
	}
}
