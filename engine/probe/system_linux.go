package probe

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// threadsOf lists them in the order of their ids, which is nearly always that of their starts.
func threadsOf(pid int32) (threads []thread) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture
	dir := fmt.Sprintf("/proc/%d/task/", pid)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		stat, _ := os.ReadFile(dir + entry.Name() + "/stat")
		// The name stands in parentheses, and may hold some itself: see proc_pid_stat(5).
		text := string(stat)
		start, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
		if fields := strings.Fields(text[end+1:]); start >= 0 && end > start && len(fields) > 12 {
			id, _ := strconv.ParseInt(entry.Name(), 10, 32)
			threads = append(threads, thread{int32(id), text[start+1 : end], time.Duration(number(fields[11])+number(fields[12])) * tick})
		}
	}
	slices.SortFunc(threads, func(a, b thread) int { return cmp.Compare(a.id, b.id) })
	return threads
}

func coresOf(pid int32) float64 {
	cores := float64(runtime.NumCPU())
	var set unix.CPUSet
	if unix.SchedGetaffinity(int(pid), &set) == nil {
		cores = float64(set.Count())
	}
	if q := tightestQuota(os.DirFS("/"), pid); q.cores > 0 {
		cores = min(cores, q.cores)
	}
	return cores
}

func throttlingOf(pid int32) (periods, throttled int64) {
	q := tightestQuota(os.DirFS("/"), pid)
	return q.periods, q.throttled
}

// rootOf is where a process's own files are, also inside a container.
func rootOf(pid int32) string { return fmt.Sprintf("/proc/%d/root", pid) }

// innerPID is the id by which a process knows itself.
func innerPID(pid int32) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		if ids := strings.Fields(line); len(ids) > 1 && ids[0] == "NSpid:" {
			return ids[len(ids)-1]
		}
	}
	return strconv.Itoa(int(pid))
}
