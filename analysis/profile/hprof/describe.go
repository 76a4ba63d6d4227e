package hprof

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/result"
)

func (s *search) describe(x suspect, all []suspect, total int64) result.Leak {
	name := s.labels.all[x.named.via]
	leak := result.Leak{Field: name.name, Holder: s.classAt(x.largest).name, Path: s.path(x.largest)}
	leak.Class, leak.Count = s.mostHeld(x.group)

	// Where others hold it too, the dominator tree credits it to none of them.
	var caveat string
	leak.Retained = min(x.retained, x.weight)
	if end := s.otherEnd(x.group); end != "" && len(x.sharers) == 0 {
		leak.Retained = x.weight
		caveat = " Its other end is " + end + ", which must let go too."
	} else if len(x.sharers) > 0 {
		leak.Retained = x.weight
		var others []string
		for _, g := range x.sharers {
			others = append(others, s.labels.all[g.via].name)
			leak.Retained += min(g.weight, x.weight)
		}
		leak.Retained = min(leak.Retained, total)
		caveat = " It shares them with " + strings.Join(others, " and ") + ": the size is an estimate for all together, and is freed only when all let go."
	} else if leak.Retained < x.weight/2 {
		caveat = " It retains only " + result.FormatBytes(float64(leak.Retained)) + " alone, as the rest has more than one holder."
		leak.Retained = x.weight
	}
	leak.RetainedPct = result.Round(100 * float64(leak.Retained) / float64(total))

	subject := name.name
	switch name.kind {
	case kindThreadLocal:
		subject = "The thread-local " + subject
	case kindLocal, kindRoot:
		subject = strings.ToUpper(subject[:1]) + subject[1:]
	}
	holders := "one " + leak.Holder
	if x.members > 1 {
		holders = result.Plural(int64(x.members), "instance") + " of " + leak.Holder
	}
	if x.chained() && leak.Class == leak.Holder {
		holders = result.Plural(int64(max(1, x.members)), "chain")
	}
	if name.kind == kindThreadLocal {
		unit := "thread"
		if name.origin == fromNowhere {
			subject, unit = "A thread-local that no field refers to", "value"
		}
		holders += ", over " + result.Plural(int64(x.named.members), unit)
	}
	if leak.Count > 0 {
		holders = fmt.Sprintf("%s of %s in %s", result.Plural(leak.Count, "object"), leak.Class, holders)
	}
	if own := s.ownContents(x.group); own != "" && leak.Count > 0 && originOf(leak.Class) != fromUser {
		caveat = " They hold " + own + "." + caveat
	}
	leak.Summary = fmt.Sprintf("%s keeps %s alive (%s of the heap): %s.%s", subject,
		result.FormatBytes(float64(leak.Retained)), result.FormatPct(leak.RetainedPct), holders, caveat)
	for _, other := range all {
		if other.group != x.group && s.within(x.group, other.group) {
			leak.Summary += " This is part of what " + s.labels.all[other.named.via].name + " keeps."
			break
		}
	}
	return leak
}

// mostHeld gives the class that takes most among what a group's members hold, and how many of it they hold.
func (s *search) mostHeld(g *group) (string, int64) {
	if g.chained() && (g.heaviest == 0 || s.groups[g.heaviest].members <= g.links+g.members) {
		return s.classAt(g.largest).name, int64(g.links) + int64(g.members)
	}
	if g.heaviest == 0 {
		return "", 0
	}
	via := s.groups[g.heaviest].via
	tallies := make([]result.HeapClass, len(s.classes))
	for v, id := range s.group {
		if id == g.heaviest && s.via[v] == via && s.group[s.before[v]] == g.id {
			tallies[s.class[v]].Objects++
			tallies[s.class[v]].Bytes += inBytes(s.retained[v])
		}
	}
	best := 0
	for i, t := range tallies {
		if t.Bytes > tallies[best].Bytes {
			best = i
		}
	}
	var count int64
	for i, t := range tallies {
		if s.classes[i].name == s.classes[best].name {
			count += t.Objects
		}
	}
	return s.classes[best].name, count
}

// ownContents gives the first class of the user's in the bulk of a group, which
// tells more than the wrapper around it, such as a FutureTask.
func (s *search) ownContents(g *group) string {
	for inner := s.groups[g.heaviest]; inner.id != 0 && inner.weight >= g.weight/leastShare; inner = s.groups[inner.heaviest] {
		if k := s.classAt(inner.largest); originOf(k.name) == fromUser && !k.array {
			return k.name
		}
	}
	return ""
}

// path writes the way from a root to an object, with repeats folded.
func (h *heap) path(end node) []string {
	const longest, head = 12, 4
	type run struct {
		via   labelID
		last  node
		times int64
	}
	// The runs go from the object to the root. Those in the middle are dropped as they come.
	var runs []run
	var dropped int64
	for v := end; v != 0; v = h.before[v] {
		if n := len(runs); n > 0 && runs[n-1].via == h.via[v] {
			runs[n-1].times++
			continue
		}
		if runs = append(runs, run{h.via[v], v, 1}); len(runs) >= longest {
			dropped += runs[longest-1-head].times
			runs = slices.Delete(runs, longest-1-head, longest-head)
		}
	}
	var steps []string
	for i, r := range slices.Backward(runs) {
		if dropped > 0 && i == longest-2-head {
			steps = append(steps, "… "+result.Plural(dropped, "more step"))
		}
		step := h.step(r.via, r.last)
		if r.times > 1 {
			step += " (" + result.Plural(r.times, "time") + ")"
		}
		steps = append(steps, step)
	}
	return steps
}

func (h *heap) step(via labelID, to node) string {
	x, target := h.labels.all[via], h.classAt(to).name
	if h.classAt(to) == h.mirror {
		if i := slices.IndexFunc(h.classes, func(k *class) bool { return h.index.find(k.id) == to }); i >= 0 {
			target = "class " + h.classes[i].name
		}
	}
	switch x.kind {
	case kindRoot, kindLocal:
		return "GC root: " + x.name + " → " + target
	case kindStatic:
		return "static " + x.name + " → " + target
	case kindThreadLocal:
		return "value of the thread-local " + x.name + " → " + target
	default:
		return x.name + " → " + target
	}
}

// fit keeps a report under 6 kB of JSON. It gives up the middle of the longest
// paths first, then the ends of long names, then the last suspects.
func fit(report *result.HeapDump) {
	const budget, shortestPath, longestName = 5900, 4, 90
	fits := func() bool {
		text, err := json.Marshal(report)
		return err == nil && len(text) <= budget
	}
	for limit := 11; limit >= shortestPath && !fits(); limit-- {
		for i, leak := range report.Leaks {
			if extra := len(leak.Path) - limit; extra > 0 && (i > 0 || limit >= 2*shortestPath) {
				report.Leaks[i].Path = slices.Replace(leak.Path, 1, extra+2, "…")
			}
		}
	}
	if !fits() {
		for i, k := range report.Classes {
			report.Classes[i].Class = result.Clip(k.Class, longestName)
		}
	}
	for len(report.Leaks) > 1 && !fits() {
		report.Leaks = report.Leaks[:len(report.Leaks)-1]
	}
	if len(report.Leaks) > 0 && !fits() {
		leak := &report.Leaks[0]
		leak.Summary = result.Clip(leak.Summary, 4*longestName)
		for i, step := range leak.Path {
			leak.Path[i] = result.Clip(step, longestName)
		}
	}
	for len(report.Classes) > 0 && !fits() {
		report.Classes = report.Classes[:len(report.Classes)-1]
	}
}
