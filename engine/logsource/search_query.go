package logsource

import "encoding/json"

// searchRequest is the part of the query language that Elasticsearch and OpenSearch share and that is needed here.
type searchRequest struct {
	Size       int                         `json:"size"`
	Query      searchClause                `json:"query"`
	Fields     []string                    `json:"_source,omitempty"`
	Sort       []map[string]searchOrder    `json:"sort,omitempty"`
	After      json.RawMessage             `json:"search_after,omitempty"`
	Snapshot   searchSnapshot              `json:"pit,omitzero"`
	Total      *bool                       `json:"track_total_hits,omitempty"`
	Aggregates map[string]searchCommonness `json:"aggs,omitempty"`
}

type searchClause struct {
	Bool   *searchBool            `json:"bool,omitempty"`
	Match  map[string]searchMatch `json:"match,omitempty"`
	Range  map[string]searchRange `json:"range,omitempty"`
	Terms  map[string][]string    `json:"terms,omitempty"`
	Exists searchField            `json:"exists,omitzero"`
}

type searchBool struct {
	All []searchClause `json:"filter,omitempty"`
	Any []searchClause `json:"should,omitempty"`
}

type searchMatch struct {
	Query     string `json:"query"`
	Operator  string `json:"operator"`
	ZeroTerms string `json:"zero_terms_query"`
	Lenient   bool   `json:"lenient"`
}

type searchRange struct {
	From   int64  `json:"gte"`
	Until  int64  `json:"lt"`
	Format string `json:"format"`
}

type searchField struct {
	Field string `json:"field"`
	Size  int    `json:"size,omitempty"`
}

type searchOrder struct {
	Order    string `json:"order"`
	Unmapped string `json:"unmapped_type,omitempty"`
}

type searchSnapshot struct {
	ID        string `json:"id"`
	KeepAlive string `json:"keep_alive"`
}

type searchCommonness struct {
	Terms searchField `json:"terms"`
}

func allClauses(clauses ...searchClause) searchClause {
	return searchClause{Bool: &searchBool{All: clauses}}
}

func anyClause(clauses ...searchClause) searchClause {
	return searchClause{Bool: &searchBool{Any: clauses}}
}

func inIndices(indices []string) searchClause {
	return searchClause{Terms: map[string][]string{"_index": indices}}
}

// matchClause is exact on a keyword field, and on a text field takes whatever has all of the value's words.
// Unlike a term query, it does not fail a shard where the field is a number.
func matchClause(field, value string) searchClause {
	return searchClause{Match: map[string]searchMatch{field: {Query: value, Operator: "and", ZeroTerms: "all", Lenient: true}}}
}

// searchJSON encodes a request, whose types cannot fail to encode.
func searchJSON[T searchRequest | map[string]string | map[string][]string](request T) []byte {
	body, _ := json.Marshal(request)
	return body
}
