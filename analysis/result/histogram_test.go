package result_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"perflab/analysis/result"
)

func histogramOf(samples ...time.Duration) (h result.Histogram) {
	var m result.Meter
	for _, d := range samples {
		m.Record(d)
	}
	m.DrainInto(&h)
	return h
}

// randomSamples spreads evenly over the magnitudes, from a nanosecond to at most an hour.
func randomSamples(seed uint64) []time.Duration {
	random := rand.New(rand.NewPCG(seed, 0))
	samples, top := make([]time.Duration, 1+random.IntN(1<<(seed%11))), 5+24*random.Float64()
	for i := range samples {
		samples[i] = time.Duration(math.Exp(top * random.Float64()))
	}
	return samples
}

func encode(t *testing.T, h result.Histogram) []byte {
	t.Helper()
	data, err := h.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestQuantilesMatchASortedSlice(t *testing.T) {
	for seed := range uint64(60) {
		samples := randomSamples(seed)
		h := histogramOf(samples...)
		slices.Sort(samples)
		for tolerance, h := range map[time.Duration]result.Histogram{1000: h, 100: h.Coarse()} {
			for _, permille := range []int{0, 1, 250, 500, 900, 950, 990, 999, 1000} {
				want := samples[max((permille*len(samples)+999)/1000, 1)-1]
				if got := h.Quantile(float64(permille) / 1000); got < want || got > want+want/tolerance+64 {
					t.Errorf("seed %d: quantile %d/1000 is %v, want %v to one part in %d", seed, permille, got, want, tolerance)
				}
			}
			if span := h.Span(); span.Min != samples[0] || span.Max != samples[len(samples)-1] || span.Count != int64(len(samples)) {
				t.Errorf("seed %d: span %+v", seed, span)
			}
		}
	}
}

func TestHistogramEdges(t *testing.T) {
	if h := histogramOf(); h.Quantile(0.5) != 0 || h.Span().Mean() != 0 || result.LatencyOf(h, result.Span{}) != nil {
		t.Error("an empty histogram has figures")
	}
	h := histogramOf(-time.Second, 100*time.Hour)
	if span := h.Span(); span.Min != 0 || span.Max != 4*time.Hour || span.Mean() != 2*time.Hour {
		t.Errorf("values out of range give %+v", span)
	}
	if err := new(result.Histogram).UnmarshalBinary(encode(t, h)); err != nil {
		t.Error(err)
	}
}

func TestMergingEqualsRecordingTogether(t *testing.T) {
	for seed := range uint64(30) {
		a, b := randomSamples(seed), randomSamples(seed+100)
		first := histogramOf(a...)
		before := encode(t, first)
		var merged result.Histogram
		for _, part := range []result.Histogram{{}, first, histogramOf(b...), {}} {
			merged.Merge(part)
		}
		if !bytes.Equal(encode(t, merged), encode(t, histogramOf(slices.Concat(a, b)...))) {
			t.Errorf("seed %d: the merged histogram differs", seed)
		}
		if !bytes.Equal(encode(t, first), before) {
			t.Errorf("seed %d: merging changed a part", seed)
		}
	}
}

func TestAMeterStartsAfreshOnceDrained(t *testing.T) {
	var m result.Meter
	var first, second result.Histogram
	m.Record(time.Second)
	m.DrainInto(&first)
	m.Record(time.Millisecond)
	m.DrainInto(&second)
	if !bytes.Equal(encode(t, second), encode(t, histogramOf(time.Millisecond))) {
		t.Errorf("got %+v", second.Span())
	}
}

func TestHistogramRoundTrip(t *testing.T) {
	for seed := range uint64(40) {
		fine, mixed := histogramOf(randomSamples(seed)...), histogramOf(time.Microsecond)
		mixed.Merge(fine.Coarse())
		for _, h := range []result.Histogram{{}, fine, fine.Coarse(), mixed} {
			text, err := json.Marshal(h)
			var read result.Histogram
			if err == nil {
				err = json.Unmarshal(text, &read)
			}
			if err != nil || read.Span() != h.Span() || read.Quantile(0.9) != h.Quantile(0.9) || !bytes.Equal(encode(t, read), encode(t, h)) {
				t.Errorf("seed %d: %+v reads back as %+v, %v", seed, h.Span(), read.Span(), err)
			}
		}
	}
}

func TestDamagedHistogramsAreRefused(t *testing.T) {
	data := encode(t, histogramOf(time.Millisecond, 5*time.Millisecond, time.Second))
	damaged := [][]byte{bytes.Repeat([]byte{0xff}, 40), append([]byte{9}, data[1:]...), append(slices.Clone(data), 0xff, 0xff, 0xff, 0x7f, 1)}
	for n := 1; n < len(data); n++ {
		damaged = append(damaged, data[:n])
	}
	for _, data := range damaged {
		h := histogramOf(time.Second)
		if err := h.UnmarshalBinary(data); err == nil || h.Span().Count != 0 {
			t.Errorf("%x reads as %+v, %v", data, h.Span(), err)
		}
	}
	if new(result.Histogram).UnmarshalText([]byte("not base 64")) == nil {
		t.Error("bad text was accepted")
	}
}

func FuzzHistogram(f *testing.F) {
	for seed := range uint64(4) {
		data, _ := histogramOf(randomSamples(seed)...).MarshalBinary()
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var h, again result.Histogram
		if h.UnmarshalBinary(data) != nil {
			return
		}
		span := h.Span()
		if !slices.IsSorted([]time.Duration{span.Min, h.Quantile(0.5), h.Quantile(0.99), span.Max}) || span.Mean() < span.Min || span.Mean() > span.Max {
			t.Errorf("figures out of order: %+v", result.LatencyOf(h, result.Span{}))
		}
		if err := again.UnmarshalBinary(encode(t, h)); err != nil || again.Span() != span {
			t.Errorf("%+v reads back as %+v, %v", span, again.Span(), err)
		}
		if _, err := json.Marshal(result.RunOf(&result.Segment{Tally: result.Tally{Latency: h.Coarse()}})); err != nil {
			t.Error(err)
		}
	})
}
