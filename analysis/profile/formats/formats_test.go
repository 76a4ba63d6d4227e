package formats_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"maps"
	"math"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"perflab/analysis/profile"
	"perflab/analysis/profile/formats"
	"perflab/analysis/result"
)

const (
	folded     = "main (app.py:3);work (app.py:9) 7\nmain (app.py:3) 2\n 1\n"
	cpuProfile = `{"startTime":0,"endTime":5000,"samples":[3,3,3,2,4],"nodes":[
		{"id":1,"callFrame":{"functionName":"(root)"},"children":[2,4]},
		{"id":2,"callFrame":{"functionName":"","url":"file:///app.js?token=secret","lineNumber":0},"children":[3]},
		{"id":3,"callFrame":{"functionName":"work","url":"file:///app.js","lineNumber":4},"positionTicks":[{"line":7,"ticks":2}]},
		{"id":4,"callFrame":{"functionName":"(idle)"}}]}`
	heapProfile = `{"samples":[{"size":1}],"head":{"callFrame":{"functionName":"(root)"},"children":[
		{"callFrame":{"functionName":"keep","url":"/app.js","lineNumber":1},"selfSize":4096}]}}`
	sampled = `{"shared":{"frames":[{"name":"main","file":"app.py","line":3,"col":null},{"name":"work","file":"app.py","line":9}]},
		"profiles":[{"type":"sampled","unit":"seconds","startValue":0,"endValue":0.03,"samples":[[0,1],[0],[]],"weights":[0.02,0.01,0.01]}]}`
	dotnet = `{"shared":{"frames":[{"name":"Process64 shop (7) Args: secret!word"},{"name":"Shop!Shop.Cart.Sum(int32)"},{"name":"CPU_TIME"},{"name":"UNMANAGED_CODE_TIME"}]},
		"profiles":[{"type":"evented","unit":"milliseconds","startValue":"0","endValue":"5","events":[{"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":0},
		{"type":"O","frame":2,"at":0},{"type":"C","frame":2,"at":2},{"type":"O","frame":3,"at":2},{"type":"C","frame":3,"at":5},{"type":"C","frame":1,"at":5},{"type":"C","frame":0,"at":5}]}]}`
)

// pprofOf has one sample, in which leaf is inlined into main.main.
func pprofOf(kind, unit, leaf string, value int64) []byte {
	outer, inner := &pprof.Function{ID: 1, Name: "main.main", Filename: "main.go"}, &pprof.Function{ID: 2, Name: leaf, Filename: "main.go"}
	location := &pprof.Location{ID: 1, Line: []pprof.Line{{Function: inner, Line: 9}, {Function: outer, Line: 3}}}
	var file bytes.Buffer
	_ = (&pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: kind, Unit: unit}}, DefaultSampleType: kind, PeriodType: &pprof.ValueType{},
		Function: []*pprof.Function{outer, inner}, Location: []*pprof.Location{location},
		Sample: []*pprof.Sample{{Location: []*pprof.Location{location}, Value: []int64{value}, Label: map[string][]string{"sql": {"SELECT 'secret'"}}}},
	}).WriteUncompressed(&file)
	return file.Bytes()
}

func compressed(content string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return file.String()
}

func read(content string) (*result.Recording, error) {
	return formats.Read(context.Background(), strings.NewReader(content), int64(len(content)), nil)
}

// weights gives each stack of each track.
func weights(r *result.Recording) map[string]int64 {
	all := map[string]int64{}
	for _, track := range r.Tracks {
		for n, weight := range track.Self {
			var stack string
			for node := int32(n); node > 0; node = r.Nodes[node].Parent {
				stack = ";" + r.Frames[r.Nodes[node].Frame].String() + stack
			}
			if weight > 0 {
				all[string(track.Measure)+stack] = weight
			}
		}
	}
	return all
}

