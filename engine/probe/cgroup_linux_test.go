package probe

import (
	"testing"
	"testing/fstest"
)

func TestTheTightestQuotaCounts(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  quota
	}{
		"version 2, set on the pod": {map[string]string{
			"proc/7/cgroup": "0::/pod/box\n", "sys/fs/cgroup/pod/box/cpu.max": "max 100000\n",
			"sys/fs/cgroup/pod/cpu.max": "50000 100000\n", "sys/fs/cgroup/pod/cpu.stat": "usage_usec 9\nnr_periods 40\nnr_throttled 30\n",
			"sys/fs/cgroup/cpu.max": "200000 100000\n",
		}, quota{0.5, 40, 30}},
		"version 1": {map[string]string{
			"proc/7/cgroup": "5:memory:/other\n3:cpu,cpuacct:/box\n0::/\n",
			"sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_quota_us": "150000\n", "sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_period_us": "100000\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, quota{cores: 1.5}},
		"none": {map[string]string{"proc/7/cgroup": "0::/../outside\nnonsense\n"}, quota{}},
	} {
		system := fstest.MapFS{}
		for path, content := range c.files {
			system[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := tightestQuota(system, 7); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
