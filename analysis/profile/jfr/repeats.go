package jfr

import (
	"cmp"
	"slices"
)

// The mark of N+1 is a query, and then a statement or a short cycle of them that the same thread runs for each row.

const (
	fewestRepeats = 5
	longestCycle  = 3
	// mostThreads are followed at once. A program with virtual threads has one for each request.
	mostThreads = 1 << 16
	// mostDepth is how many calls of two stacks are compared.
	mostDepth = 2048
)

type execution struct {
	query        *query
	node         int32
	thread, time int64
}

// repeats finds the runs in each thread's statements.
type repeats struct {
	own *ownCode
	// pending are those of the present chunk, which does not hold them in order of time.
	pending []execution
	threads map[int64]*sequence
}

// sequence is the state of one thread. Its latest execution is recent[0], and cycles[i] follows cycles of i+1 statements.
type sequence struct {
	recent [longestCycle + 1]execution
	cycles [longestCycle]cycle
}

type cycle struct {
	after   execution
	matches int
}

func (r *repeats) endChunk() {
	slices.SortFunc(r.pending, func(a, b execution) int { return cmp.Compare(a.time, b.time) })
	for _, e := range r.pending {
		s := r.threads[e.thread]
		if s == nil {
			if len(r.threads) >= mostThreads {
				r.finish()
			}
			s = &sequence{}
			r.threads[e.thread] = s
		}
		r.advance(s, e)
	}
	r.pending = r.pending[:0]
}

func (r *repeats) finish() {
	for _, s := range r.threads {
		r.advance(s, execution{})
	}
	clear(r.threads)
}

func (r *repeats) advance(s *sequence, e execution) {
	for i := range s.cycles {
		c := &s.cycles[i]
		if e.query == nil || e.query != s.recent[i].query {
			r.credit(*c, s.recent[:i+1])
			*c = cycle{}
		} else if c.matches++; c.matches == 1 {
			c.after = s.recent[i+1]
		}
	}
	copy(s.recent[1:], s.recent[:])
	s.recent[0] = e
}

// credit notes a run that has ended with each of its members.
func (r *repeats) credit(c cycle, members []execution) {
	times := int64(c.matches/len(members) + 1)
	if times < fewestRepeats || c.after.query == nil {
		return
	}
	for i, m := range members {
		if m.query == c.after.query || slices.ContainsFunc(members[:i], func(e execution) bool { return e.query == m.query }) {
			return
		}
	}
	for _, m := range members {
		if r.related(c.after.node, m.node) {
			m.query.runs[c.after.query] = append(m.query.runs[c.after.query], times)
		}
	}
}

// related is false for stacks that part in a library and go on into different code of the user's. Those are two
// requests that a server happened to give to one thread.
func (r *repeats) related(a, b int32) bool {
	tree := r.own.tree
	ownA, ownB := r.own.innermost(a), r.own.innermost(b)
	belowA, belowB := a, b
	for steps := 0; a != b && steps < mostDepth; steps++ { // a node comes after its parent
		if a > b {
			belowA, a = a, tree.Nodes[a].Parent
		} else {
			belowB, b = b, tree.Nodes[b].Parent
		}
	}
	shared := r.own.innermost(a)
	if a == 0 || shared == a || ownA == shared || ownB == shared {
		return true
	}
	// Two lines of one function are two nodes.
	function := func(node int32) string { return tree.Frames[tree.Nodes[node].Frame].Function }
	return r.own.innermost(belowA) == belowA && function(belowA) == function(belowB)
}

// repetition gives the median length of the runs of q, and the query that they follow, if most executions of that query
// start one and they make a good share of those of q.
func (q *query) repetition() (times int64, after string) {
	var most int64
	for first, runs := range q.runs {
		var sum int64
		for _, n := range runs {
			sum += n
		}
		typical := 2*int64(len(runs)) >= first.count && 5*sum >= q.count && startsWith(first.text, readingVerbs)
		if typical && q.text != otherQueries && (sum > most || sum == most && first.text < after) {
			slices.Sort(runs)
			most, times, after = sum, runs[len(runs)/2], first.text
		}
	}
	return times, after
}
