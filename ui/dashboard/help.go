package dashboard

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// helpScreen is made from the key bindings.
type helpScreen struct {
	*shared
	offset int
}

var keyGroups = []struct {
	title string
	keys  []key.Binding
}{
	{"Start a test", []key.Binding{keyNew, keyCompare, keyDiagnose, keyCapacity, keyRecord, keyDemo, keyEndpoint}},
	{"A result", []key.Binding{keyStop, keyRerun, keySwap, keyHistory, keySave, keyRename, keyDelete, keyCopy, keyCommand}},
	{"Logs", []key.Binding{keyFile, keyRecords, keyWindow, keyLevel, keyFilter, keyEvidence, keySQL, keyReload, keyCopyText}},
	{"The list", []key.Binding{keyMove, keyOpen, keyMark, keyFilter, keySort, keyImport}},
	{"A profile", []key.Binding{keyProfile, keyView, keyMeasure, keyCallers, keyZoom, keyNextMatch}},
	{"Anywhere", []key.Binding{keyAsk, keyLogs, keyActivity, keyBack, keyHelp, keyQuit}},
}

func (*helpScreen) refresh() tea.Cmd { return nil }

func (*helpScreen) keys() []key.Binding { return []key.Binding{keyBack, keyScroll} }

func (h *helpScreen) update(msg tea.Msg) tea.Cmd {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		h.offset = moved(h.offset, press, h.height, len(h.lines())-h.height)
	}
	return nil
}

func (h *helpScreen) lines() []string {
	const columnWidth = 26
	across := max(min(h.width/columnWidth, len(keyGroups)), 1)
	var lines []string
	top := 0
	for i, group := range keyGroups {
		if i%across == 0 {
			top = len(lines) + 1
		}
		cells := []string{h.styles.title.Render(" " + group.title)}
		for _, b := range group.keys {
			cells = append(cells, "   "+h.styles.key.Render(left(b.Help().Key, 7))+b.Help().Desc)
		}
		lines = fit(lines, max(len(lines), top+len(cells)))
		for row, cell := range cells {
			lines[top+row] = left(lines[top+row], i%across*columnWidth) + cell
		}
	}
	return append(append(lines, ""), wrap("Mark two runs or profiles with space, and c compares them. hjkl are arrows.", h.width)...)
}

func (h *helpScreen) view() []string { return h.scrolled(h.lines(), h.offset) }
