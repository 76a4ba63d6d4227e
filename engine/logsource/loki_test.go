package logsource

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/engine/config"
)

// mockLoki serves n lines of service api for tenant shop, tied of them on each time, as Loki's HTTP API reference describes.
// Which of the tied ones end a page changes from one request to the next.
func mockLoki(t *testing.T, n, tied, maxLimit int) Endpoint {
	t.Helper()
	requests := 0
	return mockEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		start, _ := time.Parse(time.RFC3339Nano, r.FormValue("start"))
		end, _ := time.Parse(time.RFC3339Nano, r.FormValue("end"))
		switch {
		case r.Header.Get("X-Scope-OrgID") != "shop":
			http.Error(w, "no org id", http.StatusUnauthorized)
		case r.URL.Path == "/loki/api/v1/label/service_name/values":
			_, _ = fmt.Fprint(w, `{"status":"success","data":["api","quiet"]}`)
		case r.URL.Path == "/loki/api/v1/series" && r.FormValue("match[]") == `{app="a}\"b"}`:
			_, _ = fmt.Fprint(w, `{"status":"success","data":[{"app":"a}\"b"}]}`)
		case r.URL.Path == "/loki/api/v1/series":
			_, _ = fmt.Fprint(w, `{"status":"success","data":[]}`)
		case r.URL.Path != "/loki/api/v1/query_range" || r.FormValue("direction") != "forward":
			http.NotFound(w, r)
		case limit > maxLimit:
			http.Error(w, fmt.Sprintf("max entries limit per query exceeded, limit > max_entries_limit_per_query (%d > %d)", limit, maxLimit), http.StatusBadRequest)
		default:
			var pods [3][][2]string
			for i := 0; i < n && limit > 0 && r.FormValue("query") == `{service_name="api"}`; i++ {
				line := i/tied*tied + (i+requests)%tied
				if at := remoteStart.Add(time.Duration(i / tied)); !at.Before(start) && at.Before(end) {
					pods[line%3] = append(pods[line%3], [2]string{strconv.FormatInt(at.UnixNano(), 10), strconv.Itoa(line)})
					limit--
				}
			}
			var streams []string
			for pod, values := range pods {
				text, _ := json.Marshal(values)
				streams = append(streams, fmt.Sprintf(`{"stream":{"pod":"p%d"},"values":%s}`, pod, text))
			}
			_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"streams","result":[%s]}}`, strings.Join(streams, ","))
		}
	})
}

func TestLokiPagesThroughTiedTimes(t *testing.T) {
	for _, c := range []struct {
		n, tied, maxLimit, want int
		gap                     string
	}{
		{12000, 300, 5000, 12000, ""},
		{1000, 1, 100, 1000, ""},
		{990, 99, 100, 990, ""},
		{12000, 6000, 50000, 12000, ""},
		{300, 150, 100, 200, "share the time 2026-03-01T12:00:00Z"},
	} {
		fetchHour(t, NewLoki(mockLoki(t, c.n, c.tied, c.maxLimit), config.Loki{Tenant: "shop"}, "api")).wantDistinct(t, c.want, c.gap)
	}
	wantEarlyEnd(t, NewLoki(mockLoki(t, 1000, 1, 100), config.Loki{Tenant: "shop"}, "api"))
}

func TestLokiTellsAQuietServiceFromAMistake(t *testing.T) {
	e := mockLoki(t, 1, 1, 5000)
	fetchHour(t, NewLoki(e, config.Loki{Tenant: "shop"}, "quiet")).wantDistinct(t, 0, "")
	fetchHour(t, NewLoki(e, config.Loki{Tenant: "shop"}, "apy")).wantError(t, result.CodeNotFound, "are: api, quiet")
	fetchHour(t, NewLoki(e, config.Loki{Tenant: "shop", Query: `{app="a}\"b"} |= "}"`}, "api")).wantDistinct(t, 0, "")
	fetchHour(t, NewLoki(e, config.Loki{Tenant: "shop", Query: `{app="apy"} |= "x"`}, "api")).wantError(t, result.CodeNotFound, "no stream that matches")
	fetchHour(t, NewLoki(e, config.Loki{}, "api")).wantError(t, result.CodeCredentials, "no org id")
	fetchHour(t, NewLoki(e, config.Loki{Query: `rate({a="b"}[1m])`}, "api")).wantError(t, result.CodeInvalid, "log lines")
}

const lokiLevelsSample = `[
	{"stream":{"pod":"a","level":"WARNING"},"values":[["1772366400000000001","same\n"],["1772366400000000001","same"]]},
	{"stream":{"pod":"a"},"values":[
		["1772366400000000002","b",{"structuredMetadata":{"detected_level":"critical"}}],
		["1772366400000000003","c",{"structuredMetadata":{"detected_level":"unknown"}}]]}]`

func TestLokiGivesLevelsEqualLinesAndWarnings(t *testing.T) {
	got := fetchHour(t, NewLoki(mockEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"warnings":["partial"],"data":{"resultType":"streams","result":%s}}`, lokiLevelsSample)
	}), config.Loki{}, "api"))
	text := got.gaps
	for _, e := range got.entries {
		text += fmt.Sprintf("|%s %s %s", e.Stream, e.Level, e.Text)
	}
	if text != "Loki warns: partial|pod=a warn same|pod=a warn same|pod=a fatal b|pod=a  c" {
		t.Error(text, got.err)
	}
}

func FuzzLokiEntries(f *testing.F) {
	f.Add(lokiLevelsSample)
	f.Fuzz(func(t *testing.T, answer string) {
		entries := lokiEntries(gjson.Parse(answer))
		for i, e := range entries {
			if i > 0 && e.nanos < entries[i-1].nanos || e.level > result.LogFatal {
				t.Fatal(entries)
			}
		}
	})
}
