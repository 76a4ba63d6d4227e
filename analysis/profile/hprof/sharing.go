package hprof

import (
	"cmp"
	"maps"
	"slices"
)

// share is the last pass. It finds the other fields that refer to much of each
// suspect, and joins suspects that hold the same objects.
func (s *search) share(suspects []suspect) ([]suspect, error) {
	const leastPart, mostSharers = 4, 3
	if len(suspects) == 0 {
		return nil, nil
	}
	held, err := s.heldFromOutside(suspects)
	if err != nil {
		return nil, err
	}
	var kept []suspect
	for i, x := range suspects {
		if slices.ContainsFunc(kept, func(k suspect) bool { return slices.Contains(k.sharers, x.named) }) {
			continue
		}
		byField := map[*group]int64{}
		for id, bytes := range held[i] {
			if named := s.namer(s.groups[id]); named.via != x.named.via && !s.within(x.group, named) {
				byField[named] += bytes
			}
		}
		heaviestFirst := func(a, b *group) int { return cmp.Or(cmp.Compare(byField[b], byField[a]), cmp.Compare(a.id, b.id)) }
		for _, g := range slices.SortedFunc(maps.Keys(byField), heaviestFirst) {
			if byField[g] >= x.weight/leastPart && len(x.sharers) < mostSharers {
				x.sharers = append(x.sharers, g)
			}
		}
		kept = append(kept, x)
	}
	return kept, nil
}

// heldFromOutside gives, for each suspect, the bytes in it that each group outside it refers to.
func (s *search) heldFromOutside(suspects []suspect) ([]map[groupID]int64, error) {
	inside := make([]uint8, len(s.groups)) // a bit for each suspect
	held := make([]map[groupID]int64, len(suspects))
	for i, x := range suspects {
		inside[x.id] |= 1 << i
		held[i] = map[groupID]int64{}
	}
	for _, g := range s.groups[1:] {
		inside[g.id] |= inside[g.parent]
	}
	// A static field is a group of its own only if it is the first to reach its object.
	stand := map[labelID]groupID{}
	holder := func(from groupID, via labelID) groupID {
		if x := s.labels.all[via]; x.kind != kindStatic && x.origin != fromUser {
			return from
		}
		if _, ok := stand[via]; !ok {
			stand[via] = groupID(len(s.groups))
			s.groups = append(s.groups, &group{id: stand[via], via: via, depth: 1})
		}
		return stand[via]
	}
	// The shallow sizes have served, and give way to the last holder that each object is counted for.
	counted := s.shallow
	clear(counted)
	var source node
	var from groupID
	count := func(via labelID, id uint64) {
		v := s.index.find(id)
		if v == 0 || s.before[v] == none {
			return
		}
		entered := inside[s.group[v]] &^ inside[from]
		if entered == 0 || s.labels.all[via].late || s.before[v] == source && s.via[v] == via {
			return
		}
		by := holder(from, via)
		if counted[v] == by {
			return
		}
		counted[v] = by
		for i := range suspects {
			if entered&(1<<i) != 0 {
				held[i][by] += inBytes(s.retained[v])
			}
		}
	}
	return held, s.eachObject(func(v node, e *entry, k *class) {
		// A thread's own entry is how a thread-local is reached, and no second holder.
		if s.before[v] != none && !k.threadLocalEntry {
			source, from = v, s.group[v]
			s.eachReference(e, k, count)
		}
	})
}
