package diagnose

import (
	"slices"

	"perflab/analysis/result"
)

// evidence is one side of a result of any kind, arranged for the rules. A
// diagnosis has all of it, a comparison much, and a run one load only. What is missing is nil.
type evidence struct {
	kind result.Kind
	// total holds every request after the warm-up.
	total result.Segment
	// steps are all segments in their order, also those without a success.
	steps []*result.Segment
	// levels are the closed loops, by rising users. first is one user at the start, and last at the end.
	levels      []*level
	first, last *level
	// steady is the longest stretch at one load, and timeline its intervals.
	steady   *level
	timeline []result.Interval
	// opening has the intervals of the very first load, and history those of all.
	opening, history []result.Interval
	// probes holds single requests on connections that were opened beforehand.
	probes result.Histogram

	missing   *result.Missing
	server    *result.Server
	objective *result.Objective
	// breach says how the objective was missed, if there is one and it was.
	breach string

	// mean and p50 are the latency without load, and zero if no load was light enough to tell.
	mean, p50      float64
	newConnections bool

	// These are what the rules have found so far.
	found []result.Finding
	limit int
}

func gather(record result.Record, side result.Side) *evidence {
	r := &record.Result
	e := &evidence{kind: r.Kind, total: record.Totals(side), missing: r.Missing, server: r.Server, objective: r.Objective}
	if side != "" && r.Comparison != nil {
		e.server = r.Contender(side).Server
	}
	byUsers, longest, opening := map[int]*result.Segment{}, -1, -1
	for i := range record.Segments {
		s := &record.Segments[i]
		if s.Side != side || s.Role == result.RoleProfiled {
			continue
		}
		if e.steps = append(e.steps, s); opening < 0 && s.Role != result.RoleWarmUp {
			opening = s.Index
		}
		switch alone := s.Load.Users == 1 && s.Load.Rate == 0; {
		case s.Role == result.RoleProbe:
			e.probes.Merge(s.Tally.Latency)
			continue
		case s.Role == result.RoleRecheck:
			e.last = levelOf(s)
			continue
		case s.Role == result.RoleWarmUp && !alone, s.Load.Stages != nil, s.Load.Think, e.missing != nil && r.Kind == result.KindRun: // pauses and changes in the load itself say nothing of the server
			continue
		case s.Load.Rate == 0:
			if byUsers[s.Load.Users] == nil {
				byUsers[s.Load.Users] = &result.Segment{}
			}
			byUsers[s.Load.Users].Merge(s)
		}
		if s.Role == result.RoleSustained || (r.Kind == result.KindRun || r.Load == nil) && s.Role == result.RoleMeasured {
			e.steady, longest = levelOf(s), s.Index
		}
	}
	for _, s := range byUsers {
		if l := levelOf(s); l != nil {
			e.levels = append(e.levels, l)
		}
	}
	slices.SortFunc(e.levels, func(a, b *level) int { return a.users() - b.users() })
	if len(e.levels) > 0 && e.levels[0].users() == 1 {
		e.first = e.levels[0]
	}
	for _, i := range record.Intervals {
		if i.Side == side && i.Role != result.RoleProbe && i.Role != result.RoleProfiled {
			e.history = append(e.history, i)
		}
		if i.Segment == longest {
			e.timeline = append(e.timeline, i)
		}
		if i.Segment == opening {
			e.opening = append(e.opening, i)
		}
	}
	if e.steady != nil && e.steady.Load.Duration > 0 {
		e.timeline = result.WhileSending(e.timeline, e.steady.Load.Duration.Duration())
	}
	e.newConnections = r.Request != nil && r.Request.NewConnections
	e.findUnloaded()
	e.breach = e.missed()
	return e
}

// findUnloaded takes the quickest of the light loads, since a cold start or a decline may have spoilt the others.
func (e *evidence) findUnloaded() {
	if e.first == nil {
		return
	}
	e.mean, e.p50 = e.first.mean, e.first.p50
	for _, l := range append(e.levels[1:len(e.levels):len(e.levels)], e.last) {
		if l != nil && l.p50 < 0.9*e.p50 && l.Tally.Failed*10 < l.Tally.Sent {
			e.mean, e.p50 = l.mean, l.p50
		}
	}
}

// queued lists the heaviest levels, as far down as requests wait for each other.
func (e *evidence) queued() []*level {
	from := len(e.levels)
	for from > 1 && e.first != nil && e.levels[from-1].queues(e.mean, e.p50) {
		from--
	}
	return e.levels[from:]
}

func (e *evidence) stepOf(role result.Role) *result.Segment {
	if i := slices.IndexFunc(e.steps, func(s *result.Segment) bool { return s.Role == role }); i >= 0 {
		return e.steps[i]
	}
	return nil
}

// peak is the level with the most throughput, or nil.
func (e *evidence) peak() (best *level) {
	for _, l := range e.levels {
		if best == nil || l.rps > best.rps {
			best = l
		}
	}
	return best
}
