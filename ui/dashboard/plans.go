package dashboard

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

func isFile(path string) bool {
	info, err := os.Stat(expandHome(path))
	return err == nil && info.Mode().IsRegular()
}

// planFiles are those of the working folder and of the folders right under it.
func planFiles() (paths []string) {
	const most, largest = 20, 1 << 20
	// In YAML only a key at the margin counts, since the jobs of CI have steps too.
	hasSteps := regexp.MustCompile(`(?m)^\x{feff}?(?:steps|scenarios):|"(?:steps|scenarios)"\s*:\s*\[`)
	for _, pattern := range []string{"*.yaml", "*.yml", "*.json", "*/*.yaml", "*/*.yml"} {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range found {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest || path != report.Safe(path) || len(paths) == most {
				continue
			}
			if content, err := os.ReadFile(path); err == nil && hasSteps.Match(result.Text(content)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// mistakesPage lists all that is wrong with a plan, which no status line has room for. It is nil for any other error.
func (s *shared) mistakesPage(err error) screen {
	if err == nil || len(result.AsError(err).Mistakes) < 2 {
		return nil
	}
	problem := result.AsError(err)
	return &pageScreen{shared: s, title: s.styles.title.Render("Nothing was sent"), text: strings.Join(report.ErrorLines(problem), "\n"), draw: func() []string {
		return append([]string{""}, s.failure(problem)...)
	}}
}

func (s *shared) mistakeLines(problem *result.Error) []string {
	lines := wrap(s.styles.bad.Render("✗ ")+strings.TrimPrefix(report.ErrorLines(problem)[0], "Error: "), s.width)
	for _, m := range problem.Mistakes {
		lead := left("  line "+result.FormatCount(int64(m.Line)), 11)
		lines = append(lines, hanging(s.styles.warning.Render(lead), report.Safe(m.Message), s.width)...)
		lines = append(lines, hanging(left("", len(lead))+"→ ", report.Safe(respell(m.Fix)), s.width)...)
	}
	return lines
}

// dryRunScreen sends each step once, and shows the exchanges.
type dryRunScreen struct {
	*shared
	reader
	request engine.RunRequest
	tried   result.DryRun
	offset  int
	// starting keeps a second press from starting a second test.
	starting bool
}

var keyLoad = letter("enter", "start the load")

func (d *dryRunScreen) load() tea.Cmd {
	return read(d.ctx, &d.reader, func(ctx context.Context) (result.DryRun, error) { return d.lab.DryRun(ctx, person, d.request) },
		func(tried result.DryRun) {
			d.tried, d.starting = tried, false
			// It opens on the first step that failed.
			d.offset = max(slices.IndexFunc(d.lines(), func(line string) bool { return strings.HasPrefix(ansi.Strip(line), " ✗") })-1, 0)
		})
}

func (d *dryRunScreen) passed() bool { return d.tried.Passed && !d.reading() && !d.starting }

func (d *dryRunScreen) keys() []key.Binding {
	return []key.Binding{keyBack, when(keyLoad, d.passed()), keyScroll, letter("r", "try again"), keyCopyText}
}

func (d *dryRunScreen) update(msg tea.Msg) tea.Cmd {
	switch press, ok := msg.(tea.KeyPressMsg); {
	case !ok:
	case key.Matches(press, keyScroll):
		d.offset = moved(min(d.offset, len(d.lines())-d.height+1), press, d.height-2, len(d.lines())-d.height+1)
	case key.Matches(press, keyReload):
		return d.load()
	case key.Matches(press, keyCopyText) && d.problem != nil:
		return copyLines(strings.Join(report.ErrorLines(d.problem), "\n"))
	case key.Matches(press, keyCopyText) && len(d.tried.Steps) > 0:
		return copyLines(report.DryRunText(d.tried))
	case key.Matches(press, keyLoad) && d.passed():
		d.starting = true
		return func() tea.Msg { return started(d.lab.StartRun(d.ctx, person, d.request)) }
	}
	return nil
}

func (d *dryRunScreen) lines() (lines []string) {
	if d.problem != nil {
		return append([]string{""}, d.readFailure(&d.reader)...)
	}
	st, shown := d.styles, d.tried
	shown.NextStep = ""
	_, exchanges, _ := strings.Cut(report.DryRunText(shown), "\n\n") // the title bar has its heading
	for line := range strings.SplitSeq(strings.TrimRight("\n"+exchanges, "\n"), "\n") {
		lead, text := "", line
		if name, ok := strings.CutPrefix(line, "ok  "); ok {
			lead, text = st.good.Render("✓ "), st.title.Render(name)
		} else if why, ok := strings.CutPrefix(line, "FAILED  "); ok {
			name, problem, _ := strings.Cut(why, ": ")
			lead, text = st.bad.Render("✗ "), st.title.Render(name+": ")+problem
		} else if strings.HasPrefix(line, "  ") && len(line) > 4 {
			lead, text = st.accent.Render(line[:4]), line[4:]
		}
		lines = append(lines, hanging(lead, text, d.width)...)
	}
	return lines
}

func (d *dryRunScreen) view() []string {
	var about string
	if d.tried.Passed {
		about = d.styles.good.Render("✓ every step passed")
	} else if len(d.tried.Steps) > 0 {
		about = d.styles.bad.Render("✗ not every step passed")
	}
	title := d.titleBar(&d.reader, d.styles.title.Render("Dry run ")+report.Safe(d.tried.Target), about)
	return append([]string{title}, d.scrolledIn(d.lines(), d.offset, d.height-1)...)
}
