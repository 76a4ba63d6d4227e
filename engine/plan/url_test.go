package plan_test

import (
	"strings"
	"testing"

	"perflab/analysis/result"
	"perflab/engine/plan"
)

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"localhost:8080":                     "http://localhost:8080/",
		" :8080/a ":                          "http://localhost:8080/a",
		"api.test:443":                       "https://api.test/",
		"api.test:8443":                      "http://api.test:8443/",
		"HTTPS://API.Test:443?a=1#top":       "https://api.test/?a=1",
		"api.test/go?to=http://other.test/":  "http://api.test/go?to=http://other.test/",
		"http://[0:0::1]:81/":                "http://[::1]:81/",
		"http://my_app-1/":                   "http://my_app-1/",
		"http://bücher.test/ü b?q=ü b":       "http://xn--bcher-kva.test/%C3%BC%20b?q=%C3%BC%20b",
		"http://api.test/a%2Fb/100%?q={|}+;": "http://api.test/a%2Fb/100%?q={|}+;",
		"http://api.test//a/./b/../c/..?../": "http://api.test//a/?../",
		"http://api.test/../../a":            "http://api.test/a",
		"http://other.test:1@api.test/@me":   "http://api.test/@me",
		"http://api.test#@other.test":        "http://api.test/",
	} {
		if l, err := plan.ParseURL(raw); err != nil || l.Origin.String()+l.Target != want {
			t.Errorf("%q: got %s%s, %v, want %s", raw, l.Origin, l.Target, err, want)
		}
	}
}

func TestBadURLs(t *testing.T) {
	for _, raw := range []string{
		"", "/path", "http://", "://a", "http:/a", "http//a", "ftp://a", "http://a:0", "http://a:65536", "http://a:b", "http://a b/", "http://[::1",
		"http://a/\r\nX: y", "http://a\\b", "http://a／b", "http://a＠b", "http://\x840", "http://[::1%25a%20b]", "http://a/" + strings.Repeat("x", 64<<10),
	} {
		if l, err := plan.ParseURL(raw); err == nil || result.AsError(err).Code != result.CodeInvalid {
			t.Errorf("%.40q: got %+v, %v", raw, l.Origin, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"https://a:b@api.test:1/a/../b c?d#e", ":80", "[::1%25lo]:443", "bücher.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		l, err := plan.ParseURL(raw)
		if err != nil {
			return
		}
		sent := l.Origin.String() + l.Target
		if l.Target[0] != '/' || strings.ContainsFunc(sent, func(r rune) bool { return r <= ' ' || r >= 0x7f || r == '#' }) {
			t.Fatalf("%q cannot stand in a request", sent)
		}
		// An IPv6 zone is the one part that a URL spells otherwise than the wire.
		again, err := plan.ParseURL(strings.Replace(l.Origin.String(), "%", "%25", 1) + l.Target)
		if len(sent) < 64<<10 && (err != nil || again.Origin != l.Origin || again.Target != l.Target) {
			t.Errorf("%q reads back as %+v, %v", sent, again, err)
		}
	})
}
