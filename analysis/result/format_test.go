package result_test

import (
	"testing"

	"perflab/analysis/result"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{result.FormatCount(999), "999"}, {result.FormatCount(1234567), "1,234,567"}, {result.FormatCount(-123456), "-123,456"},
		{result.FormatNumber(0), "0"}, {result.FormatNumber(1.234), "1.23"}, {result.FormatNumber(9.996), "10.0"},
		{result.FormatNumber(99.96), "100"}, {result.FormatNumber(-1234.5), "-1,235"}, {result.FormatNumber(0.00123), "0.0012"},
		{result.FormatMillis(0.25), "250 µs"}, {result.FormatMillis(0.9996), "1.00 ms"}, {result.FormatMillis(999.6), "1.00 s"},
		{result.FormatSeconds(0.5), "0.5 s"}, {result.FormatSeconds(600), "600 s"},
		{result.FormatBytes(999), "999 B"}, {result.FormatBytes(999.6e3), "1.00 MB"}, {result.FormatBytes(2e15), "2,000 TB"},
		{result.FormatPct(0), "0%"}, {result.FormatPct(0.001), "<0.01%"}, {result.FormatPct(99.99), ">99.9%"}, {result.FormatPct(100), "100%"},
		{result.Plural(1, "user"), "1 user"}, {result.Plural(1000, "user"), "1,000 users"},
		{result.Clip("héllo", 5), "héllo"}, {result.Clip("héllo you", 7), "héllo…"}, {result.Clip("hello", 0), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
