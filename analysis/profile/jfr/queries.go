package jfr

import (
	"cmp"
	"slices"
	"strings"

	"perflab/analysis/result"
	"perflab/analysis/statement"
)

// mostQueries are kept apart. Later ones count as one.
const (
	mostQueries  = 5000
	otherQueries = "(other statements)"
)

var (
	readingVerbs = []string{"select", "with"}
	sqlVerbs     = strings.Fields("select with insert update delete merge upsert replace call exec create alter drop truncate")
)

// query is the executions of one statement, whatever its literals.
type query struct {
	text                  string
	count, total, longest int64
	callers               callers
	// runs has, for each statement that it followed, how many times it then ran in a row.
	runs map[*query][]int64
}

// queries adds up the statements of one source of events.
type queries struct {
	byText map[string]*query
	// bySQL saves normalising the same text again.
	bySQL   map[string]*query
	repeats repeats
}

func newQueries(own *ownCode) *queries {
	return &queries{byText: map[string]*query{}, bySQL: map[string]*query{}, repeats: repeats{own: own, threads: map[int64]*sequence{}}}
}

func (qs *queries) of(sql string) *query {
	if q := qs.bySQL[sql]; q != nil {
		return q
	}
	text := statement.Normalise(sql)
	if len(qs.byText) >= mostQueries && qs.byText[text] == nil {
		text = otherQueries
	}
	q := qs.byText[text]
	if q == nil {
		q = &query{text: text, callers: callers{}, runs: map[*query][]int64{}}
		qs.byText[text] = q
	}
	if len(qs.bySQL) >= mostQueries {
		clear(qs.bySQL)
	}
	qs.bySQL[sql] = q
	return q
}

// spend adds time to a query, of an execution that has taken soFar in all.
func (q *query) spend(nanoseconds, soFar int64) {
	q.total, q.longest = plus(q.total, nanoseconds), max(q.longest, plus(0, soFar))
}

// ranked gives the statements with the most time first.
func (qs *queries) ranked(own *ownCode) []result.Query {
	qs.repeats.finish()
	var ranked []result.Query
	for _, q := range qs.byText {
		if q.count == 0 {
			continue
		}
		entry := result.Query{Caller: q.callers.heaviestOwn(own), Statement: result.Statement{
			Text: q.text, Count: q.count, TotalMS: milliseconds(q.total), MeanMS: milliseconds(q.total / q.count), MaxMS: milliseconds(q.longest),
		}}
		entry.Repeats, entry.After = q.repetition()
		ranked = append(ranked, entry)
	}
	slices.SortFunc(ranked, func(a, b result.Query) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(a.Text, b.Text))
	})
	return ranked
}

// sqlFields names the fields in which another tool's class of event may hold a statement that it ran.
func sqlFields(of *class) (names []string) {
	// Hibernate has an event for creating a statement beside that for running it.
	if strings.HasPrefix(of.name, "jdk.") || strings.HasSuffix(of.name, "Creation") {
		return nil
	}
	for _, f := range of.fields {
		if f.class.kind == kindText && len(names) < 4 && containsAny(strings.ToLower(f.name), []string{"sql", "query", "statement"}) {
			names = append(names, f.name)
		}
	}
	return names
}

// startsWith reports whether the first word of sql is one of verbs. A field named query may as well hold that of a URL.
func startsWith(sql string, verbs []string) bool {
	sql = strings.TrimSpace(sql)
	if strings.HasPrefix(sql, "/*") || strings.HasPrefix(sql, "--") {
		sql = statement.Normalise(sql)
	}
	sql = strings.TrimLeft(sql, "({ ")
	end := strings.IndexAny(sql, " \t\r\n")
	return end > 0 && slices.ContainsFunc(verbs, func(verb string) bool { return strings.EqualFold(sql[:end], verb) })
}
