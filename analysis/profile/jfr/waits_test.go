package jfr

import (
	"fmt"
	"testing"

	"perflab/analysis/result"
)

func waitLines(r *result.Recording) (lines []string) {
	for _, w := range r.Waits {
		lines = append(lines, fmt.Sprintf("%s %s: %d× %v ms, at most %v, %d bytes, in %s", w.Kind, w.Peer, w.Count, w.TotalMS, w.MaxMS, w.Bytes, place(w.Caller)))
	}
	return lines
}

func TestWaitsAddUpByPeer(t *testing.T) {
	const pay, ping = "shop.Bank.pay:7 java.net.Socket.read", "shop.Bank.ping:9 java.net.Socket.read"
	var w writer
	w.event(socketRead, 30*ms, pay, "bank", "192.0.2.1", 443, int64(10))
	w.event(socketRead, 2*ms, ping, "bank", "192.0.2.1", 443, int64(1))
	w.event(socketRead, 2*ms, ping, "bank", "192.0.2.1", 443, int64(-1))
	w.event(socketRead, 9*ms, ping, []byte{textEmpty}, "::1", 5432, int64(4))
	w.event(fileWrite, 5*ms, "", w.utf16("/log/𝄞é"), int64(64))
	w.event(fileWrite, 4*ms, "", []byte{textLatin1, 2, '/', 0xe9}, int64(1))
	w.event(fileWrite, 3*ms, "", []byte{textNull}, int64(2))
	r := read(t, w.chunk())
	checkLines(t, waitLines(r),
		"socket bank:443: 3× 34 ms, at most 30, 11 bytes, in shop.Bank.pay:7",
		"socket [::1]:5432: 1× 9 ms, at most 9, 4 bytes, in shop.Bank.ping:9",
		"file /log/𝄞é: 1× 5 ms, at most 5, 64 bytes, in nowhere",
		"file /é: 1× 4 ms, at most 4, 1 bytes, in nowhere",
		"file (standard stream): 1× 3 ms, at most 3, 2 bytes, in nowhere")
	checkTrack(t, r, result.MeasureIO, result.Nanoseconds, map[string]int64{pay: 30e6, ping: 13e6, noStack: 12e6})
}

func TestThePortsOfAClientCountAsOne(t *testing.T) {
	var w writer
	for port := range 20 {
		w.event(socketRead, ms, "", "client", "", 40000+port, int64(1))
	}
	w.event(socketRead, ms, "", "client", "", 80, int64(1))
	checkLines(t, waitLines(read(t, w.chunk())),
		"socket client (many ports): 20× 20 ms, at most 1, 20 bytes, in nowhere",
		"socket client:80: 1× 1 ms, at most 1, 1 bytes, in nowhere")
}

func TestOnlyWaitsThatHoldTheProgramUpAreLocks(t *testing.T) {
	const locks, park = "java.util.concurrent.locks.", " jdk.internal.misc.Unsafe.park"
	var w writer
	lock, condition := w.class(locks+"ReentrantLock$NonfairSync"), w.class(locks+"AbstractQueuedSynchronizer$ConditionObject")
	w.event(monitorEnter, 9*ms, "shop.Till.book:1", w.class("shop.Ledger"))
	w.event(threadPark, 8*ms, "shop.Till.reserve:2"+park, lock)
	w.event(threadPark, 7*ms, "shop.Till.load:3 com.zaxxer.Pool.getConnection"+park, condition)

	w.event(threadPark, 99*ms, "java.util.concurrent.ThreadPoolExecutor.getTask"+park, lock)
	w.event(threadPark, 99*ms, "shop.Till.await:4"+park, condition)
	w.event(monitorEnter, 99*ms, "", w.class("jdk.jfr.internal.PlatformRecorder"))
	w.event(monitorEnter, 99*ms, "shop.Till.load:3 perflab.WeakTable.put java.lang.ref.ReferenceQueue.poll", w.class("java.lang.ref.ReferenceQueue$Lock"))
	checkLines(t, waitLines(read(t, w.chunk())),
		"lock shop.Ledger: 1× 9 ms, at most 9, 0 bytes, in shop.Till.book:1",
		"lock "+locks+"ReentrantLock: 1× 8 ms, at most 8, 0 bytes, in shop.Till.reserve:2",
		"lock com.zaxxer.Pool: 1× 7 ms, at most 7, 0 bytes, in shop.Till.load:3")
}
