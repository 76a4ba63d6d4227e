package engine

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"perflab/analysis/logs"
	"perflab/analysis/mask"
	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine/logsource"
)

// LogsRequest asks what some logs say. What was not given is nil or empty.
type LogsRequest struct {
	// The logs are a service's, or else those in Files, or else Input.
	Service string
	Files   []string
	Input   *os.File
	// Zone is that of times which name none, in place of the service's or this machine's.
	Zone string

	// A service needs a window: Since or From, either perhaps with Until, or the span of a result.
	Since       *result.Seconds
	From, Until string
	ResultID    string
	// AnyTime reads a service's files without a window, which is the only way to lines that have no date.
	AnyTime bool

	Level, Text string
	// PatternID asks for a page of that pattern's records.
	PatternID     string
	Offset, Limit int
	// Whole lifts the bound on the size of the answer, for a screen.
	Whole bool
}

// reading is one look at one source.
type reading struct {
	service   service
	source    logsource.Source
	window    logsource.Window
	selection logs.Selection
	coverage  logsource.Coverage
	secrets   mask.Masker
	analysis  *logs.Analysis
	// trace is an id to look out for, in lower case, and traced says that a record of trouble had it.
	trace  string
	traced atomic.Bool
}

// Logs reads a whole window, and gives its patterns and its root cause.
func (l *Lab) Logs(ctx context.Context, caller Caller, req LogsRequest) (result.Logs, error) {
	const defaultRecords, mostRecords, mostPatterns = 20, 1000, 2000
	if req.Offset < 0 || req.Limit < 0 || req.Limit > mostRecords {
		return result.Logs{}, result.Invalidf("the page is out of range").WithFix("Set --limit from 1 to 1000, and --offset to 0 or more.")
	}
	r, err := l.read(ctx, caller, req, req.PatternID != "")
	if err != nil {
		return result.Logs{}, err
	}
	defer r.source.Close()
	// The root cause's pattern may be one that the filters hide.
	hidden := req.PatternID != "" && r.selection.Filters() && r.analysis.Index().Resolve(req.PatternID) == ""
	if hidden {
		r.selection = r.selection.Unfiltered()
		if err = r.digest(ctx, true); err != nil {
			return result.Logs{}, err
		}
	}
	most := 60
	if req.Whole {
		most = mostPatterns
	}
	out := r.present(most)
	if req.PatternID != "" {
		err = r.page(ctx, &out, req.PatternID, req.Offset, cmp.Or(req.Limit, defaultRecords))
	} else {
		l.follow(ctx, caller, r, out.RootCause, nil)
	}
	if hidden {
		out.Notes = append(out.Notes, "No record of this pattern passes the filters, so they were left out.")
	}
	if req.PatternID == "" && req.Offset > 0 {
		out.Notes = append(out.Notes, "The offset was not used: it pages through one pattern's records, and no pattern was given.")
	}
	if !req.Whole {
		out = out.Bounded()
	}
	out.NextStep = report.NextStepOfLogs(out, req.PatternID != "", req.Offset, report.Commands)
	return out, err
}

// Records gives each record of a window with its pattern, file by file in the order written, until emit fails.
// It returns what is missing.
func (l *Lab) Records(ctx context.Context, caller Caller, req LogsRequest, emit func(result.LogRecord) error) (gaps []string, err error) {
	const whole = 64 << 10
	r, err := l.read(ctx, caller, req, true)
	if err != nil {
		return nil, err
	}
	defer r.source.Close()
	var failed error
	err = r.each(ctx, req.PatternID, func(record *logs.Record, id string) bool {
		failed = emit(r.hideRecord(logs.Present(record, id, whole)))
		return failed == nil
	})
	return r.gaps(), cmp.Or(failed, err)
}

// read opens and digests the logs that req names. With again, their records can then be gone through one by one.
func (l *Lab) read(ctx context.Context, caller Caller, req LogsRequest, again bool) (*reading, error) {
	r, err := l.openLogs(ctx, caller, req, again)
	if err != nil {
		return nil, err
	}
	if err = r.digest(ctx, again); err != nil {
		r.source.Close()
		return nil, err
	}
	return r, nil
}

