package engine

import (
	"strconv"
	"strings"
	"time"

	"perflab/analysis/result"
	"perflab/engine/logsource"
)

const longestWindow = result.Seconds(10 * 366 * 24 * 3600)

// window gives an open one if the request names none.
func (l *Lab) window(req LogsRequest, zone *time.Location) (w logsource.Window, err error) {
	now := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	ways := 0
	for _, given := range []bool{req.Since != nil, req.From != "", req.ResultID != ""} {
		if given {
			ways++
		}
	}
	switch {
	case ways > 1 || req.ResultID != "" && req.Until != "":
		return w, result.Invalidf("the window is given in two ways").WithFix("Use only one of --since, --from and --result.")
	case req.Since != nil && !(*req.Since > 0 && *req.Since <= longestWindow):
		return w, result.Invalidf("a window of %g minutes is out of range", *req.Since/60).WithFix("Set --since above zero, and to at most ten years.")
	case req.ResultID != "":
		r, err := l.jobs.Get(req.ResultID)
		if err == nil && r.StartedAt.IsZero() {
			err = result.Invalidf("%s has not sent any load", r.ID).WithFix("Give --result a test that has run, or use --since.")
		}
		return windowOf(r), err
	}
	if w.Until, err = parseTime(req.Until, now, zone); err == nil {
		w.From, err = parseTime(req.From, now, zone)
	}
	if ways > 0 && w.Until.IsZero() {
		w.Until = now
	}
	if req.Since != nil {
		w.From = w.Until.Add(-req.Since.Duration())
	}
	if err == nil && ways > 0 && !w.From.Before(w.Until) {
		err = result.Invalidf("the window ends at %s, which is not after its start", w.Until.UTC().Format(time.RFC3339)).WithFix("Set --from before --until, and in the past.")
	}
	return w, err
}

// windowOf is a test's span, widened to the whole seconds that many logs are written in.
func windowOf(r result.Result) logsource.Window {
	end := r.FinishedAt
	if end.IsZero() {
		end = time.Now()
	}
	return logsource.Window{From: r.StartedAt.Truncate(time.Second), Until: end.Truncate(time.Second).Add(time.Second)}
}

// parseTime gives the zero time for an empty text.
func parseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if text == "now" {
		return now, nil
	}
	iso := strings.Replace(strings.Replace(strings.Replace(text, " UTC", "Z", 1), " ", "T", 1), " ", "", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, iso, zone); err == nil && t.Year() > 1970 && t.Year() < 2200 {
			return t, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			year, month, day := now.In(zone).Date()
			return time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone), nil
		}
	}
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) == 10 && seconds > 0 && text[0] < '5' {
		return time.Unix(seconds, 0), nil
	}
	if ago, err := time.ParseDuration(strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(text, "now"), "-"), " ago")); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, result.Invalidf("%q is not a time", result.Clip(text, 60)).WithFix("Write --from and --until like 2027-01-04T09:30:00Z, or like 09:30 for today.")
}
