package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/profile"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// flamePage reports a recording that has the same stacks, of one sample each, for every measure.
func flamePage(t *testing.T, copies int, stacks ...[]string) string {
	t.Helper()
	b := profile.NewBuilder("folded", result.JVM)
	for _, stack := range stacks {
		var node int32
		for _, function := range stack {
			node = b.Call(node, b.Frame(result.Frame{Function: function, File: "Shop.java", Line: 7}))
		}
		for _, measure := range result.Measures {
			b.Add(measure, result.Samples, node, 1, 1)
		}
	}
	format, err := report.FormatNamed("html")
	if err != nil {
		t.Fatal(err)
	}
	record := result.Record{Result: result.Result{Header: result.Header{Kind: result.KindProfile}, Profile: &result.Profile{}}, Recording: b.Done().Pack()}
	return format.Render(slices.Repeat([]result.Record{record}, copies)).Content
}

func TestFlameGraphPlacesEachBoxUnderItsCaller(t *testing.T) {
	hash := []string{"java.lang.Thread.run", "shop.Shop.hash"}
	page := flamePage(t, 1, []string{"java.lang.Thread.run", "java.util.List.sort"}, hash, hash, hash)
	for _, want := range []string{
		`class="own" style="--row:2;left:0%;width:75%" title="shop.Shop.hash (Shop.java:7)&#10;75.0% of the CPU time`, ">★ shop.Shop.hash<",
		`class="" style="--row:2;left:75%;width:25%"`, "--rows:3",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
	if all, open := strings.Count(page, "<details"), strings.Count(page, "<details open"); all != len(result.Measures) || open != 1 {
		t.Errorf("it has %d graphs, of which %d are open", all, open)
	}
}

func TestAFunctionsNameStaysText(t *testing.T) {
	got, want := flamePage(t, 1, []string{`"></div><script>alert(1)</script>`}), flamePage(t, 1, []string{"plain"})
	if !slices.Equal(skeleton(got), skeleton(want)) {
		t.Errorf("the page has other tags:\n%s", got)
	}
}

func TestFlameGraphsKeepAPageSmall(t *testing.T) {
	var stacks [][]string
	for i := range 200 {
		stacks = append(stacks, slices.Repeat([]string{fmt.Sprint(strings.Repeat("<", 300), i)}, 10))
	}
	if page := flamePage(t, 3, stacks...); len(page) > 800<<10 || !strings.Contains(page, "left out") {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestFitNameKeepsTheFunctionsOwnName(t *testing.T) {
	for _, c := range []struct {
		name  string
		width int
		want  string
	}{
		{"com.shop.Cart.total", 19, "com.shop.Cart.total"}, {"com.shop.Cart.total", 12, "Cart.total"}, {"com.shop.Cart.total", 4, "tot…"},
		{"(anonymous at app.js:3)", 12, "(anonymous …"}, {"slices.Sort[go.shape.int]", 8, "Sort[go…"}, {"日本語", 5, "日本…"}, {"any", -1, ""},
	} {
		if got := report.FitName(c.name, c.width); got != c.want {
			t.Errorf("%s in %d cells is %q, want %q", c.name, c.width, got, c.want)
		}
	}
}
