package probe

import (
	"encoding/binary"
	"net/netip"
	"testing"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"

	"perflab/analysis/result"
)

// These excerpts have the names that each exporter documents.
func TestMetricsOfEachRuntime(t *testing.T) {
	for text, want := range map[string]snapshot{
		`# TYPE go_gc_duration_seconds summary
go_gc_duration_seconds{quantile="0.5"} 0.001
go_gc_duration_seconds_sum 0.25
go_gc_duration_seconds_count 9
go_memstats_alloc_bytes_total 4e+09
go_threads 7
process_cpu_seconds_total 1.5
process_resident_memory_bytes 3e+07
`: {result.Usage{CPU: 1500 * time.Millisecond, Memory: 3e7, Threads: 7}, result.Effort{Paused: 250 * time.Millisecond, Allocated: 4e9}, result.Go, 0},
		`jvm_gc_pause_seconds_sum{action="end of minor GC",cause="G1 Evacuation Pause",} 1.0
jvm_gc_pause_seconds_sum{action="end of major GC",cause="System.gc()",} 2.0
jvm_gc_live_data_size_bytes 5.0E7
system_cpu_count 4.0
`: {result.Usage{Heap: 5e7}, result.Effort{Paused: 3 * time.Second}, result.JVM, 4},
		`# TYPE nodejs_gc_duration_seconds histogram
nodejs_gc_duration_seconds_bucket{le="+Inf",kind="minor"} 3
nodejs_gc_duration_seconds_sum{kind="minor"} 0.5
nodejs_gc_duration_seconds_count{kind="minor"} 3
`: {result.Usage{}, result.Effort{Paused: time.Second / 2}, result.Node, 0},
		`dotnet_process_cpu_time_seconds_total{cpu_mode="user"} 2
dotnet_process_cpu_time_seconds_total{cpu_mode="system"} 1
dotnet_gc_pause_time_seconds_total 1
`: {result.Usage{CPU: 3 * time.Second}, result.Effort{Paused: time.Second}, result.DotNet, 0},
	} {
		if got, err := parseMetrics([]byte(text)); got != want || err != nil {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	}
	for _, other := range []string{"", "ok", `{"status":"ok"}`, "<html></html>", "orders_total 7\n", "process_cpu_seconds_total NaN\n"} {
		if _, err := parseMetrics([]byte(other)); err == nil {
			t.Errorf("%q was taken for a runtime's metrics", other)
		}
	}
}

func TestTheListenerIsThatOfTheAddress(t *testing.T) {
	table := []sockets.ConnectionStat{
		{Status: "ESTABLISHED", Laddr: sockets.Addr{IP: "127.0.0.1", Port: 80}, Pid: -1},
		{Status: "LISTEN", Laddr: sockets.Addr{IP: "127.0.0.2", Port: 80}, Pid: -2},
		{Status: "LISTEN", Laddr: sockets.Addr{IP: "127.0.0.1", Port: 80}, Pid: -3},
		{Status: "LISTEN", Laddr: sockets.Addr{IP: "::", Port: 81}, Pid: -4},
	}
	for port, want := range map[uint32]int32{80: -3, 81: -4, 82: 0} {
		if got := listener(table, netip.MustParseAddr("127.0.0.1"), port); got != want {
			t.Errorf("port %d belongs to %d, want %d", port, got, want)
		}
	}
}

func perfData() []byte {
	file := append([]byte("\xca\xfe\xc0\xc0\x01"), make([]byte, 27)...)
	file[24] = 32
	for name, value := range map[string]uint64{"sun.os.hrt.frequency": 1e9, "sun.gc.collector.0.time": 2e9, "sun.gc.generation.1.space.0.used": 4096} {
		entry := make([]byte, 72)
		entry[0], entry[4], entry[12], entry[16] = 72, 20, 'J', 64
		copy(entry[20:], name)
		binary.LittleEndian.PutUint64(entry[64:], value)
		file = append(file, entry...)
	}
	return file
}

func TestJVMCounters(t *testing.T) {
	if got := parseJVM(perfData()); got != (jvmCounters{4096, 2 * time.Second}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzJVMCounters(f *testing.F) {
	f.Add(perfData())
	f.Fuzz(func(t *testing.T, file []byte) {
		if c := parseJVM(file); c.oldGeneration < 0 || c.paused < 0 {
			t.Errorf("got %+v", c)
		}
	})
}
