package demo_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"perflab/engine/demo"
)

func get(ctx context.Context, api http.Handler, target string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	api.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, target, nil))
	return reply
}

// together is how long it takes, on a bubble's clock, until requests that start at once have all ended.
func together(ctx context.Context, api http.Handler, target string, requests int) time.Duration {
	start := time.Now()
	var all sync.WaitGroup
	for range requests {
		all.Go(func() { get(ctx, api, target) })
	}
	all.Wait()
	return time.Since(start)
}

func TestWhyEachEndpointWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := demo.Handler()
		for _, c := range []struct {
			target       string
			requests, ms int
		}{
			{"/fast", 20, 0}, {"/slow-task-delay", 20, 500}, {"/slow-task-delay?ms=7", 20, 7},
			{"/slow-thread-sleep", 4, 500}, {"/slow-thread-sleep", 5, 1000}, {"/slow-thread-sleep?ms=10", 20, 50},
			{"/database-simulation", 20, 250}, {"/optimized-version", 20, 50},
		} {
			if got := together(t.Context(), api, c.target, c.requests); got != time.Duration(c.ms)*time.Millisecond {
				t.Errorf("%+v: took %v", c, got)
			}
		}
	})
}

func TestClientsThatLeaveLeaveNoBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := demo.Handler()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		abandoned := together(ctx, api, "/slow-thread-sleep?ms=10000", 20)
		if next := together(t.Context(), api, "/slow-thread-sleep", 4); abandoned != time.Second || next != 500*time.Millisecond {
			t.Errorf("the abandoned requests took %v, and the next ones %v", abandoned, next)
		}
	})
}

func TestTheHeavyEndpointsDoTheirWork(t *testing.T) {
	api := demo.Handler()
	once := sha256.Sum256(make([]byte, sha256.Size))
	twice := sha256.Sum256(once[:])
	if got := get(t.Context(), api, "/cpu-heavy?rounds=2").Body.String(); !strings.Contains(got, fmt.Sprintf("%x", twice[:8])) {
		t.Errorf("got %s", got)
	}
	if allocations := testing.AllocsPerRun(1, func() { get(t.Context(), api, "/memory-heavy?objects=5000") }); allocations < 5000 {
		t.Errorf("5000 objects take %g allocations", allocations)
	}
}

func TestTheIndexListsEveryEndpointAndItsBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := demo.Handler()
		var index struct{ Endpoints []demo.Endpoint }
		if err := json.Unmarshal(get(t.Context(), api, "/").Body.Bytes(), &index); err != nil || len(index.Endpoints) != len(demo.Endpoints) {
			t.Fatalf("got %+v, %v", index, err)
		}
		want := map[string]int{"/missing": http.StatusNotFound}
		for _, e := range index.Endpoints {
			if e.Parameter == nil {
				want[e.Path] = http.StatusOK
				continue
			}
			target := e.Path + "?" + e.Parameter.Name + "="
			want[target+"0"] = http.StatusOK
			for _, bad := range []string{"-1", "1.5", "many", strconv.Itoa(e.Parameter.Max + 1), "99999999999999999999"} {
				want[target+bad] = http.StatusBadRequest
			}
		}
		for target, status := range want {
			if reply := get(t.Context(), api, target); reply.Code != status || status != http.StatusNotFound && !json.Valid(reply.Body.Bytes()) {
				t.Errorf("%s: got %d %s, want %d", target, reply.Code, reply.Body, status)
			}
		}
	})
}
