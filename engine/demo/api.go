// Package demo is a sample API. Each endpoint is slow or fast for a real reason.
package demo

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/pprof"
	"strconv"
	"sync"
	"time"
)

const (
	workers   = 4
	queries   = 5
	queryTime = 50 * time.Millisecond
)

// Endpoint describes one path of the API.
type Endpoint struct {
	Path        string     `json:"path"`
	Description string     `json:"description"`
	Parameter   *Parameter `json:"parameter,omitempty"`
	// serve gets the parameter's value, and returns a few words on what it did.
	serve func(a *api, r *http.Request, value int) string
}

// Parameter is an endpoint's one query parameter, a whole number from zero to Max.
type Parameter struct {
	Name    string `json:"name"`
	Default int    `json:"default"`
	Max     int    `json:"max"`
}

var wait = &Parameter{Name: "ms", Default: 500, Max: 10_000}

// Endpoints lists the API.
var Endpoints = []Endpoint{
	{"/fast", "answers at once", nil, func(*api, *http.Request, int) string { return "nothing" }},
	{"/slow-thread-sleep", "holds one of four workers while it waits", wait, (*api).waitOnWorker},
	{"/slow-task-delay", "waits without holding a worker", wait, (*api).waitFreely},
	{"/database-simulation", "runs five 50 ms queries in turn", nil, (*api).queryInTurn},
	{"/optimized-version", "runs the five queries at once", nil, (*api).queryAtOnce},
	{"/memory-heavy", "makes many short-lived allocations", &Parameter{Name: "objects", Default: 50_000, Max: 500_000}, (*api).allocate},
	{"/cpu-heavy", "hashes with SHA-256", &Parameter{Name: "rounds", Default: 100_000, Max: 5_000_000}, (*api).hash},
}

type api struct {
	// pool has a slot for each worker, as a server with a fixed thread pool does.
	pool chan struct{}
}

// Handler serves the API.
func Handler() http.Handler {
	a, mux := &api{pool: make(chan struct{}, workers)}, http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string][]Endpoint{"endpoints": Endpoints})
	})
	// Not the command line, which net/http/pprof would serve too.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	for _, e := range Endpoints {
		mux.HandleFunc(e.Path, func(w http.ResponseWriter, r *http.Request) {
			value, err := e.Parameter.read(r)
			if err != nil {
				reply(w, http.StatusBadRequest, map[string]string{"error": err.Error()})
				return
			}
			reply(w, http.StatusOK, struct {
				Did string `json:"did"`
			}{e.serve(a, r, value)})
		})
	}
	return mux
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (p *Parameter) read(r *http.Request) (int, error) {
	if p == nil {
		return 0, nil
	}
	text := r.URL.Query().Get(p.Name)
	if text == "" {
		return p.Default, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 || value > p.Max {
		return 0, fmt.Errorf("%s must be a whole number from 0 to %d", p.Name, p.Max)
	}
	return value, nil
}

// pause ends early when the client has gone, so that one test's backlog does not spoil the next.
func pause(r *http.Request, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-r.Context().Done():
	}
}

func (a *api) waitOnWorker(r *http.Request, ms int) string {
	select {
	case a.pool <- struct{}{}:
		defer func() { <-a.pool }()
		return a.waitFreely(r, ms) + " on a worker"
	case <-r.Context().Done():
		return "nothing"
	}
}

func (*api) waitFreely(r *http.Request, ms int) string {
	pause(r, time.Duration(ms)*time.Millisecond)
	return fmt.Sprintf("waited %d ms", ms)
}

func (*api) queryInTurn(r *http.Request, _ int) string {
	for range queries {
		pause(r, queryTime)
	}
	return "five queries in turn"
}

func (*api) queryAtOnce(r *http.Request, _ int) string {
	var running sync.WaitGroup
	for range queries {
		running.Go(func() { pause(r, queryTime) })
	}
	running.Wait()
	return "five queries at once"
}

type orderLine struct {
	next    *orderLine
	payload []byte
}

func (*api) allocate(_ *http.Request, objects int) string {
	var lines *orderLine
	for i := range objects {
		lines = &orderLine{next: lines, payload: make([]byte, 32+i%96)}
	}
	size := 0
	for ; lines != nil; lines = lines.next {
		size += len(lines.payload)
	}
	return fmt.Sprintf("allocated %d objects with %d bytes", objects, size)
}

func (*api) hash(_ *http.Request, rounds int) string {
	var sum [sha256.Size]byte
	for range rounds {
		sum = sha256.Sum256(sum[:])
	}
	return "hashed to " + hex.EncodeToString(sum[:8])
}
