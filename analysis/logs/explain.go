package logs

import (
	"fmt"
	"strings"
	"time"

	"perflab/analysis/result"
)

// explain puts a suspect into words, and cites the records behind them.
func (q *inquiry) explain(s *suspect, confidence result.Level) *result.RootCause {
	first := s.example
	if s.spell.trend == result.TrendNew {
		first, _ = s.opening()
	}
	f := factsOf(first, s.kind)
	cause := &result.RootCause{
		Kind: s.kind.name, Confidence: confidence, PatternID: s.pattern.id, ErrorType: shown(f.errorType, 120), Dependency: f.dependency,
		Duration: f.duration, Frame: shown(first.cause.Frame, 160), TraceID: factsOf(s.example, s.kind).trace, Count: s.during.total,
		Evidence: []result.LogRecord{first.cite(s.pattern.id)}, Advice: s.kind.advice,
	}
	if f.dependency != "" && cause.Advice != "" { // the advice calls it "it"
		cause.Advice = "About " + f.dependency + ": " + cause.Advice
	}
	if s.spell.trend != "" {
		cause.Onset = s.spell.onset.Time()
	}
	cause.Summary = s.headline(f) + ": “" + strings.TrimRight(shown(first.sentence(), 240), ". ") + "”. " + q.course(s, cause.Onset)
	if failed := q.firstFailure(s); failed != nil {
		cause.Evidence = append(cause.Evidence, failed.example.cite(failed.id))
	}
	if change := q.changeBefore(s); change != nil {
		earliest, _ := change.opening()
		cause.Evidence = append(cause.Evidence, earliest.cite(change.id))
		cause.Summary += " Just before it came “" + shown(earliest.message, 120) + "”."
	}
	return cause
}

func (s *suspect) headline(f facts) string {
	text := s.kind.phrase
	if s.store && (s.kind.name == "timeout" || strings.HasPrefix(text, "A connection") || s.kind.name == "pool_exhausted") {
		text = strings.Replace(text, "A ", "A database ", 1)
	}
	if f.dependency != "" {
		text += " " + s.kind.link + " " + f.dependency
	}
	if f.duration > 0 {
		text += " after " + spokenDuration(f.duration)
	}
	return text
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return result.FormatCount(n) + " times"
}

// course says when the trouble began, and what went with it.
func (q *inquiry) course(s *suspect, onset time.Time) string {
	when := ""
	if !onset.IsZero() {
		when = " at " + onset.Format(time.DateTime) + " UTC"
	}
	if s.spell.onset < q.digest.selection.From {
		when += ", before the window,"
	}
	var text string
	switch s.spell.trend {
	case result.TrendNew:
		if text = "It first appeared" + when + " and came " + times(s.during.total); when == "" {
			text = "It appeared only later in the log, and came " + times(s.during.total)
		}
	case result.TrendSurged:
		text = fmt.Sprintf("It rose to %s times its usual rate%s and came %s", result.FormatNumber(s.spell.factor), when, times(s.during.total))
	default:
		text = "It came " + times(s.during.total) + ", with no calm time before it to compare with"
	}
	if n := q.failures.during.total; n > 0 && s.kind.weight != symptom && (q.outage.trend != "" || s.spell.trend == "") {
		text += ", along with " + result.Plural(n, "record") + " of HTTP 5xx"
	}
	return text + "."
}

// firstFailure is the commonest pattern of failed responses, other than the suspect's own.
func (q *inquiry) firstFailure(s *suspect) (most *pattern) {
	for _, p := range q.patterns {
		if p.status >= 500 && p != s.pattern && (q.outage.trend != "" || s.spell.trend == "") && (most == nil || p.during.total > most.during.total) {
			most = p
		}
	}
	return most
}

// changeBefore finds a rare record of a deployment or a new setting, just before the onset.
func (q *inquiry) changeBefore(s *suspect) *pattern {
	if s.spell.trend == "" {
		return nil
	}
	for _, p := range q.rare {
		first, at := p.opening()
		if at <= s.spell.onset && at >= s.spell.onset-2*q.slack(s.spell) && q.timeline.cellAt(at) > 0 &&
			mentionsAny(strings.ToLower(first.message), "deploy|reload|migrat|rollout|rolled out|feature flag|config changed|configuration changed|shutdown request|upgrad|发布|部署") {
			return p
		}
	}
	return nil
}
