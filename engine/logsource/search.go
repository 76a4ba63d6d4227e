package logsource

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/engine/config"
)

// everyService stands for all the documents of an index.
const everyService = "*"

type searchSource struct {
	Endpoint
	index, service, serviceField, timeField string
}

// NewSearch reads a service's documents from Elasticsearch or OpenSearch.
func NewSearch(e Endpoint, s config.Search, service string) Remote {
	return &searchSource{e, cmp.Or(s.Index, "*"), cmp.Or(s.Service, service), s.ServiceField, s.TimeField}
}

func (s *searchSource) String() string { return "index " + s.index + " at " + s.Shown }

func (s *searchSource) path(api string) string { return "/" + url.PathEscape(s.index) + "/" + api }

func (s *searchSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	f := searchFetch{searchSource: s}
	f.start, f.end = epochSpan(from, until)
	err := emitPages(ctx, emit, f.run)
	return f.gaps, err
}

// searchFetch is the state of one Fetch.
type searchFetch struct {
	*searchSource
	searchLayout
	start, end int64
	found      int
	gaps       gapList
}

func (f *searchFetch) run(ctx context.Context, deliver func([]pagedEntry)) (err error) {
	if f.searchLayout, err = f.layout(ctx); err != nil {
		return err
	}
	for _, group := range f.timed {
		if err := f.read(ctx, group, deliver); err != nil {
			return err
		}
	}
	if len(f.untimed) > 0 {
		held, sure, err := f.holds(ctx, inIndices(f.untimed))
		if err != nil {
			return err
		}
		if held || !sure {
			f.gaps.addf("Any documents of %s in these indices are left out, for want of a time field: %s.", f.service, listAlike(f.index, f.untimed))
		}
	}
	if f.found > 0 || len(f.gaps) > 0 {
		return nil
	}
	return f.explainNothing(ctx)
}

func (f *searchFetch) read(ctx context.Context, group timedIndices, deliver func([]pagedEntry)) error {
	// Milliseconds suit both kinds of date. The span is widened to them here and narrowed again in entries.
	const milli = int64(time.Millisecond)
	span := searchRange{From: f.start / milli, Until: (f.end + milli - 1) / milli, Format: "epoch_millis"}
	clauses := []searchClause{f.filter, {Range: map[string]searchRange{group.field: span}}}
	if len(f.timed) > 1 || len(f.untimed) > 0 {
		clauses = append(clauses, inIndices(group.indices))
	}
	unit := milli
	if group.kind == "date_nanos" {
		unit = 1
	}
	request := searchRequest{Query: allClauses(clauses...), Sort: []map[string]searchOrder{{group.field: {Order: "asc", Unmapped: group.kind}}}}
	return f.page(ctx, request, group.indices, func(hits []gjson.Result) { deliver(f.entries(hits, unit)) })
}

func (f *searchFetch) entries(hits []gjson.Result, unit int64) []pagedEntry {
	entries := make([]pagedEntry, 0, len(hits))
	index := ""
	for _, hit := range hits {
		var document gjson.Result
		var nanos int64
		hit.ForEach(func(key, value gjson.Result) bool {
			switch {
			case key.Str == "_index" && value.Str != index:
				// A copy, because whoever keeps the name would keep the whole page.
				index = strings.Clone(value.Str)
			case key.Str == "_source":
				document = value
			case key.Str == "sort":
				nanos = value.Get("0").Int() * unit
			}
			return true
		})
		switch {
		case nanos < f.start || nanos >= f.end:
		case !document.Exists():
			f.gaps.addf("Index %s does not keep the _source of its documents, so they cannot be read.", quoteForeign(index))
		case f.belongs(document, f.service):
			text := document.Raw
			if strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0 {
				text = document.Get("@ugly").Raw
			}
			entries = append(entries, pagedEntry{stream: index, nanos: nanos, text: text})
		}
	}
	f.found += len(entries)
	return entries
}

// searchSample is how many documents are looked at to learn what an index holds.
const searchSample = 1000

// sample gives some documents from any time, with their service fields only, and reports whether there are no more.
func (f *searchFetch) sample(ctx context.Context, request searchRequest) (a httpAnswer, all bool, err error) {
	request.Size, request.Total, request.Fields = searchSample, new(false), f.serviceFields
	if f.service == everyService {
		request.Size = 1
	}
	for {
		a, err = f.ask(ctx, http.MethodPost, f.path("_search"), nil, searchJSON(request))
		switch smaller := smallerPage(a, request.Size); {
		case err != nil:
			return a, false, err
		case smaller > 0:
			request.Size = smaller
		case !a.ok():
			return a, false, f.refusal(a)
		default:
			whole := a.get("_shards.failed").Int() == 0 && !a.get("timed_out").Bool()
			return a, whole && a.get("hits.hits.#").Int() < int64(request.Size), nil
		}
	}
}

// holds reports whether the service has a document that meets the condition.
// The answer is not sure when similar names fill the sample.
func (f *searchFetch) holds(ctx context.Context, condition searchClause) (held, sure bool, err error) {
	a, all, err := f.sample(ctx, searchRequest{Query: allClauses(f.filter, condition)})
	for _, hit := range a.get("hits.hits").Array() {
		if f.belongs(hit.Get("_source"), f.service) {
			return true, true, err
		}
	}
	return false, all, err
}

// explainNothing tells a quiet window from settings that can never find anything.
func (f *searchFetch) explainNothing(ctx context.Context) error {
	var dated []searchClause
	for _, group := range f.timed {
		dated = append(dated, searchClause{Exists: searchField{Field: group.field}})
	}
	if held, _, err := f.holds(ctx, anyClause(dated...)); held || err != nil {
		return err
	}
	held, sure, err := f.holds(ctx, allClauses())
	switch {
	case err != nil:
		return err
	case held:
		return f.noTimeField(ctx)
	case f.service == everyService:
		return nil
	}
	names, err := f.serviceNames(ctx)
	if err != nil {
		return err
	}
	if !sure {
		f.gaps.addf("The name %s may be wrong: a sample of the index holds only %s.", f.service, listAlike(f.service, names))
		return nil
	}
	return result.Errorf(result.CodeNotFound, "%s holds no document whose %s is %s; the nearest values are: %s",
		f.searchSource, strings.Join(f.serviceFields, " or "), f.service, listAlike(f.service, names)).
		WithFix("Set the source's service to the value as the index spells it, or its service_field to another field.")
}

// serviceNames takes the common values of the keyword fields, and for text fields those of a sample that favours similar ones.
func (f *searchFetch) serviceNames(ctx context.Context) ([]string, error) {
	request := searchRequest{Query: anyClause(f.filter, allClauses()), Aggregates: map[string]searchCommonness{}}
	for _, field := range f.keywords {
		request.Aggregates[field] = searchCommonness{searchField{Field: field, Size: searchSample}}
	}
	a, _, err := f.sample(ctx, request)
	var names []string
	for _, name := range a.get("aggregations.@values.#.buckets.#.key|@flatten").Array() {
		names = append(names, name.String())
	}
	for _, document := range a.get("hits.hits.#._source").Array() {
		for _, name := range f.servicesOf(document) {
			names = append(names, name.String())
		}
	}
	return names, err
}
