package main

import (
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/testbed"
)

func TestResultsCanBeListedShownAndRemoved(t *testing.T) {
	h := newHome(t)
	url := strings.TrimPrefix(h.target(), "http://")
	first := h.result(0, "run", url, "-n", "30", "-c", "4", "--name", "first", "--tag", "nightly")
	if text := h.run("run", url+"/second", "-n", "5").stdout; !strings.Contains(text, "5 sent, 5 succeeded") || !strings.Contains(text, "█") {
		t.Errorf("the summary lacks its counts or its histogram:\n%s", text)
	}

	if list := document[result.List](h, 0, "list"); list.Total != 2 || list.Results[1].ID != first.ID {
		t.Errorf("the list is %+v", list)
	}
	if list := document[result.List](h, 0, "list", "--tag", "nightly"); list.Total != 1 {
		t.Errorf("%d results have the tag", list.Total)
	}
	if series := document[result.Series](h, 0, "show", "first", "--intervals"); series.Sent != 30 || len(series.Intervals) == 0 {
		t.Errorf("%d sent, in %d intervals", series.Sent, len(series.Intervals))
	}
	if o := h.run("rm", "first", "unknown"); o.code != 2 || h.run("rm", first.ID).code != 0 || document[result.List](h, 0, "list").Total != 1 {
		t.Errorf("removing gave %+v", o)
	}
}

func TestThresholdsSetTheExitCode(t *testing.T) {
	h := newHome(t)
	url := h.target()
	h.result(0, "run", url, "-n", "20", "--threshold", "p99<20s", "--threshold", "errors<1%")
	if r := h.result(1, "run", url+"?wait=20ms", "-n", "20", "--threshold", "p50<10ms"); r.Gates[0].Passed {
		t.Errorf("the gates are %+v", r.Gates)
	}
	h.result(1, "run", url, "-n", "3", "--expect-body", "absent")
}

func TestBadInputGetsOneMessageWithItsFix(t *testing.T) {
	h := newHome(t)
	closed, err := testbed.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	url := h.target()
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"run"}, "Write `perflab run URL|PLAN`"},
		{[]string{"run", "ftp://localhost"}, "does not start with http://"},
		{[]string{"run", url, "-H", "no colon"}, "has no colon"},
		{[]string{"run", url, "-c", "0"}, "Set --users from 1"},
		{[]string{"run", url, "-d", "-5s"}, "Set --duration above zero"},
		{[]string{"run", url, "-d", "soon"}, "such as 500ms"},
		{[]string{"run", url, "--threshold", "p99"}, "unless it is in quotes"},
		{[]string{"run", url, "--nonsense"}, "perflab run --help"},
		{[]string{"show", "unknown"}, "perflab list"},
	} {
		o := h.run(c.args...)
		if o.code != 2 || o.stdout != "" || strings.Count(o.stderr, "\n") != 2 || !strings.Contains(o.stderr, c.want) {
			t.Errorf("%q gave %+v, want %q", c.args, o, c.want)
		}
		if problem := document[result.Error](h, 2, c.args...); problem.Code == "" || problem.Fix == "" {
			t.Errorf("%q gave the JSON %+v", c.args, problem)
		}
	}
	if r := h.result(1, "run", closed[0]); r.Status != result.Failed || !strings.Contains(r.Error.Message, "nothing listens") {
		t.Errorf("a closed port gave %s: %v", r.Status, r.Error)
	}
}

func TestTheShellCompletesIDs(t *testing.T) {
	h := newHome(t)
	id := h.result(0, "run", h.target(), "-n", "1").ID
	for line, want := range map[string]bool{"show ": true, "report " + id + " ": true, "baseline save " + id[:2]: true, "rename " + id + " ": false, "show 0": false} {
		if got := h.run(strings.Split("__complete "+line, " ")...).stdout; strings.Contains(got, id+"\trun GET") != want {
			t.Errorf("%q is completed with\n%s", line, got)
		}
	}
}
