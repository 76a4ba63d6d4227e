package logsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perflab/engine/config"
)

// mockSearch holds 2,500 documents on one time, every other one of service api, in a text field.
type mockSearch struct {
	// pit is the API that opens a point in time, and idKey the key of its id.
	pit, idKey string
	noShardDoc bool
	// extra goes into each page.
	extra string
	open  atomic.Int32
}

func (m *mockSearch) source(t *testing.T) Remote {
	t.Helper()
	t.Cleanup(func() {
		if open := m.open.Load(); open != 0 {
			t.Errorf("%d searches are left open", open)
		}
	})
	return NewSearch(mockEndpoint(t, m.serve), config.Search{Index: "logs"}, "api")
}

func (m *mockSearch) serve(w http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body)
	body := gjson.ParseBytes(text)
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /logs/_field_caps":
		_, _ = fmt.Fprint(w, `{"indices":["logs"],"fields":{"@timestamp":{"date":{}},"service":{"text":{}}}}`)
	case route == "POST /logs/"+m.pit:
		m.open.Add(1)
		_, _ = fmt.Fprintf(w, `{%q:"p"}`, m.idKey)
	case route == "DELETE /"+m.pit && body.Get(m.idKey).Exists(), route == "DELETE /_search/scroll":
		m.open.Add(-1)
	case route == "POST /_search" && body.Get("pit.id").Str == "p" && strings.Contains(body.Get("sort").Raw, "_shard_doc") && !m.noShardDoc:
		m.page(w, body.Get("search_after.1").Int(), body.Get("size").Int())
	case route == "POST /logs/_search" && r.FormValue("scroll") != "":
		m.open.Add(1)
		m.page(w, 0, 1000)
	case route == "POST /_search/scroll":
		m.page(w, body.Get("scroll_id").Int(), 1000)
	default:
		http.Error(w, `{"error":"no handler found"}`, http.StatusBadRequest)
	}
}

func (m *mockSearch) page(w io.Writer, after, size int64) {
	var hits []string
	for n := after + 1; n <= min(after+size, 2500); n++ {
		hits = append(hits, fmt.Sprintf(`{"_index":"logs","_source":{"service":%q,%s"n":%d},"sort":[%d,%[3]d]}`, []string{"api", "api-v2"}[n%2], "\n", n, remoteStart.UnixMilli()))
	}
	_, _ = fmt.Fprintf(w, `{%s"_scroll_id":"%d","hits":{"hits":[%s]}}`, m.extra, after+size, strings.Join(hits, ","))
}

func TestSearchPagesInEachDialectAndCloses(t *testing.T) {
	for name, mock := range map[string]*mockSearch{
		"Elasticsearch": {pit: "_pit", idKey: "id"},
		"OpenSearch 3":  {pit: "_search/point_in_time", idKey: "pit_id"},
		"OpenSearch 2":  {pit: "_search/point_in_time", idKey: "pit_id", noShardDoc: true},
		"scroll only":   {pit: "none"},
	} {
		t.Run(name, func(t *testing.T) {
			source := mock.source(t)
			fetchHour(t, source).wantDistinct(t, 1250, "")
			wantEarlyEnd(t, source)
			ctx, cancel := context.WithCancel(t.Context())
			if _, err := source.Fetch(ctx, remoteStart, remoteStart.Add(time.Hour), func(Entry) bool { cancel(); return true }); !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		})
	}
}

func TestSearchReportsWhatShardsLeftOut(t *testing.T) {
	for extra, gap := range map[string]string{
		`"timed_out":true,`:                     "timed out",
		`"_shards":{"total":3,"successful":2},`: "1 of 3 shards",
		`"_shards":{"failures":[{"index":"logs","reason":{"reason":"disk"}}]},`:                            "A shard of logs failed, so its documents are missing: disk.",
		`"_shards":{"total":3,"successful":2,"failures":[{"index":"unread","reason":{"reason":"disk"}}]},`: "",
	} {
		fetchHour(t, (&mockSearch{pit: "_pit", idKey: "id", extra: extra}).source(t)).wantDistinct(t, 1250, gap)
	}
}

func TestDottedFieldFindsEveryDivision(t *testing.T) {
	for _, document := range []string{`{"a":{"b":{"c":1}}}`, `{"a.b.c":1}`, `{"a":{"x":2},"a.b":{"c":1}}`, `{"a.b.cd":2,"":{},"a":{"b.c":1}}`} {
		if got := dottedField(gjson.Parse(document), "a.b.c"); got.Raw != "1" {
			t.Errorf("%s: %s", document, got.Raw)
		}
	}
}

func FuzzDottedField(f *testing.F) {
	f.Add(`{"a":{"b.c":1}}`, "a.b.c")
	f.Fuzz(func(t *testing.T, document, path string) {
		if got := dottedField(gjson.Parse(document), path); !strings.Contains(document, got.Raw) {
			t.Fatal(got.Raw)
		}
	})
}
