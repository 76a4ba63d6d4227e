package probe

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// quota is a control group's limit on CPU, and how often it has bitten.
type quota struct {
	cores              float64
	periods, throttled int64
}

// number is zero for "max", and for anything else that is none.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// tightestQuota looks at a process's control group and those above it, under either version.
func tightestQuota(system fs.FS, pid int32) (tightest quota) {
	words := func(name string) []string {
		content, _ := fs.ReadFile(system, name)
		return strings.Fields(string(content))
	}
	groups, _ := fs.ReadFile(system, fmt.Sprintf("proc/%d/cgroup", pid))
	for line := range strings.Lines(string(groups)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && !slices.Contains(strings.Split(parts[1], ","), "cpu") {
			continue
		}
		for group, more := path.Clean("/"+parts[2]), true; more; group, more = path.Dir(group), group != "/" {
			dir := path.Join("sys/fs/cgroup", parts[1], group)
			limit := slices.Concat(words(dir+"/cpu.max"), words(dir+"/cpu.cfs_quota_us"), words(dir+"/cpu.cfs_period_us"))
			if len(limit) != 2 || number(limit[0]) <= 0 || number(limit[1]) <= 0 {
				continue
			}
			q := quota{cores: float64(number(limit[0])) / float64(number(limit[1]))}
			for pair := range slices.Chunk(words(dir+"/cpu.stat"), 2) {
				if counter := map[string]*int64{"nr_periods": &q.periods, "nr_throttled": &q.throttled}[pair[0]]; counter != nil {
					*counter = number(pair[len(pair)-1])
				}
			}
			if tightest.cores == 0 || q.cores < tightest.cores {
				tightest = q
			}
		}
	}
	return tightest
}
