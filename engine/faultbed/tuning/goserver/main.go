// Command goserver is an HTTP server with one deliberate fault, for tuning the
// diagnosis rules. It listens on 127.0.0.1:$PORT. Times are in milliseconds.
//
//	goserver pool SLOTS WAIT
//	goserver pauses HOLD PERIOD WAIT
//	goserver errors PERCENT
//	goserver degrade WAIT GROWTH_PER_SECOND
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

// A fault does the work of one request and returns the status of the reply.
type fault func() int

func millis(n float64) time.Duration {
	return time.Duration(n * float64(time.Millisecond))
}

func pool(slots int, wait time.Duration) fault {
	busy := make(chan struct{}, slots)
	return func() int {
		busy <- struct{}{}
		time.Sleep(wait)
		<-busy
		return http.StatusOK
	}
}

func pauses(hold, period, wait time.Duration) fault {
	var world sync.RWMutex
	go func() {
		for range time.Tick(period) {
			world.Lock()
			time.Sleep(hold)
			world.Unlock()
		}
	}()
	return func() int {
		// Requests share the lock, so between pauses it limits nothing.
		world.RLock()
		defer world.RUnlock()
		time.Sleep(wait)
		return http.StatusOK
	}
}

func failing(percent float64) fault {
	return func() int {
		if rand.Float64()*100 < percent { //nolint:gosec // picks which replies fail; nothing secret
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}
}

func degrade(waitMillis, growthPerSecond float64) fault {
	first := sync.OnceValue(time.Now)
	return func() int {
		time.Sleep(millis(waitMillis + growthPerSecond*time.Since(first()).Seconds()))
		return http.StatusOK
	}
}

func choose(args []string) (fault, error) {
	if len(args) == 0 {
		return nil, errors.New("usage: goserver pool|pauses|errors|degrade NUMBER [NUMBER [NUMBER]]")
	}
	var n []float64
	for _, arg := range args[1:] {
		v, err := strconv.ParseFloat(arg, 64)
		if err != nil {
			return nil, err
		}
		n = append(n, v)
	}
	switch name := args[0]; {
	case name == "pool" && len(n) == 2:
		return pool(int(n[0]), millis(n[1])), nil
	case name == "pauses" && len(n) == 3:
		return pauses(millis(n[0]), millis(n[1]), millis(n[2])), nil
	case name == "errors" && len(n) == 1:
		return failing(n[0]), nil
	case name == "degrade" && len(n) == 2:
		return degrade(n[0], n[1]), nil
	default:
		return nil, fmt.Errorf("no fault %q takes %d numbers", name, len(n))
	}
}

func main() {
	work, err := choose(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{
		Addr:              net.JoinHostPort("127.0.0.1", os.Getenv("PORT")),
		ReadHeaderTimeout: 5 * time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			status := work()
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"ok":`+strconv.FormatBool(status == http.StatusOK)+`}`)
		}),
	}
	log.Fatal(server.ListenAndServe())
}
