package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/names"
	"perflab/analysis/result"
)

// match finds functions by part of their name, the best first: the whole name, then its last part, then any part.
func (t *Tree) match(name string) ([]int32, error) {
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	lower, bare := strings.ToLower(name), names.Bare(name)
	closeness := func(f int32) int {
		full := t.functions[f].Function
		before, ends := strings.CutSuffix(strings.ToLower(full), lower)
		switch {
		case full == name || t.functions[f].String() == name:
			return 4
		case ends && (before == "" || strings.ContainsAny(before[len(before)-1:], "./:$ ")):
			return 3
		case strings.Contains(strings.ToLower(full), lower):
			return 2
		case bare != "" && strings.Contains(names.Bare(full), bare):
			return 1
		default:
			return 0
		}
	}
	all := t.ranked(len(t.functions), func(f *function) int64 { return f.total })
	scores := make([]int, len(t.functions))
	for _, f := range all {
		scores[f] = closeness(f)
	}
	if found := slices.DeleteFunc(slices.Clone(all), func(f int32) bool { return scores[f] == 0 }); len(found) > 0 {
		slices.SortStableFunc(found, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
		return found, nil
	}
	problem := result.Errorf(result.CodeNotFound, "no function in the recording has %q in its name", result.Clip(name, 80))
	lastPart := func(f int32) []string {
		full := t.functions[f].Function
		return []string{full[strings.LastIndexAny(full, "./")+1:]}
	}
	for _, f := range names.Nearest(result.Clip(name, 80), all[:min(len(all), 2000)], lastPart, 5) {
		problem.Nearest = append(problem.Nearest, t.functions[f].Function)
	}
	problem.Message += "; the nearest are " + result.Join(problem.Nearest)
	return nil, problem.WithFix("Give --function one of those. A function that was never sampled, or that was inlined, is not in a recording.")
}

// Relatives fills in the callers and callees of the function that name matches best. Without a name it takes the hottest.
func (t *Tree) Relatives(p *result.Profile, name string, most int) error {
	found := t.ranked(1, func(f *function) int64 { return f.charged })
	if strings.TrimSpace(name) != "" || len(found) == 0 {
		var err error
		if found, err = t.match(name); err != nil {
			return err
		}
	}
	for _, other := range found[1:min(len(found), most)] {
		p.Others = append(p.Others, t.functions[other].Function)
	}
	subject := found[0]
	p.Subject = &t.hotspots(found[:1])[0]

	// Under recursion, a stack counts for the caller of the outermost call and for the callee of the innermost.
	callers, callees, owners := map[int32]int64{}, map[int32]int64{}, map[int32]int64{}
	inside, callee := make([]bool, len(t.Nodes)), make([]int32, len(t.Nodes))
	for n := int32(1); int(n) < len(t.Nodes); n++ {
		parent, here := t.Nodes[n].Parent, t.functionAt(n) == subject
		inside[n] = inside[parent] || here
		switch {
		case here && !inside[parent] && t.below[n] > 0:
			callers[t.Nodes[parent].Frame] += t.below[n]
			owners[t.Nodes[t.ownAbove[parent]].Frame] += t.below[n]
		case here:
		case t.functionAt(parent) == subject:
			callee[n] = n
		default:
			callee[n] = callee[parent]
		}
		if callee[n] != 0 && t.Self[n] > 0 {
			callees[t.Nodes[callee[n]].Frame] += t.Self[n]
		}
	}
	total := t.functions[subject].total
	p.Callers, p.Callees = t.shares(callers, total, most), t.shares(callees, total, most)
	if own := t.shares(owners, total, 1); len(own) > 0 {
		p.Subject.Caller = &own[0].Frame
	}
	p.Gist = callersGist(p)
	return nil
}

// shares adds frames up by function, and gives each at its heaviest line.
func (t *Tree) shares(frames map[int32]int64, total int64, most int) (shares []result.Share) {
	delete(frames, -1) // the root is no function
	sums, heaviest := map[int32]int64{}, map[int32]int32{}
	for _, frame := range slices.Backward(result.ByCount(frames)) {
		sums[t.ofFrame[frame]] += frames[frame]
		heaviest[t.ofFrame[frame]] = frame
	}
	for _, f := range result.ByCount(sums)[:min(len(sums), most)] {
		shares = append(shares, result.Share{Frame: t.Frames[heaviest[f]], Pct: pct(sums[f], total)})
	}
	return shares
}

func callersGist(p *result.Profile) string {
	s := p.Subject
	gist := fmt.Sprintf("%s has %s of the %s with its callees, and %s by itself.", s.Frame, result.FormatPct(s.TotalPct), p.Measure.Label(), result.FormatPct(s.SelfPct))
	if len(p.Callers) == 0 {
		return gist + " It has no caller in the recording."
	}
	gist += fmt.Sprintf(" %s of that is called from %s.", result.FormatPct(p.Callers[0].Pct), p.Callers[0].Frame)
	if s.Caller != nil && s.Caller.Function != p.Callers[0].Function {
		gist += " The nearest of your own code above it is " + s.Caller.String() + "."
	}
	return gist
}
