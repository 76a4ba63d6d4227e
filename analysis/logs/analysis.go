package logs

import (
	"cmp"
	"fmt"
	"slices"

	"perflab/analysis/result"
)

// Analysis is what a digest shows.
type Analysis struct {
	inquiry    *inquiry
	all        []*pattern
	cause      *suspect
	confidence result.Level
	// judge is the inquiry that found the cause. It has all the records, even if the patterns are filtered.
	judge *inquiry
}

// Analyse can be called again after more records have been added.
func (d *Digest) Analyse() *Analysis {
	a := &Analysis{all: d.patterns()}
	a.inquiry = newInquiry(d, a.all)
	a.cause, a.confidence = a.inquiry.rootCause()
	a.judge = a.inquiry
	return a
}

// JudgeBy takes the root cause from an analysis of the same window without filters, since a filter may hide the cause
// or the failures that bear it out. Only a text that picks out other trouble, which is more than a symptom, keeps its own.
func (a *Analysis) JudgeBy(whole *Analysis) {
	own := a.cause != nil && a.inquiry.digest.selection.Text != "" && a.cause.spell.trend != "" && a.cause.kind.weight >= exception.weight
	if !own || whole.cause != nil && whole.cause.kind == a.cause.kind && a.Index().Resolve(whole.cause.pattern.id) == a.cause.pattern.id {
		a.cause, a.confidence, a.judge = whole.cause, whole.confidence, whole.inquiry
	}
}

// Index must not outlive a change to the digest.
func (a *Analysis) Index() *Index { return newIndex(a.inquiry.digest, a.all) }

// Unsettled reports whether there is trouble whose onset may lie before all that was read.
func (a *Analysis) Unsettled() bool {
	if a.cause != nil {
		return a.cause.spell.trend == "" || a.cause.spell.from <= a.judge.timeline.cells()/10
	}
	return slices.ContainsFunc(a.judge.suspects, func(s *suspect) bool { return s.serious() && s.during.total >= 5 })
}

// urgency orders patterns for a reader who may not get to the end.
func (p *pattern) urgency() int {
	urgency := 0
	switch {
	case p.level >= result.LogError || p.status >= 500:
		urgency = 4
	case p.level == result.LogWarn:
		urgency = 2
	}
	if p.trend != "" {
		urgency++
	}
	return urgency
}

// Logs gives the outcome, with up to most patterns. It leaves what only the source knows to the caller.
func (a *Analysis) Logs(most int) result.Logs {
	const mostStatements = 20
	q := a.inquiry
	d := q.digest
	out := result.Logs{
		From: d.selection.From.Time(), Until: d.selection.Until.Time(), Oldest: d.oldest.Time(), Newest: d.newest.Time(),
		Undated: d.undated, Levels: map[string]int64{}, PatternCount: len(q.patterns), Patterns: []result.Pattern{}, SlowSQL: d.sql.Ranked(),
	}
	out.SlowSQL = out.SlowSQL[:min(len(out.SlowSQL), mostStatements)]
	for i := range out.SlowSQL {
		out.SlowSQL[i].Text = shown(out.SlowSQL[i].Text, 400)
	}
	var others int64
	for _, p := range q.patterns {
		if out.Records += p.during.total; p.level != 0 {
			out.Levels[p.level.String()] += p.during.total
		}
		if p.members[0].text == otherText {
			others += p.during.total
		}
	}
	from, until := a.span()
	for _, p := range a.telling(most) {
		out.Patterns = append(out.Patterns, p.present(from, until))
	}
	if a.cause != nil {
		out.RootCause = a.judge.explain(a.cause, a.confidence)
	} else if errors := out.Levels["error"] + out.Levels["fatal"]; errors > 0 {
		out.Notes = append(out.Notes, "No error stands out: the "+result.Plural(errors, "record")+" at level error or above are steady, or too few to be an incident.")
	}
	if d.doubts&NoZone != 0 {
		out.Zone = d.zone
	}
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{a.cause != nil && a.judge != q, "The filters narrow the counts and the patterns. The root cause is judged on all records of the window."},
		{d.doubts&DayOrMonthFirst != 0, "Dates such as 01/02/2027 can have the day or the month first. Each was read as the later one that is not in the future."},
		{d.cut > 0, fmt.Sprintf("%s had more than %d KB, and the rest was not read.", result.Plural(d.cut, "record"), longestLine>>10)},
		{others > 0, fmt.Sprintf("There are too many different messages to keep apart, so %s count as %s.", result.Plural(others, "record"), otherText)},
	} {
		if note.holds {
			out.Notes = append(out.Notes, note.text)
		}
	}
	return out
}

