package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"perflab/engine/wire"
)

// decoder keeps its decompressors and buffers from one body to the next.
type decoder struct {
	src    bytes.Reader
	gzip   gzip.Reader
	brotli brotli.Reader
	zstd   *zstd.Decoder
	out    [2]bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// withDecoded calls use with the body of x, its Content-Encoding undone. After
// an error, which includes a body past limit, use gets what was decoded until
// then. The body is valid during the call only.
func withDecoded(x *wire.Exchange, limit int64, use func(body []byte, err error) error) error {
	if len(x.Header.Encoding) == 0 || len(x.Body) == 0 {
		return use(x.Body, nil)
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	body, encodings := x.Body, x.Header.Encoding
	for turn := 0; len(encodings) > 0; turn++ { // the last one named was applied last
		comma := bytes.LastIndexByte(encodings, ',')
		name, out := strings.ToLower(string(bytes.TrimSpace(encodings[comma+1:]))), &d.out[turn%2]
		encodings = encodings[:max(comma, 0)]
		out.Reset()
		reader, err := d.reader(name, body)
		if err == nil {
			_, err = out.ReadFrom(io.LimitReader(reader, limit+1))
		}
		if body = out.Bytes(); err != nil {
			return use(body, fmt.Errorf("the body cannot be decoded as %s: %w", name, err))
		}
		if int64(len(body)) > limit {
			return use(body[:limit], errTooLongToCheck)
		}
	}
	return use(body, nil)
}

func (d *decoder) reader(encoding string, body []byte) (io.Reader, error) {
	d.src.Reset(body)
	switch encoding {
	case "gzip", "x-gzip":
		return &d.gzip, d.gzip.Reset(&d.src)
	case "deflate":
		reader, err := zlib.NewReader(&d.src)
		if errors.Is(err, zlib.ErrHeader) { // some servers leave the wrapper out, which curl and browsers accept
			d.src.Reset(body)
			return flate.NewReader(&d.src), nil
		}
		return reader, err
	case "br":
		return &d.brotli, d.brotli.Reset(&d.src)
	case "zstd":
		if d.zstd == nil {
			// RFC 9659 limits the window in HTTP to 8 MiB. The options are valid, so there is no error.
			d.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
		}
		return d.zstd, d.zstd.Reset(&d.src)
	default:
		// Servers also write "identity", "none" and even "utf-8" here.
		return &d.src, nil
	}
}
