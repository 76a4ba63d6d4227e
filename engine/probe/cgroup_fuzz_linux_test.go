package probe

import (
	"testing"
	"testing/fstest"
)

func FuzzControlGroups(f *testing.F) {
	f.Add([]byte("0::/a\n3:cpu,cpuacct:/b\n"), []byte("50000 100000"), []byte("nr_periods 9\nnr_throttled 2\n"))
	f.Fuzz(func(t *testing.T, groups, limit, stat []byte) {
		system := fstest.MapFS{"proc/1/cgroup": {Data: groups}, "sys/fs/cgroup/a/cpu.max": {Data: limit}, "sys/fs/cgroup/a/cpu.stat": {Data: stat}}
		if q := tightestQuota(system, 1); !(q.cores >= 0) {
			t.Errorf("%+v", q)
		}
	})
}
