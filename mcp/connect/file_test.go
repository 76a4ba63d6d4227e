package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestWhatCannotBeMergedIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, content, why string }{
		{"vscode", "{\n\"servers\": {,}}", "line 2"},
		{"vscode", "[]", "object"},
		{"vscode", `{"servers": []}`, `"servers"`},
		{"vscode", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"cursor", `{"mcpServers": {"perflab": {"url": "http://127.0.0.1:5200/mcp"}}}`, "url"},
		{"cursor", `{"mcpServers": {"perflab": {"args": "mcp"}}}`, "list of strings"},
		{"codex", "a = 1\n[b", "line 2"},
		{"codex", "[[mcp_servers]]", `"mcp_servers"`},
	} {
		file := filepath.Join(t.TempDir(), "settings")
		must(t, os.WriteFile(file, []byte(c.content), 0o600))
		_, err := client(t, c.client).Write(file, launch)
		if after, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), c.why) || string(after) != c.content {
			t.Errorf("%q became %q: %v", c.content, after, err)
		}
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "dotfiles", "mcp.json")
	must(t, os.Symlink(filepath.Join("dotfiles", "mcp.json"), link))
	write := func(root string, changes bool) {
		t.Helper()
		if setup, err := client(t, "cursor").Write(link, Launch{Binary: "b", Root: root}); err != nil || setup.Changed != changes {
			t.Fatalf("%+v: %v", setup, err)
		}
	}
	write("/first", true)
	must(t, os.Chmod(target, 0o664))
	write("/second", true)
	write("/second", false)
	info, err := os.Stat(target)
	content, _ := os.ReadFile(target)
	beside, _ := os.ReadDir(filepath.Dir(target))
	if _, notLink := os.Readlink(link); cmp.Or(err, notLink) != nil || info.Mode().Perm() != 0o664 || !strings.Contains(string(content), "/second") || len(beside) != 1 {
		t.Errorf("%v, %v, %v, %s, %v", err, notLink, info, content, beside)
	}
	must(t, os.Chmod(target, 0o444))
	if _, err := client(t, "cursor").Write(link, launch); err == nil {
		t.Error("a read-only file was replaced")
	}
}

func TestFiles(t *testing.T) {
	home := t.TempDir()
	check := func(name, system, want string, env map[string]string) {
		t.Helper()
		got, err := client(t, name).File(Machine{system, home, func(name string) string { return env[name] }}, filepath.Join(home, "p"))
		if err != nil || got != filepath.Join(home, want) {
			t.Errorf("%s on %s: %s, %v", name, system, got, err)
		}
	}
	create := func(path string) string {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, path)), 0o700), os.WriteFile(filepath.Join(home, path), nil, 0o600))
		return path
	}
	const desktop = "Claude/claude_desktop_config.json"
	check("vscode", "linux", "p/.vscode/mcp.json", nil)
	check("claude-code", "linux", "p/.mcp.json", nil)
	check("cursor", "linux", "p/.cursor/mcp.json", nil)
	check("opencode", "linux", "p/opencode.json", nil)
	check("opencode", "linux", create("p/opencode.jsonc"), nil)
	check("codex", "linux", ".codex/config.toml", nil)
	check("codex", "linux", "c/config.toml", map[string]string{"CODEX_HOME": filepath.Join(home, "c")})
	check("claude-desktop", "linux", ".config/"+desktop, nil)
	check("claude-desktop", "darwin", "Library/Application Support/"+desktop, nil)
	check("claude-desktop", "windows", "AppData/Roaming/"+desktop, nil)
	check("claude-desktop", "windows", create("AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/"+desktop), nil)
	if file, err := client(t, "codex").File(Machine{"linux", "", func(string) string { return "" }}, home); err == nil {
		t.Errorf("without a home folder: %s", file)
	}
}

func TestOnlyALastingBinaryIsTaken(t *testing.T) {
	for binary, lasts := range map[string]bool{
		"/tmp/go-build123/b001/exe/perflab":                    false,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/perflab": false,
		"/home/go-builder/bin/perflab":                         true,
	} {
		if l, err := (Launch{Binary: binary}).Absolute(); (err == nil) != lasts || lasts && !filepath.IsAbs(l.Root) {
			t.Errorf("%s: %+v, %v", binary, l, err)
		}
	}
}
