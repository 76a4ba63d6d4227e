package mcp

import (
	"bytes"
	"io"

	"perflab/analysis/result"
)

// messages holds each line of a stream to the length that a message over HTTP may have.
type messages struct {
	from io.Reader
	// line is how much has been read since the last line ended.
	line int
}

func (m *messages) Read(p []byte) (int, error) {
	if m.line > maxMessage {
		return 0, result.Invalidf("a message is longer than 4 MiB").WithFix("Put a large request body in a file, and give body_file.")
	}
	n, err := m.from.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		m.line = n - end - 1
	} else {
		m.line += n
	}
	return n, err
}
