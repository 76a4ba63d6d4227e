package wire

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// eventsIn reads a whole stream by the letter of the HTML standard.
func eventsIn(stream string) (count int64) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\ufeff")), "\n")
	hasData := false
	for _, line := range lines[:len(lines)-1] {
		if name, _, _ := strings.Cut(line, ":"); name == "data" {
			hasData = true
		} else if line == "" && hasData {
			count, hasData = count+1, false
		}
	}
	return count
}

func checkScan(t *testing.T, stream string, size int, want int64) {
	t.Helper()
	var e Events
	for rest := stream; rest != ""; rest = rest[min(size, len(rest)):] {
		e.scan([]byte(rest[:min(size, len(rest))]))
	}
	if e.Count != want || int64(len(e.Gaps)) != min(max(want-1, 0), mostGaps) || e.Last < e.First {
		t.Fatalf("%.200q in pieces of %d: got %d events and %d gaps, want %d events", stream, size, e.Count, len(e.Gaps), want)
	}
}

func TestEventsAreFoundWhereverTheStreamIsSplit(t *testing.T) {
	for stream, want := range map[string]int64{
		"data: a\n\ndata: b\n\n":          2,
		"data: a\r\ndata: b\r\n\r\n":      1,
		"data: a\r\rdata\r\r":             2,
		"\ufeffdata: a\n\n":               1,
		": ping\n\nevent: a\nid: 1\n\n":   0,
		"database: a\n\ndat\n\n data\n\n": 0,
		"data: a\n\n\n\ndata: cut off\n":  1,
	} {
		for size := 1; size <= len(stream); size++ {
			checkScan(t, stream, size, want)
		}
	}
	checkScan(t, strings.Repeat("data\n\n", 2*mostGaps), 1000, 2*mostGaps)

	random, words := rand.New(rand.NewPCG(1, 2)), []string{"data", "data:", "da", ":", " ", "x", "\n", "\n", "\r", "\r\n", "\ufeff"}
	for range 2000 {
		var stream strings.Builder
		for range random.IntN(30) {
			stream.WriteString(words[random.IntN(len(words))])
		}
		checkScan(t, stream.String(), 1+random.IntN(9), eventsIn(stream.String()))
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("\ufeffdata: a\r\n\r\n: b\n\ndata\r\r", uint8(2))
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		if strings.HasPrefix(stream, "\xef") && !strings.HasPrefix(stream, "\ufeff") {
			t.Skip("a broken byte order mark is passed over")
		}
		checkScan(t, stream, 1+int(size), eventsIn(stream))
	})
}
