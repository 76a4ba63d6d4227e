package pitfalls

import (
	"testing"

	"perflab/analysis/result"
	"perflab/engine/config"
	"perflab/engine/guard"
	sender "perflab/engine/load"
)

// A test cannot set the machine's clock. Go ignores the wall clock between two
// instants that both carry a monotonic reading, so it shows that every instant
// on which intervals are laid out carries one. Latencies and deadlines never
// leave wire.Now, which has its own test.
func TestWallClockJumps(t *testing.T) {
	t.Parallel()
	policy, err := guard.NewPolicy(config.Settings{}, "", t.TempDir())
	must(t, err)
	p, err := policy.For(guard.Caller{}).Compile(request{URL: serve(t, sayOK).url})
	must(t, err)
	runner := sender.New(p, loopback())
	defer runner.Close()
	readings := 0
	runner.Run(t.Context(), result.Load{Users: 1, Rate: 20, Duration: 0.6, Timeout: 5, Drain: 5}, func(r *sender.Reading) {
		readings++
		if r.Start == r.Start.Round(0) { //nolint:staticcheck // Equal ignores the very difference that is looked for
			t.Errorf("the reading at %v has only the wall clock", r.Start)
		}
	})
	between(t, "readings", readings, 1, 20)
}
