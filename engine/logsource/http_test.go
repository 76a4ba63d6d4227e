package logsource

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
	"perflab/engine/config"
)

func bothStores(e Endpoint) []Remote {
	return []Remote{NewSearch(e, config.Search{}, "api"), NewLoki(e, config.Loki{}, "api")}
}

func TestAStoreSaysHowItFails(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		code   result.Code
		words  string
	}{
		{401, "bad token hunter2-hunter2\x1b[2J", result.CodeCredentials, "refuses the credentials (HTTP 401): bad token *** [2J"},
		{403, `{"error":{"reason":"no permissions"}}`, result.CodeCredentials, "read the logs (HTTP 403): no permissions"},
		{429, "", result.CodeSource, "overloaded"},
		{503, "", result.CodeSource, "is failing"},
		{504, "", result.CodeSource, "too slow"},
		{302, "", result.CodeSource, "redirects"},
		{200, "<html>Kibana", result.CodeSource, "a web page"},
		{200, "{}", result.CodeSource, "does not answer as"},
		{200, `{"data":{"resultType":"streams","result":[`, result.CodeSource, "does not answer as"},
	} {
		e := mockEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = fmt.Fprint(w, c.body)
		})
		e.Header = http.Header{"Authorization": {"Bearer hunter2-hunter2"}}
		for _, remote := range bothStores(e) {
			fetchHour(t, remote).wantError(t, c.code, c.words)
		}
	}
}

func TestAStoreThatCannotBeDialled(t *testing.T) {
	refused := result.Errorf(result.CodeForbidden, "not this host").WithFix("Use --allow.")
	for _, cause := range []error{errors.New("connection refused"), fmt.Errorf("dial: %w", refused)} {
		client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, cause }}}
		for _, remote := range bothStores(Endpoint{URL: "http://store.invalid/?key=hunter2", Client: client, Shown: "http://shown"}) {
			got := fetchHour(t, remote)
			if errors.Is(cause, refused) {
				got.wantError(t, refused.Code, refused.Message)
			} else if got.wantError(t, result.CodeSource, "http://shown is down"); strings.Contains(got.err.Error(), "hunter2") {
				t.Error(got.err)
			}
		}
	}
}

func TestAnUntrustedCertificateNamesCACert(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	fetchHour(t, NewLoki(Endpoint{URL: server.URL, Client: &http.Client{}}, config.Loki{}, "api")).wantError(t, result.CodeSource, "not trusted")
}

func TestASilentStoreEndsWithTheContext(t *testing.T) {
	for i := range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		e := mockEndpoint(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
		if _, err := bothStores(e)[i].Fetch(ctx, time.Time{}, remoteStart, nil); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}
