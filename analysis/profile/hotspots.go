package profile

import (
	"cmp"
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// Hotspots ranks the functions by self, down to a thousandth of the first.
func (t *Tree) Hotspots(most int) []result.Hotspot {
	order := t.ranked(most, func(f *function) int64 { return f.self })
	if slight := slices.IndexFunc(order, func(f int32) bool { return t.functions[f].self < t.functions[order[0]].self/1000 }); slight > 0 {
		order = order[:slight]
	}
	return t.withCallers(order, func(n int32) int32 { return n })
}

// Heaviest ranks the functions by total. Where there is own code, it leaves out the libraries that merely lead there.
func (t *Tree) Heaviest(most int) []result.Hotspot {
	leading := make([]bool, len(t.functions))
	leadsToOwn := make([]bool, len(t.Nodes))
	for n := int32(len(t.Nodes)) - 1; n > 0; n-- {
		if t.below[n] > 0 && (leadsToOwn[n] || t.ownAbove[n] == n) {
			leadsToOwn[t.Nodes[n].Parent] = true
			leading[t.functionAt(n)] = leading[t.functionAt(n)] || t.ownAbove[n] == 0
		}
	}
	order := t.ranked(len(t.functions), func(f *function) int64 { return f.total })
	order = slices.DeleteFunc(order, func(f int32) bool { return leading[f] })
	return t.hotspots(order[:min(len(order), most)])
}

// OwnCode ranks the user's functions, each with the libraries that it calls.
func (t *Tree) OwnCode(most int) []result.Hotspot {
	order := t.ranked(most, func(f *function) int64 {
		if f.own {
			return f.charged
		}
		return 0
	})
	spots := t.withCallers(order, func(n int32) int32 { return t.ownAbove[n] })
	for i, f := range order {
		spots[i].SelfPct, spots[i].Line = t.Pct(t.functions[f].charged), t.functions[f].chargedLine
	}
	return spots
}

func (t *Tree) hotspots(order []int32) []result.Hotspot {
	spots := make([]result.Hotspot, len(order))
	for i, n := range order {
		f := &t.functions[n]
		spots[i] = result.Hotspot{Frame: f.Frame, SelfPct: t.Pct(f.self), TotalPct: t.Pct(f.total), Own: f.own}
	}
	return spots
}

// withCallers adds the own caller of each function. bearer says which node bears a node's weight.
func (t *Tree) withCallers(order []int32, bearer func(node int32) int32) []result.Hotspot {
	callers := make([]map[int32]int64, len(t.functions))
	for _, f := range order {
		callers[f] = map[int32]int64{}
	}
	// beyond is the nearest own node above that is another function, so that recursion is no caller.
	beyond := make([]int32, len(t.Nodes))
	for n := int32(1); int(n) < len(t.Nodes); n++ {
		if beyond[n] = t.ownAbove[t.Nodes[n].Parent]; t.functionAt(beyond[n]) == t.functionAt(n) {
			beyond[n] = beyond[beyond[n]]
		}
		if b := bearer(n); t.Self[n] > 0 && b != 0 && callers[t.functionAt(b)] != nil {
			callers[t.functionAt(b)][t.Nodes[beyond[b]].Frame] += t.Self[n]
		}
	}
	spots := t.hotspots(order)
	for i, f := range order {
		if frames := result.ByCount(callers[f]); len(frames) > 0 && frames[0] >= 0 {
			spots[i].Caller = &t.Frames[frames[0]]
			var all, its int64
			for frame, weight := range callers[f] {
				if all += weight; frame >= 0 && t.ofFrame[frame] == t.ofFrame[frames[0]] {
					its += weight
				}
			}
			spots[i].CallerPct = pct(its, all)
		}
	}
	return spots
}

// hotGist names the first hotspot, and the own code to look at.
func hotGist(p *result.Profile) string {
	if len(p.Hotspots) == 0 {
		return "The recording has no stacks."
	}
	top := p.Hotspots[0]
	own := top
	if len(p.OwnCode) > 0 {
		own = p.OwnCode[0]
	}
	gist := fmt.Sprintf("%s of the %s is in %s", result.FormatPct(own.SelfPct), p.Measure.Label(), own.Frame)
	switch {
	case own.Function != top.Function && own.SelfPct < top.SelfPct:
		return fmt.Sprintf("%s of the %s is in %s. The heaviest of your own code is %s, with %s.",
			result.FormatPct(top.SelfPct), p.Measure.Label(), top.Frame, own.Frame, result.FormatPct(own.SelfPct))
	case own.Function != top.Function || own.SelfPct > top.SelfPct+1:
		gist += " and the libraries that it calls"
		part := func(h result.Hotspot) bool {
			return h.Function == own.Function || !h.Own && cmp.Or(h.Caller, &result.Frame{}).Function == own.Function
		}
		if i := slices.IndexFunc(p.Hotspots, part); i >= 0 && !p.Hotspots[i].Own {
			gist += ", above all " + p.Hotspots[i].Name()
		}
	}
	if own.Caller != nil && own.CallerPct < 99 {
		return fmt.Sprintf("%s. %s of that is called from %s, and the rest from elsewhere.", gist, result.FormatPct(own.CallerPct), own.Caller)
	} else if own.Caller != nil {
		return gist + ". It is called from " + own.Caller.String() + "."
	}
	return gist + "."
}
