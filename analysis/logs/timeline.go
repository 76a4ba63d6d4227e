package logs

import (
	"math"
	"slices"
	"sort"

	"perflab/analysis/result"
)

// timeline is the cells of time in which anything was logged, before the window and during it.
type timeline struct {
	starts []Instant
	// time and traffic are running sums over the cells: of their lengths, and of their records.
	time, traffic []float64
	// window is the first cell of the window.
	window int
}

func newTimeline(all *history) *timeline {
	t := &timeline{time: []float64{0}, traffic: []float64{0}}
	var widths []Instant
	for _, s := range []*series{&all.before, &all.during} {
		t.window = len(t.starts)
		for _, b := range s.bins {
			if s.start(b).dated() || !s.last.dated() { // lines that lead a dated log have no place in it
				t.starts, widths = append(t.starts, max(s.start(b), s.first)), append(widths, 1<<s.shift)
				t.traffic = append(t.traffic, t.traffic[len(t.traffic)-1]+float64(b.count))
			}
		}
	}
	n := len(t.starts)
	if n == 0 {
		return t
	}
	// A silence counts, but one before a stray date must not outweigh all the rest.
	longest := t.starts[n-1-n/10] - t.starts[n/10]
	for i, start := range t.starts {
		length := max(widths[i], longest/Instant(n))
		if i+1 < n && (t.starts[i+1]-start <= longest || t.traffic[n]-t.traffic[i+1] > t.traffic[n]/100) {
			length = min(t.starts[i+1]-start, max(longest, length))
		}
		t.time = append(t.time, t.time[i]+float64(max(length, 1)))
	}
	return t
}

func (t *timeline) cells() int { return len(t.starts) }

func (t *timeline) cellAt(at Instant) int {
	return max(sort.Search(len(t.starts), func(i int) bool { return t.starts[i] > at })-1, 0)
}

// sums is the running sum of a history's records over the cells.
func (t *timeline) sums(h *history) []float64 {
	sums := make([]float64, t.cells()+1)
	for _, s := range []*series{&h.before, &h.during} {
		for _, b := range s.bins {
			sums[t.cellAt(max(s.start(b), s.first))+1] += float64(b.count)
		}
	}
	for i := range t.cells() {
		sums[i+1] += sums[i]
	}
	return sums
}

// spell is the stretch of cells, from and before to, in which some records stand out most.
type spell struct {
	from, to int
	count    float64
	// strength is the log of how much likelier the records are with the spell than without.
	strength float64
	trend    result.Trend
	onset    Instant
	// factor is by how much the rate has risen in a surge.
	factor float64
}

// convincing is the strength that chance hardly ever reaches, although every stretch is tried.
const convincing = 8

// spellOf compares each stretch with all the rest, both by the clock and by the amount of logging.
// By the clock alone, more traffic would make every steady error surge. By the amount alone, less traffic would.
func (t *timeline) spellOf(h *history) spell {
	sums := t.sums(h)
	var busy []int
	for i := range t.cells() {
		if sums[i+1] > sums[i] {
			busy = append(busy, i)
		}
	}
	var best spell
	if len(busy) == 0 {
		return best
	}
	all := sums[t.cells()]
	for i, from := range busy {
		for _, last := range busy[i:] {
			if last < t.window {
				continue
			}
			count := sums[last+1] - sums[from]
			strength := excess(count, all, share(t.time, from, last+1))
			if strength > best.strength {
				if strength = min(strength, excess(count, all, share(t.traffic, from, last+1))); strength > best.strength {
					best = spell{from: from, to: last + 1, count: count, strength: strength}
				}
			}
		}
	}
	if best.count > 0 {
		t.judge(&best, h, sums)
	}
	return best
}

func share(sums []float64, from, to int) float64 { return (sums[to] - sums[from]) / sums[len(sums)-1] }

// excess is the log likelihood ratio of count out of all, in a stretch that should hold its share.
func excess(count, all, share float64) float64 {
	if count <= all*share || share <= 0 {
		return 0
	}
	strength := count * math.Log(count/(all*share))
	if rest := all - count; rest > 0 {
		strength += rest * math.Log(rest/(all*(1-share)))
	}
	return strength
}

// judge gives a spell its onset, and a trend unless its like has been seen all along.
func (t *timeline) judge(s *spell, h *history, sums []float64) {
	const leastRise = 3
	all, length := sums[t.cells()], t.time[s.to]-t.time[s.from]
	_, first := h.opening()
	// The first few of an incident may come thinly, just ahead of the rest.
	if earlier := sums[s.from]; earlier == 0 || earlier <= 0.1*all && t.time[s.from]-t.time[t.cellAt(first)] <= 0.2*t.time[s.from] {
		s.from, s.count, s.onset, s.trend = t.cellAt(first), s.count+earlier, first, result.TrendNew
		// It is new only if there was time enough before in which it would have shown.
		if calm := t.time[s.from]; s.count*calm < min(s.count/2, leastRise)*(t.time[s.to]-calm) {
			s.trend = ""
		}
		return
	}
	s.onset = t.starts[s.from]
	s.factor = s.count / length / (sums[s.from] / t.time[s.from])
	inTraffic := s.count / (t.traffic[s.to] - t.traffic[s.from]) / (sums[s.from] / t.traffic[s.from])
	if s.factor >= leastRise && inTraffic >= leastRise/2.0 && t.echoes(s, sums) < 2 {
		s.trend = result.TrendSurged
	}
}

// echoes counts the other stretches of the same length that had at least half as much, as a periodic job leaves.
func (t *timeline) echoes(s *spell, sums []float64) (n int) {
	length := t.time[s.to] - t.time[s.from]
	for _, side := range [][2]int{{0, s.from}, {s.to, t.cells()}} {
		for from := side[0]; from < side[1]; from++ {
			to, _ := slices.BinarySearch(t.time, t.time[from]+length)
			if to = min(to+1, side[1]); 2*(sums[to]-sums[from]) >= s.count {
				n, from = n+1, to
			}
		}
	}
	return n
}

// overlap is the share of their time that two spells have in common.
func (t *timeline) overlap(a, b spell) float64 {
	common := t.time[min(a.to, b.to)] - t.time[max(a.from, b.from)]
	return max(common, 0) / max(t.time[max(a.to, b.to)]-t.time[min(a.from, b.from)], 1)
}

// rise is the rate of some records in the window over their rate before, by the clock.
func (t *timeline) rise(h *history, s Selection) float64 {
	if h.before.total == 0 {
		return math.Inf(1)
	}
	return float64(h.during.total) / float64(s.Until-s.From) / (float64(h.before.total) / float64(max(s.From-t.starts[0], 1)))
}
