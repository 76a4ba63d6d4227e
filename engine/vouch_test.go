package engine

import (
	"testing"

	"perflab/analysis/result"
)

func TestABaselineFileSendsSecretsOnlyWhereThePersonSays(t *testing.T) {
	const here, there = "http://localhost:8080/a", "https://api.test/a"
	secret := []string{"X-Key: ${KEY}"}
	for _, c := range []struct {
		stored, again result.Request
		refused       bool
	}{
		{stored: result.Request{URL: there}},
		{stored: result.Request{URL: here, Headers: secret}},
		{stored: result.Request{URL: there, Headers: secret}, again: result.Request{URL: there}},
		{stored: result.Request{URL: there, Headers: secret}, refused: true},
		{stored: result.Request{URL: there, BodyFile: ".env"}, refused: true},
		{stored: result.Request{URL: "http://localhost:80@api.test/?${KEY}"}, refused: true},
		{stored: result.Request{URL: here, MetricsURL: there + "?${KEY}"}, refused: true},
		{stored: result.Request{URL: here, Headers: secret, Proxy: there}, again: result.Request{URL: here}, refused: true},
		{stored: result.Request{Plan: "steps: [{url: '" + there + "?${KEY}'}]"}, refused: true},
	} {
		if err := vouched(&c.stored, c.again); (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
