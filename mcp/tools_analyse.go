package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/diagnose"
	"perflab/analysis/report"
	"perflab/analysis/result"
)

// These tools are views of one analyser. Each takes a run, a comparison, a diagnosis or a capacity search.

// view is what their answers share.
type view struct {
	ResultID string        `json:"result_id"`
	Kind     result.Kind   `json:"kind"`
	Status   result.Status `json:"status"`
	// Findings are those of all sides, the most severe first.
	Findings []result.Finding `json:"findings"`
	Notes    []string         `json:"notes,omitempty"`
	NextStep string           `json:"next_step"`
}

func (c *call) viewOf(r result.Result, findings []result.Finding, nextStep string) view {
	const most = 6
	return view{ResultID: r.ID, Kind: r.Kind, Status: r.Status, Findings: respelled(findings[:min(len(findings), most)]), Notes: c.repairs, NextStep: nextStep}
}

// answerView puts lead before the findings in the text. structured holds v.
func answerView[T any](v view, lead []string, structured T) answer {
	a := answerOf(report.ViewText(lead, v.Findings, v.Notes, v.NextStep), structured)
	a.resultID = v.ResultID
	return a
}

// labelled starts a line on one side of a result.
func labelled(side result.Side, target string) string {
	return strings.TrimPrefix(string(side)+" "+result.Clip(target, 200), " ") + ": "
}

// diagnosisCall is the call that would gather what a result lacks on one side.
func diagnosisCall(r result.Result, side result.Side, target string, withServer bool) string {
	request := r.Request
	if side == result.Candidate {
		request = r.Rival
	}
	method, url, _ := strings.Cut(target, " ")
	if request != nil {
		method, url = request.Method, request.URL
	}
	text := "diagnose_endpoint(url=" + string(result.JSON(result.Clip(url, 500)))
	if method != "GET" {
		text += fmt.Sprintf(", method=%q", method)
	}
	if withServer {
		text += `, metrics_url="the server's Prometheus URL"), or with its pid in place of metrics_url if it runs on this machine`
	} else {
		text += ")"
	}
	if request != nil && (len(request.Headers) > 0 || request.Body+request.BodyFile+request.BasicAuth != "") {
		text += ", with the same headers and body as before"
	}
	return text
}

// afterAnalysis sends a result that shows no cause on to a diagnosis.
func afterAnalysis(r result.Result, sides []diagnose.Analysis, otherwise string) string {
	if i := slices.IndexFunc(sides, func(a diagnose.Analysis) bool { return a.Cause != result.CauseUnknown }); i < 0 && r.Kind != result.KindDiagnosis {
		last := sides[len(sides)-1]
		return "This result shows no cause. If the endpoint is too slow, call " + diagnosisCall(r, last.Side, last.Target, false) + "."
	}
	return otherwise
}

type sideCause struct {
	Side   result.Side `json:"side,omitempty"`
	Target string      `json:"target"`
	result.Diagnosis
}

var analyzeResults = tool[idArgs]{
	name: "analyze_results", title: "Analyse a result", effect: readsResults,
	after: afterDiagnosis,
	description: "Use it to list the causes that a stored test shows, with evidence. Not for a URL (diagnose_endpoint) or a profile (analyze_profile). Next: " +
		"suggest_optimizations.",
	run: func(c *call, args idArgs) (answer, error) {
		r, sides, err := c.lab.Analyse(args.ResultID)
		if err != nil {
			return answer{}, err
		}
		findings := diagnose.AllFindings(sides)
		v := c.viewOf(r, findings, afterAnalysis(r, sides, fmt.Sprintf("For what to do first, call suggest_optimizations(result_id=%q).", r.ID)))
		var causes []sideCause
		var lead []string
		for _, a := range sides {
			causes, lead = append(causes, sideCause{a.Side, result.Clip(a.Target, 200), a.Diagnosis}), append(lead, labelled(a.Side, a.Target)+"cause "+string(a.Cause))
			for _, note := range a.Notes {
				if note = respell(note); !slices.Contains(v.Notes, note) {
					v.Notes = append(v.Notes, note)
				}
			}
		}
		main := sides[0].Diagnosis
		if len(findings) > 0 && findings[0].Side == result.Candidate {
			main = sides[1].Diagnosis
		}
		return answerView(v, lead, struct {
			view
			result.Diagnosis
			Sides []sideCause `json:"sides"`
		}{v, main, causes}), nil
	},
}

