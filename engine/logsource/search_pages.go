package logsource

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

const (
	searchKeepAlive = "2m"
	// The first page is small, to learn how large the documents are. Later ones aim at searchPageBytes.
	searchFirstPage = 1000
	searchMaxPage   = 10000
	searchPageBytes = 4 << 20
)

// searchPageParts leaves out of each answer what is not read.
var searchPageParts = url.Values{"filter_path": {"pit_id,_scroll_id,timed_out,_shards,error,hits.hits._index,hits.hits._source,hits.hits.sort"}}

// searchDialect is one product's way to hold the indices still while they are paged.
type searchDialect struct {
	api, idKey string
	// tiebreakers make the order total. Without them, paging skips documents that share a time.
	tiebreakers []string
	closing     func(id string) []byte
}

var searchDialects = []searchDialect{
	{"_pit", "id", []string{"_shard_doc"}, func(id string) []byte { return searchJSON(map[string]string{"id": id}) }},
	// OpenSearch's _shard_doc starts anew in each index.
	{"_search/point_in_time", "pit_id", []string{"_index", "_shard_doc"}, func(id string) []byte { return searchJSON(map[string][]string{"pit_id": {id}}) }},
}

// page gives take all the hits of a sorted request. It learns the product by trying each one's point in time,
// which needs no right beyond reading. A server too old for either still has the scroll API.
func (f *searchFetch) page(ctx context.Context, request searchRequest, indices []string, take func([]gjson.Result)) error {
	request.Size = searchFirstPage
	for _, dialect := range searchDialects {
		if spoken, err := f.pageSnapshot(ctx, dialect, request, indices, take); spoken || err != nil {
			return err
		}
	}
	return f.pageScroll(ctx, request, indices, take)
}

func (f *searchFetch) pageSnapshot(ctx context.Context, dialect searchDialect, request searchRequest, indices []string, take func([]gjson.Result)) (spoken bool, err error) {
	opened, err := f.ask(ctx, http.MethodPost, f.path(dialect.api), url.Values{"keep_alive": {searchKeepAlive}}, nil)
	request.Snapshot = searchSnapshot{opened.get(dialect.idKey).Str, searchKeepAlive}
	if err != nil || !opened.ok() || request.Snapshot.ID == "" {
		return false, err
	}
	defer func() { f.release(ctx, "/"+dialect.api, dialect.closing(request.Snapshot.ID)) }()
	f.noteMissing(opened, indices)
	request.Total = new(false)
	for _, field := range dialect.tiebreakers {
		request.Sort = append(slices.Clip(request.Sort), map[string]searchOrder{field: {Order: "asc"}})
	}
	for most := searchMaxPage; ; {
		a, err := f.ask(ctx, http.MethodPost, "/_search", searchPageParts, searchJSON(request))
		if err != nil {
			return true, err
		}
		if smaller := smallerPage(a, request.Size); smaller > 0 {
			request.Size, most = smaller, smaller
			continue
		}
		if !a.ok() {
			if request.After == nil && a.status == http.StatusBadRequest {
				return false, nil // a point in time, but no _shard_doc
			}
			return true, f.refusal(a)
		}
		request.Snapshot.ID = cmp.Or(a.get("pit_id").Str, request.Snapshot.ID)
		hits := a.get("hits.hits").Array()
		f.noteMissing(a, indices)
		take(hits)
		if len(hits) == 0 || len(hits) < request.Size && !a.get("timed_out").Bool() {
			return true, nil
		}
		// Verbatim, since nanoseconds do not survive a float.
		after := hits[len(hits)-1].Get("sort")
		if !after.IsArray() || after.Raw == string(request.After) {
			return true, f.refusal(httpAnswer{status: a.status, body: "its pages do not advance"})
		}
		request.After = json.RawMessage(after.Raw)
		request.Size = min(max(searchPageBytes/(len(a.body)/len(hits)), 1), most)
	}
}

func (f *searchFetch) pageScroll(ctx context.Context, request searchRequest, indices []string, take func([]gjson.Result)) error {
	id := ""
	release := func(id string) {
		if id != "" {
			f.release(ctx, "/_search/scroll", searchJSON(map[string][]string{"scroll_id": {id}}))
		}
	}
	defer func() { release(id) }()
	opening := url.Values{"scroll": {searchKeepAlive}, "filter_path": searchPageParts["filter_path"]}
	a, err := f.ask(ctx, http.MethodPost, f.path("_search"), opening, searchJSON(request))
	for err == nil && smallerPage(a, request.Size) > 0 {
		release(a.get("_scroll_id").Str)
		request.Size = smallerPage(a, request.Size)
		a, err = f.ask(ctx, http.MethodPost, f.path("_search"), opening, searchJSON(request))
	}
	for err == nil {
		if !a.ok() {
			return f.refusal(a)
		}
		id = cmp.Or(a.get("_scroll_id").Str, id)
		f.noteMissing(a, indices)
		hits := a.get("hits.hits").Array()
		if len(hits) == 0 {
			return nil
		}
		take(hits)
		a, err = f.ask(ctx, http.MethodPost, "/_search/scroll", searchPageParts, searchJSON(map[string]string{"scroll": searchKeepAlive, "scroll_id": id}))
	}
	return err
}

// release frees what the server holds for a search, even after ctx has ended. Should that fail, the keep-alive frees it.
func (f *searchFetch) release(ctx context.Context, path string, body []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, _ = f.ask(ctx, http.MethodDelete, path, nil, body)
}

var searchPageLimit = lazy(`is too large, .*?less than or equal to: \[(\d+)\]`)

// smallerPage is the size to ask for again when a page was too large for the server or for memory, and otherwise zero.
func smallerPage(a httpAnswer, size int) int {
	if a.oversized {
		return size / 4
	}
	complaint := a.body
	// Where only some indices limit the page, their shards fail and the search succeeds.
	if a.status == http.StatusOK {
		complaint = a.get("_shards.failures").Raw
	}
	if match := searchPageLimit().FindStringSubmatch(complaint); match != nil {
		if limit, err := strconv.Atoi(match[1]); err == nil && limit < size {
			return limit
		}
	}
	return 0
}

// noteMissing records the shards that did not take part. An index that is not being read may fail freely.
func (f *searchFetch) noteMissing(a httpAnswer, indices []string) {
	if a.get("timed_out").Bool() {
		f.gaps.addf("The search timed out on the server, which returned only what it had found by then.")
	}
	shards := a.get("_shards")
	failures := shards.Get("failures").Array()
	for _, failure := range failures {
		if index := failure.Get("index").Str; index == "" || slices.Contains(indices, index) {
			f.gaps.addf("A shard of %s failed, so its documents are missing: %s.", quoteForeign(cmp.Or(index, f.index)),
				f.quote(cmp.Or(failure.Get("reason.reason").Str, failure.Get("reason.type").Str, "no reason given")))
		}
	}
	if total, answered := shards.Get("total").Int(), shards.Get("successful").Int(); len(failures) == 0 && answered < total {
		f.gaps.addf("%d of %d shards did not answer, so their documents are missing.", total-answered, total)
	}
}
