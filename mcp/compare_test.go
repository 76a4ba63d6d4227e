package mcp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/mcp"
)

func TestComparingAndReporting(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	s := b.session(t)
	answer := s.call("compare_endpoints", fmt.Sprintf(`{"baseline_url":"%s?wait=60ms","candidate_url":"%[1]s?wait=5ms","duration_seconds":1.5,"concurrent_users":2}`, b.target))
	paired := decode[result.Result](t, answer.structured)
	if paired.Verdict != result.Faster || !strings.Contains(answer.text, "95% interval") || !strings.Contains(answer.text, paired.Conclusion) {
		t.Fatal(answer.text)
	}

	first := s.result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":5}`, b.target))
	second := s.result("rerun_test", fmt.Sprintf(`{"result_id":%q}`, first.ID))
	stored := s.result("compare_before_after", fmt.Sprintf(`{"before_id":[%q],"after_id":%q}`, first.ID, second.ID))
	if second.Sent != 5 || stored.Paired || stored.Conclusion != second.Conclusion {
		t.Errorf("the rerun sent %d and said %q; the stored runs say %q", second.Sent, second.Conclusion, stored.Conclusion)
	}

	for format, inline := range map[string]bool{"markdown": true, "html": false} {
		r := decode[report.Report](t, s.call("generate_report", fmt.Sprintf(`{"result_ids":[%q,%q],"format":%q}`, paired.ID, first.ID, format)).structured)
		if file, err := os.ReadFile(r.Path); err != nil || !strings.Contains(string(file), "times faster") || (r.Content == string(file)) != inline {
			t.Errorf("the %s is %+v (%v)", format, r, err)
		}
	}

	for _, c := range []struct{ tool, arguments, want string }{
		{"compare_endpoints", fmt.Sprintf(`{"baseline_url":%q,"candidate_url":%q}`, first.ID, second.ID), "with compare_before_after"},
		{"compare_before_after", fmt.Sprintf(`{"before_id":%q,"after_id":%[1]q}`, b.target), "with compare_endpoints"},
		{"compare_before_after", fmt.Sprintf(`{"before_id":%q,"after_id":%q}`, paired.ID, first.ID), "is a comparison"},
		{"compare_endpoints", fmt.Sprintf(`{"baseline_url":%q,"candidate_url":%[1]q,"duration_seconds":400}`, b.target), "600 s in all"},
	} {
		if r := s.call(c.tool, c.arguments); !r.isError || !strings.Contains(r.text, c.want) {
			t.Errorf("%s %s gave %s", c.tool, c.arguments, r.text)
		}
	}
}
