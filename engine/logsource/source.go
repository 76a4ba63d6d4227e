package logsource

import (
	"context"
	"time"

	"perflab/analysis/logs"
)

// Window is from From, and before Until. A zero leaves that side open.
type Window struct{ From, Until time.Time }

// Sink takes records. A source may feed its lanes side by side, and feeds a single one in order.
type Sink []func(*logs.Record)

// Source is one service's logs, opened for one window.
type Source interface {
	// Read hands over every record of the window, and perhaps others. It may be called again, for the same records.
	Read(ctx context.Context, sink Sink) (Coverage, error)
	// ReadEarlier adds the records from since up to those that it has handed over, or as many as it can quickly.
	// It reports whether it is worth asking for still earlier ones.
	ReadEarlier(ctx context.Context, since time.Time, sink Sink) bool
	Close()
	String() string
}

// Coverage says how far a reading can be relied on.
type Coverage struct {
	// Gaps are sentences on records of the window that are missing.
	Gaps []string
	// Oldest and Newest are the span that the source holds, if it knows.
	Oldest, Newest time.Time
}
