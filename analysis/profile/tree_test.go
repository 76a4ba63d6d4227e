package profile_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

type sample struct {
	stack  []result.Frame
	weight int64
}

// randomSamples draws on few functions, so that most stacks recurse. Those of even number are the user's own.
func randomSamples(seed uint64) (samples []sample, total int64) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range 1 + random.IntN(40) {
		s := sample{weight: 1 + random.Int64N(9)}
		for range 1 + random.IntN(9) {
			n := random.IntN(6)
			s.stack = append(s.stack, result.Frame{Function: fmt.Sprint([]string{"shop.F", "java.G"}[n%2], n), Line: 1 + random.IntN(3)})
		}
		samples, total = append(samples, s), total+s.weight
	}
	return samples, total
}

func build(samples []sample) *result.Recording {
	b := profile.NewBuilder("jfr", result.JVM)
	for _, s := range samples {
		var node int32
		for _, f := range s.stack {
			node = b.Call(node, b.Frame(f))
		}
		b.Add(result.MeasureCPU, result.Nanoseconds, node, s.weight, s.weight)
	}
	return b.Done()
}

func (s sample) names() (names []string) {
	for _, f := range s.stack {
		names = append(names, f.Function)
	}
	return names
}

// sumBy is the naive method: it reads each stack by itself, and gives its weight to the names that key picks.
func sumBy(samples []sample, key func(names []string) []string) map[string]int64 {
	sums := map[string]int64{}
	for _, s := range samples {
		for _, name := range key(s.names()) {
			sums[name] += s.weight
		}
	}
	return sums
}

func checkShares(t *testing.T, what string, got map[string]float64, want map[string]int64, whole int64) {
	t.Helper()
	if !maps.EqualFunc(got, want, func(pct float64, weight int64) bool { return math.Abs(pct-100*float64(weight)/float64(whole)) < 0.006 }) {
		t.Fatalf("%s: got %v, want %v of %d", what, got, want, whole)
	}
}

func byName[T any](rows []T, share func(T) (string, float64)) map[string]float64 {
	shares := map[string]float64{}
	for _, row := range rows {
		name, pct := share(row)
		shares[name] = pct
	}
	return shares
}

func eachSeed(t *testing.T, check func(what string, samples []sample, total int64, tree *profile.Tree)) {
	t.Helper()
	for seed := range uint64(200) {
		samples, total := randomSamples(seed)
		check(fmt.Sprint("seed ", seed), samples, total, profile.NewTree(build(samples), result.MeasureCPU))
	}
}

func TestSelfAndOwnCodeAgreeWithCountingStacks(t *testing.T) {
	self := func(h result.Hotspot) (string, float64) { return h.Function, h.SelfPct }
	eachSeed(t, func(what string, samples []sample, total int64, tree *profile.Tree) {
		spots := tree.Hotspots(99)
		checkShares(t, what, byName(spots, self), sumBy(samples, func(names []string) []string { return names[len(names)-1:] }), total)
		if !slices.IsSortedFunc(spots, func(a, b result.Hotspot) int { return int(100*b.SelfPct - 100*a.SelfPct) }) {
			t.Fatalf("%s: %v is out of order", what, spots)
		}
		checkShares(t, what, byName(tree.OwnCode(99), self), sumBy(samples, func(names []string) []string {
			own := slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "java.") })
			return own[max(len(own)-1, 0):]
		}), total)
	})
}

func TestTotalsCallersAndCalleesCountARecursiveStackOnce(t *testing.T) {
	share := func(s result.Share) (string, float64) { return s.Function, s.Pct }
	eachSeed(t, func(what string, samples []sample, total int64, tree *profile.Tree) {
		totals, got := sumBy(samples, func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }), map[string]float64{}
		for name, weight := range totals {
			var p result.Profile
			if err := tree.Relatives(&p, name, 99); err != nil {
				t.Fatal(what, err)
			}
			got[p.Subject.Function] = p.Subject.TotalPct
			checkShares(t, what+", callers of "+name, byName(p.Callers, share), sumBy(samples, func(names []string) []string {
				outermost := max(slices.Index(names, name), 0)
				return names[max(outermost-1, 0):outermost]
			}), weight)
			checkShares(t, what+", callees of "+name, byName(p.Callees, share), sumBy(samples, func(names []string) []string {
				slices.Reverse(names)
				innermost := max(slices.Index(names, name), 0)
				return names[max(innermost-1, 0):innermost]
			}), weight)
		}
		checkShares(t, what, got, totals, total)
	})
}

