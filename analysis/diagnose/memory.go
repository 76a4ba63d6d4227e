package diagnose

import (
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// collects says how allocation shows, if it takes a large part of the CPU at a busy load.
// It reads a later load where there is one, since a JIT shares some of the collector's threads.
func (e *evidence) collects(l *level) string {
	const largeShare, fastAllocation, churn, beside = 0.15, 300e6, 10, 1.2
	if e.last != nil && e.last.Tally.Sent >= 20 {
		l = e.last
	}
	effort, cpu := l.Effort, l.Usage.CPU
	if effort.Watched <= 0 || cpu <= 0 {
		return ""
	}
	requests := float64(max(l.Tally.Sent, 1))
	switch {
	case float64(effort.Collecting) >= largeShare*float64(cpu):
		return "the garbage collector's threads use " + share(int64(min(effort.Collecting, cpu)), int64(cpu)) + " of its CPU"
	case float64(effort.Paused) >= largeShare/1.5*float64(effort.Watched):
		return "the garbage collector stops it for " + share(int64(effort.Paused), int64(effort.Watched)) + " of the time"
	case float64(effort.Allocated) >= fastAllocation*cpu.Seconds():
		return "each request allocates " + result.FormatBytes(float64(effort.Allocated)/requests)
	case effort.Allocated > 0 || e.runtime() == result.JVM || e.runtime() == "":
		return "" // the runtime's own figures have spoken, or it may have no collector
	// Without the runtime's word, two signs remain.
	case float64(effort.PageFaults) >= churn*millis(cpu) && e.runtime() != result.Python && !e.has(result.CauseMemoryGrowth):
		return fmt.Sprintf("each request takes %s of fresh memory from the system and gives it back", result.FormatBytes(4096*float64(effort.PageFaults)/requests))
	case e.runtime() == result.Go && l.users() == 1 && l.Usage.Cores() >= beside:
		return fmt.Sprintf("one user keeps %.2f cores busy, as when Go's collector runs beside each request", l.Usage.Cores())
	default:
		return ""
	}
}

// floors gives the least memory in each of n stretches that hold equally many
// requests. Garbage comes and goes above that floor, and only a leak lifts it.
func floors(intervals []result.Interval, n int, memory func(result.Usage) int64) (least []float64, requests int64) {
	for _, i := range intervals {
		requests += i.Sent
	}
	least = make([]float64, n)
	var sent int64
	for _, i := range intervals {
		part := min(int(int64(n)*sent/max(requests, 1)), n-1)
		if bytes := float64(memory(i.Usage)); bytes > 0 && (least[part] == 0 || bytes < least[part]) {
			least[part] = bytes
		}
		sent += i.Sent
	}
	return least, requests
}

// rising gives the growth over floors that rise all the way, and zero for any that level off, as a heap that warms up does.
func rising(floors []float64) float64 {
	n := len(floors) - 1
	growth := floors[n] - floors[0]
	for i := range n {
		if slices.Min(floors) == 0 || floors[i+1]-floors[i] < growth/float64(n)/3 {
			return 0
		}
	}
	return growth
}

// memoryGrowth finds memory that rises with the requests, and does not level off.
func memoryGrowth(e *evidence) *result.Finding {
	const leastGrowth, leastLate, vast, leastEach = 24e6, 4e6, 200e6, 100
	if e.server.Opaque() || e.steady == nil || e.steady.Measured.Seconds() < 5 {
		return nil
	}
	resident, heap := func(u result.Usage) int64 { return u.Memory }, func(u result.Usage) int64 { return u.Heap }
	f := &result.Finding{Cause: result.CauseMemoryGrowth, Severity: result.High, Confidence: result.High}
	var from, to, each float64
	// A JVM touches its young generation page by page, which looks just like a leak. What outlives collections does not.
	if e.total.Usage.Heap > 0 || e.runtime() == result.JVM {
		kept, requests := floors(e.history, 5, heap)
		var highest int64
		for _, i := range e.history {
			highest = max(highest, i.Usage.Heap)
		}
		from, to = kept[1], float64(e.total.Usage.Heap)
		each = (to - from) / (0.8 * float64(requests))
		if givenBack := float64(highest) > 1.3*to; givenBack || !slices.IsSorted(kept[1:]) || to-from < leastGrowth || to < 1.4*from || to-kept[3] < (to-from)/8 {
			return nil
		}
		f.Evidence = []string{fmt.Sprintf("the heap that outlives collections grew from %s to %s", result.FormatBytes(from), result.FormatBytes(to))}
	} else {
		// More users take more memory too, so the growth has to go on under the steady load.
		late, requests := floors(e.timeline[len(e.timeline)/5:], 3, resident)
		growth := rising(late)
		from, to, each = float64(e.history[0].Usage.Memory), float64(e.total.Usage.Memory), growth/(float64(requests)*2/3)
		steadily := growth >= max(leastLate, 0.04*late[0]) && to-from >= leastGrowth
		if young := e.runtime() == result.Node || e.runtime() == result.DotNet; young {
			steadily = steadily && to-from >= 2*leastGrowth // their young generations grow that much by themselves
		}
		// A heap that doubles rests in between, so growth on a large scale is judged over the whole test.
		if whole, all := floors(e.history, 4, resident); !steadily && rising(whole) >= vast && to >= whole[3] {
			steadily, each = true, rising(whole)/(0.75*float64(all))
		}
		if !steadily {
			return nil
		}
		f.Evidence = []string{fmt.Sprintf("resident memory grew from %s to %s, and did not level off", result.FormatBytes(from), result.FormatBytes(to))}
		if e.runtime() == result.DotNet || e.runtime() == result.Node || e.runtime() == result.Go {
			f.Confidence = result.Medium
		}
	}
	if each < leastEach {
		return nil
	}
	if e.kind != result.KindDiagnosis {
		f.Severity, f.Confidence = result.Medium, result.Low
		f.Evidence = append(f.Evidence, "a heap that is still warming up can look the same in a short test")
	}
	f.Summary = fmt.Sprintf("Memory grows by about %s for each request, and is not given back.", result.FormatBytes(each))
	f.Advice = e.advise("Look for what keeps a part of each request: a cache or map without a bound, a list that is only added to, listeners that are never removed.", advice{
		result.JVM:    "A heap dump names the field that holds it: give its pid and --heap to `perflab profile TARGET`, which pauses it.",
		result.Node:   "Compare two heap snapshots, taken with --heapsnapshot-signal.",
		result.DotNet: "Compare two dumps from dotnet-gcdump.",
		result.Go:     "Count the goroutines too.",
		result.Python: "Compare two tracemalloc snapshots.",
	})
	f.Gain = fmt.Sprintf("it stops taking %s an hour at %s", result.FormatBytes(each*e.steady.rps*3600), perSecond(e.steady.rps))
	return f
}
