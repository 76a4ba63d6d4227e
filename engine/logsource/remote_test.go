package logsource

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"perflab/analysis/result"
)

// remoteStart begins the hour that the tests of remote sources ask for.
var remoteStart = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// remoteAnswer is all that a Fetch gave.
type remoteAnswer struct {
	entries []Entry
	gaps    string
	err     error
}

// fetchHour also holds the source to what every Remote promises.
func fetchHour(t *testing.T, remote Remote) (got remoteAnswer) {
	t.Helper()
	until, latest := remoteStart.Add(time.Hour), map[string]time.Time{}
	gaps, err := remote.Fetch(t.Context(), remoteStart, until, func(e Entry) bool {
		if e.Time.Before(remoteStart) || !e.Time.Before(until) || e.Time.Before(latest[e.Stream]) || strings.Contains(string(e.Text), "\n") {
			t.Errorf("out of the span, out of order or not one line: %s %v %.80q", e.Stream, e.Time, e.Text)
		}
		latest[e.Stream] = e.Time
		e.Text = []byte(string(e.Text))
		got.entries = append(got.entries, e)
		return true
	})
	got.gaps, got.err = strings.Join(gaps, "\n"), err
	return got
}

// wantDistinct wants n different entries, and a gap with these words or else none.
func (a remoteAnswer) wantDistinct(t *testing.T, n int, gap string) {
	t.Helper()
	distinct := map[string]bool{}
	for _, e := range a.entries {
		distinct[e.Stream+" "+string(e.Text)] = true
	}
	if a.err != nil || len(a.entries) != n || len(distinct) != n || !strings.Contains(a.gaps, gap) || gap == "" && a.gaps != "" {
		t.Errorf("%d entries, %d distinct, gaps %q, error %v; want %d and gap %q", len(a.entries), len(distinct), a.gaps, a.err, n, gap)
	}
}

func (a remoteAnswer) wantError(t *testing.T, code result.Code, words string) {
	t.Helper()
	if e, ok := errors.AsType[*result.Error](a.err); !ok || e.Code != code || !strings.Contains(e.Message, words) || e.Fix == "" {
		t.Errorf("got %#v; want %s with %q", a.err, code, words)
	}
}

// wantEarlyEnd wants no error and no second entry once the first is declined.
func wantEarlyEnd(t *testing.T, remote Remote) {
	t.Helper()
	calls := 0
	if _, err := remote.Fetch(t.Context(), remoteStart, remoteStart.Add(time.Hour), func(Entry) bool { calls++; return false }); err != nil || calls != 1 {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func mockEndpoint(t *testing.T, handler http.HandlerFunc) Endpoint {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Endpoint{URL: server.URL, Client: server.Client(), Shown: "http://shown"}
}

func TestListAlikePutsTheNearestFirst(t *testing.T) {
	got := listAlike("paymnet-api", strings.Fields("a b c d e f g h orders payment-api-v2 payment-api orders"))
	if !strings.HasPrefix(got, "payment-api, payment-api-v2, ") || !strings.HasSuffix(got, " and 3 more") {
		t.Error(got)
	}
}
