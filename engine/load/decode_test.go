package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"perflab/engine/wire"
)

// Decoders are reused, and samples abandon them in the middle of a body.
func TestDecodingIsUnharmedByTheBodyBefore(t *testing.T) {
	var plain []byte
	for n := range 30_000 {
		plain = fmt.Appendf(plain, "%d ", n*n)
	}
	for encoding, newWriter := range map[string]func(io.Writer) io.WriteCloser{
		"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br": func(w io.Writer) io.WriteCloser {
			return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: 4, LGWin: 12})
		},
		"zstd": func(w io.Writer) io.WriteCloser {
			encoder, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
			return encoder
		},
	} {
		t.Run(encoding, func(t *testing.T) {
			var packed bytes.Buffer
			w := newWriter(&packed)
			if _, err := w.Write(plain); errors.Join(err, w.Close()) != nil {
				t.Fatal("the body cannot be compressed")
			}
			whole, size := packed.Bytes(), int64(len(plain))
			decode := func(body []byte, limit int64) error {
				return withDecoded(&wire.Exchange{Body: body, Header: wire.Header{Encoding: []byte(encoding)}}, limit, func(got []byte, err error) error {
					if int64(len(got)) > limit || err == nil && !bytes.Equal(got, plain) {
						t.Errorf("%d bytes decode to %d under a limit of %d, with error %v", len(body), len(got), limit, err)
					}
					return err
				})
			}
			for name, before := range map[string]func() error{
				"too long":  func() error { return decode(whole, 512) },
				"cut short": func() error { return decode(whole[:len(whole)/2], size) },
				"garbage":   func() error { return decode(bytes.Repeat([]byte{0xff}, 100), size) },
			} {
				if before() == nil {
					t.Errorf("a body that is %s gives no error", name)
				}
				if err := decode(whole, size); err != nil {
					t.Errorf("after a body that is %s: %v", name, err)
				}
			}
		})
	}
}
