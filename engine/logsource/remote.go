// Package logsource fetches logs from where they are kept.
package logsource

import (
	"context"
	"time"

	"perflab/analysis/result"
)

// Entry is one line, or one document, from a system that keeps the time of each.
type Entry struct {
	// Stream names the writer, such as a pod or an index. The lines of a stack trace join only within one.
	Stream string
	Time   time.Time
	// Level is the system's own opinion, if it has one. The text's comes first.
	Level result.LogLevel
	// Text is valid only during the call that gets it.
	Text []byte
}

// Remote is a system that is asked for a span of time.
type Remote interface {
	// Fetch hands over every entry from from, and before until, once. Those of one stream come oldest first.
	// It ends without an error when emit returns false, and with ctx's error when ctx ends.
	// Each of gaps is a sentence on entries that are missing, such as those of a failed shard.
	// Any other error is a *result.Error that says whether the system is down or refuses the credentials.
	Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) (gaps []string, err error)
	// String names the source for people, without credentials.
	String() string
}
