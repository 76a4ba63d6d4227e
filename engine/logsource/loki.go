package logsource

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/engine/config"
)

const (
	// lokiPage is the most that Loki allows by default.
	lokiPage = 5000
	// lokiMaxPage is asked for only to get past entries that share one time.
	lokiMaxPage = 80000
	// lokiMemoryDays is how far back a service must have been silent to count as unknown.
	lokiMemoryDays = 7
)

var lokiLevelLabels = []string{"level", "severity", "severity_text", "detected_level"}

type lokiSource struct {
	Endpoint
	query string
	// service is set when the query is the default one.
	service string
	// seen says that Loki knows what the query selects, so that an empty span is only quiet.
	seen bool
}

// NewLoki reads the entries that a LogQL query selects.
func NewLoki(e Endpoint, l config.Loki, service string) Remote {
	header := http.Header{}
	maps.Copy(header, e.Header)
	// Otherwise structured metadata comes as labels, and each trace id makes a stream of its own.
	header.Set("X-Loki-Response-Encoding-Flags", "categorize-labels")
	if l.Tenant != "" {
		header.Set("X-Scope-OrgID", l.Tenant)
	}
	e.Header = header
	if query := strings.TrimSpace(l.Query); query != "" {
		return &lokiSource{Endpoint: e, query: query}
	}
	return &lokiSource{Endpoint: e, query: "{service_name=" + strconv.Quote(service) + "}", service: service}
}

func (l *lokiSource) String() string { return l.query + " in Loki at " + l.Shown }

func (l *lokiSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	if !strings.HasPrefix(strings.TrimLeft(l.query, "( \t\n"), "{") {
		return nil, l.notLines()
	}
	var gaps gapList
	start, end := epochSpan(from, until)
	err := emitPages(ctx, emit, func(ctx context.Context, deliver func([]pagedEntry)) error {
		return l.page(ctx, start, end, &gaps, deliver)
	})
	return gaps, err
}

func (l *lokiSource) notLines() error {
	return result.Invalidf("the query %s does not select log lines", quoteForeign(l.query)).
		WithFix(`Set the source's query to a selector such as {app="payments"}, without a metric function such as rate or sum.`)
}

// page has only time for a cursor, and a full page may end amid the entries of one time. Those are held back,
// and the next page starts with all of them, so that none is lost and equal lines need no telling apart.
func (l *lokiSource) page(ctx context.Context, start, end int64, gaps *gapList, deliver func([]pagedEntry)) error {
	limit, most := lokiPage, lokiMaxPage
	for start < end {
		query := lokiSpan(start, end)
		query.Set("query", l.query)
		query.Set("direction", "forward")
		query.Set("limit", strconv.Itoa(limit))
		a, err := l.ask(ctx, http.MethodGet, "/loki/api/v1/query_range", query, nil)
		if err != nil {
			return err
		}
		if smaller := smallerLokiPage(a, limit); smaller > 0 {
			limit, most = smaller, smaller
			continue
		}
		if kind := a.get("data.resultType").Str; !a.ok() || kind == "" {
			return l.refusal(a)
		} else if kind != "streams" {
			return l.notLines()
		}
		for _, warning := range a.get("warnings").Array() {
			gaps.addf("Loki warns: %s", l.quote(warning.Str))
		}
		entries := lokiEntries(a.get("data.result"))
		full := len(entries) >= limit
		entries = slices.DeleteFunc(entries, func(e pagedEntry) bool { return e.nanos < start || e.nanos >= end })
		if len(entries) == 0 && !l.seen {
			return l.checkQuiet(ctx, start, end)
		}
		if l.seen = true; !full || len(entries) == 0 {
			deliver(entries)
			return nil
		}
		last := entries[len(entries)-1].nanos
		switch tied := slices.IndexFunc(entries, func(e pagedEntry) bool { return e.nanos == last }); {
		case tied > 0:
			deliver(entries[:tied])
			start, limit = last, min(limit, lokiPage)
		case limit < most:
			start, limit = last, min(4*limit, most)
		default:
			gaps.addf("Loki returns at most %d entries at once, and at least that many share the time %s, so any more of them are missing.",
				limit, time.Unix(0, last).UTC().Format(time.RFC3339Nano))
			deliver(entries)
			start = last + 1
		}
	}
	return nil
}

// lokiSpan spells times in full, since Loki takes a short number for seconds.
func lokiSpan(start, end int64) url.Values {
	spell := func(nanos int64) []string { return []string{time.Unix(0, nanos).UTC().Format(time.RFC3339Nano)} }
	return url.Values{"start": spell(start), "end": spell(end)}
}

