package dashboard

import (
	"cmp"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"perflab/analysis/profile"
)

// narrowestBox is the least share that zooming can bring into view.
const narrowestBox = 1.0 / 5000

// flameBox is a box that knows its way up.
type flameBox struct {
	*profile.Flame
	caller  *flameBox
	callees []*flameBox
	depth   int
}

func newFlameBox(flame *profile.Flame, caller *flameBox) *flameBox {
	b := &flameBox{Flame: flame, caller: caller}
	if caller != nil {
		b.depth = caller.depth + 1
	}
	for _, callee := range flame.Callees {
		b.callees = append(b.callees, newFlameBox(callee, b))
	}
	return b
}

// flamePane is a flame graph that grows downwards.
type flamePane struct {
	of       *profileScreen
	selected *flameBox
	// zooms are the boxes that were given the whole width, from the root to the one that has it now.
	zooms []*flameBox
	query string
	// matches are the outermost boxes that the query names, the heaviest first.
	matches []*flameBox
}

func (*flamePane) name() string { return "flame" }

func (f *flamePane) zoomed() bool { return len(f.zooms) > 1 }

func (f *flamePane) narrow(query string) {
	root := f.of.stacks().root
	if len(f.zooms) == 0 || f.zooms[0] != root {
		// It opens on the innermost of the user's own code on the heaviest path, since the top of a stack is mostly its framework.
		f.zooms, f.selected = []*flameBox{root}, root
		for b := root; len(b.callees) > 0; {
			if b = b.callees[0]; b.Own {
				f.selected = b
			}
		}
	}
	if f.query, f.matches = query, nil; query != "" {
		f.search(root, map[[2]string]bool{})
		slices.SortStableFunc(f.matches, func(a, b *flameBox) int { return cmp.Compare(b.Total, a.Total) })
	}
}

// search remembers the functions that it has found not to match, since most come many times.
func (f *flamePane) search(b *flameBox, others map[[2]string]bool) {
	for _, callee := range b.callees {
		if function := [2]string{callee.Function, callee.File}; !others[function] {
			if f.matched(callee) {
				f.matches = append(f.matches, callee)
				continue
			}
			others[function] = true
		}
		f.search(callee, others)
	}
}

func (f *flamePane) matched(b *flameBox) bool {
	frame := b.Frame
	frame.Line = 0
	return f.query != "" && named(frame, f.query)
}

func (f *flamePane) keys() []key.Binding {
	some := f.selected.caller != nil
	if len(f.matches) > 0 {
		return []key.Binding{keyNextMatch, keyZoom, keyWalk, when(keyCallers, some)}
	}
	return []key.Binding{keyWalk, keyZoom, when(keyCallers, some), when(keyCopyText, some)}
}

func (f *flamePane) press(msg tea.KeyPressMsg) tea.Cmd {
	f.selected = f.layout().nearest(f.selected)
	switch {
	case key.Matches(msg, keyWalk):
		f.walk(msg)
	case key.Matches(msg, keyZoom):
		f.zoomTo(f.selected)
	case key.Matches(msg, keyZoomOut) && f.zoomed():
		f.zooms = f.zooms[:len(f.zooms)-1]
	case key.Matches(msg, keyNextMatch) && len(f.matches) > 0:
		f.reveal(f.matches[(slices.Index(f.matches, f.selected)+1)%len(f.matches)])
	case f.selected.caller == nil: // the root is no function
	case key.Matches(msg, keyCallers):
		return openCallers(f.of.shared, f.of.stacks(), f.selected.Frame)
	case key.Matches(msg, keyCopyText):
		return copyFrame(f.selected.Frame)
	}
	return nil
}

// zoomTo takes a box in view, which may be a caller of the one that has the whole width.
func (f *flamePane) zoomTo(b *flameBox) {
	f.zooms = append(slices.DeleteFunc(f.zooms, func(z *flameBox) bool { return z.depth >= b.depth }), b)
}

// reveal selects a box. If that is out of view, it zooms out as far as it can and still show it.
func (f *flamePane) reveal(b *flameBox) {
	if f.selected = b; f.layout().find(b) >= 0 {
		return
	}
	widest := b
	for widest.caller != nil && b.Total*int64(f.cells()) >= widest.caller.Total {
		widest = widest.caller
	}
	f.zooms = f.zooms[:1]
	f.zoomTo(widest)
}

// walk goes up to the caller, down to the heaviest callee, and sideways through all of a row.
func (f *flamePane) walk(msg tea.KeyPressMsg) {
	rows, b := f.layout(), f.selected
	if step := map[string]int{"left": -1, "h": -1, "right": 1, "l": 1}[msg.String()]; step != 0 {
		row := rows[b.depth]
		f.selected = row[min(max(rows.find(b)+step, 0), len(row)-1)].flameBox
		return
	}
	depth := moved(b.depth, msg, f.of.height/2, len(rows)-1)
	for b.depth > depth {
		b = b.caller
	}
	for b.depth < depth {
		at := slices.IndexFunc(rows[b.depth+1], func(below span) bool { return below.caller == b })
		if at < 0 {
			break
		}
		b = rows[b.depth+1][at].flameBox
	}
	f.selected = b
}
