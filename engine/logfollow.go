package engine

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"perflab/analysis/names"
	"perflab/analysis/result"
	"perflab/engine/plan"
	"perflab/engine/probe"
)

// follow looks for the trouble behind cause in the logs of other services: those that its
// record names, or else those that logged trouble in the same trace. behind are the services that led here.
func (l *Lab) follow(ctx context.Context, caller Caller, from *reading, cause *result.RootCause, behind []service) {
	const deepest, mostTraced, patience = 3, 8, 10 * time.Second
	all, err := l.services(caller)
	if cause == nil || err != nil || len(behind) >= deepest || !from.analysis.LeadsOn() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	behind = append(slices.Clip(behind), from.service)
	others := slices.DeleteFunc(all, func(s service) bool {
		return slices.ContainsFunc(behind, func(b service) bool { return b.name == s.name }) || (s.simulated == nil) != (from.service.simulated == nil)
	})
	leads, trace := slices.DeleteFunc(slices.Clone(others), func(s service) bool { return !s.namedIn(cause, from.analysis.Clues()) }), ""
	if len(leads) == 0 && cause.TraceID != "" {
		leads, trace = others[:min(len(others), mostTraced)], strings.ToLower(cause.TraceID)
	}
	var best *result.RootCause
	for _, s := range leads {
		// Of several services in one trace, the one whose trouble is its own is the deepest.
		if found, own := l.causeIn(ctx, caller, s, from, trace, behind); found != nil && found.PatternID != cause.PatternID && (best == nil || own) {
			if best = found; own {
				break
			}
		}
	}
	if best != nil {
		cause.Upstream = best
		cause.Summary = "The trouble comes from " + best.Service + ". " + result.Clip(best.Summary, 900) + " Here it shows as “" + cause.Evidence[0].Message + "”."
		if cause.Advice = best.Advice; best.Dependency == "" {
			cause.Advice = "In " + best.Service + ": " + best.Advice
		}
	}
}

// causeIn gives the root cause in another service's logs, unless that service only suffers from those behind.
func (l *Lab) causeIn(ctx context.Context, caller Caller, s service, from *reading, trace string, behind []service) (cause *result.RootCause, own bool) {
	window := from.window
	if window.From.IsZero() || window.Until.IsZero() {
		span := from.present(0)
		window.From, window.Until = span.Oldest, span.Newest.Add(time.Second)
	}
	r, err := l.openLogs(ctx, caller, LogsRequest{Service: s.name, From: window.From.Format(time.RFC3339Nano), Until: window.Until.Format(time.RFC3339Nano)}, false)
	if err != nil {
		return nil, false
	}
	defer r.source.Close()
	if r.trace = trace; r.digest(ctx, false) != nil || trace != "" && !r.traced.Load() {
		return nil, false
	}
	if cause = r.present(0).RootCause; cause == nil || slices.ContainsFunc(behind, func(b service) bool { return b.namedIn(cause, r.analysis.Clues()) && r.analysis.LeadsOn() }) {
		return nil, false
	}
	cause.Service = s.name
	l.follow(ctx, caller, r, cause, behind)
	if own = cause.Upstream != nil || r.analysis.Explains(); trace != "" && !own {
		return nil, false
	}
	return cause, own
}

// namedIn reports whether a record names s as a word or as a host, or gives its address.
func (s service) namedIn(cause *result.RootCause, clues string) bool {
	if location, err := plan.ParseURL(cause.Dependency); err == nil && strings.Contains(cause.Dependency, ":") && s.answers(location, false) {
		return true
	}
	host, _, _ := strings.Cut(strings.ReplaceAll(cause.Dependency, ":", "."), ".")
	words := strings.FieldsFunc(clues, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_/", r)
	})
	return slices.ContainsFunc(s.names(), func(name string) bool {
		bare := names.Bare(name)
		if bare == "" {
			return false
		}
		for i, word := range words {
			// A word with a slash is a path, such as /orders, and names no service.
			word = strings.TrimPrefix(word, "//")
			if !strings.Contains(word, "/") && (names.Bare(word) == bare || i > 0 && names.Stem(words[i-1]+word) == names.Stem(name) && names.Bare(word) == "service") {
				return true
			}
		}
		return names.Stem(host) == names.Stem(name) || name[0] >= 0x80 && strings.Contains(clues, name)
	})
}

// answers reports whether one of the service's URLs has the same origin, and with paths, leads to the same path.
func (s service) answers(target plan.Location, paths bool) bool {
	return slices.ContainsFunc(s.URLs, func(url string) bool {
		own, err := plan.ParseURL(url)
		sameHost := own.Origin.Host == target.Origin.Host || probe.Local(own.Origin) && probe.Local(target.Origin)
		rest, within := strings.CutPrefix(target.Target, strings.TrimSuffix(own.Target, "/"))
		return err == nil && sameHost && own.Origin.Port == target.Origin.Port && (!paths || within && (rest == "" || rest[0] == '/' || rest[0] == '?'))
	})
}

// answering finds the service that a URL belongs to, or gives -1.
func answering(all []service, url string) int {
	target, err := plan.ParseURL(url)
	return slices.IndexFunc(all, func(s service) bool { return err == nil && s.answers(target, true) })
}

// withLogs adds to a run or a diagnosis what its target's service logged meanwhile.
func (l *Lab) withLogs(ctx context.Context, caller Caller, r result.Result) result.Result {
	const flush, patience, most = 300 * time.Millisecond, 8 * time.Second, 5
	if r.Kind != result.KindRun && r.Kind != result.KindDiagnosis || r.Request == nil || ctx.Err() != nil {
		return r
	}
	all, _ := l.services(caller) // faulty settings have stopped the test before it began
	i := answering(all, r.Request.URL)
	if i < 0 {
		return r
	}
	window := windowOf(r)
	time.Sleep(flush)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	logged, err := l.read(ctx, caller, LogsRequest{Service: all[i].name, From: window.From.Format(time.RFC3339), Until: window.Until.Format(time.RFC3339)}, false)
	if err != nil {
		r.Notes = append(r.Notes, "The logs of "+all[i].name+" could not be read: "+result.AsError(err).Message+".")
		return r
	}
	defer logged.source.Close()
	out := logged.present(0)
	l.follow(ctx, caller, logged, out.RootCause, nil)
	r.Logged = &result.Logged{Service: out.Service, RootCause: out.RootCause, Surged: logged.hidePatterns(logged.analysis.Surged(most))}
	for _, gap := range out.Gaps {
		r.Notes = append(r.Notes, "The logs of "+out.Service+" are incomplete. "+gap)
	}
	return r
}
