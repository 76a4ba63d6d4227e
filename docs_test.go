package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"perflab/engine/demo"
	"perflab/ui/cli"
)

var update = flag.Bool("update", false, "write docs/reference.md again")

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func allCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, command := range root.Commands() {
		all = append(all, allCommands(command)...)
	}
	return all
}

var inCell = strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")

// describeCommands explains each flag once, under the first command that has it.
func describeCommands(out *strings.Builder) {
	commands := allCommands(cli.Commands())
	slices.SortStableFunc(commands[1:], func(a, b *cobra.Command) int {
		order := []string{"run", "compare", "diagnose", "capacity", "rerun"}
		return cmp.Compare(uint(slices.Index(order, a.Name())), uint(slices.Index(order, b.Name())))
	})
	explained := map[string]string{}
	for _, c := range commands {
		fmt.Fprintf(out, "\n### `%s`\n\n%s.\n", strings.TrimSuffix(c.UseLine(), " [flags]"), c.Short)
		rows, shared := "", map[string][]string{}
		c.LocalFlags().VisitAll(func(f *pflag.Flag) {
			switch first := explained[f.Name+f.Usage]; {
			case f.Hidden:
			case first != "":
				shared[first] = append(shared[first], "`--"+f.Name+"`")
			default:
				explained[f.Name+f.Usage] = c.CommandPath()
				rows += fmt.Sprintf("| `%s` | %s |\n", strings.TrimPrefix("-"+f.Shorthand+", --"+f.Name, "-, "), inCell.Replace(f.Usage))
			}
		})
		if rows != "" {
			out.WriteString("\n| Flag | |\n|---|---|\n" + rows)
		}
		for _, first := range slices.Sorted(maps.Keys(shared)) {
			fmt.Fprintf(out, "\nAs for `%s`: %s.\n", first, strings.Join(shared[first], ", "))
		}
	}
}

func describeTools(t *testing.T, out *strings.Builder) {
	t.Helper()
	var tools []struct {
		Name, Description string
		InputSchema       struct {
			Required   []string
			Properties map[string]struct {
				Type, Description string
				Enum              []string
			}
		}
	}
	if err := json.Unmarshal([]byte(read(t, "mcp/testdata/tools.json")), &tools); err != nil {
		t.Fatal(err)
	}
	for _, tool := range tools {
		fmt.Fprintf(out, "\n### `%s`\n\n%s\n", tool.Name, inCell.Replace(tool.Description))
		for i, name := range slices.Sorted(maps.Keys(tool.InputSchema.Properties)) {
			if i == 0 {
				out.WriteString("\n| Argument | Type | |\n|---|---|---|\n")
			}
			p := tool.InputSchema.Properties[name]
			kind := cmp.Or(strings.Join(p.Enum, ", "), p.Type)
			if slices.Contains(tool.InputSchema.Required, name) {
				kind += "; required"
			}
			fmt.Fprintf(out, "| `%s` | %s | %s |\n", name, kind, inCell.Replace(p.Description))
		}
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "docs/reference.md"
	var out strings.Builder
	out.WriteString("# Reference\n\n`go test . -run Reference -update` writes this page. Defaults stand in brackets.\n\n## Commands\n")
	describeCommands(&out)
	out.WriteString("\n## Tools\n")
	if describeTools(t, &out); *update {
		if err := os.WriteFile(path, []byte(out.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, path) != out.String() {
		t.Errorf("%s is out of date. Run go test . -run Reference -update", path)
	}
}

// examples gives the arguments of each call of perflab in some shell text.
func examples(t *testing.T, text string) (calls [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "perflab" {
			args, err := expand.Fields(nil, call.Args[1:]...)
			if calls = append(calls, args); err != nil {
				t.Fatal(err)
			}
		}
		return true
	})
	return calls
}

func examplesOfPage(t *testing.T, path string) (calls [][]string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, path), -1) {
		calls = append(calls, examples(t, block[1])...)
	}
	return calls
}

func pages() []string {
	all, _ := filepath.Glob("docs/*.md") // the pattern is valid
	return append(all, "README.md")
}

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	var calls [][]string
	for _, page := range pages() {
		calls = append(calls, examplesOfPage(t, page)...)
	}
	for _, c := range allCommands(cli.Commands()) {
		if calls = append(calls, examples(t, c.Example)...); c.Example == "" && c.Runnable() {
			t.Errorf("%s has no example", c.CommandPath())
		}
	}
	for _, args := range calls {
		if len(args) > 0 && (args[0] == "completion" || args[0] == "man") { // they are added when the program starts
			continue
		}
		command, rest, err := cli.Commands().Find(args)
		if err == nil {
			err = command.ParseFlags(rest)
		}
		if err == nil {
			err = command.ValidateArgs(command.Flags().Args())
		}
		if err != nil {
			t.Errorf("perflab %q: %v", args, err)
		}
	}
}

func TestEveryLinkLeadsToAPage(t *testing.T) {
	for _, page := range pages() {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

// The examples run in their order, for a shorter time. Those that need another host, a terminal or a client's settings are left out.
func TestTheMainExamplesRun(t *testing.T) {
	for name, pages := range map[string][]string{"readme": {"README.md"}, "manual": {"docs/running.md", "docs/comparing.md", "docs/reports.md"}} {
		t.Run(name, func(t *testing.T) {
			h, mux := newHome(t), http.NewServeMux()
			mux.Handle("/debug/", demo.Handler())
			mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Millisecond) })
			server := httptest.NewServer(mux)
			defer server.Close()
			if err := os.WriteFile(filepath.Join(h.dir, "app.log"), []byte("2027-01-04T10:00:00Z ERROR no luck\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			h.run("run", server.URL, "-n", "30", "--name", "before")
			h.run("run", server.URL, "-n", "30", "--name", "after")
			shorter := map[string][]string{"run": {"-d", "0.5"}, "compare": {"-d", "0.5"}, "diagnose": {"-d", "3", "-c", "4"}, "capacity": {"--max-rate", "20", "--step", "1"}}
			for _, page := range pages {
				for _, args := range examplesOfPage(t, page) {
					line := strings.Join(args, " ")
					if strings.HasPrefix(line, "--demo") || args[0] == "connect" || strings.Contains(line, "example.com") || strings.Contains(line, " URL") {
						continue
					}
					if strings.Contains(line, "localhost:8080") {
						args = append(args, shorter[args[0]]...)
					}
					for i := range args {
						args[i] = strings.Replace(args[i], "localhost:8080", server.URL, 1)
					}
					// A gate on so short a test may go either way.
					if o := h.run(args...); strings.Contains(o.stdout+o.stderr, "Error: ") || o.code != 0 && !strings.Contains(line, "--fail-on") {
						t.Errorf("%s: perflab %s gives %+v", page, line, o)
					}
				}
			}
		})
	}
}
