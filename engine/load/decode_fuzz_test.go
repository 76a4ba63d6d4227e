package load

import (
	"bytes"
	"compress/gzip"
	"testing"

	"perflab/engine/wire"
)

func FuzzContentEncoding(f *testing.F) {
	const limit = 1 << 12
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, _ = w.Write(make([]byte, 2*limit))
	_ = w.Close()
	for _, encoding := range []string{"gzip", "deflate", "br, gzip", "zstd", "identity,,"} {
		f.Add([]byte(encoding), bomb.Bytes())
	}
	f.Fuzz(func(t *testing.T, encoding, body []byte) {
		x := wire.Exchange{Body: body[:min(len(body), limit)]}
		x.Header.Encoding = encoding
		_ = withDecoded(&x, limit, func(decoded []byte, err error) error {
			if err == nil && len(decoded) > limit {
				t.Errorf("%d bytes passed", len(decoded))
			}
			return nil
		})
	})
}
