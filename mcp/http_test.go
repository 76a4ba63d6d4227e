package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"perflab/analysis/result"
	"perflab/mcp"
)

func get(handler http.Handler, url string, header ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	handler.ServeHTTP(response, request)
	return response
}

func TestRESTServesTheSameResults(t *testing.T) {
	t.Parallel()
	b := newBench(t, mcp.Options{})
	ran, handler := b.session(t).result("run_load_test", fmt.Sprintf(`{"url":%q,"requests":20}`, b.target)), b.server.Handler("")

	if list := decode[result.List](t, get(handler, "http://localhost/api/results").Body.Bytes()); list.Total != 1 || list.Results[0].ID != ran.ID {
		t.Errorf("the list is %+v", list)
	}
	if r := decode[result.Result](t, get(handler, "http://localhost/api/results/"+ran.ID).Body.Bytes()); r.Sent != 20 || r.Latency.P99 != ran.Latency.P99 {
		t.Errorf("the result is %+v", r.Run)
	}
	var sent int64
	for _, point := range decode[result.Series](t, get(handler, "http://localhost/api/results/latest/intervals").Body.Bytes()).Intervals {
		sent += point.Sent
	}
	if sent != 20 {
		t.Errorf("the intervals hold %d requests", sent)
	}
	for path, want := range map[string]int{"/api/results/nothing": 404, "/api/results?limit=x": 400, "/api/results?status=x": 400, "/other": 404} {
		if response := get(handler, "http://localhost"+path); response.Code != want || decode[result.Error](t, response.Body.Bytes()).Fix == "" {
			t.Errorf("%s gave %d %s", path, response.Code, response.Body)
		}
	}
}

func TestWebPagesAndStrangersAreKeptOut(t *testing.T) {
	t.Parallel()
	server := newBench(t, mcp.Options{}).server
	for _, c := range []struct {
		token, url string
		header     []string
		want       int
	}{
		{"", "http://127.0.0.1:5200/api/results", nil, 200},
		{"", "http://[::1]:5200/api/results", nil, 200},
		{"", "http://rebound.test:5200/api/results", nil, 403},
		{"", "http://rebound.test:5200/mcp", nil, 403},
		{"", "http://127.0.0.1:5200/mcp", []string{"Origin", "http://page.test"}, 403},
		{"", "http://127.0.0.1:5200/api/results", []string{"Origin", "null"}, 403},
		{"", "http://127.0.0.1:5200/api/results", []string{"Origin", "http://127.0.0.1:3000"}, 403},
		{"s3cret", "http://lab.test/api/results", nil, 401},
		{"s3cret", "http://lab.test/mcp", []string{"Authorization", "Bearer s3cre"}, 401},
		{"s3cret", "http://lab.test/api/results", []string{"Authorization", "Bearer s3cret"}, 200},
	} {
		if got := get(server.Handler(c.token), c.url, c.header...).Code; got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
	for address, needsToken := range map[string]bool{"127.0.0.1:1": false, "localhost:1": false, ":1": true, "0.0.0.0:1": true, "lab.test:1": true} {
		if err := mcp.CheckAddress(address, ""); (err != nil) != needsToken || mcp.CheckAddress(address, "s3cret") != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}
