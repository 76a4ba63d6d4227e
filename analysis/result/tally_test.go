package result_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"perflab/analysis/result"
)

// fill sets every number within v, so that a field which Merge forgets shows as a difference.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[result.Histogram]():
		v.Set(reflect.ValueOf(histogramOf(time.Second)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case v.CanInt():
		v.SetInt(7)
	case v.CanFloat():
		v.SetFloat(7)
	default:
		v.SetString("text")
	}
}

func TestMergeCarriesEveryFieldAndSharesNone(t *testing.T) {
	var part, untouched, sum result.Tally
	fill(reflect.ValueOf(&part).Elem())
	fill(reflect.ValueOf(&untouched).Elem())
	sum.Merge(&part)
	if jsonOf(t, sum) != jsonOf(t, part) {
		t.Errorf("got %s, want %s", jsonOf(t, sum), jsonOf(t, part))
	}
	sum.Merge(&part)
	if sum.Sent != 14 || sum.Statuses[7] != 14 || sum.Latency.Span().Count != 2 || sum.Users != 7 || len(sum.Errors) != 1 {
		t.Errorf("merged twice: %s", jsonOf(t, sum))
	}
	if jsonOf(t, part) != jsonOf(t, untouched) {
		t.Error("merging changed the part")
	}
}

func TestATallyStaysBounded(t *testing.T) {
	var sum result.Tally
	for i := range 50 {
		sum.Merge(&result.Tally{
			Slowest:      []result.Sample{{Latency: float64(i * 7 % 50)}},
			Errors:       []result.Sample{{Failure: result.FailStatus, Status: 500 + i/2}},
			ServerTiming: map[string]result.Span{strconv.Itoa(i): {Count: 1}},
		})
	}
	if want := []result.Sample{{Latency: 49}, {Latency: 48}, {Latency: 47}}; !slices.Equal(sum.Slowest, want) {
		t.Errorf("slowest: %+v", sum.Slowest)
	}
	if len(sum.Errors) != result.FailedSamples || sum.Errors[4].Status != 504 || len(sum.ServerTiming) != result.ServerTimings {
		t.Errorf("errors %+v, timings %v", sum.Errors, slices.Collect(maps.Keys(sum.ServerTiming)))
	}
}

func TestFiguresThatReachAnUnfinishedRequestAreLowerBounds(t *testing.T) {
	var censored result.Span
	censored.Add(time.Second)
	latency := result.LatencyOf(histogramOf(append(slices.Repeat([]time.Duration{time.Millisecond}, 49), time.Second)...), censored)
	if want := []string{"mean", "p99", "p999", "max"}; !slices.Equal(latency.LowerBound, want) {
		t.Errorf("got %v, want %v", latency.LowerBound, want)
	}
}

func TestByCount(t *testing.T) {
	if got := result.ByCount(map[int]int64{503: 2, 200: 9, 404: 2}); !slices.Equal(got, []int{200, 404, 503}) {
		t.Errorf("got %v", got)
	}
}

func jsonOf(t *testing.T, tally result.Tally) string {
	t.Helper()
	encoded, err := json.Marshal(tally)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
