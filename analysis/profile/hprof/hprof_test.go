package hprof

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"perflab/analysis/result"
)

// checkReport holds a report to what is true of every one.
func checkReport(t *testing.T, report *result.HeapDump) {
	t.Helper()
	text, err := json.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(text, []byte("secret")) {
		t.Errorf("the value of a string is in %s", text)
	}
	if len(text) > 6000 {
		t.Errorf("the report takes %d bytes", len(text))
	}
	for _, leak := range report.Leaks {
		if leak.Retained <= 0 || leak.Retained > report.Bytes || !strings.HasPrefix(leak.Path[0], "GC root: ") {
			t.Errorf("in a heap of %d bytes: %+v", report.Bytes, leak)
		}
	}
}

func leaksOf(t *testing.T, b *builder) []result.Leak {
	t.Helper()
	report, err := readSmall(t, b.file())
	if err != nil {
		t.Fatal(err)
	}
	checkReport(t, report)
	return report.Leaks
}

func TestAStaticFieldIsNamedWithItsPathAndSize(t *testing.T) {
	for _, idSize := range []int{4, 8} {
		leaks := leaksOf(t, cache(idSize))
		if len(leaks) != 1 {
			t.Fatalf("identifiers of %d bytes: %+v", idSize, leaks)
		}
		got := leaks[0]
		path := []string{"GC root: a loaded class → class shop.Cache", "static shop.Cache.ORDERS → shop.Order[]"}
		if got.Field != "shop.Cache.ORDERS" || got.Class != "shop.Order" || got.Count != 20 || got.Retained != 96+20*(16+40) || !slices.Equal(got.Path, path) {
			t.Errorf("identifiers of %d bytes: %+v", idSize, got)
		}
	}
}

func inLocal() *builder {
	b := newBuilder(8)
	b.local(b.class("shop/Batch", 0, nil), "collect", b.orders())
	return b
}

func TestALocalVariableIsNamedByItsMethod(t *testing.T) {
	if leaks := leaksOf(t, inLocal()); len(leaks) != 1 || leaks[0].Field != "a local variable in shop.Batch.collect" {
		t.Errorf("got %+v", leaks)
	}
}

func inThreadLocal() *builder {
	b := newBuilder(8)
	key := b.instance(b.class("java/lang/ThreadLocal", 0, nil))
	b.class("shop/Context", 0, nil, held{"BUFFER", key})
	pair := b.class("java/lang/ThreadLocal$ThreadLocalMap$Entry", b.class("java/lang/ref/Reference", 0, []string{"referent"}), []string{"value"})
	thread := b.instance(b.class("java/lang/Thread", 0, []string{"threadLocals"}), b.instance(pair, b.orders(), key))
	b.entry(tagThread, thread, uint32(1), uint32(1))
	return b
}

func TestAThreadLocalIsNamedByTheFieldOfItsKey(t *testing.T) {
	if leaks := leaksOf(t, inThreadLocal()); len(leaks) != 1 || leaks[0].Field != "shop.Context.BUFFER" {
		t.Errorf("got %+v", leaks)
	}
}

func weaklyHeld() *builder {
	b := newBuilder(8)
	soft := b.class("java/lang/ref/SoftReference", b.class("java/lang/ref/Reference", 0, []string{"referent"}), nil)
	b.class("shop/Cache", 0, nil, held{"SOFT", b.instance(soft, b.orders())})
	return b
}

func TestWhatTheCollectorMayFreeIsNoLeak(t *testing.T) {
	b := weaklyHeld()
	b.byteArray(make([]byte, 5000))
	if leaks := leaksOf(t, b); len(leaks) != 0 {
		t.Errorf("got %+v", leaks)
	}
}

