package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
	"perflab/mcp/agent"
)

const runProgram = "run_program"

// launcher gives a model what a coding agent has its shell for: one more tool, which runs the scenario's program.
type launcher struct {
	agent.Model
	stage *stage
}

// Next serves the turns that run the program itself, and passes the first other one on.
func (l launcher) Next(ctx context.Context, c *agent.Conversation) (agent.Turn, error) {
	if len(c.Turns) == 0 {
		c.Tools = append(slices.Clip(c.Tools), agent.Tool{
			Name:        runProgram,
			Description: fmt.Sprintf("Runs the person's program to its end, as: %s ARGUMENTS %s", l.stage.program.runtime, strings.Join(l.stage.program.rest, " ")),
			Schema:      json.RawMessage(`{"type":"object","properties":{"arguments":{"type":"array","items":{"type":"string"},"description":"Arguments for the runtime."}}}`),
		})
	}
	const mostInARow = 5
	for range mostInARow {
		turn, err := l.Model.Next(ctx, c)
		if err != nil || !slices.ContainsFunc(turn.Calls, func(made agent.Call) bool { return made.Tool == runProgram }) {
			return turn, err
		}
		for i, made := range turn.Calls {
			if made.ID == "" {
				made.ID = fmt.Sprintf("run%03d%03d", len(c.Turns), i)
			}
			if made.Tool != runProgram {
				made = l.stage.client.Call(ctx, made)
			} else if made.Text, err = l.run(ctx, made.Arguments, c.Calls()); err != nil {
				made.Text, made.Failed = "Error: "+err.Error(), true
			}
			if !json.Valid(made.Arguments) { // the conversation has to stay encodable
				made.Arguments, _ = json.Marshal(string(made.Arguments))
			}
			turn.Calls[i] = made
		}
		c.Turns = append(c.Turns, turn)
	}
	return agent.Turn{}, result.Errorf(result.CodeAborted, "it ran the program %d times in a row", mostInARow)
}

func stringsOf(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

// preparedAs finds the server's list that the model has given, as a list or as a shell line. An argument can make a runtime
// run anything, so the model's own never reach it.
func preparedAs(given []string, earlier []agent.Call) ([]string, error) {
	line := func(arguments []string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("'", "", `"`, "").Replace(strings.Join(arguments, " "))), " ")
	}
	if line(given) == "" {
		return nil, nil
	}
	for _, made := range earlier {
		if prepared := stringsOf(resultOf(made).Get("prepared.arguments")); made.Tool == "prepare_profiling" && line(prepared) == line(given) {
			return prepared, nil
		}
	}
	return nil, errors.New("only the arguments that prepare_profiling has returned are taken: all of them, in their order, and without the program's name")
}

func (l launcher) run(ctx context.Context, written json.RawMessage, earlier []agent.Call) (string, error) {
	given := gjson.GetBytes(written, "arguments")
	if !given.Exists() && len(gjson.ParseBytes(written).Map()) > 0 {
		return "", errors.New(`write the call as {"arguments": ["…", "…"]}`)
	}
	arguments, err := preparedAs(stringsOf(given), earlier)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.stage.program.runtime, slices.Concat(arguments, l.stage.program.rest)...) //nolint:gosec // checked above
	cmd.Dir = l.stage.root
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, result.Clip(string(output), 1000))
	}
	return "The program has ended with code 0.\n" + result.Clip(string(output), 1000), nil
}
