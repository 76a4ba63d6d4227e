package dashboard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// recordsPerPage is large because each page takes a read of the whole window.
const recordsPerPage = 300

var (
	keyInFull     = binding("enter", "in full", keyOpen.Keys()...)
	errPageIsFull = errors.New("the page is full")
)

// recordsScreen lists one pattern's records, and reads more as the selection nears their end.
type recordsScreen struct {
	*shared
	reader
	// source is the title of the logs, and request has their exact window.
	source  string
	request engine.LogsRequest
	pattern result.Pattern

	records []result.LogRecord
	gaps    []string
	ended   bool
	at      int
}

type recordsPage struct {
	records []result.LogRecord
	gaps    []string
}

// load reads the next page. It asks Records, whose stack traces are whole, where Logs cuts them to suit an agent.
func (r *recordsScreen) load() tea.Cmd {
	req, skip := r.request, len(r.records)
	req.PatternID = r.pattern.ID
	return read(r.ctx, &r.reader, func(ctx context.Context) (page recordsPage, err error) {
		page.gaps, err = r.logs.Records(ctx, person, req, func(record result.LogRecord) error {
			if skip--; skip < 0 {
				page.records = append(page.records, record)
			}
			if len(page.records) == recordsPerPage {
				return errPageIsFull
			}
			return nil
		})
		if errors.Is(err, errPageIsFull) {
			err = nil
		}
		return page, err
	}, func(page recordsPage) {
		if r.problem == nil {
			r.records, r.gaps, r.ended = append(r.records, page.records...), page.gaps, len(page.records) < recordsPerPage
		}
	})
}

func (r *recordsScreen) keys() []key.Binding {
	some := len(r.records) > 0
	return []key.Binding{keyBack, when(keyReload, r.problem != nil), when(keyMove, some), when(keyInFull, some), when(keyCopyText, some)}
}

func (r *recordsScreen) update(msg tea.Msg) tea.Cmd {
	switch press, ok := msg.(tea.KeyPressMsg); {
	case ok && key.Matches(press, keyReload) && !r.reading():
		if r.problem == nil {
			r.records, r.at = nil, 0
		}
		return r.load()
	case !ok || len(r.records) == 0:
	case key.Matches(press, keyMove):
		r.at = moved(r.at, press, r.height/2, len(r.records)-1)
		if len(r.records)-r.at < recordsPerPage/3 && !r.ended && !r.reading() && r.problem == nil {
			return r.load()
		}
	case key.Matches(press, keyInFull):
		record := r.records[r.at]
		return send(openMsg{&pageScreen{shared: r.shared, title: r.source, text: recordText(record), draw: func() []string {
			return append([]string{""}, r.recordLines(record)...)
		}}})
	case key.Matches(press, keyCopyText):
		return copyLines(recordText(r.records[r.at]))
	}
	return nil
}

func recordText(record result.LogRecord) string { return report.Cite(record) + "\n" + record.Detail }

// recordLines are a record with its place, its innermost exception and its stack trace.
func (s *shared) recordLines(record result.LogRecord) []string {
	lines := wrap(report.Safe(report.Cite(record)), s.width)
	if record.Cause != "" && record.Detail != "" {
		lines = append(lines, hanging(s.styles.bad.Render("← "), report.Safe(record.Cause), s.width)...)
	}
	for line := range strings.Lines(record.Detail) {
		text, indent, style := strings.TrimSpace(line), "  ", lipgloss.Style{}
		if strings.IndexAny(line, " \t") == 0 { // a frame, where the exceptions around it matter more
			indent, style = "    ", s.styles.faint
		}
		for _, part := range hanging(indent, report.Safe(text), s.width) {
			lines = append(lines, style.Render(part))
		}
	}
	return lines
}

func (r *recordsScreen) view() []string {
	st := r.styles
	lines := slices.Concat([]string{r.titleBar(&r.reader, r.source+" · "+report.Safe(r.pattern.Template), ""), r.patternTimes(r.pattern)},
		atMost(r.caveatLines(result.Logs{Gaps: r.gaps}), 2, r.width), []string{""})
	below := r.readFailure(&r.reader)
	switch {
	case len(r.records) == 0 && (r.reading() || r.problem != nil):
		return append(lines, below...)
	case len(r.records) == 0:
		return append(lines, " Its records have gone. Press "+st.key.Render("esc")+", and "+st.key.Render("r")+" to reload the patterns.")
	case below == nil:
		below = r.recordLines(r.records[r.at])
	}
	total, room := int64(len(r.records)), r.height-len(lines)-2
	if !r.ended {
		total = max(total, r.pattern.Count)
	}
	// A table of records that are one line each needs little room below it.
	rows := room - max(room/4, 5)
	if slices.ContainsFunc(r.records, func(record result.LogRecord) bool { return record.Detail != "" }) {
		rows = room / 2
	}
	lines = slices.Concat(lines, r.grid().around(r.records, r.at, max(rows, 1)), []string{r.rule(r.at, total)})
	return append(lines, atMost(below, r.height-len(lines), r.width)...)
}

func (r *recordsScreen) grid() grid[result.LogRecord] {
	layout := "15:04:05.000"
	if r.width >= 120 || r.pattern.Last.Sub(r.pattern.First) > day.Duration() {
		layout = "Jan _2 " + layout
	}
	return newGrid(r.shared, []column[result.LogRecord]{
		{"TIME (UTC)", len(layout), 40, left, func(st styles, record result.LogRecord, _ int) (string, lipgloss.Style) {
			if record.Time.IsZero() {
				return "-", st.faint
			}
			return record.Time.UTC().Format(layout), st.faint
		}},
		levelColumn(func(record result.LogRecord) result.LogLevel { return record.Level }),
		{"MESSAGE", 0, 0, left, plainCell(func(record result.LogRecord) string { return record.Message })},
	})
}
