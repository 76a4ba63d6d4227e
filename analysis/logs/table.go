package logs

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

const (
	// roomyShapes is how many shapes a table takes before it merges those that differ in names.
	roomyShapes = 4000
	// Beyond that it takes only keys that come twice, up to mostShapes. The rest count as one.
	mostShapes = 6000
	otherText  = "(other messages)"
)

// table finds the shape of a key, in bounded memory even if every key is new.
type table struct {
	shapes map[string]*shape
	// merged lists the shapes that stand for many keys, by their first two words.
	merged map[string][]*shape
	// once remembers hashes of keys that were turned away. It is nil until merging frees too little.
	once []uint64
}

var seed = maphash.MakeSeed()

// find gives nil for a key that is new.
func (t *table) find(key []byte) *shape {
	if s := t.shapes[string(key)]; s != nil || t.merged == nil {
		return s
	}
	text := string(key)
	width := strings.Count(text, " ")
	for _, list := range [][]*shape{t.merged[opening(text)], t.merged[text[:classWidth]+hole]} {
		for _, s := range list {
			if width <= s.widest && fits(text, s.key) {
				return s
			}
		}
	}
	return nil
}

// opening is a key's class and first word.
func opening(key string) string {
	word, _, _ := strings.Cut(key[classWidth:], " ")
	return key[:classWidth+len(word)]
}

// admits reports whether there is room for a new key.
func (t *table) admits(key []byte) bool {
	if t.once == nil {
		return true
	}
	hash := maphash.Bytes(seed, key)
	slot := &t.once[hash%uint64(len(t.once))]
	seen := *slot == hash
	*slot = hash
	return seen && len(t.shapes) < mostShapes
}

func (t *table) put(s *shape) {
	if t.shapes == nil {
		t.shapes = map[string]*shape{}
	}
	if known := t.shapes[s.key]; known != nil {
		known.absorb(s)
		return
	}
	t.shapes[s.key] = s
	t.list(s)
}

func (t *table) list(s *shape) {
	const longestList = 64
	if s.widest == 0 {
		return
	}
	if t.merged == nil {
		t.merged = map[string][]*shape{}
	}
	if list := t.merged[opening(s.key)]; len(list) < longestList {
		t.merged[opening(s.key)] = append(list, s)
	}
}

// makeRoom merges the shapes of each pattern, once the table has filled up.
func (t *table) makeRoom() {
	if t.once != nil || len(t.shapes) < roomyShapes {
		return
	}
	groups := cluster(t.sorted())
	t.shapes, t.merged = map[string]*shape{}, nil
	for _, g := range groups {
		s := g.members[0]
		for _, other := range g.members[1:] {
			s.absorb(other)
		}
		if len(g.members) > 1 {
			s.key, s.widest = g.key(), g.widest
		}
		t.put(s)
	}
	if len(t.shapes) > roomyShapes*3/4 {
		t.once = make([]uint64, 1<<16)
	}
}

func (t *table) sorted() []*shape {
	return slices.SortedFunc(maps.Values(t.shapes), func(a, b *shape) int { return strings.Compare(a.key, b.key) })
}
