package logsource

import (
	"context"
	"strings"
	"testing"
	"time"

	"perflab/analysis/logs"
	"perflab/analysis/result"
)

// stalling sends so many entries, and then nothing more.
type stalling int

func (stalling) String() string { return "the store" }

func (n stalling) Fetch(ctx context.Context, from, _ time.Time, emit func(Entry) bool) ([]string, error) {
	for range n {
		if !emit(Entry{Time: from, Text: []byte("INFO a")}) {
			return nil, nil
		}
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestABudgetThatRunsOutIsReported(t *testing.T) {
	for sent, want := range map[stalling]string{0: "the store is slow", 3: "budget of time", 9: "budget of 5 lines"} {
		records := 0
		source := Within(sent, Window{time.Unix(1e9, 0), time.Unix(2e9, 0)}, time.UTC, Budget{20 * time.Millisecond, 5})
		coverage, err := source.Read(t.Context(), Sink{func(*logs.Record) { records++ }})
		said := strings.Join(coverage.Gaps, " ")
		if err != nil {
			said = result.AsError(err).Message
		}
		if !strings.Contains(said, want) || records != min(int(sent), 5) {
			t.Errorf("of %d sent, %d were taken: %s", sent, records, said)
		}
	}
}