// span is that of the patterns' series: the window, or else the records without any stray date.
func (a *Analysis) span() (from, until Instant) {
	d, t := a.inquiry.digest, a.inquiry.timeline
	if t.cells() == 0 {
		return 0, 0
	}
	length := Instant(t.time[t.cells()] - t.time[t.window])
	middle := t.starts[(t.window+t.cells()-1)/2]
	return cmp.Or(d.selection.From, max(d.all.during.first, middle-length)), cmp.Or(d.selection.Until, min(d.all.during.last, middle+length))
}

// telling puts the cause first and then the most urgent, but keeps some room for what is commonest.
func (a *Analysis) telling(most int) []*pattern {
	const urgentFirst, commonest = 12, 4
	patterns := slices.Clone(a.inquiry.patterns)
	rank := func(p *pattern) int {
		if a.cause != nil && p.id == a.cause.pattern.id {
			return 100
		}
		return p.urgency()
	}
	slices.SortStableFunc(patterns, func(p, q *pattern) int { return rank(q) - rank(p) })
	for i := urgentFirst; i < min(urgentFirst+commonest, len(patterns)); i++ {
		top := i
		for j := i; j < len(patterns); j++ {
			if patterns[j].during.total > patterns[top].during.total {
				top = j
			}
		}
		p := patterns[top]
		copy(patterns[i+1:top+1], patterns[i:top])
		patterns[i] = p
	}
	return patterns[:min(len(patterns), most)]
}

// Pattern gives the one with an id that the Index has resolved.
func (a *Analysis) Pattern(id string) []result.Pattern {
	for _, p := range a.inquiry.patterns {
		if p.id == id {
			return []result.Pattern{p.present(a.span())}
		}
	}
	return []result.Pattern{}
}

// Surged gives the patterns whose rate in a closed window is well above that before it, the most urgent first.
func (a *Analysis) Surged(most int) []result.Pattern {
	const leastRise = 3
	q := a.inquiry
	surged := []result.Pattern{}
	for _, p := range a.telling(len(q.patterns)) {
		if len(surged) < most && (p.during.total >= leastRise || p.urgency() >= 4 && p.before.total == 0) && q.timeline.rise(&p.history, q.digest.selection) >= leastRise {
			one := p.present(a.span())
			if one.Trend = result.TrendSurged; p.before.total == 0 {
				one.Trend = result.TrendNew
			}
			surged = append(surged, one)
		}
	}
	return surged
}

// Clues is the text of the root cause's first record, in which another service may be named.
func (a *Analysis) Clues() string {
	if a.cause == nil {
		return ""
	}
	return a.cause.example.sentence() + "\n" + a.cause.example.detail + "\n" + fieldsOf(a.cause.example)
}

// LeadsOn reports whether the root cause may lie in another service.
func (a *Analysis) LeadsOn() bool {
	return a.cause != nil && (a.cause.kind.link != "" || a.cause.kind.weight == symptom)
}

// Explains reports whether the root cause is more than another service's failure, passed on.
func (a *Analysis) Explains() bool {
	return a.cause != nil && a.cause.kind.weight > plainError && a.cause.kind.name != "dependency_error"
}
