package report

import (
	"fmt"
	"strings"

	"perflab/analysis/result"
)

// Vocabulary is how one interface names what can be done next. Each %s stands for a result's id.
type Vocabulary struct {
	Run, Wait, Stop, Show, Rerun, Report, Diagnose, Compare string
	// View has a second %s for a view of a profile.
	View string
	// Callers asks for those of a function.
	Callers func(id, function string) string
	// Longer has a %g for the seconds a side.
	Longer string
	// Logs reads those of a service, and AnyTime makes that do without a window.
	Logs, AnyTime string
	// NextPage has a %d for the offset.
	NextPage string
	// Records asks for a page of one pattern's records.
	Records func(l result.Logs, patternID string, offset int) string
}

// Commands is the vocabulary of the command line.
var Commands = Vocabulary{
	Run: "`perflab run URL`", Wait: "`perflab show %s`", Stop: "`perflab stop %s`", Show: "`perflab show %s`",
	Rerun: "`perflab rerun %s`", Report: "`perflab report %s`", NextPage: "`perflab list --offset %d`",
	Diagnose: "`perflab diagnose`", Longer: "`perflab compare` on both URLs with `-d %gs`",
	Logs: "`perflab logs`", AnyTime: "--any-time", Compare: "`perflab compare`", View: "`perflab profile %s --view %s`",
	Callers: func(id, function string) string {
		c := commandLine{"perflab", "profile", id}
		c.option("--function", function)
		return "`" + strings.Join(c, " ") + "`"
	},
	Records: func(_ result.Logs, patternID string, offset int) string {
		return "the same command and `" + strings.TrimSuffix(fmt.Sprintf("--pattern %s --offset %d", patternID, offset), " --offset 0") + "`"
	},
}

// NextStep says what to do with a result.
func NextStep(r result.Result, v Vocabulary) string {
	with := func(action string) string { return fmt.Sprintf(action, r.ID) }
	switch {
	case r.Prepared != nil:
		return nextOfPrepared(r, v)
	case r.Status.Active():
		return "It is still " + string(r.Status) + ". Get the outcome with " + with(v.Wait) + ", or end it with " + with(v.Stop) + "."
	case r.Error != nil:
		return r.Error.Fix
	case r.Profile != nil && r.Request == nil && r.Comparison == nil:
		return nextOfProfile(r, v)
	case r.Kind == result.KindProfile:
		return "It ended without a recording. Make another."
	case r.Status != result.Completed:
		return "These numbers cover only part of the test. Repeat it with " + with(v.Rerun) + "."
	case r.Comparison != nil && r.Settle > 0 && r.Paired:
		return "To settle it, use " + fmt.Sprintf(v.Longer, r.Settle) + "."
	case r.Comparison != nil && r.Settle > 0:
		return fmt.Sprintf("To settle it, measure each version again with %s for %g s, and give both ids to %s. If both can be up at once, it is surer to use %s.",
			v.Run, r.Settle, v.Compare, fmt.Sprintf(v.Longer, r.Settle))
	case r.Diagnosis != nil && r.Cause != result.CauseHealthy && r.Cause != result.CauseUnknown:
		return "Follow the first finding's advice, and then check the effect with " + with(v.Rerun) + "."
	case r.Diagnosis != nil && len(r.Findings) > 0:
		return r.Findings[0].Advice[0]
	case r.Capacity != nil && !r.Confirmed && r.MaxRPS > 0 && len(r.Notes) > 0:
		return "The rate is provisional. To confirm it, search again for as long as the note says."
	case r.Capacity != nil && len(r.Findings) > 0 && r.Findings[0].Confidence == result.High && !r.AtLeast:
		return "To raise it, follow the first finding's advice, and then check the effect with " + with(v.Rerun) + "."
	case r.Capacity != nil && !r.AtLeast:
		return "To find out what holds it there, use " + v.Diagnose + " on the same URL."
	case r.Run != nil && r.Logged == nil && len(r.Findings) > 0 && r.Findings[0].Cause == result.CauseErrors && mostly5xx(r.Run):
		return "The server's log says why it fails: give its service or its file to " + v.Logs + "."
	case r.Comparison != nil && (r.Verdict == result.Faster || r.Verdict == result.Equivalent):
		return "Share it with " + with(v.Report) + "."
	case r.Profile != nil && r.Comparison == nil:
		return nextOfProfile(r, v) + " After a change, measure its effect with " + with(v.Rerun) + "."
	case r.Run != nil && r.Comparison == nil && r.Latency != nil && r.Latency.P99 >= 100 && (len(r.Findings) == 0 || r.Findings[0].Severity != result.High):
		return "To find out why it is slow, use " + v.Diagnose + " on the same URL. After a change, measure its effect with " + with(v.Rerun) + "."
	case len(r.Findings) > 0 && r.Findings[0].Severity == result.High:
		return r.Findings[0].Advice[0]
	case r.Comparison != nil && r.Verdict == result.Inconclusive:
		return "Remove the cause that the conclusion names, and compare again."
	case r.Comparison != nil:
		return "Share it with " + with(v.Report) + "."
	default:
		return "After a change to the server, measure its effect with " + with(v.Rerun) + "."
	}
}

func mostly5xx(run *result.Run) bool {
	var count int64
	for status, n := range run.Statuses {
		if status >= 500 {
			count += n
		}
	}
	return 2*count > run.Failed
}

// NextStepOfList says what to do with a page of results that starts at offset.
func NextStepOfList(list result.List, offset int, v Vocabulary) string {
	if len(list.Results) == 0 {
		return "Start a test with " + v.Run + "."
	}
	step := "Read one with " + fmt.Sprintf(v.Show, list.Results[0].ID) + "."
	if next := offset + len(list.Results); next < list.Total {
		step += " See older ones with " + fmt.Sprintf(v.NextPage, next) + " and the same filters."
	}
	return step
}

// NextStepOfLogs says what to do with some logs, or with a page of records that starts at offset.
func NextStepOfLogs(l result.Logs, paged bool, offset int, v Vocabulary) string {
	switch next := offset + len(l.Page); {
	case paged && len(l.Patterns) > 0 && int64(next) < l.Patterns[0].Count:
		return "Get the next page with " + v.Records(l, l.Patterns[0].ID, next) + "."
	case paged:
		return "These are the last records of the pattern."
	case l.RootCause != nil:
		return l.RootCause.Advice + " To read the records, use " + v.Records(l, l.RootCause.PatternID, 0) + "."
	case len(l.SlowSQL) > 0:
		return "Run EXPLAIN on the first statement of the slow SQL, which took the most time in all."
	case l.Records == 0 && l.Undated > 0 && l.Oldest.IsZero():
		return "No line has a date, so none lies in a window. Read the log whole, by adding " + v.AnyTime + "."
	case l.Records == 0 && l.From.IsZero():
		return "There is no such record. Check the file, and the filters."
	case l.Records == 0:
		return "There is no such record in the window. Widen it, drop the filters, or check the time zone."
	default:
		return "Nothing here points to an incident. If there was one, widen the window or try another service. To read a pattern's records, use " + v.Records(l, l.Patterns[0].ID, 0) + "."
	}
}
