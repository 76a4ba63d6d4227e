package load

import (
	"bufio"
	"net"
	"runtime"
	"testing"
	"time"

	"go.uber.org/goleak"

	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/wire"
)

func TestMain(m *testing.M) {
	// A fuzzing run listens for signals until the process ends.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

// bareWorld has no settings. The requests here name no variable or file.
type bareWorld struct{ plan.World }

func (bareWorld) OriginHeaders(wire.Origin) ([]wire.Field, error) { return nil, nil }

// runnerFor sends to a server that gives one connection the same reply for ever, and allocates nothing for it.
func runnerFor(t *testing.T, req result.Request, reply []byte) *Runner {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		in := bufio.NewReader(conn)
		for line, err := in.ReadSlice('\n'); err == nil; line, err = in.ReadSlice('\n') {
			if len(line) == len("\r\n") {
				_, _ = conn.Write(reply)
			}
		}
	}()
	req.URL = listener.Addr().String()
	p, err := plan.Compile(req, bareWorld{})
	if err != nil {
		t.Fatal(err)
	}
	runner := New(p, wire.System())
	t.Cleanup(runner.Close)
	return runner
}

func TestSteadyStateAllocatesNothingForARequest(t *testing.T) {
	const requests = 10_000
	reply := []byte("HTTP/1.1 200 OK\r\nX-Request-Id: 7\r\nServer-Timing: db;dur=1.5\r\nContent-Length: 2\r\n\r\nok")
	for name, c := range map[string]struct {
		req  result.Request
		rate float64
	}{
		"closed loop":     {},
		"fixed rate":      {rate: 100_000},
		"a check":         {req: result.Request{ExpectBody: []string{"ok"}}},
		"a failing check": {req: result.Request{ExpectBody: []string{"other"}}},
	} {
		t.Run(name, func(t *testing.T) {
			runner := runnerFor(t, c.req, reply)
			var before, after runtime.MemStats
			var sent int64
			runtime.ReadMemStats(&before)
			runner.Run(t.Context(), result.Load{Users: 1, Requests: requests, Rate: c.rate, Timeout: 20}, func(r *Reading) { sent += r.Tally.Sent })
			runtime.ReadMemStats(&after)
			// The start and each reading allocate a little, however many requests there are.
			if allocations := after.Mallocs - before.Mallocs; sent != requests || allocations > requests/4 {
				t.Errorf("%d requests took %d allocations", sent, allocations)
			}
		})
	}
}

func TestMeasuredTime(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		window
		fixedRate bool
		want      time.Duration
	}{
		"nothing in the drain":          {window{5 * s, 10 * s, 9 * s, 500, 1000, 1000}, false, 10 * s},
		"one straggler":                 {window{5 * s, 10 * s, 15 * s, 500, 1000, 1001}, false, 10010 * time.Millisecond},
		"a backlog answered late":       {window{5 * s, 10 * s, 12 * s, 500, 1000, 2000}, false, 12 * s},
		"only the drain has replies":    {window{5 * s, 10 * s, 11 * s, 0, 0, 10}, false, 11 * s},
		"a fixed rate, one second late": {window{5 * s, 10 * s, 11 * s, 400, 900, 1000}, true, 10 * s},
	} {
		if got := c.measured(c.fixedRate); (got - c.want).Abs() > time.Microsecond {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
