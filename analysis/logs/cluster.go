package logs

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// Keys have holes for the values that can be told by their looks. Names cannot:
// "alice" is a value and "paused" is not. They show in that many keys differ
// only in them. The outcome does not depend on the order of the records.

// group is the shapes of one pattern.
type group struct {
	// words start with the class.
	words   []string
	members []*shape
	widest  int
}

func (g *group) key() string { return strings.Join(g.words, " ") + " " }

// cluster takes shapes in the order of their keys.
func cluster(shapes []*shape) []*group {
	const mostRounds = 6
	groups := make([]*group, len(shapes))
	for i, s := range shapes {
		words := strings.Split(strings.TrimSuffix(s.key, " "), " ")
		groups[i] = &group{words: words, members: []*shape{s}, widest: max(s.widest, len(words))}
	}
	for range mostRounds {
		n := len(groups)
		if groups = mergeRare(mergeAtOneWord(groups)); len(groups) == n {
			break
		}
	}
	return groups
}

// gap is a group without one of its words.
type gap struct {
	// around is a hash of the words on either side.
	around    uint64
	group, at int32
}

func mergeAtOneWord(groups []*group) []*group {
	var gaps []gap
	var left, right []uint64
	for n, g := range groups {
		w := g.words
		left, right = slices.Grow(left[:0], len(w)+1)[:len(w)+1], slices.Grow(right[:0], len(w)+1)[:len(w)+1]
		left[0], right[len(w)] = 1, 2
		for i := range w {
			j := len(w) - 1 - i
			left[i+1], right[j] = mix(left[i], maphash.String(seed, w[i])), mix(right[j+1], maphash.String(seed, w[j]))
		}
		for i := 1; i < len(w); i++ {
			from, to := withHoles(w, i)
			gaps = append(gaps, gap{mix(left[from], right[to]*3), int32(n), int32(i)})
		}
	}
	slices.SortFunc(gaps, func(a, b gap) int {
		if a.around != b.around {
			return cmp.Compare(a.around, b.around)
		}
		return int(a.group - b.group)
	})
	var sets [][]gap
	for len(gaps) > 0 {
		n := 1
		for n < len(gaps) && gaps[n].around == gaps[0].around {
			n++
		}
		if n > 1 {
			sets = append(sets, gaps[:n])
		}
		gaps = gaps[n:]
	}
	slices.SortFunc(sets, func(a, b []gap) int { return cmp.Or(len(b)-len(a), int(a[0].group-b[0].group), int(a[0].at-b[0].at)) })

	changed := make([][]string, len(groups))
	for _, set := range sets {
		if set = slices.DeleteFunc(set, func(g gap) bool { return changed[g.group] != nil }); len(set) > 1 && isSlot(groups, set) {
			for _, g := range set {
				w := groups[g.group].words
				from, to := withHoles(w, int(g.at))
				changed[g.group] = slices.Concat(w[:from], []string{hole}, w[to:])
			}
		}
	}
	return regroup(groups, changed)
}

func mix(a, b uint64) uint64 {
	a = (a ^ b) * 0x9E3779B97F4A7C15
	return a ^ a>>29
}

// withHoles widens the place of a word by the holes beside it, which it would become one with.
func withHoles(words []string, at int) (from, to int) {
	if from, to = at, at+1; isHole(words[from-1]) {
		from--
	}
	if to < len(words) && isHole(words[to]) {
		to++
	}
	return from, to
}

// isSlot decides whether the words in which some groups differ are values.
func isSlot(groups []*group, set []gap) bool {
	var names, states, quoted, besideHole, constants int
	hasHole, first, assigned, named := false, true, false, false
	for _, g := range set {
		words := groups[g.group].words
		word := words[g.at]
		if isHole(word) {
			hasHole = true
			continue
		}
		from, to := withHoles(words, int(g.at))
		names, constants, first = names+1, constantsIn(words)-1, first && from == 1
		assigned, named = assigned || word[0] == assignedMark, word[0] != assignedMark && leadsName(words[g.at-1])
		if word[0] == quotedMark {
			quoted++
		} else if isState(word) {
			states++
		}
		if to-from > 1 {
			besideHole++
		}
	}
	switch {
	case groups[set[0].group].members[0].route:
		return names >= 20
	case constants == 0:
		return false
	case constants == 1 && !named && !assigned || 2*states > names:
		return names >= 12
	case quoted == names || named && constants >= 3:
		return true
	case first:
		return names >= 6 || hasHole && besideHole == 0 && constants >= 4
	case hasHole && (besideHole == 0 || named || assigned):
		return true
	default:
		return names >= 4
	}
}

func constantsIn(words []string) (n int) {
	for _, word := range words[1:] {
		if !isHole(word) {
			n++
		}
	}
	return n
}

// isState knows the words that say what has happened, which tell events apart.
func isState(word string) bool {
	return len(word) > 4 && hasAnySuffix(strings.ToLower(strings.TrimRight(word, ".!")), "ed", "ing")
}

func leadsName(word string) bool {
	switch strings.ToLower(word) {
	case "user", "username", "customer", "account", "tenant", "host", "table", "queue", "topic", "named":
		return true
	default:
		return false
	}
}

// mergeRare joins groups that differ in several words at once, none of which is in any other group.
func mergeRare(groups []*group) []*group {
	const fewest = 6
	uses := map[string]int{}
	for _, g := range groups {
		for _, word := range g.words {
			uses[word]++
		}
	}
	changed, keys, alike := make([][]string, len(groups)), make([]string, len(groups)), map[string]int{}
	for n, g := range groups {
		words := slices.Clone(g.words)
		for i := 1; i < len(words); i++ {
			if uses[words[i]] <= 1+len(groups)/1000 { // among very many, chance repeats a few
				words[i] = hole
			}
		}
		words = slices.CompactFunc(words, func(a, b string) bool { return isHole(a) && isHole(b) })
		if left := constantsIn(words); left >= 2 && 2*left >= constantsIn(g.words) && !g.members[0].route {
			changed[n], keys[n] = words, strings.Join(words, " ")
			alike[keys[n]]++
		}
	}
	for n, key := range keys {
		if alike[key] < fewest {
			changed[n] = nil
		}
	}
	return regroup(groups, changed)
}

// regroup gives groups their changed words, and joins those that are then the same.
func regroup(groups []*group, changed [][]string) []*group {
	if !slices.ContainsFunc(changed, func(words []string) bool { return words != nil }) {
		return groups
	}
	byKey := map[string]*group{}
	kept := groups[:0]
	for n, g := range groups {
		if changed[n] != nil {
			g.words = changed[n]
		}
		key := g.key()
		if known := byKey[key]; known != nil {
			known.members, known.widest = append(known.members, g.members...), max(known.widest, g.widest)
		} else {
			byKey[key], kept = g, append(kept, g)
		}
	}
	return kept
}
