package result_test

import (
	"math"
	"testing"
	"unicode/utf8"

	"perflab/analysis/result"
)

func FuzzParseSeconds(f *testing.F) {
	for _, text := range []string{"1m30s", "2 days", "0.5", "1e3d", "nan", "inf days"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if seconds, err := result.ParseSeconds(text); err == nil && !(math.Abs(float64(seconds)) <= math.MaxFloat64) {
			t.Errorf("%q gives %v, which no comparison with a limit refuses reliably", text, seconds)
		}
	})
}

func FuzzText(f *testing.F) {
	for _, file := range []string{"\xef\xbb\xbfa\xbb", "\xff\xfea\x00\n\x00", "a\n\xe9"} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if text := result.Text(file); result.UndecodedLine(file, text) == 0 && !utf8.Valid(text) {
			t.Errorf("%q passes as %q", file, text)
		}
	})
}
