// Package baseline is the file that carries one result between machines.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/gate"
	"perflab/analysis/result"
)

const (
	formatName = "perflab baseline"
	version    = 1
	// maxParts bounds a file's segments, and its intervals. The store never holds as many.
	maxParts = 5000
)

// heading tells a baseline from other JSON, before the rest is trusted to have this version's shape.
type heading struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	heading
	result.Record
}

// Encode leaves out the folder that the result was started in, which means nothing elsewhere.
func Encode(record result.Record) ([]byte, error) {
	for _, request := range []**result.Request{&record.Result.Request, &record.Result.Rival} {
		if *request != nil {
			*request = new(**request)
			(*request).Dir = ""
		}
	}
	content, err := json.Marshal(file{heading{formatName, version}, record})
	return append(content, '\n'), err
}

// Is reports whether a file claims to be a baseline.
func Is(content []byte) bool { return gjson.GetBytes(result.Text(content), "format").Str == formatName }

// Decode reads what Encode wrote. path names the file in errors.
func Decode(path string, content []byte) (result.Record, error) {
	const saveFix = "Make it with `perflab baseline save`; the output of --json lacks the measurements."
	content = result.Text(content)
	var f file
	switch err := json.Unmarshal(content, &f.heading); {
	case err != nil:
		return f.Record, result.Invalidf("%s is not a baseline file, or is cut short: %v", path, err).
			WithFix("Make it again with `perflab baseline save`, and do not edit it.")
	case f.Format != formatName || f.Version < 1:
		return f.Record, result.Invalidf("%s is not a baseline file", path).WithFix(saveFix)
	case f.Version > version:
		return f.Record, result.Invalidf("%s has version %d of the baseline format, and this perflab knows only up to %d", path, f.Version, version).WithFix("Upgrade perflab.")
	}
	damage := ""
	// Parts are counted first, since an empty one takes hundreds of times its size in memory.
	if max(gjson.GetBytes(content, "segments.#").Int(), gjson.GetBytes(content, "intervals.#").Int()) > maxParts || bytes.Count(content, []byte("{")) > max(1<<16, len(content)/16) {
		damage = "it has more parts than a result can"
	} else if err := json.Unmarshal(content, &f); err != nil {
		damage = err.Error()
	}
	for _, check := range []func(*result.Record) string{checkHeader, checkAsked, checkParts} {
		if damage == "" {
			damage = check(&f.Record)
		}
	}
	if damage != "" {
		return f.Record, result.Invalidf("the baseline file %s is damaged: %s", path, damage).WithFix("Save it again with `perflab baseline save`.")
	}
	return f.Record, nil
}

var plainID = regexp.MustCompile(`^[a-z][0-9][a-z0-9]{4}$`)

func checkHeader(record *result.Record) string {
	r := &record.Result
	r.Target, r.StartedBy, r.Commit = result.Clip(r.Target, 700), result.Clip(r.StartedBy, 60), result.Clip(r.Commit, 64)
	switch {
	case !plainID.MatchString(r.ID) || !slices.Contains(result.Kinds, r.Kind) || !slices.Contains(result.Statuses, r.Status) || r.Status.Active() || r.Prepared != nil:
		return "it has no valid id, kind and final status"
	case r.Findings == nil || slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return len(f.Advice) == 0 }):
		return "its findings are incomplete"
	case r.Run != nil && slices.ContainsFunc(r.Histogram, func(b result.Bar) bool { return b.Count < 0 || b.Count > 1<<50 }):
		return "a count is out of range"
	}
	return ""
}

func checkAsked(record *result.Record) string {
	r := &record.Result
	paired := r.Kind == result.KindComparison && r.Request != nil
	switch {
	case r.Kind != result.KindComparison && r.Kind != result.KindProfile && r.Request == nil || r.Kind == result.KindCapacity && r.Objective == nil || (r.Request == nil) != (r.Load == nil) || paired && r.Rival == nil:
		return "it does not say what was sent"
	case r.Comparison != nil && r.Rule == nil:
		return "it does not say how it was judged"
	case r.Load != nil:
		if _, err := gate.ParseAll(slices.Concat(r.Load.Thresholds, r.Load.AbortOn, cmp.Or(r.Objective, &result.Objective{}).SLO)); err != nil {
			return err.Error()
		}
	}
	return ""
}

func checkParts(record *result.Record) string {
	const longest = 365 * 24 * time.Hour
	sane := func(c result.Counts, times ...time.Duration) bool {
		counts := []int64{c.Succeeded, c.Failed, c.Unfinished, c.NotSent}
		return slices.Min(counts) >= 0 && slices.Max(counts) < 1<<50 && c.Sent == c.Succeeded+c.Failed+c.Unfinished && slices.Min(times) >= 0 && slices.Max(times) < longest
	}
	if record.Recording != nil {
		if _, err := record.Recording.Unpack(); err != nil || record.Result.Profile == nil {
			return "its recording cannot be read"
		}
	}
	switch {
	case max(len(record.Segments), len(record.Intervals)) > maxParts:
		return "it has more parts than a result can"
	case slices.ContainsFunc(record.Segments, func(s result.Segment) bool {
		return !sane(s.Tally.Counts, s.Start, s.Measured) || s.Tally.Failed > 0 && len(s.Tally.Failures) == 0
	}) || slices.ContainsFunc(record.Intervals, func(i result.Interval) bool { return !sane(i.Counts, i.Start, i.Width) }):
		return "its counts or times do not add up"
	}
	return ""
}
