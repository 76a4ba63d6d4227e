package dashboard

import (
	"context"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/profile"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// callersScreen is a function between its callers and its callees. Each step of a walk is a screen, so Esc retraces it.
type callersScreen struct {
	*shared
	reader
	stacks  *stacks
	subject result.Frame
	shown   *result.Profile
	// at counts through the callers, and then the callees.
	at int
}

func openCallers(s *shared, of *stacks, subject result.Frame) tea.Cmd {
	return send(openMsg{&callersScreen{shared: s, stacks: of, subject: subject}})
}

// exactName tells functions of one name apart by their place, which has to be the one that the tree gives each.
func (s *stacks) exactName(f result.Frame) string {
	for _, h := range s.ranked[0] {
		if h.Function == f.Function && h.File == f.File {
			return h.String()
		}
	}
	return f.Function
}

func (c *callersScreen) load() tea.Cmd {
	const most = 200
	return read(c.ctx, &c.reader, func(context.Context) (*result.Profile, error) {
		p := &result.Profile{Measure: c.stacks.Measure}
		if err := c.stacks.Relatives(p, c.stacks.exactName(c.subject), most); err != nil {
			return nil, err
		}
		return p, nil
	}, func(p *result.Profile) { c.shown = p })
}

func (c *callersScreen) relatives() []result.Share {
	if c.shown == nil {
		return nil
	}
	return slices.Concat(c.shown.Callers, c.shown.Callees)
}

func (c *callersScreen) keys() []key.Binding {
	some := len(c.relatives()) > 0
	return []key.Binding{keyBack, when(keyMove, some), when(letter("enter", "go to it"), some), when(keyCopyText, some), when(keyReload, c.problem != nil)}
}

func (c *callersScreen) update(msg tea.Msg) tea.Cmd {
	press, ok := msg.(tea.KeyPressMsg)
	switch all := c.relatives(); {
	case ok && key.Matches(press, keyReload) && c.problem != nil:
		return c.load()
	case !ok || len(all) == 0:
	case key.Matches(press, keyMove):
		c.at = moved(c.at, press, c.height/3, len(all)-1)
	case key.Matches(press, keyOpen, keyCallers):
		return openCallers(c.shared, c.stacks, all[c.at].Frame)
	case key.Matches(press, keyCopyText):
		return copyFrame(all[c.at].Frame)
	}
	return nil
}

func (c *callersScreen) own(f result.Frame) bool { return profile.IsOwn(c.stacks.Runtime, f) }

func (c *callersScreen) view() []string {
	st := c.styles
	lines := []string{c.titleBar(&c.reader, st.title.Render("Callers and callees"), st.accent.Render(c.stacks.Measure.Label()))}
	p := c.shown
	if p == nil {
		return slices.Concat(lines, []string{"", c.fullName(c.subject, c.own(c.subject)), ""}, c.readFailure(&c.reader))
	}
	subject := slices.Concat([]string{"", c.fullName(p.Subject.Frame, p.Subject.Own)}, atMost(wrap(report.Safe(p.Gist), c.width), 4, c.width), []string{""})
	// Each list has half of the rows, and those that the other leaves.
	rows := c.height - len(subject) - 5
	above := max(min(len(p.Callers), max(rows/2, rows-len(p.Callees))), 1)
	lines = slices.Concat(lines, c.table("CALLED FROM", p.Callers, c.at, above), subject, c.table("CALLS", p.Callees, c.at-len(p.Callers), max(rows-above, 1)))
	if all := c.relatives(); len(all) > 0 {
		lines = append(fit(lines, c.height-2), c.rule(c.at, int64(len(all))), c.fullName(all[c.at].Frame, c.own(all[c.at].Frame)))
	}
	return lines
}

func (c *callersScreen) table(title string, shares []result.Share, at, rows int) []string {
	g := newGrid(c.shared, append(shareColumns("SHARE", c.width, 100, c.styles.accent, func(s result.Share) float64 { return s.Pct }),
		frameColumns("  "+title, c.width, func(s result.Share) (result.Frame, bool) { return s.Frame, c.own(s.Frame) })...))
	if len(shares) == 0 {
		return []string{g.head(), c.styles.faint.Render("    nothing in this recording")}
	}
	if at >= len(shares) {
		at = -1
	}
	return g.around(shares, at, rows)
}
