package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Question asks for a view. Without one it gets the recording's main one, else the callers if it names a function, else the first that there is.
type Question struct {
	View     result.View
	Function string
	// Rows bounds each list.
	Rows int
}

const (
	defaultRows  = 15
	whileItWorks = "Record it while it works, such as under a load test."
	// RowsBesideLoad keeps a profile from crowding out the test that it belongs to.
	RowsBesideLoad = 6
)

// MeasuresOf gives the measures that can answer a view, the best first.
func MeasuresOf(view result.View) []result.Measure {
	return map[result.View][]result.Measure{
		result.ViewHotspots: result.Measures, result.ViewCallers: result.Measures,
		result.ViewAllocations: {result.MeasureAllocations, result.MeasureInUse}, result.ViewLeaks: {result.MeasureInUse},
		result.ViewLocks: {result.MeasureLocks}, result.ViewIO: {result.MeasureIO},
	}[view]
}

// Views lists those that have anything to show.
func Views(r *result.Recording) []result.View {
	return slices.DeleteFunc(slices.Clone(result.Views), func(v result.View) bool {
		tracked := slices.ContainsFunc(r.Tracks, func(t result.Track) bool { return slices.Contains(MeasuresOf(v), t.Measure) })
		return !tracked && len(waitsOf(r, v)) == 0 && (v != result.ViewSQL || len(r.Queries) == 0) && (v != result.ViewLeaks || r.Heap == nil)
	})
}

func waitsOf(r *result.Recording, v result.View) []result.Wait {
	return slices.DeleteFunc(slices.Clone(r.Waits), func(w result.Wait) bool {
		return v != result.ViewLocks && v != result.ViewIO || (w.Kind == result.OnLock) != (v == result.ViewLocks)
	})
}

// Check refuses a question that no recording could answer.
func (q Question) Check() error {
	if q.View != "" && !slices.Contains(result.Views, q.View) {
		return result.Invalidf("%q is not a view", result.Clip(string(q.View), 40)).WithFix("Set --view to one of " + result.Join(result.Views) + ".")
	}
	if q.Rows < 0 {
		return result.Invalidf("%d rows cannot be shown", q.Rows).WithFix("Set --limit to 1 or more.")
	}
	return nil
}

// Answer gives a view of r, or says how to get a recording that has it.
func Answer(r *result.Recording, q Question) (*result.Profile, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	p := &result.Profile{Format: r.Format, Runtime: r.Runtime, Recorded: r.Duration, Meanwhile: r.Requests, Views: Views(r)}
	if p.View = q.View; p.View == "" && slices.Contains(p.Views, r.Main) {
		p.View = r.Main
	}
	switch {
	case q.Function != "" && (p.View == "" || p.View == result.ViewHotspots):
		p.View = result.ViewCallers
	case p.View == "" && len(p.Views) == 0:
		p.View, p.Gist = result.ViewHotspots, "The recording has no samples: the program was idle. "+whileItWorks
		return p, nil
	case p.View == "":
		p.View = p.Views[0]
	}
	if !slices.Contains(p.Views, p.View) {
		if !slices.Contains(r.Watched, p.View) {
			return nil, missing(r, p.View, p.Views)
		}
		p.Gist = "The recorder watched for " + subjects[p.View] + ", and saw none."
		return p, nil
	}

	rows := cmp.Or(q.Rows, defaultRows)
	if t := treeFor(r, MeasuresOf(p.View), q.Function); t != nil {
		p.Measure, p.Unit, p.Total, p.Samples = t.Measure, t.Unit, t.Total, t.Samples
		if p.View == result.ViewCallers || q.Function != "" {
			return p, t.Relatives(p, q.Function, rows)
		}
		p.Hotspots, p.OwnCode = t.Hotspots(rows), t.OwnCode(rows)
		if p.Gist = hotGist(p); p.View == result.ViewHotspots {
			p.Heaviest, p.Gist = t.Heaviest(rows), idleness(t)+p.Gist
		}
	}
	switch p.Waits = waitsOf(r, p.View); {
	case len(p.Waits) > 0:
		p.Gist = waitGist(p.Waits[0])
	case p.View == result.ViewSQL:
		p.Queries, p.Gist = withRepeated(r.Queries, rows), sqlGist(r.Queries)
	case p.View == result.ViewLeaks && r.Heap != nil:
		p.Leaks, p.Classes, p.Unit, p.Total, p.Gist = r.Heap.Leaks, r.Heap.Classes, result.Bytes, r.Heap.Bytes, leakGist(r.Heap)
	}
	return p.Shortened(rows), nil
}

// treeFor takes the first of the measures that has the function, since one that only waits or allocates is in no sample of the CPU.
func treeFor(r *result.Recording, measures []result.Measure, function string) *Tree {
	for _, m := range measures {
		if t := NewTree(r, m); t != nil {
			if function == "" {
				return t
			} else if _, err := t.match(function); err == nil {
				return t
			}
		}
	}
	return NewTree(r, measures...)
}

