package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

// Endpoint is a URL that may serve Prometheus metrics.
type Endpoint struct {
	// URL is fit to be shown.
	URL     string
	Client  *wire.Client
	Message wire.Message
}

// Check reports why the endpoint gives no runtime metrics, if it gives none.
func (e Endpoint) Check(ctx context.Context) error { return (&scraper{endpoint: e}).scrape(ctx) }

// snapshot holds counters since the target's start, and gauges.
type snapshot struct {
	usage   result.Usage
	effort  result.Effort
	runtime result.Runtime
	cores   float64
}

type scraper struct {
	endpoint Endpoint

	mu   sync.Mutex
	last snapshot
}

func (s *scraper) latest() snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

func (s *scraper) keepScraping(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Second):
			_ = s.scrape(ctx) // a server under load may miss one
		case <-ctx.Done():
			return
		}
	}
}

func (s *scraper) scrape(ctx context.Context) error {
	const patience, longest = 700 * time.Millisecond, 8 << 20
	message := s.endpoint.Message
	message.Keep = longest
	conn := s.endpoint.Client.Conn(message.Origin)
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	var x wire.Exchange
	defer x.Release()
	x.Reset(wire.Now(), patience)
	switch conn.Do(ctx, s.endpoint.Client.Prepare(message), &x); {
	case x.Err != nil:
		return errors.New(string(x.Failure))
	case x.Status != http.StatusOK:
		return fmt.Errorf("it answers with status %d", x.Status)
	}
	read, err := parseMetrics(x.Body)
	if err != nil {
		return err
	}
	read.usage.Watched, read.effort.Watched = x.FirstByte, x.FirstByte
	s.mu.Lock()
	defer s.mu.Unlock()
	if read.usage.Watched > s.last.usage.Watched {
		s.last = read
	}
	return nil
}

var errNoMetrics = errors.New("it serves no Prometheus metrics of a process or a runtime")

// parseMetrics knows the names that the common exporters of Go, the JVM, .NET, Node and Python use.
func parseMetrics(text []byte) (s snapshot, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(text)) // what stands before a bad line still serves
	sums := map[string]float64{}
	for name, family := range families {
		for _, m := range family.GetMetric() {
			sums[strings.TrimSuffix(name, "_sum")] += m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetUntyped().GetValue() +
				m.GetSummary().GetSampleSum() + m.GetHistogram().GetSampleSum()
		}
		prefix, _, _ := strings.Cut(strings.TrimPrefix(name, "process_runtime_"), "_")
		if runtime := map[string]result.Runtime{"go": result.Go, "jvm": result.JVM, "nodejs": result.Node, "dotnet": result.DotNet, "python": result.Python}[prefix]; runtime != "" {
			s.runtime = runtime
		}
	}
	first := func(names ...string) float64 {
		for _, name := range names {
			if value := sums[name]; value > 0 && value < 1e18 {
				return value
			}
		}
		return 0
	}
	s.usage = result.Usage{
		CPU:     seconds(first("process_cpu_seconds_total", "dotnet_process_cpu_time_seconds_total", "jvm_cpu_time_seconds_total") + first("process_cpu_time_ns_total")/1e9),
		Memory:  int64(first("process_resident_memory_bytes", "process_working_set_bytes", "dotnet_process_memory_working_set_bytes")),
		Heap:    int64(first("go_gc_heap_live_bytes", "jvm_gc_live_data_size_bytes", "jvm_memory_used_after_last_gc_bytes", "dotnet_gc_last_collection_heap_size_bytes")),
		Threads: int(first("go_threads", "jvm_threads_live_threads", "jvm_threads_current", "process_num_threads", "process_threads")),
	}
	s.effort = result.Effort{
		Collecting: seconds(first("go_cpu_classes_gc_total_cpu_seconds_total")),
		Paused: seconds(first("jvm_gc_pause_seconds", "jvm_gc_collection_seconds", "jvm_gc_duration_seconds", "nodejs_gc_duration_seconds", "go_gc_duration_seconds",
			"dotnet_gc_pause_time_seconds_total", "dotnet_gc_pause_seconds") + first("process_runtime_dotnet_gc_duration_nanoseconds_total")/1e9),
		Allocated: int64(first("go_memstats_alloc_bytes_total", "go_gc_heap_allocs_bytes_total", "jvm_gc_memory_allocated_bytes_total",
			"dotnet_gc_heap_total_allocated_bytes_total", "process_runtime_dotnet_gc_allocations_size_bytes_total")),
	}
	s.cores = first("go_sched_gomaxprocs_threads", "system_cpu_count", "jvm_cpu_count", "dotnet_process_cpu_count")
	if s.usage == (result.Usage{}) && s.effort == (result.Effort{}) {
		return s, errNoMetrics
	}
	return s, nil
}
