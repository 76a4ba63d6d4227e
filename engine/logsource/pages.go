package logsource

import (
	"context"
	"time"

	"perflab/analysis/result"
)

// pagedEntry is an Entry whose text still lies in the server's answer.
type pagedEntry struct {
	stream string
	nanos  int64
	level  result.LogLevel
	text   string
}

// emitPages emits one page while pager fetches the next, so that the server and the analysis work at once
// and at most two pages are in memory. It returns when pager has, so that pager can clean up.
func emitPages(ctx context.Context, emit func(Entry) bool, pager func(ctx context.Context, deliver func([]pagedEntry)) error) error {
	paging, stop := context.WithCancel(ctx)
	defer stop()
	pages := make(chan []pagedEntry)
	var err error
	go func() {
		defer close(pages)
		err = pager(paging, func(page []pagedEntry) {
			select {
			case pages <- page:
			case <-paging.Done():
			}
		})
	}()
	var text []byte
	wanted := true
	for page := range pages {
		for _, e := range page {
			if paging.Err() != nil {
				break
			}
			text = append(text[:0], e.text...)
			if wanted = emit(Entry{Stream: e.stream, Time: time.Unix(0, e.nanos), Level: e.level, Text: text}); !wanted {
				stop()
			}
		}
	}
	switch {
	case !wanted:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return err
}
