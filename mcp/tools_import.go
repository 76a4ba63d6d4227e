package mcp

import (
	"strings"

	"perflab/analysis/result"
	"perflab/engine"
)

type importArgs struct {
	Text       string `json:"text" also:"curl command content" about:"The input itself."`
	Path       string `json:"path" also:"file file_path" about:"Or a file in the project."`
	Only       string `json:"only" also:"filter" option:"true" about:"Keep requests whose URL, operation id or tag holds this."`
	AllMethods bool   `json:"all_methods" option:"true" about:"Keep OpenAPI operations that change data."`
	AllHosts   bool   `json:"all_hosts" option:"true" about:"Keep a HAR's third parties."`
}

var importPlan = tool[importArgs]{
	name: "import_plan", title: "Import a plan", effect: readsResults,
	description: "Use it to turn curl commands, a HAR or OpenAPI 3 into a plan. It sends nothing. Not for a plain URL. Next: run_load_test with plan and dry_run=true.",
	run: func(c *call, args importArgs) (answer, error) {
		const roomForRepairs = 500
		if (args.Text == "") == (args.Path == "") {
			return answer{}, result.Invalidf("import_plan takes either text or path").WithFix("Give the curl command or the document as text, or its file as path.")
		}
		imported, err := c.lab.Import(c.caller(), engine.ImportRequest{
			Path: args.Path, Text: strings.NewReader(args.Text),
			ImportOptions: engine.ImportOptions{AllMethods: args.AllMethods, AllHosts: args.AllHosts, Only: args.Only, MaxJSON: result.MaxJSON - roomForRepairs},
		})
		if err != nil {
			return answer{}, err
		}
		// The notes stand in the plan too, as its first lines.
		for _, note := range imported.Notes {
			imported.Plan = strings.Replace(imported.Plan, note, respell(note), 1)
		}
		imported.Notes, imported.NextStep = respellAll(imported.Notes), c.withRepairs(respell(imported.NextStep))
		return answerOf(imported.Plan+"# Next: "+imported.NextStep+"\n", imported), nil
	},
}
