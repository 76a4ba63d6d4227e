package eval

import (
	"fmt"
	"strconv"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/mcp/agent"
)

// Tally sums trials.
type Tally struct {
	Trials int `json:"trials"`
	Passes int `json:"passes"`
	Calls  int `json:"calls"`
	// FailedCalls are where a model has hesitated, even if it then passed.
	FailedCalls int `json:"failed_calls"`
	// Tokens is absent for a model that does not count them.
	Tokens int `json:"tokens,omitempty"`
}

func (t Tally) plus(u Tally) Tally {
	return Tally{t.Trials + u.Trials, t.Passes + u.Passes, t.Calls + u.Calls, t.FailedCalls + u.FailedCalls, t.Tokens + u.Tokens}
}

// Score is how one scenario went.
type Score struct {
	Name     string `json:"name"`
	Scripted bool   `json:"scripted"`
	// Missing is the program for want of which it was skipped.
	Missing string `json:"skipped_without,omitempty"`
	Tally
	// Recovery is the most calls that a careless script took after its mistake.
	Recovery *int      `json:"calls_to_recover,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
}

// Failure is a trial that did not pass, with all that was said in it.
type Failure struct {
	Reason string `json:"reason"`
	*agent.Conversation
}

// Report is the outcome of a run.
type Report struct {
	Model  string `json:"model,omitempty"`
	Repeat int    `json:"repeat"`
	// Tally is of all trials, and Scripted of those among them that scripts made.
	Tally
	Scripted Tally   `json:"scripted"`
	Skipped  int     `json:"skipped"`
	Scores   []Score `json:"scenarios"`
}

func (s *Score) add(c *agent.Conversation, failure error) {
	if s.Trials++; failure == nil {
		s.Passes++
	} else {
		s.Failures = append(s.Failures, Failure{strings.ReplaceAll(failure.Error(), "\n", "; "), c})
	}
	for _, turn := range c.Turns {
		s.Tokens += turn.Tokens
	}
	for _, made := range c.Calls() {
		if s.Calls++; made.Failed {
			s.FailedCalls++
		}
	}
}

func (r *Report) add(s Score) {
	r.Scores = append(r.Scores, s)
	if r.Tally = r.plus(s.Tally); s.Scripted {
		r.Scripted = r.Scripted.plus(s.Tally)
	}
	if s.Missing != "" {
		r.Skipped++
	}
}

// Outcome is a score in a few words.
func (s Score) Outcome() string {
	var words []string
	switch {
	case s.Missing != "":
		return "skipped: " + s.Missing + " is not on the PATH"
	case s.Passes < s.Trials:
		words = append(words, "FAILED")
	default:
		words = append(words, "passed")
	}
	if s.Scripted {
		words = append(words, "scripted")
	}
	if s.Recovery != nil {
		words = append(words, result.Plural(*s.Recovery, "call")+" to recover")
	}
	return strings.Join(words, ", ")
}

// Text is the report for a person.
func (r Report) Text() string {
	scores := report.Table{Align: "lrrrrl"}
	scores.Add("Scenario", "Passes", "Calls", "Errors", "Tokens", "")
	row := func(name string, t Tally, outcome string) {
		tokens := "-"
		if t.Tokens > 0 {
			tokens = result.FormatCount(int64(t.Tokens))
		}
		scores.Add(name, fmt.Sprintf("%d/%d", t.Passes, t.Trials), strconv.Itoa(t.Calls), strconv.Itoa(t.FailedCalls), tokens, outcome)
	}
	var reasons []string
	for _, s := range r.Scores {
		row(s.Name, s.Tally, s.Outcome())
		for _, f := range s.Failures {
			var tools []string
			for _, made := range f.Calls() {
				tools = append(tools, made.Tool)
			}
			reasons = append(reasons, report.Safe(fmt.Sprintf("%s [%s]: %s", s.Name, strings.Join(tools, " → "), f.Reason)))
		}
	}
	row("Total", r.Tally, "")
	lines := append(append(scores.Lines(), ""), reasons...)
	if trials := r.Trials - r.Scripted.Trials; trials > 0 {
		lines = append(lines, fmt.Sprintf("Passed by %s: %d of %d.", report.Safe(r.Model), r.Passes-r.Scripted.Passes, trials))
	}
	if r.Scripted.Trials > 0 {
		lines = append(lines, fmt.Sprintf("Passed by scripts: %d of %d. Scripted scores test the server, and say nothing about any language model.", r.Scripted.Passes, r.Scripted.Trials))
	}
	if r.Skipped > 0 {
		lines = append(lines, "Skipped: "+result.Plural(r.Skipped, "scenario")+".")
	}
	return strings.Join(lines, "\n") + "\n"
}

// Listed describes a scenario.
type Listed struct {
	Name string `json:"name"`
	Task string `json:"task"`
	// Tools are those of its shortest route.
	Tools []string `json:"tools"`
	Needs []string `json:"needs,omitempty"`
}

// Listing describes them all.
type Listing struct {
	Scenarios []Listed `json:"scenarios"`
}

// Text is the listing for a person.
func (l Listing) Text() string {
	var text strings.Builder
	for _, s := range l.Scenarios {
		text.WriteString(s.Name + ": " + strings.Join(s.Tools, " → "))
		if len(s.Needs) > 0 {
			text.WriteString(" (needs " + result.Join(s.Needs) + ")")
		}
		text.WriteString("\n  " + s.Task + "\n")
	}
	return text.String()
}
