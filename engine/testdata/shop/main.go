// Command shop is a server with planted faults. It prints its address and that of a second pprof, and ends with its input.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

var (
	ledger   sync.Mutex
	sessions [][]byte
	// discounts is the regression.
	discounts = map[bool]int{false: 50_000, true: 4_000_000}[slices.Contains(os.Args, "regress")]
)

//go:noinline
func hashPrices(sum uint64) uint64 {
	for i := range uint64(2_000_000) {
		sum = sum*31 + i ^ sum>>7
	}
	return sum
}

//go:noinline
func applyDiscounts(sum uint64) uint64 {
	for i := range uint64(discounts) {
		sum = sum*33 + i ^ sum>>5
	}
	return sum
}

func checkout(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, applyDiscounts(hashPrices(1))) }

func remember(http.ResponseWriter, *http.Request) {
	session := slices.Repeat([]byte{1}, 32<<10)
	time.Sleep(2 * time.Millisecond)
	ledger.Lock()
	defer ledger.Unlock()
	sessions = append(sessions, session)
}

func book(http.ResponseWriter, *http.Request) {
	ledger.Lock()
	defer ledger.Unlock()
	time.Sleep(2 * time.Millisecond)
}

func render(w http.ResponseWriter, _ *http.Request) {
	var rows []*[64]*int
	for range 20_000 {
		rows = append(rows, new([64]*int))
	}
	fmt.Fprint(w, len(rows))
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	for path, handler := range map[string]http.HandlerFunc{"/checkout": checkout, "/remember": remember, "/book": book, "/render": render} {
		http.Handle(path, handler)
	}
	for range 2 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		fmt.Println(listener.Addr())
		go http.Serve(listener, nil)
	}
	io.Copy(io.Discard, os.Stdin)
}
