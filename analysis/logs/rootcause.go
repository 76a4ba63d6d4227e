package logs

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
)

// suspect is some records that may be the cause: a pattern, or the part of one that has its own words or its own peer.
type suspect struct {
	*history
	pattern *pattern
	kind    *kind
	// store and peripheral say what sort of dependency it speaks of.
	store, peripheral bool
	spell             spell
	score             float64
}

// inquiry looks for the root cause among the patterns of one window.
type inquiry struct {
	digest   *Digest
	timeline *timeline
	// patterns are those of the window. The rare ones may also lie before it.
	patterns, rare []*pattern
	suspects       []*suspect
	// failures are the responses with a status of 500 or more. Their spell has a trend if they have become many.
	failures history
	outage   spell
}

func newInquiry(d *Digest, patterns []*pattern) *inquiry {
	const mostPatterns = 400
	q := &inquiry{digest: d, timeline: newTimeline(&d.all)}
	for _, p := range patterns {
		if p.status >= 500 {
			q.failures.merge(&p.history)
		}
		if p.during.total > 0 {
			q.patterns = append(q.patterns, p)
		}
		if p.before.total+p.during.total <= 3 && p.level < result.LogError {
			q.rare = append(q.rare, p)
		}
	}
	slices.SortStableFunc(q.patterns, func(a, b *pattern) int {
		return cmp.Or(b.urgency()-a.urgency(), cmp.Compare(b.during.total, a.during.total))
	})
	if q.timeline.cells() == 0 {
		return q
	}
	if q.outage = q.timeline.spellOf(&q.failures); q.outage.strength < convincing {
		q.outage.trend = ""
	}
	for _, p := range q.patterns[:min(len(q.patterns), mostPatterns)] {
		whole := q.suspect(p, &p.history)
		if whole.spell.strength >= convincing {
			p.trend = whole.spell.trend
		}
		if !whole.isTrouble() {
			continue
		}
		if q.suspects = append(q.suspects, whole); p.trend != result.TrendNew {
			q.addParts(p)
		}
	}
	return q
}

// addParts keeps a new failure from hiding behind an old one that reads alike.
func (q *inquiry) addParts(p *pattern) {
	if len(p.members) > mostPeers {
		return
	}
	for _, s := range p.members {
		if len(p.members) > 1 && s.during.total > 0 {
			q.suspects = append(q.suspects, q.suspect(p, &s.history))
		}
		for _, peer := range s.peers {
			if len(s.peers) > 1 && len(s.peers) <= mostPeers && peer.during.total > 0 {
				q.suspects = append(q.suspects, q.suspect(p, &peer.history))
			}
		}
	}
}

func (q *inquiry) suspect(p *pattern, h *history) *suspect {
	lower := strings.ToLower(h.example.sentence())
	return &suspect{
		history: h, pattern: p, kind: kindOf(h.example, p.class), spell: q.timeline.spellOf(h),
		store: mentionsAny(lower, storeSigns), peripheral: mentionsAny(lower, peripheralSigns),
	}
}

func (s *suspect) isTrouble() bool {
	switch p := s.pattern; {
	case p.members[0].text == otherText:
		return false
	case p.level >= result.LogError || p.status >= 500:
		return true
	case p.route:
		return false
	case p.level == result.LogWarn:
		return s.kind.weight > plainError
	case p.level == 0:
		return s.kind.weight > plainError || mentionsAny(strings.ToLower(s.example.message), "error|fail|错误|失败")
	default:
		return s.kind.weight > exhaustion
	}
}

// serious reports whether the records would be an incident, were they not always there.
func (s *suspect) serious() bool {
	return s.pattern.level != result.LogWarn && s.kind.weight >= exception.weight && (!s.peripheral || s.store)
}

