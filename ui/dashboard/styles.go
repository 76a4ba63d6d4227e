package dashboard

import (
	"charm.land/lipgloss/v2"

	"perflab/analysis/result"
)

type styles struct {
	brand, title, key, faint, selected lipgloss.Style
	good, warning, bad, accent, second lipgloss.Style
	third                              lipgloss.Style
	// The boxes of a flame graph take turns between two shades, so that neighbours stand apart.
	ownBox, libraryBox [2]lipgloss.Style
	matchedBox         lipgloss.Style
	dark               bool
}

func newStyles(dark bool) styles {
	on := lipgloss.LightDark(dark)
	colour := func(onLight, onDark string) lipgloss.Style {
		return lipgloss.NewStyle().Foreground(on(lipgloss.Color(onLight), lipgloss.Color(onDark)))
	}
	box := func(onLight, onDark string) lipgloss.Style {
		return colour("16", "231").Background(on(lipgloss.Color(onLight), lipgloss.Color(onDark)))
	}
	accent := colour("25", "75")
	return styles{
		brand: accent.Reverse(true).Bold(true), title: lipgloss.NewStyle().Bold(true), key: accent.Bold(true),
		faint: colour("241", "246"), selected: lipgloss.NewStyle().Bold(true).Background(on(lipgloss.Color("254"), lipgloss.Color("237"))),
		good: colour("28", "78"), warning: colour("130", "214"), bad: colour("160", "203"), accent: accent, second: colour("91", "177"),
		third: colour("166", "215"), dark: dark,
		ownBox: [2]lipgloss.Style{box("215", "130"), box("222", "94")}, libraryBox: [2]lipgloss.Style{box("153", "24"), box("189", "60")}, matchedBox: box("213", "127").Bold(true),
	}
}

// status gives a status its symbol and its colour.
func (s styles) status(status result.Status) (string, lipgloss.Style) {
	switch status {
	case result.Running:
		return "●", s.accent
	case result.Completed:
		return "✓", s.good
	case result.Failed:
		return "✗", s.bad
	case result.Waiting:
		return "?", s.warning
	case result.Queued:
		return "○", s.faint
	default:
		return "■", s.warning
	}
}

func (s styles) verdict(verdict result.Verdict) (string, lipgloss.Style) {
	switch verdict {
	case result.Faster:
		return "▲", s.good
	case result.Slower:
		return "▼", s.bad
	case result.Equivalent:
		return "=", s.good
	default:
		return "?", s.warning
	}
}

func (s styles) severity(level result.Level) (string, lipgloss.Style) {
	switch level {
	case result.High:
		return "!!", s.bad
	case result.Medium:
		return "!", s.warning
	default:
		return "", s.faint
	}
}

func (s styles) logLevel(level result.LogLevel) lipgloss.Style {
	switch level {
	case result.LogError, result.LogFatal:
		return s.bad
	case result.LogWarn:
		return s.warning
	case result.LogInfo:
		return s.accent
	default:
		return s.faint
	}
}