var suggestOptimizations = tool[idArgs]{
	name: "suggest_optimizations", title: "Suggest what to fix first", effect: readsResults,
	after:       afterDiagnosis,
	description: "Use it to rank what to change, with the gain to expect. Not before diagnose_endpoint. After a change, call rerun_test.",
	run: func(c *call, args idArgs) (answer, error) {
		r, sides, err := c.lab.Analyse(args.ResultID)
		if err != nil {
			return answer{}, err
		}
		v := c.viewOf(r, diagnose.AllFindings(sides), afterAnalysis(r, sides, "Make the first change, then call "+fmt.Sprintf(vocabulary.Rerun, r.ID)+"."))
		suggestions := diagnose.Suggestions(v.Findings)
		if v.Findings = []result.Finding{}; len(suggestions) == 0 && r.Kind == result.KindDiagnosis && len(sides[0].Findings) > 0 {
			v.NextStep = respell(sides[0].Findings[0].Advice[0])
		}
		return answerView(v, report.SuggestionLines(suggestions), struct {
			view
			Suggestions []diagnose.Suggestion `json:"suggestions"`
		}{v, suggestions}), nil
	},
}

// detect asks each side. The answer for the whole is yes if any side's is, and no only if all are.
func (c *call) detect(ref string, detector diagnose.Detector) (answer, error) {
	r, sides, err := c.lab.Analyse(ref)
	if err != nil {
		return answer{}, err
	}
	overall, findings, nextStep := diagnose.No, []result.Finding{}, ""
	var detections []diagnose.Detection
	var lead []string
	for _, a := range sides {
		d := detector(a)
		if d.Answer == diagnose.Yes || d.Answer == diagnose.CannotTell && overall == diagnose.No {
			overall = d.Answer
		}
		if d.Answer == diagnose.CannotTell && r.Kind == result.KindDiagnosis && r.Status != result.Stopped && !d.NeedsServer {
			// The same diagnosis again would tell no more.
			nextStep = "Do not repeat this diagnosis as it was. If requests failed, fix that first: " + fmt.Sprintf(vocabulary.Show, r.ID) +
				" says why. Otherwise diagnose it with the default max_users and a longer duration_seconds."
		} else if d.Answer == diagnose.CannotTell {
			nextStep += "To tell, call " + diagnosisCall(r, d.Side, d.Target, d.NeedsServer) + ". "
		}
		d.Target = result.Clip(d.Target, 200)
		detections, findings = append(detections, d), append(findings, d.Findings...)
		lead = append(lead, labelled(d.Side, d.Target)+strings.ToUpper(strings.ReplaceAll(string(d.Answer), "_", " "))+". "+d.Reason)
	}
	otherwise := fmt.Sprintf("For other causes, call analyze_results(result_id=%q).", r.ID)
	if overall == diagnose.Yes && len(findings) > 0 {
		otherwise = fmt.Sprintf("For what to do first, call suggest_optimizations(result_id=%q).", r.ID)
	} else if overall == diagnose.Yes {
		otherwise = afterAnalysis(r, sides, otherwise)
	}
	diagnose.BySeverity(findings)
	v := c.viewOf(r, findings, cmp.Or(strings.TrimSpace(nextStep), otherwise))
	return answerView(v, lead, struct {
		Answer diagnose.Answer      `json:"answer"`
		Sides  []diagnose.Detection `json:"sides"`
		view
	}{overall, detections, v}), nil
}

const detectorHint = " Says yes, no or cannot_tell, and the next call. Not for a URL: call diagnose_endpoint first."

var afterDiagnosis = []string{"diagnose_endpoint"}

type slowArgs struct {
	idArgs
	Threshold *float64 `json:"threshold_ms" about:"The p99 from which replies are slow. Default 100."`
}

var detectSlowResponses = tool[slowArgs]{
	name: "detect_slow_responses", title: "Are the replies slow?", effect: readsResults,
	after:       afterDiagnosis,
	description: "Use it to tell whether replies were slow, all or a tail." + detectorHint,
	run: func(c *call, args slowArgs) (answer, error) {
		if args.Threshold != nil && *args.Threshold <= 0 {
			return answer{}, result.Invalidf("a threshold of %g ms is out of range", *args.Threshold).WithFix("Set threshold_ms above zero, or leave it out.")
		}
		return c.detect(args.ResultID, diagnose.SlowResponses(args.Threshold))
	},
}

var detectStarvation = tool[idArgs]{
	name: "detect_threadpool_starvation", title: "Do requests queue for a pool?", effect: readsResults,
	after:       afterDiagnosis,
	description: "Use it to tell whether requests queue for a pool of threads or connections." + detectorHint,
	run:         func(c *call, args idArgs) (answer, error) { return c.detect(args.ResultID, diagnose.Starvation) },
}

var detectMemoryPressure = tool[idArgs]{
	name: "detect_memory_pressure", title: "Does it leak, or churn memory?", effect: readsResults,
	after:       afterDiagnosis,
	description: "Use it to tell whether memory grew or garbage collection ate the CPU." + detectorHint,
	run:         func(c *call, args idArgs) (answer, error) { return c.detect(args.ResultID, diagnose.MemoryPressure) },
}
