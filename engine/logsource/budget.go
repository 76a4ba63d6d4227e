package logsource

import (
	"context"
	"errors"
	"fmt"
	"time"

	"perflab/analysis/logs"
	"perflab/analysis/result"
)

// Budget bounds one query of a remote system.
type Budget struct {
	Time    time.Duration
	Records int64
}

// DefaultBudget leaves time for a second query within a call of a tool.
var DefaultBudget = Budget{Time: 20 * time.Second, Records: 1_000_000}

// budgeted is the Source of a Remote.
type budgeted struct {
	Remote
	window Window
	zone   *time.Location
	budget Budget
	// reached is how far back it has read, and left the budget for going further.
	reached time.Time
	left    Budget
}

// Within reads a closed window of a remote system. The time before it gets a quarter of the budget.
func Within(remote Remote, window Window, zone *time.Location, budget Budget) Source {
	return &budgeted{remote, window, zone, budget, window.From, Budget{budget.Time / 4, budget.Records / 4}}
}

func (b *budgeted) Close() {}

func (b *budgeted) Read(ctx context.Context, sink Sink) (Coverage, error) {
	gaps, _, err := b.fetch(ctx, b.window, b.budget, sink[0])
	return Coverage{Gaps: gaps}, err
}

func (b *budgeted) ReadEarlier(ctx context.Context, since time.Time, sink Sink) bool {
	started := time.Now()
	gaps, taken, err := b.fetch(ctx, Window{since, b.reached}, b.left, sink[0])
	b.reached, b.left = since, Budget{b.left.Time - time.Since(started), b.left.Records - taken}
	return err == nil && len(gaps) == 0 && b.left.Time > 0 && b.left.Records > 0
}

func (b *budgeted) fetch(ctx context.Context, w Window, budget Budget, visit func(*logs.Record)) (gaps []string, taken int64, err error) {
	const mostStreams = 500
	limited, cancel := context.WithTimeout(ctx, budget.Time)
	defer cancel()
	streams := map[string]*logs.Stream{}
	closeAll := func() {
		for _, s := range streams {
			s.Close()
		}
		clear(streams)
	}
	var reached time.Time
	spent := ""
	gaps, err = b.Fetch(limited, w.From, w.Until, func(e Entry) bool {
		if taken == budget.Records {
			spent = result.Plural(budget.Records, "line")
			return false
		}
		s := streams[e.Stream]
		if s == nil {
			if len(streams) == mostStreams {
				closeAll()
			}
			s = logs.NewStream(&logs.Origin{Name: result.Clip(e.Stream, 80), Zone: b.zone, Written: w.Until}, visit)
			streams[e.Stream] = s
		}
		s.Entry(logs.InstantOf(e.Time), e.Level, e.Text)
		taken, reached = taken+1, e.Time
		return true
	})
	closeAll()
	if errors.Is(err, context.DeadlineExceeded) || err != nil && limited.Err() != nil {
		if taken == 0 {
			return nil, 0, result.Errorf(result.CodeSource, "%s is slow: it sent no record in time", b).WithFix("Ask for a shorter window, or try again when it is less busy.")
		}
		spent, err = "time", nil
	}
	if spent != "" {
		gaps = append(gaps, fmt.Sprintf("The budget of %s ran out at %s, so later records are missing. Ask for a shorter window.", spent, reached.UTC().Format(time.RFC3339)))
	}
	return gaps, taken, err
}
