package logsource

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// The usual fields, the most telling first.
var (
	usualTimeFields    = []string{"@timestamp", "timestamp", "time", "ts", "@t", "Timestamp", "datetime", "date"}
	usualServiceFields = []string{
		"service.name", "service_name", "serviceName", "ServiceName", "service", "resource.service.name", "resource.attributes.service.name",
		"app", "app_name", "appName", "application", "Application", "fields.service", "fields.Application",
		"kubernetes.labels.app", "kubernetes.container.name", "kubernetes.container_name", "container.name", "container_name",
	}
)

var (
	dateTypes    = []string{"date", "date_nanos"}
	keywordTypes = []string{"keyword", "constant_keyword", "wildcard"}
	textTypes    = []string{"text", "match_only_text"}
)

// fieldCaps is the answer of _field_caps: the indices that have each field, by the type that they give it.
type fieldCaps struct {
	Indices []string `json:"indices"`
	Fields  map[string]map[string]struct {
		// Indices is empty when all agree.
		Indices []string `json:"indices"`
	} `json:"fields"`
}

// having lists the indices in which field has one of the types.
func (c fieldCaps) having(field string, types ...string) []string {
	var indices []string
	for _, name := range types {
		if mapped, ok := c.Fields[field][name]; ok && len(mapped.Indices) == 0 {
			return slices.Clone(c.Indices)
		} else if ok {
			indices = append(indices, mapped.Indices...)
		}
	}
	return indices
}

// typed lists the fields that have one of the types somewhere.
func (c fieldCaps) typed(types ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Fields)), func(field string) bool {
		return strings.HasPrefix(field, "_") || len(c.having(field, types...)) == 0
	})
}

// timedIndices keep their time in the same way, so that one sorted search can read them all.
type timedIndices struct {
	field, kind string
	indices     []string
}

// searchLayout is how the indices hold times and the names of services.
type searchLayout struct {
	timed []timedIndices
	// untimed are the indices without a time field.
	untimed []string
	// serviceFields are paths in a document, and keywords their exact forms in the index.
	serviceFields, keywords []string
	// filter takes all of the service's documents, and where the mapping is loose some more.
	filter searchClause
}

func (s *searchSource) fieldCaps(ctx context.Context, fields ...string) (fieldCaps, error) {
	var caps fieldCaps
	a, err := s.ask(ctx, http.MethodGet, s.path("_field_caps"), url.Values{"fields": {strings.Join(fields, ",")}, "include_unmapped": {"true"}}, nil)
	switch {
	case err != nil:
		return caps, err
	case a.get("error.type").Str == "index_not_found_exception":
		return caps, s.noIndex(ctx, quoteForeign(cmp.Or(a.get("error.index").Str, s.index)))
	case !a.ok() || json.Unmarshal([]byte(a.body), &caps) != nil || caps.Fields == nil:
		return caps, s.refusal(a)
	case len(caps.Indices) == 0:
		return caps, s.noIndex(ctx, s.index)
	}
	return caps, nil
}

func (s *searchSource) layout(ctx context.Context) (searchLayout, error) {
	times, services := usualTimeFields, usualServiceFields
	if s.timeField != "" {
		times = []string{s.timeField}
	}
	if s.serviceField != "" {
		// A document has no path for the exact form, which is found again below.
		services = []string{s.serviceField, strings.TrimSuffix(strings.TrimSuffix(s.serviceField, ".keyword"), ".raw")}
	}
	fields := slices.Clone(times)
	for _, field := range services {
		fields = append(fields, field, field+".*")
	}
	caps, err := s.fieldCaps(ctx, fields...)
	if err != nil {
		return searchLayout{}, err
	}
	layout := searchLayout{filter: allClauses()}
	if layout.findTimes(caps, times); len(layout.timed) == 0 {
		return layout, s.noTimeField(ctx)
	}
	if s.service == everyService {
		return layout, nil
	}
	if layout.findServices(caps, slices.Compact(slices.Clone(services)), s.service); len(layout.serviceFields) == 0 {
		return layout, s.noServiceField(ctx)
	}
	return layout, nil
}

// findTimes gives each index the first of fields that is a date in it.
func (l *searchLayout) findTimes(caps fieldCaps, fields []string) {
	l.untimed = slices.Clone(caps.Indices)
	for _, field := range fields {
		for _, kind := range dateTypes {
			rest := withoutIndices(l.untimed, caps.having(field, kind))
			if len(rest) < len(l.untimed) {
				l.timed = append(l.timed, timedIndices{field, kind, withoutIndices(l.untimed, rest)})
			}
			l.untimed = rest
		}
	}
}