func (l *Lab) openLogs(ctx context.Context, caller Caller, req LogsRequest, numbered bool) (*reading, error) {
	r := &reading{selection: logs.Selection{Text: strings.ToLower(req.Text)}}
	if err := r.selection.Level.UnmarshalText([]byte(req.Level)); err != nil {
		return nil, err
	}
	named := len(req.Files) == 0 && req.Input == nil
	if named {
		all, err := l.services(caller)
		if err == nil {
			r.service, err = findService(all, cmp.Or(req.Service, l.serviceOfTest(all, req.ResultID)))
		}
		if err != nil && l.isFile(caller, req.Service) {
			req.Files, named = []string{req.Service}, false
		} else if err != nil {
			return nil, err
		}
	} else if req.Service != "" {
		return nil, result.Invalidf("both a service and a file were given").WithFix("Give one or the other.")
	}
	zone, err := loadZone(cmp.Or(req.Zone, r.service.Zone))
	if req.AnyTime && named && len(r.service.Files) == 0 {
		return nil, result.Invalidf("only files can be read without a window").WithFix("Drop --any-time, and use --since.")
	}
	if err == nil && !req.AnyTime {
		r.window, err = l.window(req, zone)
	}
	options := logsource.FileOptions{Window: r.window, Zone: zone, Numbered: numbered}
	switch g := l.policy.For(caller); {
	case err != nil:
	case named && r.window.From.IsZero() && !req.AnyTime:
		err = result.Invalidf("the window is missing").WithFix("Add --since, for how far back to read. --from or --result can give it instead.")
	case named:
		r.source, err = l.open(ctx, r.service, options, &r.secrets)
	case req.Input != nil:
		r.source, err = logsource.OpenInput(ctx, req.Input, options)
	default:
		var paths []string
		if paths, err = logsource.Paths(g, req.Files, !r.window.From.IsZero()); err == nil {
			r.source, err = logsource.OpenFiles(ctx, g, paths, options)
		}
	}
	return r, err
}

// digest reads the window, and as much of the time before as it takes to tell what is new.
func (r *reading) digest(ctx context.Context, inOrder bool) (err error) {
	const mostLanes, leastBefore, farthest = 4, 15 * time.Minute, 24 * time.Hour
	r.selection.From, r.selection.Until = logs.InstantOf(r.window.From), logs.InstantOf(r.window.Until)
	lanes := min(runtime.GOMAXPROCS(0), mostLanes)
	if inOrder { // only then does a log with too many patterns give the same ones again
		lanes = 1
	}
	var digests, unfiltered []*logs.Digest
	var sink logsource.Sink
	for range lanes {
		d := logs.NewDigest(r.selection)
		add := d.Add
		switch digests = append(digests, d); {
		case r.trace != "":
			add = func(record *logs.Record) {
				if d.Add(record); record.Level >= result.LogWarn && !r.traced.Load() && record.Mentions(r.trace) {
					r.traced.Store(true)
				}
			}
		case r.selection.Filters() && !inOrder:
			whole := logs.NewDigest(r.selection.Unfiltered())
			unfiltered = append(unfiltered, whole)
			add = func(record *logs.Record) {
				d.Add(record)
				whole.Add(record)
			}
		}
		sink = append(sink, add)
	}
	if r.coverage, err = r.source.Read(ctx, sink); err != nil {
		return r.hideError(err)
	}
	// A page of records needs no more than the window.
	more := !r.window.From.IsZero() && !inOrder && (r.trace == "" || r.traced.Load())
	for back := max(r.window.Until.Sub(r.window.From), leastBefore); ; back *= 4 {
		more = more && r.source.ReadEarlier(ctx, r.window.From.Add(-back), sink) && back < farthest
		if r.analysis = analyseLanes(digests); unfiltered != nil {
			r.analysis.JudgeBy(analyseLanes(unfiltered))
		}
		if !more || !r.analysis.Unsettled() {
			return nil
		}
	}
}