// grave reports whether a single record of the kind is an incident.
func (s *suspect) grave() bool {
	return s.kind.weight > exhaustion || s.pattern.level == result.LogFatal && (s.kind.name == "crash" || s.kind.name == "defect" || s.example.cause.Frame != "")
}

// standsOut reports whether the records are an incident by themselves.
func (q *inquiry) standsOut(s *suspect) bool {
	const fewest = 5
	switch {
	case s.spell.trend == "" || s.kind.weight == clientFault:
		return false
	case s.grave():
		return s.spell.trend == result.TrendNew && s.spell.count <= 3 || s.spell.strength >= convincing/2
	default:
		inSpell := q.timeline.traffic[s.spell.to] - q.timeline.traffic[s.spell.from]
		// Failures that nearly fill a short spell need less proof.
		return s.spell.count >= fewest && s.spell.strength >= convincing ||
			s.spell.trend == result.TrendNew && s.kind.weight >= defect && s.spell.count >= 3 && s.spell.strength >= convincing/2 && s.spell.count >= 0.03*q.timeline.traffic[q.timeline.cells()] && 5*s.spell.count >= inSpell
	}
}

// ranked gives the suspects that go with an incident, the likeliest cause first.
func (q *inquiry) ranked() []*suspect {
	var strong []*suspect
	for _, s := range q.suspects {
		if q.standsOut(s) {
			strong = append(strong, s)
		}
	}
	incident := q.outage
	if incident.trend == "" {
		if len(strong) == 0 {
			return nil
		}
		// Without failed responses to go by, the incident is where the weightiest records are.
		incident = slices.MaxFunc(strong, func(a, b *suspect) int { return cmp.Compare(a.prior(), b.prior()) }).spell
	}
	// One record at the right moment can be the cause of thousands.
	slack := q.slack(incident)
	for _, s := range q.suspects {
		timely := s.spell.onset >= incident.onset-slack && s.spell.onset <= latest(incident.onset)+slack/4
		likely := s.spell.trend == result.TrendNew && timely || s.spell.trend != "" && s.spell.strength >= convincing/2 && q.timeline.overlap(s.spell, incident) > 0.5
		if likely && s.kind.weight > clientFault && !slices.Contains(strong, s) {
			strong = append(strong, s)
		}
	}
	for _, s := range strong {
		s.score = s.prior() + q.fit(s, incident, strong)
	}
	slices.SortStableFunc(strong, func(a, b *suspect) int { return cmp.Compare(b.score, a.score) })
	return strong
}

// slack is how far from an incident's onset something still begins with it.
func (q *inquiry) slack(incident spell) Instant {
	t := q.timeline
	return Instant(max(2*(t.time[incident.from+1]-t.time[incident.from]), 0.15*(t.time[incident.to]-t.time[incident.from])))
}

// prior is what speaks for a suspect, apart from its timing.
func (s *suspect) prior() float64 {
	score := s.kind.weight + 0.2*math.Log10(1+min(s.spell.count, 1000))
	for _, sign := range []struct {
		holds  bool
		points float64
	}{
		{s.spell.trend == result.TrendNew, 0.75}, {s.pattern.level >= result.LogError, 0.5}, {s.pattern.level == result.LogFatal && s.grave(), 0.25},
		{s.example.cause.Text != "", 0.15}, {s.store, 0.2}, {s.peripheral && !s.store, -1}, {s.kind.weight == symptom, -3},
	} {
		if sign.holds {
			score += sign.points
		}
	}
	return score
}