// findServices asks for the service in each of fields, by the exact form in every index that has one.
func (l *searchLayout) findServices(caps fieldCaps, fields []string, service string) {
	var clauses []searchClause
	keywords := caps.typed(keywordTypes...)
	for _, field := range fields {
		before := len(clauses)
		text := caps.having(field, textTypes...)
		for _, keyword := range keywords {
			// Below a text field there are only other forms of it. Below an object there are other values.
			rest := text
			if strings.HasPrefix(keyword, field+".") {
				rest = withoutIndices(text, caps.having(keyword, keywordTypes...))
			}
			if keyword == field || len(rest) < len(text) {
				l.keywords = append(l.keywords, keyword)
				clauses = append(clauses, matchClause(keyword, service))
			}
			text = rest
		}
		if len(text) > 0 {
			clauses = append(clauses, allClauses(inIndices(text), matchClause(field, service)))
		}
		if len(clauses) > before {
			l.serviceFields = append(l.serviceFields, field)
		}
	}
	l.filter = anyClause(clauses...)
}

func withoutIndices(indices, drop []string) []string {
	drop = slices.Sorted(slices.Values(drop))
	return slices.DeleteFunc(slices.Clone(indices), func(index string) bool {
		_, found := slices.BinarySearch(drop, index)
		return found
	})
}

// servicesOf gives the value or values of the first service field that a document has.
func (l *searchLayout) servicesOf(document gjson.Result) []gjson.Result {
	for _, field := range l.serviceFields {
		if value := dottedField(document, field); !value.IsObject() && value.String() != "" {
			return value.Array()
		}
	}
	return nil
}

// belongs has the last word on a document that the filter took, since a text field and a keyword with a normalizer
// also match similar names. A field that only the mapping has, such as an alias, leaves the server's word standing.
func (l *searchLayout) belongs(document gjson.Result, service string) bool {
	names := l.servicesOf(document)
	return len(names) == 0 || slices.ContainsFunc(names, func(name gjson.Result) bool { return name.String() == service })
}

// dottedField finds a.b.c however a document divides it between nested objects and dotted keys.
func dottedField(object gjson.Result, field string) (found gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		if rest, ok := strings.CutPrefix(field, key.Str); ok && rest == "" {
			found = value
		} else if ok && rest[0] == '.' && value.IsObject() {
			found = dottedField(value, rest[1:])
		}
		return !found.Exists()
	})
	return found
}

func (s *searchSource) noIndex(ctx context.Context, pattern string) error {
	message := "no index at " + s.Shown + " matches " + pattern
	// An account that may read one index often may not list the others.
	if a, err := s.ask(ctx, http.MethodGet, "/_resolve/index/*", url.Values{"expand_wildcards": {"open,closed"}}, nil); err == nil && a.ok() {
		var names []string
		for _, name := range a.get("[indices.#.name,aliases.#.name,data_streams.#.name]|@flatten").Array() {
			if strings.HasPrefix(name.Str, ".") {
				continue
			}
			// _field_caps passes over such an index as if it were not there.
			if matches, _ := path.Match(pattern, name.Str); matches {
				return result.Errorf(result.CodeSource, "%s at %s exists, but is closed or has no shard that answers", quoteForeign(name.Str), s.Shown).
					WithFix("Open the index, or check the cluster's health.")
			}
			names = append(names, name.Str)
		}
		message += "; it has: " + listAlike(pattern, names)
	}
	return result.Errorf(result.CodeNotFound, "%s", message).WithFix("Correct the source's index in the settings.")
}

func (s *searchSource) noTimeField(ctx context.Context) error {
	caps, err := s.fieldCaps(ctx, "*")
	if err != nil {
		return err
	}
	return result.Errorf(result.CodeNotFound, "%s has no times for %s in %s; its date fields are: %s",
		s, s.service, cmp.Or(s.timeField, "any usual field"), listAlike(cmp.Or(s.timeField, "timestamp"), caps.typed(dateTypes...))).
		WithFix("Set the source's time_field to a field that is mapped as a date and that the documents have.")
}

func (s *searchSource) noServiceField(ctx context.Context) error {
	caps, err := s.fieldCaps(ctx, "*")
	if err != nil {
		return err
	}
	fields := slices.DeleteFunc(caps.typed(slices.Concat(keywordTypes, textTypes)...), func(field string) bool { return strings.HasSuffix(field, ".keyword") })
	return result.Errorf(result.CodeNotFound, "%s has no names of services in %s; its fields are: %s",
		s, cmp.Or(s.serviceField, "any usual field"), listAlike(cmp.Or(s.serviceField, "service"), fields)).
		WithFix(`Set the source's service_field, or set its service to "*" if the index holds one service only.`)
}
