package profile_test

import (
	"slices"
	"strings"
	"testing"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// stacks takes pairs of a folded stack and its weight.
func stacks(pairs ...any) (samples []sample) {
	for pair := range slices.Chunk(pairs, 2) {
		s := sample{weight: int64(pair[1].(int))}
		for name := range strings.SplitSeq(pair[0].(string), ";") {
			s.stack = append(s.stack, result.Frame{Function: name})
		}
		samples = append(samples, s)
	}
	return samples
}

func TestALibraryIsLaidAtTheDoorOfItsOwnCaller(t *testing.T) {
	p, err := profile.Answer(build(stacks("java.Thread.run;shop.Cart.checkout;shop.Cart.sign;java.Sha.round", 90, "java.Thread.run;shop.Cart.checkout", 10)), profile.Question{})
	const want = "90.0% of the CPU time is in shop.Cart.sign and the libraries that it calls, above all java.Sha.round. It is called from shop.Cart.checkout."
	if err != nil || p.Gist != want || p.Heaviest[0].Function != "shop.Cart.checkout" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAFunctionIsMatchedByTheClosestPartOfItsName(t *testing.T) {
	r := build(stacks("shop.Cart.checkoutAll", 90, "shop.Cart.checkout", 9, "shop.Cart.hashPrices", 1))
	for name, want := range map[string]string{"checkout()": "checkout", "CHECK": "checkoutAll", "hash_prices": "hashPrices"} {
		if p, err := profile.Answer(r, profile.Question{Function: name}); err != nil || p.Subject.Function != "shop.Cart."+want {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
	if _, err := profile.Answer(r, profile.Question{Function: "hashPrcies"}); err == nil || result.AsError(err).Nearest[0] != "shop.Cart.hashPrices" {
		t.Errorf("got %v", err)
	}
}

func TestAMissingViewSaysHowToGetIt(t *testing.T) {
	r := build(stacks("shop.A", 1))
	if _, err := profile.Answer(r, profile.Question{View: result.ViewSQL}); err == nil || !strings.Contains(result.AsError(err).Fix, "--sql") {
		t.Errorf("got %v", err)
	}
	r.Watched = []result.View{result.ViewSQL}
	if p, err := profile.Answer(r, profile.Question{View: result.ViewSQL}); err != nil || !strings.Contains(p.Gist, "saw none") {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestTheMemoryOfAnIdleProgramDoesNotPassForItsHotspots(t *testing.T) {
	r := build(stacks("shop.A", 1))
	r.Tracks[0].Measure, r.Watched = result.MeasureInUse, []result.View{result.ViewHotspots}
	if p, err := profile.Answer(r, profile.Question{}); err != nil || !strings.HasPrefix(p.Gist, "No sample found the program computing.") {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAChangeIsPerRequestWhereBothSidesCountedThem(t *testing.T) {
	before, after := build(stacks("shop.A", 1000, "shop.B;java.C", 100)), build(stacks("shop.A", 510, "shop.B;java.C", 600))
	for _, requests := range []int64{0, 100} {
		before.Requests, after.Requests = 2*requests, requests
		p, err := profile.Compare(before, after, "a", "b")
		if err != nil {
			t.Fatal(err)
		}
		// As a share, A shrinks, though it costs a request what it did.
		if d := p.Drift; d.PerRequest != (requests > 0) || len(d.Grew) != 1 || d.Grew[0].Function != "shop.B" || (len(d.Shrank) == 0) != d.PerRequest {
			t.Errorf("%d requests: got %+v", requests, d)
		}
	}
}

func TestChanceIsNoChange(t *testing.T) {
	p, err := profile.Compare(build(stacks("shop.A", 50, "shop.B", 50)), build(stacks("shop.A", 42, "shop.B", 58)), "a", "b")
	if err != nil || len(p.Drift.Grew)+len(p.Drift.Shrank) > 0 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestOwnCodeIsNeitherTheRuntimesNorALibrarys(t *testing.T) {
	for _, c := range []struct {
		runtime        result.Runtime
		function, file string
		own            bool
	}{
		{result.Go, "example.com/shop.(*Cart).Sum", "/src/cart.go", true},
		{result.Go, "net/http.(*conn).serve", "server.go", false},
		{result.Go, "slices.Sort[example.com/shop.ID]", "sort.go", false},
		{result.Go, "example.com/lib.F", "example.com/lib@v1.0.0/f.go", false},
		{result.Node, "route", `C:\app\node_modules\express\index.js`, false},
		{result.Node, "emit", "node:events", false},
		{result.Python, "checkout", "shop/cart.py", true},
		{result.Python, "encode", "json/encoder.py", false},
		{result.Python, "run", "threading.py", false},
		{result.DotNet, "Processing.Orders.Sum", "Shop", true},
		{result.DotNet, "System.String.Concat", "System.Private.CoreLib", false},
		{result.JVM, "org.h2.Driver.connect", "", false},
	} {
		if profile.IsOwn(c.runtime, result.Frame{Function: c.function, File: c.file}) != c.own {
			t.Errorf("wrong for %+v", c)
		}
	}
}

func TestAFunctionIsFoundInWhicheverMeasureHasIt(t *testing.T) {
	r := build(stacks("shop.A", 1, "shop.B", 0))
	r.Tracks = append(r.Tracks, result.Track{Measure: result.MeasureLocks, Unit: result.Nanoseconds, Self: []int64{0, 0, 5}})
	if p, err := profile.Answer(r, profile.Question{Function: "shop.B"}); err != nil || p.Measure != result.MeasureLocks {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestASlightLibraryIsNotNamedAboveItsCaller(t *testing.T) {
	if p, err := profile.Answer(build(stacks("shop.A", 95, "shop.A;java.B", 5)), profile.Question{}); err != nil || strings.Contains(p.Gist, "java.B") {
		t.Errorf("got %+v, %v", p, err)
	}
}
