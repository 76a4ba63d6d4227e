package baseline_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"perflab/analysis/baseline"
	"perflab/analysis/compare"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

func saved(tb testing.TB) []byte {
	tb.Helper()
	segment := result.Segment{Role: result.RoleMeasured, Load: result.Load{Users: 1, Duration: 1, Timeout: 1}, Measured: time.Second}
	segment.Tally.Counts = result.Counts{Sent: 1, Succeeded: 1}
	var meter result.Meter
	meter.Record(time.Millisecond)
	meter.DrainInto(&segment.Tally.Latency)
	content, err := baseline.Encode(result.Record{
		Result: result.Result{
			Header: result.Header{ID: "a2bcdf", Kind: result.KindRun, Status: result.Completed, Target: "GET http://localhost/é"},
			Asked:  result.Asked{Request: &result.Request{URL: "http://localhost/é", Dir: "/home/someone"}, Load: &segment.Load},
			Run:    result.RunOf(&segment), Findings: []result.Finding{},
		},
		Segments:  []result.Segment{segment},
		Intervals: []result.Interval{{Role: result.RoleMeasured, Width: time.Second, Counts: segment.Tally.Counts, Latency: segment.Tally.Latency.Coarse()}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	content := saved(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(content)
	for _, variant := range [][]byte{content, utf16, append([]byte("\ufeff"), content...), bytes.ReplaceAll(content, []byte(`,"`), []byte(",\r\n\""))} {
		record, err := baseline.Decode("file", variant)
		if again, _ := baseline.Encode(record); err != nil || !reflect.DeepEqual(again, content) {
			t.Errorf("%v\n%s", err, again)
		}
	}
	if bytes.Contains(content, []byte("someone")) {
		t.Error("the file names a folder of this machine")
	}
}

func TestABadFileNamesItsFault(t *testing.T) {
	content := string(saved(t))
	for want, file := range map[string]string{
		"cut short":              content[:len(content)/2],
		"is not a baseline file": `{"result_id":"a2bcdf"}`,
		"knows only up to 1":     strings.Replace(content, `"version":1`, `"version":2`, 1),
		"no valid id":            strings.Replace(content, `"a2bcdf"`, `"../../x"`, 1),
		"final status":           strings.Replace(content, `"completed"`, `"running"`, 1),
		"do not add up":          strings.ReplaceAll(content, `"sent":1`, `"sent":2`),
	} {
		if _, err := baseline.Decode("file", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Whatever is accepted has to be fit to show and to compare.
func FuzzDecode(f *testing.F) {
	f.Add(saved(f))
	f.Fuzz(func(t *testing.T, content []byte) {
		record, err := baseline.Decode("file", content)
		if err != nil {
			return
		}
		report.NextStep(record.Result, report.Commands)
		for _, format := range report.Formats {
			if format.Render([]result.Record{record}).Content == "" {
				t.Errorf("the %s is empty", format.Name)
			}
		}
		if runs := []result.Record{record}; record.Result.Kind == result.KindRun {
			if c := compare.Stored(runs, runs, compare.DefaultRule).Comparison; c.Verdict == result.Faster || c.Verdict == result.Slower || result.Size(c) == 0 {
				t.Errorf("against itself: %s", c.Conclusion)
			}
		}
	})
}
