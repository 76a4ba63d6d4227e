package logsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"perflab/analysis/logs"
	"perflab/analysis/result"
)

const (
	// The time before a window is read in steps of so many bytes, up to the second number.
	earlierStep, mostEarlier = 32 << 20, 96 << 20
	// countedLines is how much of a file is run through just to number the lines after it.
	countedLines = 256 << 20
)

// FileOptions say which records are wanted of some files, and how.
type FileOptions struct {
	Window Window
	Zone   *time.Location
	// Dir is left out of the names of files.
	Dir string
	// Numbered asks for line numbers however long it takes to count them.
	Numbered bool
}

// files is the Source of log files.
type files struct {
	FileOptions
	all []*file
	// gaps are the files that could not be opened.
	gaps []string
	left int64
}

// part is a run of whole records in a file.
type part struct {
	file   *file
	origin logs.Origin
	end    int64
	lines  int64
	err    error
}

// OpenFiles fails only if none can be read.
func OpenFiles(ctx context.Context, system FileSystem, paths []string, options FileOptions) (Source, error) {
	s := &files{FileOptions: options, left: mostEarlier}
	var first error
	var seen []os.FileInfo
	for _, path := range paths {
		name := path
		if relative, err := filepath.Rel(options.Dir, path); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
		opened, err := system.Open(path)
		if err == nil {
			// A link such as "current" stands for one of the others.
			info, _ := opened.Stat()
			if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				_ = opened.Close()
				continue
			}
			seen, err = append(seen, info), s.add(ctx, opened, name)
		}
		if err != nil {
			first, s.gaps = cmp.Or(first, cannotRead(name, err)), append(s.gaps, result.AsError(cannotRead(name, err)).Message+".")
		}
	}
	if len(s.all) == 0 {
		return nil, first
	}
	slices.SortStableFunc(s.all, func(a, b *file) int { return cmp.Compare(a.head.Typical, b.head.Typical) })
	return s, nil
}

// OpenInput reads a pipe to its end, or takes the file that it was redirected from.
func OpenInput(ctx context.Context, input *os.File, options FileOptions) (Source, error) {
	s := &files{FileOptions: options, left: mostEarlier}
	if err := s.add(ctx, input, "stdin"); err != nil {
		return nil, cannotRead("standard input", err)
	}
	return s, nil
}

func (s *files) add(ctx context.Context, opened *os.File, name string) error {
	f, err := newFile(ctx, opened, name, s.Zone)
	if err == nil {
		f.choose(s.Window)
		s.all = append(s.all, f)
	}
	return err
}

func (s *files) String() string {
	const most = 3
	var names []string
	for _, f := range s.all[max(len(s.all)-most, 0):] {
		names = append(names, f.origin.Name)
	}
	if len(s.all) > most {
		return result.Join(names) + " and " + result.Plural(len(s.all)-most, "older file")
	}
	return result.Join(names)
}

func (s *files) Close() {
	for _, f := range s.all {
		_ = f.Close() // it was only read
	}
}

func (s *files) Read(ctx context.Context, sink Sink) (Coverage, error) {
	const mostGaps = 5
	c := Coverage{Gaps: slices.Clone(s.gaps)}
	var parts []*part
	for _, f := range s.all {
		f.parts = f.split(f.start, f.end, len(sink))
		if len(f.parts) > 0 && (s.Numbered || f.start <= countedLines) {
			lines, err := f.linesBefore(f.start)
			f.parts[0].origin.LinesBefore, f.parts[0].origin.Numbered = lines, err == nil
		}
		parts = append(parts, f.parts...)
		if first := f.head.First.Time(); !first.IsZero() && (c.Oldest.IsZero() || first.Before(c.Oldest)) {
			c.Oldest = first
		}
		if last := f.tail().Last.Time(); last.After(c.Newest) {
			c.Newest = last
		}
	}
	readAll(ctx, parts, sink)
	for _, f := range s.all {
		f.number()
	}
	for _, p := range parts {
		switch {
		case errors.Is(p.err, context.Canceled):
			return c, p.err
		case errors.Is(p.err, context.DeadlineExceeded):
			c.Gaps = append(c.Gaps, "Time ran out in "+p.origin.Name+". Ask for a shorter window.")
		case p.err != nil && p.lines == 0 && len(s.all) == 1:
			return c, result.Errorf(result.CodeSource, "cannot read %s: %v", p.origin.Name, p.err).WithFix("Check that it is a log, and whole.")
		case p.err != nil:
			c.Gaps = append(c.Gaps, fmt.Sprintf("%s breaks off after %s: %v.", p.origin.Name, result.Plural(p.lines, "line"), p.err))
		}
	}
	c.Gaps = slices.Compact(c.Gaps)
	c.Gaps = c.Gaps[:min(len(c.Gaps), mostGaps)]
	return c, nil
}

func (s *files) ReadEarlier(ctx context.Context, since time.Time, sink Sink) bool {
	var parts []*part
	step := min(earlierStep, s.left)
	for i, f := range slices.Backward(s.all) {
		// Files that are written side by side share the step.
		sharers := int64(1)
		for _, other := range s.all[:i] {
			if other.start > 0 && len(other.parts) > 0 {
				sharers++
			}
		}
		start, cost := f.earlier(since, step/sharers)
		earlier := f.split(start, f.start, len(sink))
		f.start, f.parts, parts = start, append(earlier, f.parts...), append(parts, earlier...)
		step, s.left = step-cost, s.left-cost
	}
	readAll(ctx, parts, sink)
	for _, f := range s.all {
		f.number()
	}
	return s.left > leastMargin && slices.ContainsFunc(s.all, func(f *file) bool { return f.start > 0 })
}

// split cuts a range into parts that lanes can read side by side.
func (f *file) split(start, end int64, lanes int) (parts []*part) {
	const leastPart = 2 << 20
	n := int64(1)
	if f.decode == nil && lanes > 1 {
		n = max(min((end-start)/leastPart, 4*int64(lanes)), 1)
	}
	for ; start < end; n-- {
		p := &part{file: f, origin: f.origin, end: end}
		if n > 1 {
			p.end = min(f.recordAt(start+(end-start)/n), end)
		}
		p.origin.Offset, p.origin.Numbered = start, start == 0
		parts, start = append(parts, p), p.end
	}
	return parts
}

// number spreads what one part knows of its line numbers to the others.
func (f *file) number() {
	known := slices.IndexFunc(f.parts, func(p *part) bool { return p.origin.Numbered })
	if known < 0 {
		return
	}
	lines := f.parts[known].origin.LinesBefore
	for _, p := range f.parts[:known] {
		lines -= p.lines
	}
	for _, p := range f.parts {
		p.origin.LinesBefore, p.origin.Numbered, lines = lines, true, lines+p.lines
	}
}

func readAll(ctx context.Context, parts []*part, sink Sink) {
	queue := make(chan *part, len(parts))
	for _, p := range parts {
		queue <- p
	}
	close(queue)
	var lanes sync.WaitGroup
	for _, visit := range sink {
		lanes.Go(func() {
			for p := range queue {
				p.err = p.read(ctx, visit)
			}
		})
	}
	lanes.Wait()
}

func (p *part) read(ctx context.Context, visit func(*logs.Record)) error {
	text, err := p.file.text(p.origin.Offset, p.end)
	if err != nil {
		return err
	}
	stream := logs.NewStream(&p.origin, visit)
	_, err = stream.ReadFrom(untilDone{ctx, text})
	stream.Close()
	p.lines = stream.Lines()
	return cmp.Or(err, text.Close())
}

type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
