package jvm

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"perflab/analysis/profile/jfr"
	"perflab/analysis/result"
)

func read(t *testing.T, path string) *result.Recording {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	if bytes.Contains(data, []byte("argument-secret")) || bytes.Contains(data, []byte("parameter-secret")) {
		t.Error("the file holds the program's arguments or a statement's parameters")
	}
	r, err := jfr.Read(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	return r
}

// checkFaults wants each that is planted in the shop, of which so many rounds were recorded.
func checkFaults(t *testing.T, r *result.Recording, rounds int64) {
	t.Helper()
	if want := result.Views[:len(result.Views)-1]; !slices.Equal(r.Watched, want) {
		t.Errorf("watched %v, want %v", r.Watched, want)
	}
	for measure, want := range map[result.Measure]string{
		result.MeasureCPU:         "Shop.checkout > Shop.hashPrices",
		result.MeasureAllocations: "Shop.serve > Shop.printReceipts",
	} {
		calls := weights(r, measure, func(call result.Call) string {
			return function(r, r.Nodes[call.Parent]) + " > " + function(r, call)
		})
		for call, weight := range calls {
			if weight > calls[want] {
				t.Errorf("%s: %s has %d, and %s only %d", measure, call, weight, want, calls[want])
			}
		}
		if calls[want] == 0 {
			t.Errorf("%s: nothing in %s", measure, want)
		}
	}
	checkWaits(t, r, rounds)
	checkQueries(t, r, rounds)
	if all, _ := json.Marshal(r); bytes.Contains(all, []byte("secret")) {
		t.Errorf("a literal is in the result: %s", all)
	}
}

func checkWaits(t *testing.T, r *result.Recording, rounds int64) {
	t.Helper()
	for _, want := range []struct {
		kind, peer, caller string
		count, bytes       int64
	}{
		{"lock", "Shop$Ledger", "Shop.book", rounds, 0},
		{"lock", "java.util.concurrent.locks.ReentrantLock", "Shop.reserve", 1, 0},
		{"socket", ":", "Shop.charge", 1, 1},
		{"file", ".journal", "Shop.writeJournal", rounds, rounds * 4 << 20},
	} {
		if !slices.ContainsFunc(r.Waits, func(w result.Wait) bool {
			return string(w.Kind) == want.kind && strings.Contains(w.Peer, want.peer) && w.Caller != nil && w.Caller.Function == want.caller &&
				w.Count >= want.count && w.Bytes >= want.bytes
		}) {
			t.Errorf("no wait like %+v in %+v", want, r.Waits)
		}
	}
}

func checkQueries(t *testing.T, r *result.Recording, rounds int64) {
	t.Helper()
	const slowest, list = "SELECT price, PAUSE(…) FROM item WHERE id = ? AND note IS DISTINCT FROM ?", "SELECT id FROM item WHERE id BETWEEN ? AND ?"
	if len(r.Queries) == 0 || r.Queries[0].Text != slowest {
		t.Fatalf("the slowest statement is not first: %+v", r.Queries)
	}
	type summary struct {
		count, repeats int64
		caller, after  string
	}
	got := map[string]summary{}
	for _, q := range r.Queries {
		if q.Caller == nil {
			t.Fatalf("%s has no caller", q.Text)
		}
		got[q.Text] = summary{q.Count, q.Repeats, q.Caller.Function, q.After}
	}
	for text, want := range map[string]summary{
		slowest:                                 {rounds, 0, "Shop.report", ""},
		list:                                    {rounds, 0, "Shop.listOrders", ""}, // passes through a wrapper
		"SELECT price FROM item WHERE id = ?":   {20 * rounds, 20, "Shop.priceOf", list},
		"UPDATE item SET note = ? WHERE id = ?": {rounds, 0, "Shop.restock", ""}, // is prepared before any attaching
	} {
		if got[text] != want {
			t.Errorf("%s: got %+v, want %+v", text, got[text], want)
		}
	}
}

func function(r *result.Recording, call result.Call) string {
	if call.Frame < 0 {
		return ""
	}
	return r.Frames[call.Frame].Function
}

func weights(r *result.Recording, measure result.Measure, key func(result.Call) string) map[string]int64 {
	sums := map[string]int64{}
	for _, track := range r.Tracks {
		for node, weight := range track.Self {
			if track.Measure == measure && weight > 0 {
				sums[key(r.Nodes[node])] += weight
			}
		}
	}
	return sums
}

// checkAgainstJFRPrint compares by the name of the method, since the two spell generated classes differently.
func checkAgainstJFRPrint(t *testing.T, r *result.Recording, path string) {
	t.Helper()
	output, err := exec.Command("jfr", "-J-XX:TieredStopAtLevel=1", "print", "--json", "--stack-depth", "1", "--events", "jdk.ExecutionSample", path).Output()
	must(t, err)
	var printed struct {
		Recording struct {
			Events []struct {
				Values struct {
					StackTrace struct {
						Frames []struct{ Method struct{ Name string } }
					}
				}
			}
		}
	}
	must(t, json.Unmarshal(output, &printed))
	want := map[string]int64{}
	for _, event := range printed.Recording.Events {
		name := "(no stack)"
		if frames := event.Values.StackTrace.Frames; len(frames) > 0 {
			name = frames[0].Method.Name
		}
		want[name] += int64(5 * time.Millisecond)
	}
	got := weights(r, result.MeasureCPU, func(call result.Call) string {
		name := function(r, call)
		return name[strings.LastIndexByte(name, '.')+1:]
	})
	if !maps.Equal(got, want) {
		t.Errorf("read %v, and jfr print has %v", got, want)
	}
}
