package logsource

import (
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"perflab/analysis/logs"
)

// file is one log file as it stood when it was opened, whatever rotation does meanwhile.
type file struct {
	*os.File
	origin logs.Origin
	size   int64
	// decode is nil for plain UTF-8, which alone can be entered at any place.
	decode func(io.Reader) (io.ReadCloser, error)
	// head is its beginning.
	head logs.Sample

	// The bytes from start to end have been chosen for reading. They are in parts once they have been read.
	start, end int64
	parts      []*part
	// marks are samples at even steps through a large file.
	marks []mark
}

// decoders are by the first bytes of a file.
var decoders = map[string]func(io.Reader) (io.ReadCloser, error){
	"\x1f\x8b": func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"\x28\xb5\x2f\xfd": func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	},
	"BZh9":     func(r io.Reader) (io.ReadCloser, error) { return asItIs(bzip2.NewReader(r)) },
	"\xff\xfe": asItIs, "\xfe\xff": asItIs,
	"\xfd7zXZ": unsupported, "PK\x03\x04": unsupported, "LPKSHHRH": unsupported,
}

func asItIs(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }

func unsupported(io.Reader) (io.ReadCloser, error) {
	return nil, errors.New("it is neither text, nor gzip, zstd or bzip2; pipe its text to perflab")
}

// newFile takes over opened. It copies a pipe to a temporary file, because a log may have to be read twice.
func newFile(ctx context.Context, opened *os.File, name string, zone *time.Location) (*file, error) {
	info, err := opened.Stat()
	if err == nil && !info.Mode().IsRegular() {
		if opened, err = spool(ctx, opened, longestPipe); err == nil {
			info, err = opened.Stat()
		}
	}
	if err != nil {
		return nil, err
	}
	f := &file{File: opened, size: info.Size(), origin: logs.Origin{Name: name, Zone: zone, Written: info.ModTime()}}
	if info.ModTime().Year() < 2000 { // an archive or a build has reset it
		f.origin.Written = time.Now()
	}
	var magic [64]byte
	n, _ := f.ReadAt(magic[:], 0) // a shorter file has none
	for start, decode := range decoders {
		if bytes.HasPrefix(magic[:n], []byte(start)) {
			f.decode = decode
		}
	}
	if start := exportStart().FindSubmatch(magic[:n]); start != nil {
		f.decode = func(r io.Reader) (io.ReadCloser, error) { return newExport(r, start[1][0] == '[') }
	}
	f.head = f.sample(0)
	return f, nil
}

// longestPipe keeps an endless input from filling the disk.
const longestPipe = 4 << 30

func spool(ctx context.Context, pipe *os.File, limit int64) (*os.File, error) {
	defer func() { _ = pipe.Close() }()
	copied, err := os.CreateTemp("", "perflab-log")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(copied.Name()) // where an open file cannot be removed, the system's cleaning does it
	done := make(chan error, 1)
	go func() {
		n, err := io.Copy(copied, io.LimitReader(pipe, limit+1))
		if n > limit {
			err = fmt.Errorf("it gives more than %d GiB; save it to a file, and give that", limit>>30)
		}
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, copied.Close())
	}
	return copied, nil
}

// text reads the bytes from start to end as UTF-8.
func (f *file) text(start, end int64) (io.ReadCloser, error) {
	section := io.NewSectionReader(f, start, end-start)
	if f.decode == nil {
		return io.NopCloser(section), nil
	}
	decoded, err := f.decode(section)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(decoded, unicode.BOMOverride(transform.Nop)), decoded}, nil
}

func (f *file) sample(offset int64) logs.Sample {
	const records, farthest = 15, 16 << 20
	origin := f.origin
	origin.Offset = offset
	text, err := f.text(offset, f.size)
	if err != nil {
		return logs.Sample{Start: -1}
	}
	defer func() { _ = text.Close() }()
	return logs.SampleOf(origin, io.LimitReader(text, farthest), records)
}

// tail is the end of a plain file.
func (f *file) tail() logs.Sample {
	const length = 32 << 10
	if f.decode != nil {
		return logs.Sample{}
	}
	origin := f.origin
	origin.Offset = max(f.size-length, 0)
	return logs.SampleOf(origin, io.NewSectionReader(f, origin.Offset, length), length)
}

// recordAt gives the start of a record at or soon after offset.
func (f *file) recordAt(offset int64) int64 {
	if offset <= 0 || offset >= f.size {
		return min(max(offset, 0), f.size)
	}
	if start := f.sample(offset).Start; start >= 0 {
		return start
	}
	return f.size
}

// linesBefore counts the line ends before offset.
func (f *file) linesBefore(offset int64) (lines int64, err error) {
	buffer := make([]byte, 256<<10)
	for at := int64(0); at < offset && err == nil; at += int64(len(buffer)) {
		var n int
		n, err = f.ReadAt(buffer[:min(int64(len(buffer)), offset-at)], at)
		lines += int64(bytes.Count(buffer[:n], []byte{'\n'}))
	}
	return lines, err
}
