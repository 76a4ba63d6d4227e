package engine

import (
	"testing"
	"time"

	"perflab/analysis/result"
)

func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"2027-01-04 09:30:00 UTC", "2027-01-04T09:30+01:00", "09:30", "1799055000", "now-15m", "2h ago"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, err := parseTime(text, time.Unix(1799055000, 0), time.UTC)
		if err != nil && result.AsError(err).Code != result.CodeInvalid || at.Year() > 9999 {
			t.Errorf("%v, %v", at, err)
		}
	})
}