func TestAFlameHasABoxForEachChainOfFunctions(t *testing.T) {
	eachSeed(t, func(what string, samples []sample, total int64, tree *profile.Tree) {
		for _, least := range []float64{0, 0.1} {
			want := sumBy(samples, func(names []string) (chains []string) {
				for i := range names {
					chains = append(chains, ";"+strings.Join(names[:i+1], ";"))
				}
				return chains
			})
			maps.DeleteFunc(want, func(_ string, weight int64) bool { return weight < int64(least*float64(total)) })
			got := map[string]int64{}
			var walk func(chain string, box *profile.Flame)
			walk = func(chain string, box *profile.Flame) {
				left := box.Total - box.Self
				for _, callee := range box.Callees {
					got[chain+";"+callee.Function], left = callee.Total, left-callee.Total
					walk(chain+";"+callee.Function, callee)
				}
				if left < 0 || least == 0 && left != 0 {
					t.Fatalf("%s: %d is left over in %q", what, left, chain)
				}
			}
			if walk("", tree.Flame(least)); !maps.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", what, got, want)
			}
		}
	})
}

func TestADeepStackIsNoProblem(t *testing.T) {
	r := build([]sample{{slices.Repeat([]result.Frame{{Function: "shop.F"}}, 100_000), 1}})
	if p, err := profile.Answer(r, profile.Question{}); err != nil || p.Hotspots[0].TotalPct != 100 || profile.NewTree(r, result.MeasureCPU).Flame(0).Total != 1 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestWeightsNeitherOverflowNorMixUnits(t *testing.T) {
	b := profile.NewBuilder("pprof", result.Go)
	const year = 365 * 24 * 3600 * 1e9
	b.Add(result.MeasureLocks, result.Nanoseconds, 0, year, 1)
	b.Add(result.MeasureLocks, result.Samples, 0, 5, 5)
	for line := range 10_000 {
		b.Add(result.MeasureCPU, result.Nanoseconds, b.Call(0, b.Frame(result.Frame{Function: "f", Line: line})), math.MaxInt64, math.MaxInt64)
	}
	r, err := b.Done().Pack().Unpack()
	if err != nil {
		t.Fatal(err)
	}
	if cpu, locks := profile.NewTree(r, result.MeasureCPU), profile.NewTree(r, result.MeasureLocks); cpu.Total != profile.MostWeight || cpu.Samples <= 0 || locks.Total != year || len(r.Notes) != 1 {
		t.Errorf("got %d in %d samples, %d, and the notes %q", cpu.Total, cpu.Samples, locks.Total, r.Notes)
	}
}

func TestARecordingSurvivesPackingAndACutOneIsRefused(t *testing.T) {
	for seed := range uint64(20) {
		samples, _ := randomSamples(seed)
		r := build(samples)
		packed := r.Pack()
		if back, err := packed.Unpack(); err != nil || !reflect.DeepEqual(back, r) {
			t.Fatalf("seed %d: got %+v, %v, want %+v", seed, back, err, r)
		}
		for n := int(seed); n < len(packed); n += 20 {
			if _, err := packed[:n].Unpack(); err == nil {
				t.Fatalf("seed %d: %d of %d bytes were accepted", seed, n, len(packed))
			}
		}
	}
}

func FuzzUnpack(f *testing.F) {
	small := build(stacks("shop.A;java.B;shop.A", 3, "shop.C", 1))
	f.Add([]byte(small.Pack()))
	small.Queries, small.Waits, small.Heap = []result.Query{{Repeats: 5}}, []result.Wait{{Kind: "lock"}}, &result.HeapDump{Leaks: []result.Leak{{}}}
	f.Add([]byte(small.Pack()))
	f.Fuzz(func(t *testing.T, packed []byte) {
		r, err := result.Packed(packed).Unpack()
		if err != nil {
			return
		}
		for _, view := range append(profile.Views(r), "") {
			_, _ = profile.Answer(r, profile.Question{View: view})
			_, _ = profile.Answer(r, profile.Question{View: view, Function: "A"})
		}
		_, _ = profile.Compare(r, small, "a", "b")
		if tree := profile.NewTree(r, result.Measures...); tree != nil && tree.Flame(0).Total < 0 {
			t.Error("the total overflows")
		}
	})
}
