package importer_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"perflab/engine/plan/importer"
)

// exchange is one entry of a HAR. Each takes 50 ms.
type exchange struct {
	atMillis, status           int
	method, url, headers, body string
	replyHeaders, reply        string
}

func harOf(exchanges ...exchange) string {
	headers := func(lines string) string {
		all := []map[string]string{}
		for line := range strings.Lines(lines) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			all = append(all, map[string]string{"name": name, "value": value})
		}
		encoded, _ := json.Marshal(all)
		return string(encoded)
	}
	var entries []string
	for _, e := range exchanges {
		entries = append(entries, fmt.Sprintf(`{"startedDateTime":%q,"time":50,"request":{"method":%q,"url":%q,"headers":%s,"postData":{"text":%q}},`+
			`"response":{"status":%d,"headers":%s,"content":{"text":%q}}}`, time.UnixMilli(int64(e.atMillis)).UTC().Format(time.RFC3339Nano),
			cmp.Or(e.method, "GET"), e.url, headers(e.headers), e.body, cmp.Or(e.status, 200), headers(e.replyHeaders), e.reply))
	}
	return `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}`
}

func journey(origin string) string {
	const session = "Cookie: consent=all-of-them; sid=old-session-1\nAuthorization: Bearer old-token-1"
	return harOf(
		exchange{url: origin + "/login", headers: ":authority: x\nIf-None-Match: \"v1\"", reply: `<input value=old-csrf-1 type=hidden name=csrf>`},
		exchange{atMillis: 60, url: origin + "/app.js"},
		exchange{atMillis: 70, url: "http://tracker.invalid/collect"},
		exchange{
			atMillis: 2050, method: "POST", url: origin + "/login", headers: "Content-Length: 33", body: "csrf=old-csrf-1&password=s3cret%21",
			replyHeaders: "Set-Cookie: sid=old-session-1; Path=/", reply: `{"data":{"access_token":"old-token-1"}}`,
		},
		exchange{atMillis: 2110, method: "POST", url: origin + "/orders", headers: session, body: `{"count":7}`, reply: `{"id":7}`},
		exchange{atMillis: 2170, method: "PUT", url: origin + "/orders/7?page=7", headers: session, body: `{"orderId":7,"userId":7}`, replyHeaders: "Location: /receipts/31"},
		exchange{atMillis: 2230, url: origin + "/receipts/31", headers: session, status: 404},
	)
}

func TestAHARReplaysWithTheServersNewValues(t *testing.T) {
	seen := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", string(body), " ", r.Header.Get("Authorization"), " ", r.Cookies())
		switch r.Method + " " + r.URL.Path {
		case "GET /login":
			_, _ = io.WriteString(w, `<input value=new-csrf type=hidden name=csrf>`)
		case "POST /login":
			w.Header().Set("Set-Cookie", "sid=new-session; Path=/")
			_, _ = io.WriteString(w, `{"data":{"access_token":"new-token"}}`)
		case "POST /orders":
			_, _ = io.WriteString(w, `{"id":8}`)
		case "PUT /orders/8":
			w.Header().Set("Location", "/receipts/32")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()

	imported := mustImport(t, journey(server.URL), importer.Options{})
	holds(t, imported.Plan, "think: 2s", "a static asset", "tracker.invalid, a third party", "order_id: id")
	lacks(t, imported.Plan, "old-", "app.js", "If-None-Match", "s3cret")
	send(t, imported, world{env: env{"PASSWORD": "s3cret!", "COOKIE": "consent=all-of-them"}})
	const session = " Bearer new-token [consent=all-of-them sid=new-session]"
	for _, want := range []string{
		"GET /login   []", "POST /login csrf=new-csrf&password=s3cret%21  []", `POST /orders {"count":7}` + session,
		`PUT /orders/8?page=7 {"orderId":8,"userId":7}` + session, "GET /receipts/32 " + session,
	} {
		if got := <-seen; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestThirdPartiesAreThoseOfAnotherDomain(t *testing.T) {
	har := harOf(exchange{url: "https://www.shop.co.uk/"}, exchange{url: "https://api.shop.co.uk/cart"}, exchange{url: "https://ads.co.uk/pixel"})
	if got := mustImport(t, har, importer.Options{}); got.Steps != 2 {
		t.Error(got.Plan)
	}
	holds(t, mustImport(t, har, importer.Options{AllHosts: true}).Plan, "url: https://ads.co.uk/pixel")
}
