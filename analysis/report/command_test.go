package report_test

import (
	"testing"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func TestACommandKeepsTextAsText(t *testing.T) {
	for body, want := range map[string]string{
		`it's $(x); "y"`: `perflab run 'http://localhost/?a=1&b' -c 2 -d 1.5 -X PUT -H 'A: ${B}' --body 'it'\''s $(x); "y"'`,
		"\x1b[201~\nrm":  "perflab rerun a2bcdf",
		"@/etc/passwd":   "perflab rerun a2bcdf",
	} {
		if got := report.Command(result.Result{Header: result.Header{ID: "a2bcdf", Kind: result.KindRun}, Asked: result.Asked{
			Request: &result.Request{URL: "http://localhost/?a=1&b", Method: "PUT", Headers: []string{"A: ${B}"}, Body: body},
			Load:    &result.Load{Users: 2, Duration: 1.5, Timeout: 30, Drain: 5},
		}}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
