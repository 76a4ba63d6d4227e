package hprof

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomEdges mixes short steps, which make deep trees, with long ones, which make joins and cycles.
func randomEdges(random *rand.Rand) [][]node {
	n, degree := 2+random.IntN(60), 2+random.IntN(4)
	edges := make([][]node, n)
	for v := range edges {
		if v+1 < n && random.IntN(8) > 0 {
			edges[v] = append(edges[v], node(v+1))
		}
		for range random.IntN(degree) {
			edges[v] = append(edges[v], node(1+random.IntN(n-1)))
		}
		random.Shuffle(len(edges[v]), func(i, j int) { edges[v][i], edges[v][j] = edges[v][j], edges[v][i] })
	}
	return edges
}

func graphOf(edges [][]node) *graph {
	g := newGraph(len(edges), 0)
	for v, targets := range edges {
		start := len(g.edges)
		g.edges = append(g.edges, targets...)
		g.close(node(v), start)
	}
	return g
}

func reachableWithout(edges [][]node, removed node) []bool {
	seen := make([]bool, len(edges))
	var visit func(v node)
	visit = func(v node) {
		if v != removed && !seen[v] {
			seen[v] = true
			for _, w := range edges[v] {
				visit(w)
			}
		}
	}
	visit(0)
	return seen
}

func TestANodeDominatesWhatItsRemovalCutsOff(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		edges := randomEdges(rand.New(rand.NewPCG(seed, 1)))
		tree, err := graphOf(edges).dominators(t.Context(), make([]int32, len(edges)))
		if err != nil {
			t.Fatal(err)
		}
		live := reachableWithout(edges, none)
		for v := range node(len(edges)) {
			if live[v] != (tree.number[v] != none) {
				t.Fatalf("seed %d: node %d has the number %d, and reachable is %t", seed, v, tree.number[v], live[v])
			}
			left := reachableWithout(edges, v)
			for w, up := range tree.number {
				if !live[v] || !live[w] {
					continue
				}
				for up > tree.number[v] {
					up = tree.parent[up]
				}
				if dominates := up == tree.number[v]; dominates == left[w] {
					t.Fatalf("seed %d: that %d dominates %d is given as %t in %v", seed, v, w, dominates, edges)
				}
			}
		}
	}
}

func TestAnObjectRetainsWhatItsRemovalFrees(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		edges := randomEdges(rand.New(rand.NewPCG(seed, 2)))
		b := newBuilder(8)
		class := b.class("[Ljava/lang/Object;", 0, nil)
		// An array may refer to a later one, so the addresses are settled first.
		address, size := make([]uint64, len(edges)), make([]int64, len(edges))
		plan := *b
		for v, targets := range edges {
			address[v] = plan.allocate(16 + 4*len(targets))
			size[v] = int64(plan.next - address[v])
		}
		for _, targets := range edges {
			var elements []uint64
			for _, w := range targets {
				elements = append(elements, address[w])
			}
			b.array(class, elements...)
		}
		b.entry(tagJNIGlobal, address[0], uint64(0))

		file := b.file()
		d := &dump{in: newCursor(t.Context(), bytes.NewReader(file), int64(len(file))), progress: func(float64) {}}
		if err := d.survey(maxObjects); err != nil {
			t.Fatal(err)
		}
		h, err := d.buildHeap()
		if err != nil {
			t.Fatal(err)
		}
		live := reachableWithout(edges, none)
		for v := range node(len(edges)) {
			var want int64
			for w, left := range reachableWithout(edges, v) {
				if live[w] && !left {
					want += size[w]
				}
			}
			if got := inBytes(h.retained[d.index.find(address[v])]); live[v] && got != want {
				t.Fatalf("seed %d: object %d retains %d bytes, want %d, in %v", seed, v, got, want, edges)
			}
		}
	}
}

// A quadratic method does not finish this.
func TestALongListThatAnArrayHoldsToo(t *testing.T) {
	t.Parallel()
	const n = 100_000
	edges := make([][]node, n)
	for v := node(1); v < n; v++ {
		edges[0] = append(edges[0], v)
		edges[v] = []node{min(v+1, n-1), max(v-1, 1)}
	}
	tree, err := graphOf(edges).dominators(t.Context(), make([]int32, n))
	if err != nil || len(tree.parent) != n || slices.Max(tree.parent) != 0 {
		t.Errorf("want the array to dominate every item: %d nodes, %v", len(tree.parent), err)
	}
}
