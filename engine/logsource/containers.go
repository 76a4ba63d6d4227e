package logsource

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"
	"time"
)

const (
	// containersAtOnce hides the start-up of each command without flooding the daemon.
	containersAtOnce = 4
	// containerDisorder is how far a line's time may lag behind that of the line before.
	containerDisorder = 5 * time.Second
	// containerChunk is the size at which Docker divides a long line.
	containerChunk = 16 << 10
)

// containerLog is a command that prints one container's lines, each behind its time.
type containerLog struct {
	logCommand
	stream string
}

// containerFetch is the state of one Fetch from containers.
type containerFetch struct {
	from, until time.Time
	emit        func(Entry) bool
	stop        context.CancelFunc

	mu       sync.Mutex // guards emit and what follows
	declined bool
	gaps     gapList
}

// fetchContainers reads several logs side by side. One that fails is a gap, unless all do.
func fetchContainers(ctx context.Context, logs []containerLog, gaps gapList, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	f := containerFetch{from: from, until: until, emit: emit, stop: stop, gaps: gaps}
	errs := make([]error, len(logs))
	slots := make(chan struct{}, containersAtOnce)
	var readers sync.WaitGroup
	for i, log := range logs {
		slots <- struct{}{}
		readers.Go(func() {
			errs[i] = f.read(reading, log)
			<-slots
		})
	}
	readers.Wait()
	if f.declined {
		return f.gaps, nil
	}
	if ctx.Err() != nil {
		return f.gaps, ctx.Err()
	}
	failed := 0
	for _, err := range errs {
		if err != nil {
			failed++
			f.gaps.addf("The log of %v", err)
		}
	}
	if failed > 0 && failed == len(logs) {
		return gaps, cmp.Or(errs...)
	}
	return f.gaps, nil
}

func (f *containerFetch) read(ctx context.Context, log containerLog) error {
	// A stream of its own, so that a line on stdout does not break a stack trace on stderr.
	errorStream := log.stream + " (stderr)"
	_, err := log.run(ctx, func(stdout io.Reader) bool {
		return eachCommandLine(stdout, func(line []byte, cut bool) bool {
			at, stamped := f.take(log.stream, line, cut)
			if !stamped && len(line) > 0 {
				// The kubelet reports a lost log this way, and with success.
				f.mu.Lock()
				defer f.mu.Unlock()
				f.gaps.addf("The log of %s has a notice in place of lines: %s", log.subject, quoteForeign(string(line)))
			}
			// kubectl cannot be told where to end.
			return at.Sub(f.until) < containerDisorder
		})
	}, func(line []byte, cut bool) bool {
		_, stamped := f.take(errorStream, line, cut)
		return stamped
	})
	return err
}

// take emits a line if it lies in the span. Only the container's lines have a time, not the command's own.
func (f *containerFetch) take(stream string, line []byte, cut bool) (at time.Time, stamped bool) {
	at, text, stamped := splitContainerLine(line)
	if !stamped || at.Before(f.from) || !at.Before(f.until) {
		return at, stamped
	}
	if cut {
		text = markCommandCut(text)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.declined && !f.emit(Entry{Stream: stream, Time: at, Text: text}) {
		f.declined = true
		f.stop()
	}
	return at, true
}

// splitContainerLine parts the time from the text. It may overwrite line.
func splitContainerLine(line []byte) (at time.Time, text []byte, ok bool) {
	stamp, text, _ := bytes.Cut(line, []byte(" "))
	if at.UnmarshalText(stamp) != nil {
		return time.Time{}, nil, false
	}
	// Docker puts a time before each chunk of a long line, which would land in the middle of its JSON.
	for i := containerChunk; i+len(stamp) < len(text); i += containerChunk {
		var again time.Time
		if text[i+len(stamp)] != ' ' || again.UnmarshalText(text[i:i+len(stamp)]) != nil {
			break
		}
		text = append(text[:i], text[i+len(stamp)+1:]...)
	}
	return at, text, true
}
