package logsource

import (
	"bytes"
	"encoding/json"
	"io"
)

// exportStart is how JSON begins that is not a record a line: an array of records, or records that are spread over lines.
var exportStart = lazy(`^\s*(\[\s*\{\s*"|\{\r?\n)`)

// export gives each record of such JSON as one line.
type export struct {
	decoder *json.Decoder
	line    bytes.Buffer
}

func newExport(r io.Reader, array bool) (io.ReadCloser, error) {
	e := &export{decoder: json.NewDecoder(r)}
	var err error
	if array {
		_, err = e.decoder.Token()
	}
	return io.NopCloser(e), err
}

func (e *export) Read(p []byte) (int, error) {
	for e.line.Len() < len(p) && e.decoder.More() {
		var record json.RawMessage
		err := e.decoder.Decode(&record)
		if err == nil {
			err = json.Compact(&e.line, record)
		}
		if err != nil {
			n, _ := e.line.Read(p) // the records before it are whole
			return n, err
		}
		e.line.WriteByte('\n')
	}
	return e.line.Read(p)
}
