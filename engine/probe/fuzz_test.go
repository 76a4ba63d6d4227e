package probe

import "testing"

func FuzzMetrics(f *testing.F) {
	f.Add([]byte("# TYPE go_gc_duration_seconds summary\ngo_gc_duration_seconds_sum 1.5\nprocess_cpu_seconds_total{a=\"b\"} 2\ngo_threads 9\n"))
	f.Add([]byte("# TYPE jvm_gc_pause_seconds histogram\njvm_gc_pause_seconds_bucket{le=\"+Inf\"} 1\nprocess_cpu_seconds_total 1e17\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, _ := parseMetrics(text); min(s.usage.CPU, s.effort.Paused, s.effort.Collecting) < 0 || min(s.usage.Memory, s.usage.Heap, s.effort.Allocated) < 0 {
			t.Errorf("%+v", s)
		}
	})
}
