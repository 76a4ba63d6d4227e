package dashboard

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/result"
)

var update = flag.Bool("update", false, "write the golden files anew")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	_ = os.Unsetenv("NATS_URL") // it would add a field to the forms
	os.Exit(m.Run())
}

// still is a model whose commands run at once, and which does not watch the store.
type still struct{ *model }

// newStill holds the recorded results in testdata, one of each kind, if filled.
func newStill(t *testing.T, filled bool) still {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	lab := openLab(t, t.TempDir())
	paths, _ := filepath.Glob("testdata/*.json.gz")
	for _, path := range paths[:map[bool]int{true: len(paths)}[filled]] {
		packed, _ := os.ReadFile(path)
		unpacker, err := gzip.NewReader(strings.NewReader(string(packed)))
		if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(unpacker)
		file := filepath.Join(t.TempDir(), "result.json")
		if err = os.WriteFile(file, content, 0o600); err == nil {
			_, err = lab.AddBaseline(person, file, "")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if filled {
		_ = lab.RecordActivity(result.Activity{Time: time.Unix(0, 0), Client: "editor", Tool: "run_load_test", Arguments: "url=localhost:8080", Outcome: "completed", Duration: 10})
	}
	m := newModel(t.Context(), lab, Options{MCPURL: "http://127.0.0.1:5200/mcp", DemoURL: "http://127.0.0.1:5100"})
	if filled {
		m.logs = &fixedLogs{}
	}
	return still{m}
}

func (s still) send(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			s.send(cmd())
		}
	} else if _, cmd := s.Update(msg); cmd != nil {
		s.send(cmd())
	}
}

// show goes from the top of the list through some keys.
func (s still) show(keys string, width, height int) {
	s.above, s.question, s.results = nil, nil, newResultsScreen(s.shared)
	s.send(tea.WindowSizeMsg{Width: width, Height: height})
	s.typeText(keys)
}

func (s still) typeText(keys string) {
	for _, r := range keys {
		s.send(keyPress(r))
	}
}

func keyPress(r rune) tea.KeyPressMsg {
	if r == tea.KeyEnter || r == tea.KeyEscape {
		return tea.KeyPressMsg{Code: r}
	}
	return tea.KeyPressMsg{Code: r, Text: string(r)}
}

// The list holds, from the top: a run, a comparison, a diagnosis, a capacity search and a failed run.
var screens = []struct{ name, keys string }{
	{"run", ""}, {"run in full", "l"}, {"comparison", "j"}, {"comparison swapped", "jv"}, {"diagnosis", "jj"}, {"diagnosis in full", "jjlG"},
	{"capacity", "jjj"}, {"failed", "G"}, {"marked", " j x"}, {"history", "t"}, {"activity", "a"}, {"form", "cbad url"}, {"help", "?"},
	{"services", "L"}, {"logs", "Ll"}, {"evidence", "Lle"}, {"records", "Lllj"}, {"record", "Llll"},
	{"incomplete logs", "Ljlj"}, {"slow SQL", "Ljls"}, {"no records", "Ljjlv"}, {"source down", "LGl"},
}

func TestViewsMatchTheirGoldenFiles(t *testing.T) {
	empty, filled := newStill(t, false), newStill(t, true)
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		empty.show("", size[0], size[1])
		got := "== empty\n" + ansi.Strip(empty.View().Content) + "\n"
		empty.typeText("L")
		got += "== no services\n" + ansi.Strip(empty.View().Content) + "\n"
		for _, screen := range screens {
			filled.show(screen.keys, size[0], size[1])
			if content := filled.View().Content; strings.Contains(content, "\x1b[2J") || strings.Contains(content, "\a") {
				t.Errorf("an escape from outside reached %s", screen.name)
			}
			got += "== " + screen.name + "\n" + ansi.Strip(filled.View().Content) + "\n"
		}
		matchGolden(t, fmt.Sprintf("testdata/%dx%d.golden", size[0], size[1]), got)
	}
}

func matchGolden(t *testing.T, path, got string) {
	t.Helper()
	lines := strings.Split(got, "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	if got = strings.Join(lines, "\n"); *update {
		_ = os.WriteFile(path, []byte(got), 0o600)
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("the views differ from %s (%v). Run the test with -update, and read the diff.", path, err)
	}
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	s, random := newStill(t, true), rand.New(rand.NewPCG(1, 2))
	for _, screen := range screens {
		s.show(screen.keys, 80, 24)
		for n := range 40 {
			width, height := 1+random.IntN(5*n+1), 1+random.IntN(2*n+1)
			// A frame is drawn both before and after the series is read for the new size.
			_, read := s.Update(tea.WindowSizeMsg{Width: width, Height: height})
			for range 2 {
				lines := strings.Split(s.View().Content, "\n")
				for _, line := range lines {
					if widthOf(line) > width || len(lines) > height {
						t.Fatalf("%s overflows %d×%d", screen.name, width, height)
					}
				}
				if read != nil {
					s.send(read())
				}
				read = nil
			}
		}
	}
}
