package config_test

import (
	"strings"
	"testing"

	"perflab/engine/config"
)

func TestPastedSettingsNameTheirFault(t *testing.T) {
	for content, want := range map[string]string{
		"```yaml\nallow: [a]\n```\n":                    "line 1: the line is a fence",
		"agent:\n\tmax_users: 5\n":                      "line 2: the line is indented with a tab",
		"agent:\n  max_users:\u00a05\n":                 "line 2: a no-break space",
		"origins:\n  a: {headers: {X-A: caf\xe9}}\n":    "line 2 is not UTF-8",
		"origins:\n  a: {headers: {X-A: “Bearer t”}}\n": "curly quotes",
	} {
		if _, err := config.Parse("c.yaml", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
