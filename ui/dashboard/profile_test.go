package dashboard

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// shopRecording has every view, a box too narrow to draw, and escapes wherever a recording has text.
func shopRecording() *result.Recording {
	const escape = "\x1b[2J\a"
	b := profile.NewBuilder("jfr", result.JVM)
	add := func(measure result.Measure, unit result.Unit, weight int64, stack string) {
		var node int32
		for i, function := range strings.Fields("java.lang.Thread.run shop.Server.handle " + stack) {
			parts := strings.Split(function, ".")
			node = b.Call(node, b.Frame(result.Frame{Function: function, File: parts[len(parts)-2] + ".java", Line: 10 + i}))
		}
		b.Add(measure, unit, node, weight, 1)
	}
	add(result.MeasureCPU, result.Nanoseconds, 5e9, "shop.Cart.total shop.Prices.hash java.security.MessageDigest.digest")
	add(result.MeasureCPU, result.Nanoseconds, 2e9, "shop.Cart.total")
	add(result.MeasureCPU, result.Nanoseconds, 2e9, "shop.Search.find shop.Prices.hash")
	add(result.MeasureCPU, result.Nanoseconds, 1e9, "shop.日本語"+escape+".描く")
	add(result.MeasureCPU, result.Nanoseconds, 5e6, "shop.Search.find shop.Audit.rare")
	add(result.MeasureAllocations, result.Bytes, 64<<20, "shop.Search.find java.util.ArrayList.grow")
	caller := &result.Frame{Function: "shop.Orders.list", File: "Orders.java", Line: 31}
	b.Waits = []result.Wait{{Kind: "socket", Peer: "db:5432" + escape, Count: 40, TotalMS: 900, MaxMS: 80, Caller: caller}}
	b.Queries = []result.Query{{Statement: result.Statement{Text: "select " + strings.Repeat("a_long_column, ", 9) + escape + " from orders", Count: 9, TotalMS: 90, MeanMS: 10}, Caller: caller}}
	b.Heap = &result.HeapDump{Bytes: 1 << 20, Leaks: []result.Leak{{Field: "shop.Cache.all" + escape, Summary: "It leaks." + escape, Retained: 1 << 19, RetainedPct: 50, Path: []string{"static shop.Cache.all", escape}}}}
	return b.Done()
}

