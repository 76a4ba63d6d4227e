package dashboard

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// These three take a nil detail for one that has no profile.

func (d *detail) profiled() bool { return d != nil && d.Profile != nil && !d.Status.Active() }

// isRecording says that the profile screen has all there is to d.
func (d *detail) isRecording() bool {
	return d.profiled() && d.Kind == result.KindProfile && d.Drift == nil
}

func (d *detail) prepared() *result.Prepared {
	if d == nil {
		return nil
	}
	return d.Prepared
}

// stillWaits asks only the store. To read a prepared result is to look through all processes, which is too dear for each change of the store.
func (s *shared) stillWaits(id string) bool {
	const most = 1000
	list, _ := s.lab.List(engine.Filter{Kind: result.KindProfile, Status: result.Waiting, Limit: most}) // without it, the result is read
	return slices.ContainsFunc(list.Results, func(r result.Summary) bool { return r.ID == id })
}

// collect is what r does to a profile: it loads the recording that a prepared one waits for.
func (s *shared) collect(id string) tea.Cmd {
	return func() tea.Msg {
		waited := s.stillWaits(id)
		switch r, err := s.lab.Result(id); {
		case err != nil:
			return noticeMsg{err: err}
		case r.Prepared != nil:
			return noticeMsg{err: result.Invalidf("%s", strings.TrimSuffix(r.Prepared.Awaiting, "."))}
		case waited:
			return nil
		default:
			return noticeMsg{err: result.Invalidf("A profile sent no load that could be repeated").WithFix("Press P to record again. Then mark both with space, and press c.")}
		}
	}
}

func copyArguments(p *result.Prepared) tea.Cmd { return copyLines(report.Arguments(p)) }

// openProfile opens a result's recording, or the later of the two that it compares.
func (s *shared) openProfile(id string) tea.Cmd {
	return func() tea.Msg {
		r, err := s.lab.Result(id)
		if err == nil && r.Profile == nil {
			err = result.Invalidf("%s holds no profile", id).WithFix("Press n and choose Profile, or P to record a program.")
		}
		if err != nil {
			return noticeMsg{err: err}
		}
		return openMsg{newProfileScreen(s, r)}
	}
}

// profileLine is the gist of a test's profile.
func (s *shared) profileLine(d *detail) []string {
	if !d.profiled() {
		return nil
	}
	return atMost(wrap(s.styles.third.Render("Profile: ")+report.Safe(d.Gist), s.width), 2, s.width)
}

// profileOverview is the gist of a profile, and as much of its first table as there is room for. With no room given, it has no table and all arguments.
func (s *shared) profileOverview(d *detail, room int) []string {
	if d.Prepared != nil && room > 0 {
		return atMost(s.preparedLines(d.Result), room, s.width)
	} else if d.Prepared != nil {
		return s.preparedLines(d.Result)
	}
	lines := slices.Concat([]string{" " + s.styles.faint.Render(report.Safe(report.DescribeRecording(d.Profile)))}, wrap(report.Safe(d.Gist), s.width))
	if d.isRecording() && room > 0 { // which opens on the profile screen, and not on its figures and notes
		lines = append(lines, atMost(s.noteLines(d.Notes), room/3, s.width)...)
	}
	switch room -= len(lines); {
	case room < 3:
		return lines
	case len(d.Hotspots) > 0:
		return slices.Concat(lines, []string{""}, s.hotspotGrid(d.Hotspots).around(d.Hotspots, -1, room-2))
	default:
		return append(lines, atMost(s.sectionLines(d.Profile, ""), room, s.width)...)
	}
}

func (s *shared) profileTables(d *detail) []string {
	if !d.profiled() {
		return nil
	}
	return s.sectionLines(d.Profile, "")
}

func (s *shared) preparedLines(r result.Result) []string {
	st := s.styles
	lines := slices.Concat([]string{""},
		wrap("Start the program as "+st.title.Render(report.Safe(r.Prepared.Example))+". Once it has ended, press "+st.key.Render("r")+" to load its recording.", s.width),
		[]string{"", " " + st.title.Render("ARGUMENTS") + " " + s.hint(keyArguments)})
	for line := range strings.SplitSeq(ansi.Hardwrap(report.Safe(report.Arguments(r.Prepared)), max(s.width-2, 1), true), "\n") {
		lines = append(lines, " "+st.accent.Render(line))
	}
	return slices.Concat(lines, []string{""}, s.noteLines(r.Notes))
}

func (s *shared) noteLines(notes []string) (lines []string) {
	for _, note := range notes {
		lines = append(lines, wrap(s.styles.faint.Render("Note: ")+report.Safe(note), s.width)...)
	}
	return lines
}