// idleness warns of hotspots that say little, because the program hardly ran while it was watched.
func idleness(t *Tree) string {
	const fewest = 10
	switch {
	case !slices.Contains(t.Watched, result.ViewHotspots):
		return ""
	case t.Measure != result.MeasureCPU:
		return "No sample found the program computing. " + whileItWorks + " "
	case t.Samples < fewest:
		return "Only " + result.Plural(t.Samples, "sample") + " found the program computing. " + whileItWorks + " "
	default:
		return ""
	}
}

var subjects = map[result.View]string{
	result.ViewHotspots: "running code", result.ViewCallers: "stacks", result.ViewAllocations: "allocations", result.ViewLocks: "waits for locks",
	result.ViewIO: "waits for sockets and files", result.ViewSQL: "SQL statements", result.ViewLeaks: "memory in use",
}

func missing(r *result.Recording, v result.View, views []result.View) error {
	const again = "Record the running program with `perflab profile TARGET`"
	fix := map[result.Runtime]map[result.View]string{
		result.JVM: {result.ViewSQL: again + " and --sql.", result.ViewLeaks: again + " and --heap, which pauses it for a heap dump."},
		result.Go: {
			result.ViewLocks: "Call runtime.SetMutexProfileFraction(5) or runtime.SetBlockProfileRate(10000) at its start. " + again + ".",
			result.ViewIO:    "Go's profiles have no waits by peer. `perflab diagnose` tells waiting from computing, and go tool trace shows the waits.",
			result.ViewSQL:   "Wrap its queries in pprof.Do with the label sql, or read the database's log of slow statements with `perflab logs SERVICE`.",
		},
		result.Node: {
			result.ViewLocks: "JavaScript takes no locks. What blocks the event loop is among the hotspots.",
			result.ViewIO:    "V8 does not record waits. `perflab diagnose` tells waiting from computing.",
			result.ViewSQL:   "V8 does not record SQL. Read the database's log of slow statements with `perflab logs SERVICE`.",
		},
	}
	fallback := again + "."
	if fix[r.Runtime] == nil {
		fallback = "Use a profiler that records them. " + again + " if it is Go, Node or a JVM."
	}
	return result.Errorf(result.CodeNotFound, "this recording has no %s; its views are: %s", subjects[v], cmp.Or(result.Join(views), "none")).
		WithFix(cmp.Or(fix[r.Runtime][v], fallback))
}

func from(caller *result.Frame) string {
	if caller == nil {
		return ""
	}
	return ", from " + caller.String()
}

func waitGist(w result.Wait) string {
	return fmt.Sprintf("The longest waiting is for the %s %s: %s in %s%s.", w.Kind, w.Peer, result.FormatMillis(w.TotalMS), result.Plural(w.Count, "wait"), from(w.Caller))
}

// withRepeated moves the statements that repeat per row up behind the first, so that no cut loses them.
func withRepeated(queries []result.Query, rows int) []result.Query {
	queries = slices.Clone(queries)
	slices.SortStableFunc(queries[1:], func(a, b result.Query) int { return cmp.Compare(min(b.Repeats, 1), min(a.Repeats, 1)) })
	return queries[:min(len(queries), rows)]
}

func sqlGist(queries []result.Query) string {
	const longest = 200
	describe := func(q result.Query) string {
		if q.Count == 0 {
			return fmt.Sprintf("%q: %s in all%s.", result.Clip(q.Text, longest), result.FormatMillis(q.TotalMS), from(q.Caller))
		}
		return fmt.Sprintf("%q: %s each, %s%s.", result.Clip(q.Text, longest), result.FormatMillis(q.MeanMS), result.Plural(q.Count, "time"), from(q.Caller))
	}
	parts := []string{"The most time goes to " + describe(queries[0])}
	if slowest := slices.MaxFunc(queries, func(a, b result.Query) int { return cmp.Compare(a.MeanMS, b.MeanMS) }); slowest.Text != queries[0].Text {
		parts = append(parts, "The slowest is "+describe(slowest))
	}
	if i := slices.IndexFunc(queries, func(q result.Query) bool { return q.Repeats > 0 }); i >= 0 {
		q := queries[i]
		parts = append(parts, fmt.Sprintf("N+1: %q runs about %d times after each %q%s. Fetch those rows in one statement.",
			result.Clip(q.Text, longest), q.Repeats, result.Clip(q.After, longest), from(q.Caller)))
	}
	return strings.Join(parts, " ")
}

func leakGist(h *result.HeapDump) string {
	if len(h.Leaks) == 0 {
		return fmt.Sprintf("The heap has %s in %s, and nothing keeps a suspicious part of it alive.", result.FormatBytes(float64(h.Bytes)), result.Plural(h.Objects, "object"))
	}
	return h.Leaks[0].Summary
}