func (s still) showRecording(t *testing.T, r *result.Recording, keys string) string {
	t.Helper()
	all, err := readRecorded(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	p := &profileScreen{shared: s.shared, title: "shop.jfr"}
	p.show(all)
	s.above, s.question = []screen{p}, nil
	s.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	s.typeText(keys)
	return ansi.Strip(s.View().Content)
}

func TestProfileViewsMatchTheirGoldenFile(t *testing.T) {
	s := newStill(t, false)
	var got string
	for _, keys := range []string{"", "o", "oo", "m", "/cart\r", "/none\r", "j\r", "jj\r", "2", "2m", "2kl\r", "2/hash\r", "3", "4", "5", "6"} {
		got += fmt.Sprintf("== %q\n%s\n", keys, s.showRecording(t, shopRecording(), keys))
		if content := s.View().Content; strings.Contains(content, "\x1b[2J") || strings.Contains(content, "\a") {
			t.Errorf("an escape from outside reached the screen after %q", keys)
		}
	}
	got += "== idle\n" + s.showRecording(t, profile.NewBuilder("pprof", result.Go).Done(), "m2\r") + "\n"
	matchGolden(t, "testdata/profile.golden", got)
}

func TestWalkingAProfile(t *testing.T) {
	s := newStill(t, false)
	for keys, want := range map[string]string{
		"2":               "▸★ shop.Prices.hash",
		"2k":              "▸★ shop.Cart.total",
		"2kl":             "▸★ Search.find",
		"2klh":            "▸★ shop.Cart.total",
		"2klj":            "20.0% of the CPU time (2.00 s), 20.0% by itself",
		"2G":              "▸java.security.MessageDigest.digest",
		"2gh":             "▸all",
		"2k\r":            "zoomed to 70.0%",
		"2k\rj\r\x1b":     "zoomed to 70.0%",
		"2k\r\x1b":        "esc back",
		"2\x1b":           "No results yet",
		"2/hash\r":        "70.0% in 2 places",
		"2/rare\rn":       "Audit.java:13",
		"2/hash\r\r\x1b":  "esc zoom out",
		"\r\rj\r":         "shop.Search.find (Search.java:12) has 20.0%",
		"\r\rj\r\x1b\x1b": "MessageDigest.digest (MessageDigest.java:14) has",
	} {
		if got := s.showRecording(t, shopRecording(), keys); !strings.Contains(got, want) {
			t.Errorf("after %q the screen lacks %q:\n%s", keys, want, got)
		}
	}
}

func TestAProfileFitsEverySizeAfterAnyKeys(t *testing.T) {
	const keys = "hjklhjkl\r\r\x1bgGnmoc1222456"
	s, random := newStill(t, false), rand.New(rand.NewPCG(1, 2))
	for n := range 60 {
		s.showRecording(t, shopRecording(), []string{"2", "2/a\r", "/rare\r"}[n%3])
		for step := 0; step < 20 && len(s.above) > 0; step++ {
			width, height := 1+random.IntN(3*n+1), 1+random.IntN(n+1)
			s.send(tea.WindowSizeMsg{Width: width, Height: height})
			s.send(keyPress(rune(keys[random.IntN(len(keys))])))
			lines := strings.Split(s.View().Content, "\n")
			for _, line := range lines {
				if widthOf(line) > width || len(lines) > height {
					t.Fatalf("it overflows %d×%d", width, height)
				}
			}
		}
	}
}

func (d *driver) loadFolded(stacks string) {
	d.t.Helper()
	path := filepath.Join(d.t.TempDir(), "cpu.folded")
	if err := os.WriteFile(path, []byte(stacks), 0o600); err != nil {
		d.t.Fatal(err)
	}
	d.typeText("P")
	d.await("Read a profile")
	d.send(tea.PasteMsg{Content: path})
	d.press(tea.KeyEnter)
}

func TestReadingAndComparingProfiles(t *testing.T) {
	d := newDriver(t, Options{})
	d.await("No results yet")
	d.loadFolded("main;parse 900\nmain;render 100\n")
	d.await("90.0% parse", "is in parse", "enter open")
	d.typeText("r")
	d.await("sent no load")
	d.press(tea.KeyEnter)
	d.await("[1 hotspots]")
	d.press(tea.KeyEscape)

	d.loadFolded("main;parse 400\nmain;render 600\n")
	d.await("60.0% render", "is in render")
	d.typeText(" j ")
	d.await("2 marked")
	d.typeText("c")
	d.await("grew: render", "render grew most")
	d.typeText("f")
	d.await("the later of the two", "60.0%")
}

func TestTheFormsOfferJVMsAndAProfile(t *testing.T) {
	d := newDriver(t, Options{})
	d.typeText("P")
	d.await(": shop.Main")
	d.press(tea.KeyDown)
	d.press(tea.KeyEnter)
	d.await(fmt.Sprint("there is no process ", noProcess))
	d.press(tea.KeyEscape)

	d.typeText("n")
	d.await("[ ] record the server")
	for range 4 {
		d.press(tea.KeyTab)
	}
	d.typeText("q ")
	d.await("[x] record the server")
	d.press(tea.KeyEnter)
	d.await("offers no profile")
}

func TestAPreparedProfileWaitsQuietly(t *testing.T) {
	d := newDriver(t, Options{})
	lab := d.model.lab
	r, err := lab.PrepareProfile(t.Context(), person, "node", result.Labels{})
	if err != nil {
		t.Fatal(err)
	}
	d.await("waiting for its program", "--cpu-prof", "y copy arguments")
	if screen := d.screen(); strings.Contains(screen, "allow") {
		t.Errorf("it is taken for a host to allow:\n%s", screen)
	}
	if known := d.model.results.page.detail; d.model.readDetail(r.ID, d.model.chartColumns(), known) != known {
		t.Error("a change of the store has it look for the program again")
	}
	d.typeText("y")
	d.await("Copied: --cpu-prof ")
	d.typeText("r")
	d.await("No recording has come")
	if d.typeText("q"); d.model.question != nil {
		t.Error("it stands in the way of quitting")
	}
	d.typeText("s")
	d.await("■ stopped", "without a recording")
}