var lokiPageLimit = lazy(`max_entries_limit\w* \(\d+ > (\d+)\)`)

// smallerLokiPage is the limit to ask for again when a page was too large for the server or for memory, and otherwise zero.
func smallerLokiPage(a httpAnswer, limit int) int {
	if a.status == http.StatusOK && !a.oversized {
		return 0
	}
	reason := a.reason()
	if match := lokiPageLimit().FindStringSubmatch(reason); match != nil {
		if allowed, err := strconv.Atoi(match[1]); err == nil && allowed < limit {
			return allowed
		}
	}
	if a.oversized || strings.Contains(reason, "max entries limit") || strings.Contains(reason, "message larger than max") {
		return limit / 4
	}
	return 0
}

// lokiEntries merges the streams of an answer, oldest first.
func lokiEntries(streams gjson.Result) []pagedEntry {
	var entries []pagedEntry
	for _, stream := range streams.Array() {
		labels := stream.Get("stream")
		name, level := lokiStreamName(labels), lokiLevel(labels)
		for _, value := range stream.Get("values").Array() {
			parts := value.Array()
			if len(parts) < 2 {
				continue
			}
			entry := pagedEntry{stream: name, nanos: parts[0].Int(), level: level, text: strings.TrimRight(parts[1].Str, "\r\n")}
			if len(parts) > 2 {
				entry.level = cmp.Or(level, lokiLevel(parts[2].Get("parsed")), lokiLevel(parts[2].Get("structuredMetadata")))
			}
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b pagedEntry) int { return cmp.Compare(a.nanos, b.nanos) })
	return entries
}

// lokiStreamName leaves out the level, which would part an error from the lines of its stack trace.
func lokiStreamName(labels gjson.Result) string {
	var pairs []string
	for name, value := range labels.Map() {
		if !slices.Contains(lokiLevelLabels, name) && !strings.HasPrefix(name, "__") {
			pairs = append(pairs, name+"="+value.Str)
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

func lokiLevel(labels gjson.Result) (level result.LogLevel) {
	for _, label := range lokiLevelLabels {
		switch name := strings.ToLower(labels.Get(label).Str); name {
		case "", "unknown":
		case "critical", "crit", "panic", "alert", "emerg":
			return result.LogFatal
		case "err":
			return result.LogError
		case "information", "notice":
			return result.LogInfo
		default:
			if level.UnmarshalText([]byte(name)) == nil {
				return level
			}
		}
	}
	return 0
}

// checkQuiet tells a quiet service from one that Loki does not know. If Loki will not say, the window stands as quiet.
func (l *lokiSource) checkQuiet(ctx context.Context, start, end int64) error {
	check := l.checkService
	if l.service == "" {
		check = l.checkSelector
	}
	err := check(ctx, lokiSpan(max(start-int64(lokiMemoryDays*24*time.Hour), 0), end))
	l.seen = err == nil
	return err
}

// lokiSelector is the start of a query. Its values may hold braces.
var lokiSelector = lazy(`\{(?:"(?:[^"\\]|\\.)*"|` + "`[^`]*`|[^}\"`])*}")

// checkSelector leaves out the query's filters, which may well match nothing.
func (l *lokiSource) checkSelector(ctx context.Context, span url.Values) error {
	selector := lokiSelector().FindString(l.query)
	if selector == "" {
		return nil
	}
	span.Set("match[]", selector)
	a, err := l.ask(ctx, http.MethodGet, "/loki/api/v1/series", span, nil)
	if err != nil || !a.ok() || a.get("status").Str != "success" || a.get("data.0").Exists() {
		return err
	}
	return result.Errorf(result.CodeNotFound, "Loki at %s has no stream that matches %s in the window or the %d days before", l.Shown, quoteForeign(selector), lokiMemoryDays).
		WithFix("Check the labels and their values in the source's query, and its tenant.")
}

func (l *lokiSource) checkService(ctx context.Context, span url.Values) error {
	a, err := l.ask(ctx, http.MethodGet, "/loki/api/v1/label/service_name/values", span, nil)
	if err != nil || !a.ok() {
		return err
	}
	var names []string
	for _, name := range a.get("data").Array() {
		names = append(names, name.Str)
	}
	if slices.Contains(names, l.service) {
		return nil
	}
	return result.Errorf(result.CodeNotFound, "Loki at %s has no service_name %s in the window or the %d days before; the nearest values are: %s",
		l.Shown, l.service, lokiMemoryDays, listAlike(l.service, names)).
		WithFix(`Set the source's query to a selector such as {app="payments"}, and check its tenant.`)
}