// fit is what a suspect's timing says: a cause comes first, and lasts as long as its effects.
func (q *inquiry) fit(s *suspect, incident spell, rivals []*suspect) float64 {
	t, slack := q.timeline, q.slack(incident)
	score := 0.75 * t.overlap(s.spell, incident)
	if s.grave() { // a process dies once, and the effects go on
		score = 0.75
	}
	over := t.starts[s.spell.to-1] < incident.onset-2*slack
	switch {
	case over:
		return score - 2.5
	case s.spell.onset > latest(incident.onset)+slack:
		score -= 0.75
	case q.outage.trend != "" && s.spell.onset < incident.onset-4*slack:
		// It did no harm for a long time.
		return score - 0.25
	}
	// Records of one failed request differ by moments, in an order that means nothing.
	moment := slack / 8
	first := !slices.ContainsFunc(rivals, func(r *suspect) bool {
		relevant := t.starts[r.spell.to-1] >= incident.onset-2*slack && (q.outage.trend == "" || r.spell.onset >= incident.onset-4*slack)
		return relevant && r.kind.weight >= defect && (!r.peripheral || r.store) && latest(r.spell.onset) < s.spell.onset-moment
	})
	if first {
		score++
	}
	return score
}

// latest is the last moment that a time may stand for, as many logs keep only whole seconds.
func latest(at Instant) Instant {
	if at%1e9 == 0 {
		return at + 1e9 - 1
	}
	return at
}

// standing gives the likeliest cause of trouble that is as old as all that was read, or nil if the steady errors are only noise.
func (q *inquiry) standing() *suspect {
	const tinyLog = 30
	d := q.digest
	records := float64(d.all.during.total)
	failing := q.failures.during.total > 0 && float64(q.failures.during.total) >= 0.1*max(float64(d.answered), records/2)
	_, first := d.all.opening()
	brief := d.all.during.last-first <= Instant(time.Hour)
	var best *suspect
	for _, s := range q.suspects {
		part := float64(s.during.total) / records
		// With nothing before the window to compare with, errors count if they are much of a short log, or if they pass.
		alone := brief && d.all.before.total < tinyLog && (records <= tinyLog || part >= 0.5 || s.store && part >= 0.05)
		passing := s.spell.strength >= convincing && s.spell.from <= 1 && share(q.timeline.traffic, s.spell.from, s.spell.to) < 0.5
		if s.spell.count = float64(s.during.total); failing && s.kind.weight != clientFault || s.serious() && (s.grave() || alone || passing) {
			s.spell.trend = ""
			if s.score = s.prior(); failing {
				// The cause of each failure comes about as often as they do.
				s.score -= math.Abs(math.Log10(float64(s.during.total) / float64(q.failures.during.total)))
			}
			if best == nil || s.score > best.score {
				best = s
			}
		}
	}
	return best
}

// companion is a new warning, or what reads as a client's mistake, that begins with the failed responses and lasts
// as long. Where nothing else explains them it is the best lead, whatever its words.
func (q *inquiry) companion() *suspect {
	if q.outage.trend == "" {
		return nil
	}
	var best *suspect
	most, slack := 0.5, q.slack(q.outage)
	for _, p := range q.patterns {
		if p.trend != result.TrendNew || p.level < result.LogWarn || p.route || p.status > 0 || p.members[0].text == otherText {
			continue
		}
		s := q.suspect(p, &p.history)
		if overlap := q.timeline.overlap(s.spell, q.outage); overlap > most && s.kind.weight != symptom && s.spell.onset <= latest(q.outage.onset)+slack {
			best, most = s, overlap
		}
	}
	if best != nil {
		best.kind = &otherError
	}
	return best
}

// rootCause is nil for quiet logs.
func (q *inquiry) rootCause() (*suspect, result.Level) {
	ranked := q.ranked()
	if len(ranked) == 0 {
		return q.standing(), result.Low
	}
	best := ranked[0]
	if best.kind.weight <= clientFault {
		return cmp.Or(q.companion(), best), result.Low
	}
	contested := slices.ContainsFunc(ranked[1:], func(s *suspect) bool { return s.kind != best.kind && s.score > best.score-0.3 })
	switch {
	case best.kind.weight < defect-0.25:
		return best, result.Low
	case contested || q.outage.trend == "" && !best.grave():
		return best, result.Medium
	default:
		return best, result.High
	}
}