func analyseLanes(digests []*logs.Digest) *logs.Analysis {
	for _, d := range digests[1:] {
		digests[0].Merge(d)
	}
	return digests[0].Analyse()
}

// each reads the window again, for the records of one pattern or of all, until visit returns false.
func (r *reading) each(ctx context.Context, patternID string, visit func(record *logs.Record, id string) bool) error {
	index := r.analysis.Index()
	wanted := index.Resolve(patternID)
	if patternID != "" && wanted == "" {
		return result.Errorf(result.CodeNotFound, "there is no pattern %q in this window", result.Clip(patternID, 40)).
			WithFix("Leave out --pattern to list the patterns, and keep the window and the filters that gave the id.")
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	enough := false
	_, err := r.source.Read(limited, logsource.Sink{func(record *logs.Record) {
		if enough || !r.selection.Holds(record) {
			return
		}
		if id := index.PatternOf(record); (wanted == "" || id == wanted) && !visit(record, id) {
			enough = true
			cancel()
		}
	}})
	if enough || err == nil {
		return nil
	}
	return r.hideError(err)
}

// hideError masks what a source has said.
func (r *reading) hideError(err error) error {
	problem := *result.AsError(err)
	problem.Message = r.secrets.Echoes(mask.Prose(problem.Message))
	return &problem
}

func (r *reading) gaps() (gaps []string) {
	for _, gap := range r.coverage.Gaps[:min(len(r.coverage.Gaps), 5)] {
		gaps = append(gaps, result.Clip(r.secrets.Echoes(mask.Prose(gap)), 300))
	}
	return gaps
}

func (r *reading) page(ctx context.Context, out *result.Logs, patternID string, offset, limit int) error {
	const longest = 700
	out.RootCause, out.Notes, out.SlowSQL = nil, nil, []result.Statement{}
	out.Patterns = r.hidePatterns(r.analysis.Pattern(r.analysis.Index().Resolve(patternID)))
	return r.each(ctx, patternID, func(record *logs.Record, id string) bool {
		if offset--; offset < 0 {
			out.Page = append(out.Page, r.hideRecord(logs.Present(record, id, longest)))
		}
		return len(out.Page) < limit
	})
}

// present adds what the source knows to the analysis.
func (r *reading) present(most int) result.Logs {
	out := r.analysis.Logs(most)
	out.Service, out.Source, out.Simulated, out.Complete = r.service.name, result.Clip(r.source.String(), 300), r.service.simulated != nil, len(r.coverage.Gaps) == 0
	out.Gaps = append(out.Gaps, r.gaps()...)
	if oldest := r.coverage.Oldest; !oldest.IsZero() && (out.Oldest.IsZero() || oldest.Before(out.Oldest)) {
		out.Oldest = oldest
	}
	if r.coverage.Newest.After(out.Newest) {
		out.Newest = r.coverage.Newest
	}
	if out.Patterns = r.hidePatterns(out.Patterns); out.RootCause != nil {
		out.RootCause.Summary = r.secrets.Echoes(out.RootCause.Summary)
		for i, record := range out.RootCause.Evidence {
			out.RootCause.Evidence[i] = r.hideRecord(record)
		}
	}
	return out
}

// hideRecord and hidePatterns mask the credentials of the source itself, which a log may echo under any name.
func (r *reading) hideRecord(record result.LogRecord) result.LogRecord {
	record.Message, record.Cause, record.Detail = r.secrets.Echoes(record.Message), r.secrets.Echoes(record.Cause), r.secrets.Echoes(record.Detail)
	return record
}

func (r *reading) hidePatterns(patterns []result.Pattern) []result.Pattern {
	for i, p := range patterns {
		patterns[i].Template, patterns[i].Example = r.secrets.Echoes(p.Template), r.secrets.Echoes(p.Example)
	}
	return patterns
}
