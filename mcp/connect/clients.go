// Package connect gives the settings with which an MCP client starts perflab, and merges them into that client's file.
package connect

import (
	"cmp"
	"os"
	"path/filepath"

	"perflab/analysis/names"
	"perflab/analysis/result"
)

// serverName is the key of perflab's entry in every client's file.
const serverName = "perflab"

// Client is a program that starts MCP servers.
type Client struct {
	Name string
	// Then is what the person does for the settings to take effect.
	Then string
	// files are where the client looks. The first that exists is the one, else the last.
	files func(m Machine, root string) []string
	// section is the key that holds the servers.
	section string
	// transport is the value of "type", where the client has that key.
	transport string
	// oneList says that "command" holds the arguments too.
	oneList bool
	toml    bool
}

// Machine is what the place of a user's own settings depends on.
type Machine struct {
	OS, Home string
	Getenv   func(name string) string
}

var clients = []Client{
	{Name: "vscode", section: "servers", transport: "stdio", files: vscodeFiles, Then: `In VS Code, run "MCP: List Servers" and start perflab.`},
	{Name: "claude-code", section: "mcpServers", transport: "stdio", files: claudeCodeFiles, Then: "Start claude in the project, and approve the server."},
	{Name: "claude-desktop", section: "mcpServers", files: claudeDesktopFiles, Then: "Quit Claude Desktop, and start it again."},
	{Name: "cursor", section: "mcpServers", transport: "stdio", files: cursorFiles, Then: "Restart Cursor, and switch perflab on in its MCP settings."},
	{Name: "codex", section: "mcp_servers", toml: true, files: codexFiles, Then: "Restart Codex; /mcp lists its servers."},
	{Name: "opencode", section: "mcp", transport: "local", oneList: true, files: opencodeFiles, Then: "Start opencode in the project."},
}

func vscodeFiles(_ Machine, root string) []string {
	return []string{filepath.Join(root, ".vscode", "mcp.json")}
}

func claudeCodeFiles(_ Machine, root string) []string {
	return []string{filepath.Join(root, ".mcp.json")}
}

func cursorFiles(_ Machine, root string) []string {
	return []string{filepath.Join(root, ".cursor", "mcp.json")}
}

func codexFiles(m Machine, _ string) []string {
	return []string{filepath.Join(cmp.Or(m.Getenv("CODEX_HOME"), filepath.Join(m.Home, ".codex")), "config.toml")}
}

func opencodeFiles(_ Machine, root string) []string {
	return []string{filepath.Join(root, "opencode.jsonc"), filepath.Join(root, "opencode.json")}
}

func claudeDesktopFiles(m Machine, _ string) []string {
	file := filepath.Join("Claude", "claude_desktop_config.json")
	switch m.OS {
	case "darwin":
		return []string{filepath.Join(m.Home, "Library", "Application Support", file)}
	case "windows":
		// An MSIX install has its own copy of AppData, which hides the usual one.
		local := cmp.Or(m.Getenv("LOCALAPPDATA"), filepath.Join(m.Home, "AppData", "Local"))
		return []string{
			filepath.Join(local, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", file),
			filepath.Join(cmp.Or(m.Getenv("APPDATA"), filepath.Join(m.Home, "AppData", "Roaming")), file),
		}
	default:
		return []string{filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Home, ".config")), file)}
	}
}

// Names lists the clients.
func Names() (all []string) {
	for _, c := range clients {
		all = append(all, c.Name)
	}
	return all
}

// Named finds a client, whatever the case and punctuation of its name.
func Named(name string) (Client, error) {
	for _, c := range clients {
		if names.Bare(c.Name) == names.Bare(name) {
			return c, nil
		}
	}
	return Client{}, result.Invalidf("there is no client %q", name).WithFix("Name one of " + result.Join(Names()) + ".")
}

// File is where the settings belong.
func (c Client) File(m Machine, root string) (string, error) {
	var file string
	for _, file = range c.files(m, root) {
		if _, err := os.Lstat(file); err == nil {
			break
		}
	}
	if !filepath.IsAbs(file) {
		return "", result.Invalidf("cannot tell where %s keeps its settings: no absolute home folder is set", c.Name).WithFix("Name the file with --file.")
	}
	return file, nil
}
