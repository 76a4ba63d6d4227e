package plan_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"perflab/analysis/result"
	"perflab/engine/plan"
)

func TestExpand(t *testing.T) {
	w := world{"A": "1", "EMPTY": "", "NESTED": "${A}"}
	for text, want := range map[string]string{
		"${A}-${A}${EMPTY}": "1-1", "$${A} $${UNSET}": "${A} ${UNSET}", "${NESTED}": "${A}", "$A ${} ${1} ${A $$": "$A ${} ${1} ${A $$",
	} {
		if got, err := plan.Expand(text, w.Getenv); err != nil || got != want {
			t.Errorf("%q: got %q, %v, want %q", text, got, err, want)
		}
	}
	if _, err := plan.Expand("${UNSET}", w.Getenv); err == nil {
		t.Error("an unset name was accepted")
	}
}

func TestValuesAreEscapedForTheirPlace(t *testing.T) {
	w := world{"V": `a "b"&c/@`, "N": "[1]", "BASE": "https://api.test:1/v1", "USER": "ann"}
	for body, want := range map[string]string{
		`{"a\"":"\\${V}","n":${N}}`: `{"a\"":"\\a \"b\"\u0026c/@","n":[1]}`,
		"a=${V}&b=2":                "a=a+%22b%22%26c%2F%40&b=2",
		"say ${V}":                  `say a "b"&c/@`,
	} {
		p := compile(t, result.Request{Body: body}, w)
		if got := string(p.Steps[0].Message.Body); got != want || p.Stored.Body != body {
			t.Errorf("%s: sent %s, stored %s", body, got, p.Stored.Body)
		}
	}
	p := compile(t, result.Request{URL: "${BASE}/x?q=${V}", Proxy: "${USER}:${V}@proxy.test:3128"}, w)
	if m := p.Steps[0].Message; m.Origin.String()+m.Target != "https://api.test:1/v1/x?q=a%20%22b%22%26c%2F%40" || !p.HostExpanded {
		t.Errorf("got %s%s", m.Origin, m.Target)
	}
	if password, _ := p.Options.Proxy.User.Password(); password != w["V"] || p.Options.Proxy.Host != "proxy.test:3128" {
		t.Errorf("the proxy is %s", p.Options.Proxy)
	}
}

// Whatever a value holds, the server reads back that value, and the request goes where it was meant to.
func FuzzExpand(f *testing.F) {
	f.Add(`a "b"&c=/@#\`, "${V}$${V}")
	f.Add("${V}\r\n", `{"a":"${V}"}`)
	f.Fuzz(func(t *testing.T, value, template string) {
		w := world{"V": value}
		if got, err := plan.Expand(strings.ReplaceAll(template, "$", "")+"${V}", w.Getenv); err != nil || !strings.HasSuffix(got, value) {
			t.Errorf("got %q, %v", got, err)
		}
		_, _ = plan.Compile(result.Request{URL: template, Proxy: template}, w)
		if p, err := plan.Compile(withURL(result.Request{Body: template, Headers: []string{template}}), w); err == nil && strings.ContainsAny(headerOf(p), "\r\n") {
			t.Errorf("a line break in %q", headerOf(p))
		}
		if !utf8.ValidString(value) || len(value) > 1000 {
			return
		}
		m := compile(t, result.Request{URL: "http://ann:${V}@api.test/?q=${V}", Body: `{"V":"${V}"}`}, w).Steps[0].Message
		query, err := url.ParseQuery(strings.TrimPrefix(m.Target, "/?"))
		if err != nil || query.Get("q") != value || m.Origin.Host != "api.test" {
			t.Errorf("got %s%s, %v", m.Origin, m.Target, err)
		}
		var body struct{ V string }
		if err := json.Unmarshal(m.Body, &body); err != nil || body.V != value {
			t.Errorf("got %s, %v", m.Body, err)
		}
	})
}
