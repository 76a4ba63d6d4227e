package hprof

import (
	"cmp"
	"slices"

	"perflab/analysis/result"
)

// A suspect keeps alive a tenth of the reachable heap, and at least 2 MB: the
// JDK's own tables stay under that in a small program.
const (
	leastShare  = 10
	leastBytes  = 2_000_000
	maxSuspects = 5
	// manyFold is how many objects a holder must have for them to count as piling up.
	manyFold = 10
)

// suspect is a group in which objects pile up.
type suspect struct {
	*group
	// named is the group whose field names it: itself or an ancestor.
	named *group
	// runnerUp is set where the same bytes pile up more in another group.
	runnerUp bool
	// sharers also refer to much of it.
	sharers []*group
}

// search looks for suspects in a tree of groups.
type search struct {
	*heap
	groups    []*group
	threshold int64
}

func (h *heap) leaks(total, least int64) ([]result.Leak, error) {
	s := &search{heap: h, threshold: max(total/leastShare, least)}
	var suspects []suspect
	for round := range maxSuspects {
		var err error
		if s.groups, err = h.groupObjects(); err != nil {
			return nil, err
		}
		suspects = s.suspects()
		if round == 0 && s.joinEnds() {
			continue
		}
		scattered := s.scatteredField(suspects)
		if scattered == labelNone || round == maxSuspects-1 {
			break
		}
		h.labels.all[scattered].top = true
	}
	suspects, err := s.share(suspects)
	if err != nil {
		return nil, err
	}
	leaks := []result.Leak{}
	for _, x := range suspects {
		leaks = append(leaks, s.describe(x, suspects, total))
	}
	return leaks, h.in.ctx.Err()
}

// suspects follows each heavy branch to its end, and picks the accumulation points on it.
func (s *search) suspects() []suspect {
	rest := make([]int64, len(s.groups)) // a group's weight without its heavy children
	for _, g := range s.groups[1:] {
		if g.weight >= s.threshold {
			rest[g.id] += g.weight
			rest[g.parent] -= g.weight
		}
	}
	var all []suspect
	for _, g := range s.groups[1:] {
		if g.weight >= s.threshold && (rest[g.id] >= s.threshold || rest[g.id] == g.weight) {
			all = append(all, s.accumulations(g)...)
		}
	}
	// What weighs much only because a suspect lies within it comes after that.
	for i, outer := range all {
		all[i].runnerUp = outer.runnerUp || slices.ContainsFunc(all, func(inner suspect) bool {
			return !inner.runnerUp && inner.named != outer.named && s.within(inner.group, outer.group) && inner.weight > outer.weight/3*2 &&
				s.fold(inner.group) > s.fold(outer.group)
		})
	}
	slices.SortStableFunc(all, func(a, b suspect) int {
		switch {
		case a.runnerUp == b.runnerUp:
			return cmp.Compare(b.weight, a.weight)
		case a.runnerUp:
			return 1
		default:
			return -1
		}
	})
	var kept []suspect
	for _, x := range all {
		if len(kept) < maxSuspects && !slices.ContainsFunc(kept, func(k suspect) bool { return k.named == x.named }) {
			kept = append(kept, x)
		}
	}
	return kept
}

// accumulations gives the group on the way to end where the number of objects
// multiplies most, and as runners-up the others where it multiplies many times.
func (s *search) accumulations(end *group) []suspect {
	best, most := end, 2.0
	var found []suspect
	below := s.contents(end)
	for g := end; g.id != 0; g = s.groups[g.parent] {
		// A registry of 500 objects has not piled up 500 of these if only one leads here.
		here := min(s.spread(g), below)
		fold := below / here
		if fold >= most {
			best, most = g, fold
		}
		if fold >= manyFold {
			found = append(found, suspect{group: g, named: s.namer(g), runnerUp: true})
		}
		below = here
	}
	return append(found, suspect{group: best, named: s.namer(best)})
}

// spread is how many members of a group matter: one, if one has all the weight.
func (s *search) spread(g *group) float64 {
	return max(1, float64(g.retained)/float64(max(1, inBytes(s.retained[g.largest]))))
}

// contents is how many objects that matter the members of a group hold together.
func (s *search) contents(g *group) float64 {
	count := s.spread(g) + float64(g.links)
	if g.heaviest != 0 {
		count = max(count, s.spread(s.groups[g.heaviest]))
	}
	return count
}

func (s *search) fold(g *group) float64 { return s.contents(g) / s.spread(g) }

// namer picks the step that a programmer would look up: the thread-local, or
// the last field of their own code, or failing that the best that there is.
func (s *search) namer(g *group) *group {
	rank := func(g *group) int {
		switch x := s.labels.all[g.via]; {
		case x.kind == kindThreadLocal && x.origin == fromUser:
			return 2*int(fromUser) + 1
		case x.kind == kindLocal:
			return 2*int(max(x.origin, fromJDK)) - 1
		case x.kind == kindRoot:
			return 2*int(fromCollection) + 1
		case x.origin == fromJDK && x.top:
			return 2*int(fromJDK) + 1
		default:
			return 2 * int(x.origin)
		}
	}
	best := g
	for ; g.id != 0; g = s.groups[g.parent] {
		if rank(g) > rank(best) {
			best = g
		}
	}
	return best
}

// within reports whether inner is outer or below it.
func (s *search) within(inner, outer *group) bool {
	for inner.depth > outer.depth {
		inner = s.groups[inner.parent]
	}
	return inner == outer
}

// scatteredField finds a field of the user's that is light on each of many paths but heavy in sum.
func (s *search) scatteredField(suspects []suspect) labelID {
	explained := make([]bool, len(s.groups))
	for _, x := range suspects {
		explained[x.id] = true
	}
	sums := make([]int64, len(s.labels.all))
	best := labelNone
	for _, g := range s.groups[1:] {
		explained[g.id] = explained[g.id] || explained[g.parent]
		if x := s.labels.all[g.via]; explained[g.id] || g.weight >= s.threshold || x.origin != fromUser || x.kind != kindField {
			continue
		}
		if sums[g.via] += g.weight; sums[g.via] >= s.threshold && sums[g.via] > sums[best] {
			best = g.via
		}
	}
	return best
}
