package mask

import (
	"strings"
	"testing"
)

func TestProseKnowsCredentialsByTheirForm(t *testing.T) {
	const body = "Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7Q7"
	for _, credential := range []string{
		"AIza" + body[:35], "ASIA" + body[:16], "github_pat_" + body, "npm_" + body, "glpat-" + body, "sk-live-" + body,
		"-----BEGIN RSA PRIVATE KEY-----\n" + body + "\n" + body + "\n-----END RSA PRIVATE KEY-----",
	} {
		if got := Prose("refused " + credential + " again"); strings.Contains(got, "Q7") || !strings.HasSuffix(got, " again") {
			t.Errorf("got %q", got)
		}
	}
	if text := "npm_config_registry is unset in Asia/Tokyo"; Prose(text) != text {
		t.Errorf("got %q", Prose(text))
	}
}
