package logsource

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func TestAnEndlessPipeIsRefused(t *testing.T) {
	zero, err := os.Open("/dev/zero")
	if err != nil {
		t.Skip(err)
	}
	if _, err := spool(t.Context(), zero, 1<<16); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("got %v", err)
	}
}

func TestAnExportEndsAtARecordThatIsTooLong(t *testing.T) {
	e, _ := newExport(strings.NewReader(`[{"a": 1}, {"a": "`+strings.Repeat("a", longestExported+4096)), true)
	if text, err := io.ReadAll(e); string(text) != `{"a":1}`+"\n" || !errors.Is(err, errLongRecord) {
		t.Errorf("got %.40q, %v", text, err)
	}
}

func FuzzExport(f *testing.F) {
	f.Add("[{\"a\": 1},\n {\"b\": [2]}]", true)
	f.Add("{\n\"a\": \"b\"\n}\n{\n\"c\"", false)
	f.Fuzz(func(t *testing.T, content string, array bool) {
		e, _ := newExport(strings.NewReader(content), array)
		text, _ := io.ReadAll(e)
		for line := range bytes.Lines(text) {
			if bytes.HasSuffix(line, []byte("\n")) && !json.Valid(line) {
				t.Errorf("%q is no record", line)
			}
		}
	})
}

func TestAnAnswerMayNotNestWithoutBound(t *testing.T) {
	const depth = 20_000
	if (httpAnswer{status: 200, body: `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"}).ok() {
		t.Error("it passed, and a deeper one would overflow the stack")
	}
}
