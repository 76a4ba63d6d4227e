package connect

import (
	"slices"
	"strings"
	"testing"
)

var launch = Launch{Binary: "/bin/perflab", Root: "/p"}

func client(t *testing.T, name string) Client {
	t.Helper()
	c, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expand spares the cases their repetitions.
var expand = strings.NewReplacer("BIN", `"/bin/perflab"`, "ARGS", `["mcp", "--root", "/p"]`).Replace

var merges = []struct{ name, client, before, after string }{
	{"new", "VS Code", "", "{\n  \"servers\": {\n    \"perflab\": {\n      \"type\": \"stdio\",\n      \"command\": BIN,\n      \"args\": ARGS\n    }\n  }\n}\n"},
	{"only a comment", "claude-desktop", "// soon", "// soon\n{\n  \"mcpServers\": {\n    \"perflab\": {\n      \"command\": BIN,\n      \"args\": ARGS\n    }\n  }\n}\n"},
	{"mark, tabs, CRLF and trailing commas", "claude-desktop",
		"\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"z\": {\"n\": 1.50}, // z, mine\r\n\t},\r\n} // end",
		"\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"z\": {\"n\": 1.50}, // z, mine\r\n\t\t\"perflab\": {\r\n\t\t\t\"command\": BIN,\r\n\t\t\t\"args\": ARGS\r\n\t\t},\r\n\t},\r\n} // end"},
	{"a comment stays by its key", "claude-desktop",
		"{\n    \"a\": 1 // one, two\n}", "{\n    \"a\": 1, // one, two\n    \"mcpServers\": {\n        \"perflab\": {\n            \"command\": BIN,\n            \"args\": ARGS\n        }\n    }\n}"},
	{"one line", "opencode", `{"mcp": {"x": {}}}`, `{"mcp": {"x": {}, "perflab": { "type": "local", "command": [BIN, "mcp", "--root", "/p"] }}}`},
	{"own keys and flags", "cursor",
		`{"mcpServers": {"perflab": {"env": {"A": "b"}, "args": ["mcp", /* safe */ "--read-only", "--root=/old"], "command": "perflab"}}}`,
		`{"mcpServers": {"perflab": {"env": {"A": "b"}, "args": ["mcp", /* safe */ "--read-only", "--root=/p"], "command": BIN, "type": "stdio"}}}`},
	{"a launcher", "claude-desktop",
		`{"mcpServers":{"perflab":{"command":"go","args":["run",".","mcp","--root","/p"]}}}`, `{"mcpServers":{"perflab":{"command":BIN,"args":["mcp","--root","/p"]}}}`},
	{"a repeated key", "claude-desktop",
		`{"mcpServers": {}, "mcpServers": {"perflab": {"args": []}}}`, `{"mcpServers": {}, "mcpServers": {"perflab": {"args": ARGS, "command": BIN}}}`},
	{"OpenCode 2", "opencode",
		`{"mcp": {"servers": {"perflab": {"type": "local", "command": ["x"]}}}}`, `{"mcp": {"servers": {"perflab": {"type": "local", "command": [BIN, "mcp", "--root", "/p"]}}}}`},

	{"new", "codex", "", "[mcp_servers.perflab]\ncommand = BIN\nargs = ARGS\n"},
	{"a header in a string", "codex",
		"n = nan\r\ns = '''\r\n[mcp_servers.perflab]\r\n''' # end", "n = nan\r\ns = '''\r\n[mcp_servers.perflab]\r\n''' # end\r\n\r\n[mcp_servers.perflab]\r\ncommand = BIN\r\nargs = ARGS\r\n"},
	{"own keys and flags", "codex",
		"[mcp_servers.\"perflab\"] # mine\nargs = [\n  'mcp',\n  '--demo' # why, not\n]\ncommand='x' # old\n[mcp_servers.perflab.env]\ncommand = 'y'\n",
		"[mcp_servers.\"perflab\"] # mine\nargs = [\n  'mcp',\n  '--demo', # why, not\n  \"--root\",\n  \"/p\"\n]\ncommand=BIN # old\n[mcp_servers.perflab.env]\ncommand = 'y'\n"},
	{"only a table below", "codex", "[mcp_servers.perflab.env]\nA = 'b'\n", "[mcp_servers.perflab.env]\nA = 'b'\n\n[mcp_servers.perflab]\ncommand = BIN\nargs = ARGS\n"},
	{"dotted keys", "codex", "[mcp_servers]\n  perflab.env.A = 'b'\n[x]", "[mcp_servers]\n  perflab.env.A = 'b'\n  perflab.command = BIN\n  perflab.args = ARGS\n[x]\n"},
	{"an inline entry", "codex", "[mcp_servers]\nperflab = { command = 'x', env = { A = 'b' } }\n", "[mcp_servers]\nperflab = { command = BIN, env = { A = 'b' }, args = ARGS }\n"},
	{"an empty inline entry", "codex", "mcp_servers.perflab = {}", "mcp_servers.perflab = { command = BIN, args = ARGS }"},
	{"an inline section", "codex", "mcp_servers = { z = { command = 'z' } }", "mcp_servers = { perflab.command = BIN, perflab.args = ARGS, z = { command = 'z' } }"},
}

func TestMergeChangesNothingElse(t *testing.T) {
	for _, c := range merges {
		t.Run(c.client+"/"+c.name, func(t *testing.T) {
			for _, before := range []string{c.before, expand(c.after)} {
				if after, _, err := client(t, c.client).merge(before, launch); err != nil || after != expand(c.after) {
					t.Errorf("got %v\n%s\nwant\n%s", err, after, expand(c.after))
				}
			}
		})
	}
}

func FuzzMergeIsIdempotent(f *testing.F) {
	for _, c := range merges {
		f.Add(c.before)
	}
	f.Fuzz(func(t *testing.T, before string) {
		for _, c := range clients {
			once, _, err := c.merge(before, launch)
			if err != nil && strings.Contains(err.Error(), "something else") {
				t.Errorf("%s: %v", c.Name, err)
			} else if twice, _, again := c.merge(once, launch); err == nil && (again != nil || twice != once) {
				t.Errorf("%s: %q became %q: %v", c.Name, once, twice, again)
			}
		}
	})
}

func TestFlagsAddToEarlierOnes(t *testing.T) {
	l := Launch{Root: "/p", Allow: []string{"b", "c"}, ReadOnly: true, Demo: true}
	got := l.arguments(strings.Fields("--config=/c mcp --allow a,b --read-only=false --agent-max-users 5 --root /old"))
	if want := strings.Fields("mcp --allow a,b --read-only --agent-max-users 5 --root /p --config /c --allow c --demo"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOddPathsSurvive(t *testing.T) {
	for _, c := range clients {
		if _, err := c.Show("f", Launch{Binary: `C:\Program Files\perflab.exe`, Root: `/a "b" & 支付`}); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
