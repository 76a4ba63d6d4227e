package logsource

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// exportStart is how JSON begins that is not a record a line: an array of records, or records that are spread over lines.
var exportStart = lazy(`^\s*(\[\s*\{\s*"|\{\r?\n)`)

const longestExported = 8 << 20

var errLongRecord = errors.New("a record of its JSON is longer than 8 MiB; write one record on each line")

// export gives each record of such JSON as one line.
type export struct {
	decoder *json.Decoder
	// source ends where a record has become too long, since the decoder holds each one whole.
	source *io.LimitedReader
	line   bytes.Buffer
}

func newExport(r io.Reader, array bool) (io.ReadCloser, error) {
	e := &export{source: &io.LimitedReader{R: r, N: longestExported}}
	e.decoder = json.NewDecoder(e.source)
	var err error
	if array {
		_, err = e.decoder.Token()
	}
	return io.NopCloser(e), err
}

func (e *export) Read(p []byte) (int, error) {
	for e.line.Len() < len(p) && e.decoder.More() {
		var record json.RawMessage
		e.source.N = longestExported
		err := e.decoder.Decode(&record)
		if err == nil {
			err = json.Compact(&e.line, record)
		} else if e.source.N == 0 {
			err = errLongRecord
		}
		if err != nil {
			n, _ := e.line.Read(p) // the records before it are whole
			return n, err
		}
		e.line.WriteByte('\n')
	}
	return e.line.Read(p)
}
