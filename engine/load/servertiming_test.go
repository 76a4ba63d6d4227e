package load

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"perflab/analysis/result"
)

type timings = map[string]time.Duration

func timingsOf(header string) timings {
	var s shard
	s.recordServerTiming([]byte(header), nil)
	sums := timings{}
	for _, timing := range s.timings {
		sums[timing.name] = time.Duration(timing.span.Sum)
	}
	return sums
}

var serverTimings = map[string]timings{
	`db;dur=53, app;dur=47.5`:                    {"db": 53 * time.Millisecond, "app": 47500 * time.Microsecond},
	` db ; DUR = "2" ,db;dur=1`:                  {"db": 3 * time.Millisecond},
	`a;desc="x\", b;dur=9";dur=1`:                {"a": time.Millisecond},
	`a;dur=1;dur=2`:                              {"a": time.Millisecond},
	`miss, ;dur=1, a;dur, b;dur=x`:               {},
	`a;dur=-1, b;dur=NaN, c;dur=Inf, d;dur=1e99`: {},
	`a;desc="open;dur=1`:                         {},
	"\x1b[2J;dur=1, \xff;dur=1, a b;dur=1":       {},
	strings.Repeat("n", 100) + ";dur=1":          {strings.Repeat("n", 40): time.Millisecond},
}

func TestServerTiming(t *testing.T) {
	for header, want := range serverTimings {
		if got := timingsOf(header); !maps.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", header, got, want)
		}
	}
}

func FuzzServerTiming(f *testing.F) {
	for header := range serverTimings {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := timingsOf(text)
		if len(got) > result.ServerTimings {
			t.Fatalf("%d names were kept", len(got))
		}
		for name, sum := range got {
			if !httpguts.ValidHeaderFieldName(name) || len(name) > 40 || !strings.Contains(text, name) || sum < 0 {
				t.Fatalf("%q gives %q = %v", text, name, sum)
			}
		}
		// Whatever a description holds, it neither hides a metric nor adds one.
		header := fmt.Sprintf(`a;desc="%s";dur=1, b;dur=2`, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text))
		if got := timingsOf(header); !maps.Equal(got, timings{"a": time.Millisecond, "b": 2 * time.Millisecond}) {
			t.Fatalf("%q gives %v", header, got)
		}
	})
}
