package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"perflab/analysis/result"
	"perflab/engine/config"
)

const sample = `# What agents may do.
allow: [api.test, "*.shop.test"]
agent:
  read_only: true
  max_users: 20
  max_rate: 0.5
  max_duration_seconds: 90
origins:
  http://localhost:8080:
    headers: {Authorization: "Bearer ${PERFLAB_VAR_TOKEN}", X-City: Zürich}
`

func TestSettingsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	want := config.Settings{
		Allow: []string{"api.test", "*.shop.test"},
		Agent: config.Agent{ReadOnly: true, MaxUsers: 20, MaxRate: 0.5, MaxDuration: 90},
		Origins: map[string]config.Origin{
			"http://localhost:8080": {Headers: map[string]string{"Authorization": "Bearer ${PERFLAB_VAR_TOKEN}", "X-City": "Zürich"}},
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"plain": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\ufeff" + sample, "UTF-16": utf16,
		"no last line end": strings.TrimSpace(sample), "markers": "---\n" + sample + "...\n", "a marker at the end": sample + "---\n",
		"a comment before the marker": "# mine\n---\n" + sample,
	} {
		if got, err := config.Parse("f.yaml", []byte(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestEmptySettings(t *testing.T) {
	for _, content := range []string{"", "\n", "# nothing yet\n", "---\n", "allow:\nagent:\norigins:\n"} {
		if got, err := config.Parse("f.yaml", []byte(content)); err != nil || !reflect.DeepEqual(got, config.Settings{}) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func TestHeaderValuesStayAsTyped(t *testing.T) {
	for _, value := range []string{"1.10", "007", "0x1F", "1_000", "1e3", "True", ".inf", "2024-01-01", "12345678901234567890123", "+5"} {
		got, err := config.Parse("f.yaml", []byte("origins:\n  api.test:\n    headers:\n      X-Value: "+value+" # why\n"))
		if sent := got.Origins["api.test"].Headers["X-Value"]; err != nil || sent != value {
			t.Errorf("%s reads as %q, %v", value, sent, err)
		}
	}
}

func TestOriginsShareHeadersThroughAnchors(t *testing.T) {
	got, err := config.Parse("f.yaml", []byte("origins:\n  a.test:\n    headers: &shared {X-Version: 1.10}\n  b.test:\n    headers: *shared\n"))
	if err != nil || got.Origins["b.test"].Headers["X-Version"] != "1.10" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"allow: !x\n  a: b":                                "line 1",
		"origins: {a: {headers: hunter22}}":                "line 1",
		"alow: [a]":                                        "alow",
		"agent:\n  readonly: true":                         "line 2",
		"origins:\n  a:\n    header: {A: b}":               "header",
		"allow: [a]\nallow: [b]":                           "already defined",
		"agent: {max_users: -1}":                           "out of range",
		"agent: {max_rate: .nan}":                          "out of range",
		"agent: {max_duration_seconds: .inf}":              "out of range",
		"agent: {max_duration_seconds: 10m}":               "line 1",
		"allow: [a]\n---\nagent: {read_only: true}":        "second YAML document",
		"origins:\n  a:\n    headers: {A: hunter22, B: [}": "line ",
	} {
		_, err := config.Parse("f.yaml", []byte(content))
		if err == nil {
			t.Errorf("%q was accepted", content)
			continue
		}
		e := result.AsError(err)
		if e.Code != result.CodeInvalid || e.Fix == "" || !strings.HasPrefix(e.Message, "f.yaml") || !strings.Contains(e.Message, want) || strings.Contains(e.Message, "hunter22") {
			t.Errorf("%q: got %+v, want %q", content, e, want)
		}
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTrustedFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	if all, err := config.Trusted(""); err != nil || len(all) != 0 {
		t.Errorf("without files: %+v, %v", all, err)
	}
	if _, err := config.Trusted(filepath.Join(home, "missing.yaml")); err == nil {
		t.Error("a missing --config was accepted")
	}
	write(t, filepath.Join(home, "xdg", "perflab", "config.yaml"), "allow: [user.test]")
	named := write(t, filepath.Join(home, "named.yaml"), "allow: [named.test]")
	want := []config.Settings{{Allow: []string{"user.test"}}, {Allow: []string{"named.test"}}}
	if all, err := config.Trusted(named); err != nil || !reflect.DeepEqual(all, want) {
		t.Errorf("got %+v, %v", all, err)
	}

	// Service accounts often have a file such as /dev/null for a home.
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("HOME", named)
	if all, err := config.Trusted(""); err != nil || len(all) != 0 {
		t.Errorf("with a file for a home: %+v, %v", all, err)
	}
}

func TestDataDir(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, c := range []struct{ own, xdg, want string }{
		{"", "", ".local/share/perflab"},
		{"", "relative", ".local/share/perflab"},
		{"", filepath.Join(home, "data"), "data/perflab"},
		{filepath.Join(home, "own"), filepath.Join(home, "data"), "own"},
	} {
		t.Setenv("PERFLAB_HOME", c.own)
		t.Setenv("XDG_DATA_HOME", c.xdg)
		if got, err := config.DataDir(); err != nil || got != filepath.Join(home, c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("origins:\n  a: &x\n    headers: {A: 1.10, B: !!str 2}\n  b: {<<: *x}\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if settings, err := config.Parse("f.yaml", content); err == nil && !settings.Agent.Valid() {
			t.Errorf("accepted %+v", settings.Agent)
		}
	})
}
