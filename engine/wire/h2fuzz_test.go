package wire

import (
	"io"
	"net"
	"testing"
)

func FuzzHTTP2Frames(f *testing.F) {
	const head, data = "\x00\x00\x01\x01\x04\x00\x00\x00\x01\x88", "\x00\x00\x02\x00\x01\x00\x00\x00\x01ok"
	const settings, window = "\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x01", "\x00\x00\x04\x08\x00\x00\x00\x00\x01\x00\x00\x10\x00"
	f.Add([]byte(head + data))
	f.Add([]byte(settings + window + head + "\x00\x00\x08\x07\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		x := http2Caller(t, "POST", make([]byte, 70_000), func(conn net.Conn) {
			greet(conn).each(func(uint32) {
				_, _ = conn.Write(frames)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
			})
		}).do(t.Context())
		if x.Failure == "" && x.Status < 200 {
			t.Errorf("it succeeded with the status %d", x.Status)
		}
	})
}