// pool is a dump in which a worker thread is nearer to its pool's queue than any field.
func pool(kept bool) *builder {
	b := newBuilder(8)
	queue := b.instance(b.class("java/util/concurrent/ArrayBlockingQueue", 0, []string{"items"}), b.orders())
	executor := b.instance(b.class("java/util/concurrent/ThreadPoolExecutor", 0, []string{"workQueue"}), queue)
	worker := b.instance(b.class("java/util/concurrent/ThreadPoolExecutor$Worker", 0, []string{"this$0"}), executor)
	b.entry(tagThread, worker, uint32(1), uint32(1))
	if kept {
		b.class("shop/App", 0, nil, held{"MAILER", b.instance(b.class("shop/Mailer", 0, []string{"pool"}), executor)})
	}
	return b
}

func TestAPoolIsNamedByItsWorkerOnlyIfNoFieldHasIt(t *testing.T) {
	for kept, want := range map[bool]string{true: "shop.Mailer.pool", false: "java.util.concurrent.ThreadPoolExecutor.workQueue"} {
		if leaks := leaksOf(t, pool(kept)); len(leaks) != 1 || leaks[0].Field != want {
			t.Errorf("want %s, got %+v", want, leaks)
		}
	}
}

// doublyLinked is a dump of 41 lines of 24 bytes, held by the first and the last.
func doublyLinked() *builder {
	const n, size = 41, 24
	b := newBuilder(8)
	line := b.class("shop/Line", 0, []string{"previous", "next"})
	first := b.next
	last := first + (n-1)*size
	for range n {
		b.instance(line, max(first, b.next-size), min(last, b.next+size))
	}
	b.class("shop/Journal", 0, nil, held{"first", first}, held{"last", last})
	return b
}

func TestAChainThatIsHeldByBothEndsIsOneLeak(t *testing.T) {
	leaks := leaksOf(t, doublyLinked())
	if len(leaks) != 1 || leaks[0].Count != 41 || leaks[0].Retained != 41*24 ||
		!strings.Contains(leaks[0].Summary, "shop.Journal.first") || !strings.Contains(leaks[0].Summary, "shop.Journal.last") {
		t.Errorf("got %+v", leaks)
	}
}

func TestAClassThatIsListedTwiceKeepsItsReferences(t *testing.T) {
	b := newBuilder(8)
	// These two objects are 4,096 apart, and so take the same place among the recent edges.
	first := b.byteArray(make([]byte, 500))
	for range 1<<12 - 1 {
		b.byteArray(nil)
	}
	statics := []held{{"A", first}, {"B", b.byteArray(make([]byte, 500))}, {"C", b.byteArray(make([]byte, 500))}}
	start := len(b.heap)
	b.class("shop/Cache", 0, nil, statics...)
	b.heap = append(b.heap, b.heap[start:]...)
	if leaks := leaksOf(t, b); len(leaks) != 3 {
		t.Errorf("got %+v", leaks)
	}
}

func TestLongNamesAndPathsAreCutToFit(t *testing.T) {
	b := newBuilder(8)
	for leak := range 5 {
		target := b.byteArray(make([]byte, 5000))
		for depth := range 30 {
			name := fmt.Sprintf("shop/\x1b%s%d_%d", strings.Repeat("Long", 80), leak, depth)
			target = b.instance(b.class(name, 0, []string{"inner"}), target)
		}
		b.class(fmt.Sprint("shop/Root", leak), 0, nil, held{"ROOT", target})
	}
	if leaks := leaksOf(t, b); len(leaks) == 0 || strings.Contains(fmt.Sprint(leaks), "\x1b") {
		t.Errorf("got %+v", leaks)
	}
}

func TestProgressRisesToOne(t *testing.T) {
	file := cache(8).file()
	var shares []float64
	_, err := read(t.Context(), bytes.NewReader(file), int64(len(file)), func(done float64) { shares = append(shares, done) }, 200)
	if err != nil || !slices.IsSorted(shares) || shares[0] < 0 || shares[len(shares)-1] != 1 {
		t.Errorf("got %v, %v", shares, err)
	}
}

func TestCancellingInAnyPassEndsTheReading(t *testing.T) {
	file := cache(8).file()
	for pass := range 6 {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := read(ctx, bytes.NewReader(file), int64(len(file)), func(done float64) {
			if done >= float64(pass)/6 {
				cancel()
			}
		}, 200)
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("pass %d: got %v", pass, err)
		}
	}
}