func TestEachFormatIsToldFromItsContent(t *testing.T) {
	const goStack, python, node = ";main.main (main.go:3);main.work (main.go:9)", "cpu;main (app.py:3)", "cpu;(anonymous at app.js:1)"
	fromFolded := map[string]int64{python + ";work (app.py:9)": 7, python: 2, "cpu;(no stack)": 1}
	for name, c := range map[string]struct {
		content string
		runtime result.Runtime
		want    map[string]int64
	}{
		"folded":              {folded, result.Python, fromFolded},
		"folded from Windows": {"\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(folded, "\n", "\r\n"), ""), "\x00") + "\x00", result.Python, fromFolded},
		"async-profiler":      {"java/lang/Thread.run_[j];shop/Cart.sum_[i] 4", result.JVM, map[string]int64{"cpu;java.lang.Thread.run;shop.Cart.sum": 4}},
		"cpuprofile":          {cpuProfile, result.Node, map[string]int64{node: 1e6, node + ";work (app.js:7)": 2e6, node + ";work (app.js:5)": 1e6}},
		"heapprofile":         {heapProfile, result.Node, map[string]int64{"memory_in_use;keep (app.js:2)": 4096}},
		"speedscope":          {sampled, result.Python, map[string]int64{python + ";work (app.py:9)": 2e7, python: 1e7}},
		"dotnet-trace":        {dotnet, result.DotNet, map[string]int64{"cpu;Shop.Cart.Sum (Shop)": 2e6, "wall;Shop.Cart.Sum (Shop)": 5e6}},
		"pprof":               {string(pprofOf("cpu", "milliseconds", "main.work", 3)), result.Go, map[string]int64{"cpu" + goStack: 3e6}},
		"too heavy a pprof":   {string(pprofOf("delay", "seconds", "main.work", math.MaxInt64)), result.Go, map[string]int64{"lock_waits" + goStack: profile.MostWeight}},
		"too heavy a heap":    {strings.Replace(heapProfile, "4096", "1e300", 1), result.Node, map[string]int64{"memory_in_use;keep (app.js:2)": profile.MostWeight}},
	} {
		for _, content := range []string{c.content, compressed(c.content)} {
			r, err := read(content)
			if err != nil {
				t.Fatal(name, err)
			}
			if got := weights(r); r.Runtime != c.runtime || !maps.Equal(got, c.want) || bytes.Contains(r.Pack(), []byte("secret")) {
				t.Errorf("%s: got %v in %+v, want %v", name, got, r, c.want)
			}
		}
	}
}

func TestPprofGivesItsMainViewAndItsStatements(t *testing.T) {
	if r, err := read(string(pprofOf("alloc_space", "bytes", "main.work", 1))); err != nil || r.Main != result.ViewAllocations {
		t.Errorf("got %+v, %v", r, err)
	}
	if r, err := read(string(pprofOf("cpu", "milliseconds", "main.work", 3))); err != nil || len(r.Queries) != 1 || r.Queries[0].TotalMS != 3 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestACounterGivesItsGainWithoutTheProfilersOwn(t *testing.T) {
	p := formats.NewPprof()
	for _, leaf := range []string{"main.work", "net/http/pprof.Profile"} {
		if err := p.AddSince(pprofOf("alloc_space", "bytes", leaf, 100), pprofOf("alloc_space", "bytes", leaf, 130)); err != nil {
			t.Fatal(err)
		}
	}
	if got := weights(p.Done()); !maps.Equal(got, map[string]int64{"allocations;main.main (main.go:3);main.work (main.go:9)": 30}) {
		t.Errorf("got %v", got)
	}
}

func TestABadFileIsNamedForWhatItIs(t *testing.T) {
	for content, want := range map[string]string{
		"":                             "empty",
		"Dear reader,":                 "no format",
		"# only this\n":                "no stacks",
		"a;b 1\na;c":                   "line 2",
		"a;b 1\na;c NaN":               "line 2",
		`{"name":"shop"}`:              "no profile",
		`{"snapshot":{}}`:              "heap snapshot",
		"Nettrace\x14":                 ".nettrace",
		"\x0a\xff\xff\xff\xff\x07\x00": "pprof",
		strings.Replace(cpuProfile, "[3]", "[1]", 1):   "tree",
		strings.Replace(cpuProfile, "[2,4]", "[4]", 1): "tree",
		strings.Replace(cpuProfile, "[3,3", "[9,3", 1): "no node",
		strings.Replace(sampled, "[0,1]", "[0,2]", 1):  "a frame",
		strings.Replace(sampled, "0.02,", "", 1):       "differ",
		strings.Replace(dotnet, `"O"`, `"C"`, 1):       "not open",
		compressed(folded)[:len(compressed(folded))-1]: "cut short",
	} {
		if _, err := read(content); err == nil || !strings.Contains(err.Error(), want) || result.AsError(err).Fix == "" {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for _, content := range []string{cpuProfile, heapProfile, sampled, dotnet, compressed(string(pprofOf("cpu", "nanoseconds", "main.work", 1)))} {
		for n := range len(content) {
			if _, err := read(content[:n]); err == nil {
				t.Fatalf("%q was accepted", content[:n])
			}
		}
	}
}

// fuzz wants whatever is read to be stored and shown.
func fuzz(f *testing.F, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		r, err := read(content)
		if err != nil {
			return
		}
		if r, err = r.Pack().Unpack(); err != nil {
			t.Fatal(err)
		}
		for _, view := range append(profile.Views(r), "") {
			p, _ := profile.Answer(r, profile.Question{View: view})
			if _, err := json.Marshal(p); err != nil || p != nil && p.Total < 0 {
				t.Fatalf("%s: got %+v, %v", view, p, err)
			}
		}
	})
}

func FuzzFolded(f *testing.F) { fuzz(f, folded, compressed(folded)) }

func FuzzJSON(f *testing.F) { fuzz(f, cpuProfile, heapProfile, sampled, dotnet) }

func FuzzPprof(f *testing.F) {
	fuzz(f, string(pprofOf("cpu", "seconds", "main.work", 3)), string(pprofOf("inuse_space", "bytes", "", -1)))
}
