//go:build unix

// Command goserver serves one held-out case on $PORT. Its arguments choose the fault.
package main

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

type node struct {
	left, right *node
}

func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

func arg(i int) int {
	if i+1 >= len(os.Args) {
		log.Fatalf("argument %d is missing", i)
	}
	n, err := strconv.Atoi(os.Args[i+1])
	if err != nil {
		log.Fatal(err)
	}
	return n
}

func millis(i int) time.Duration { return time.Duration(arg(i)) * time.Millisecond }

func workFor(mode string) func() {
	switch mode {
	case "instant":
		return func() {}
	case "pool": // size, query ms
		slots, query := make(chan struct{}, arg(1)), millis(2)
		return func() {
			slots <- struct{}{}
			time.Sleep(query)
			<-slots
		}
	case "churn": // depth of the live tree, KiB of scratch space for each request
		// Every cycle marks the whole live tree, so collecting costs far more than allocating.
		live, size := tree(arg(1)), arg(2)<<10
		var scratch atomic.Pointer[[]byte]
		return func() {
			buf := make([]byte, size)
			scratch.Store(&buf)
			runtime.KeepAlive(live)
		}
	case "retry": // query ms, percent of queries lost, timeout ms
		query, lost, timeout := millis(1), arg(2), millis(3)
		return func() {
			if rand.IntN(100) < lost { //nolint:gosec // The draw only picks which queries are lost.
				time.Sleep(timeout)
			}
			time.Sleep(query)
		}
	case "pages": // ms for each page, ms between new pages
		// A remote table grows steadily, and every request pages through all of it.
		page, every, start := millis(1), int64(arg(2)), time.Now()
		return func() { time.Sleep(page * time.Duration(1+time.Since(start).Milliseconds()/every)) }
	case "index": // scan ms, indexed ms, ms to build the index
		scan, indexed, build := millis(1), millis(2), millis(3)
		var started, ready atomic.Bool
		return func() {
			if !started.Swap(true) {
				time.AfterFunc(build, func() { ready.Store(true) })
			}
			if ready.Load() {
				time.Sleep(indexed)
			} else {
				time.Sleep(scan)
			}
		}
	}
	log.Fatal("unknown mode")
	return nil
}

func metrics(w http.ResponseWriter, _ *http.Request) {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	put := func(name, kind string, value float64) {
		_, _ = fmt.Fprintf(w, "# TYPE %s %s\n%s %g\n", name, kind, name, value)
	}
	put("go_goroutines", "gauge", float64(runtime.NumGoroutine()))
	put("go_memstats_alloc_bytes_total", "counter", float64(m.TotalAlloc))
	put("go_memstats_heap_alloc_bytes", "gauge", float64(m.HeapAlloc))
	put("go_memstats_heap_inuse_bytes", "gauge", float64(m.HeapInuse))
	put("go_memstats_next_gc_bytes", "gauge", float64(m.NextGC))
	var use syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &use) == nil {
		put("process_cpu_seconds_total", "counter", float64(use.Utime.Nano()+use.Stime.Nano())/1e9)
	}
	_, _ = fmt.Fprintf(w, "# TYPE go_gc_duration_seconds summary\ngo_gc_duration_seconds_sum %g\ngo_gc_duration_seconds_count %d\n",
		float64(m.PauseTotalNs)/1e9, m.NumGC)
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: goserver MODE [NUMBER...]")
	}
	work := workFor(os.Args[1])
	mux := http.NewServeMux()
	mux.HandleFunc("/work", func(w http.ResponseWriter, _ *http.Request) {
		work()
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"ok":true}`)
	})
	if os.Getenv("METRICS") != "" {
		mux.HandleFunc("/metrics", metrics)
	}
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: mux, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
