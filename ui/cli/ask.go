package cli

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/mcp/agent"
)

// addModelFlag gives cmd --model, and returns what makes the model once the flags are parsed.
func addModelFlag(cmd *cobra.Command) func() (agent.Model, error) {
	name := cmd.Flags().String("model", "", "language model at OPENAI_BASE_URL, with OPENAI_API_KEY; without it, a built-in parser")
	return func() (agent.Model, error) { return agent.NewModel(strings.TrimSpace(*name)) }
}

// exchange is the JSON form of a question and all that came of it.
type exchange struct {
	*agent.Conversation
	Model  string        `json:"model"`
	Answer string        `json:"answer"`
	Tokens int           `json:"tokens,omitempty"`
	Error  *result.Error `json:"error,omitempty"`
}

func (a *app) askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ask QUESTION...", Short: "Ask in plain words, and let a model call the tools", GroupID: "explain", Args: needs(1, math.MaxInt),
		Example: `perflab ask --demo "Why has the payment service been returning HTTP 500 for the last 15 minutes?"
perflab ask "How fast is localhost:8080/orders with 20 users?"`,
	}
	flags := cmd.Flags()
	flags.Bool("demo", false, "start the sample API too, and add services with simulated logs")
	flags.StringSlice("allow", nil, "host that may be tested, beside this machine; repeatable")
	flags.String("root", "", "project folder, the only one that may be read")
	flags.Bool("read-only", false, "send only GET, HEAD and OPTIONS")
	server := flags.String("server", "", "URL of a running perflab, in place of starting one; its token is PERFLAB_TOKEN")
	newModel := addModelFlag(cmd)
	a.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		question := strings.TrimSpace(strings.Join(args, " "))
		if question == "" {
			return result.Invalidf("the question is empty").WithFix("See `perflab ask --help` for examples.")
		}
		model, err := newModel()
		if err != nil {
			return err
		}
		client, err := openClient(cmd.Context(), *server, flagsForChild(cmd.Flags()))
		if err != nil {
			return a.failed(err)
		}
		defer func() { _ = client.Close() }() // the answer stands however the server ends
		return a.converse(cmd.Context(), client, model, question)
	}
	return cmd
}

func flagsForChild(flags *pflag.FlagSet) (args []string) {
	for _, name := range []string{"demo", "allow", "root", "read-only", "config"} {
		if flag := flags.Lookup(name); flag.Changed {
			value := flag.Value.String()
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				value = strings.Join(list.GetSlice(), ",")
			}
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

func openClient(ctx context.Context, server string, childFlags []string) (*agent.Client, error) {
	if server != "" && len(childFlags) > 0 { // ignoring --read-only would be a broken promise
		name, _, _ := strings.Cut(childFlags[0], "=")
		return nil, result.Invalidf("%s has no effect on a server that already runs", name).WithFix("Give it to that server, or leave out --server.")
	} else if server != "" {
		return agent.Dial(ctx, server, os.Getenv("PERFLAB_TOKEN"))
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return agent.Start(ctx, self, append([]string{"mcp"}, childFlags...), nil, "")
}

// converse asks, and on a terminal asks again with the person's reply for as long as the model wants one.
func (a *app) converse(ctx context.Context, client *agent.Client, model agent.Model, question string) error {
	_, interactive := terminalWidth(a.stdin)
	replies := bufio.NewScanner(a.stdin)
	for {
		conversation, err := client.Ask(ctx, agent.Announcing{Model: model, Announce: a.showCall}, question, a.showOutcome)
		e := exchange{Conversation: conversation.Masked(), Model: model.String()}
		for _, turn := range conversation.Turns {
			e.Tokens += turn.Tokens
		}
		if err != nil {
			e.Error, a.exitCode = result.AsError(err), exitFailed
			a.say("Error: %s", e.Error.Message)
			a.say("Fix: %s", e.Error.Fix)
			return show(a, e, "")
		}
		if e.Tokens > 0 {
			a.say("%s used %s.", model, result.Plural(e.Tokens, "token"))
		}
		e.Answer = conversation.Answer()
		var text strings.Builder
		for line := range strings.SplitSeq(e.Answer, "\n") {
			text.WriteString(report.Safe(line) + "\n")
		}
		last := conversation.Turns[len(conversation.Turns)-1]
		if err := show(a, e, text.String()); err != nil || !last.Asks {
			if last.GaveUp {
				a.exitCode = exitFailed
			}
			return err
		}
		var reply string
		if interactive && !a.json {
			reply = a.prompt(ctx, replies)
		}
		if reply == "" {
			a.exitCode = exitUsage
			return nil
		}
		question += "\n" + reply
	}
}

// prompt reads a line aside, because Ctrl-C does not end a read of the terminal.
func (a *app) prompt(ctx context.Context, replies *bufio.Scanner) string {
	_, _ = fmt.Fprint(a.stderr, "> ") // the question above stands without it
	line := make(chan string, 1)
	go func() {
		replies.Scan()
		line <- strings.TrimSpace(replies.Text())
	}()
	select {
	case reply := <-line:
		return reply
	case <-ctx.Done():
		return ""
	}
}

func (a *app) showCall(call agent.Call) { a.say("→ %s", call.Brief()) }

func (a *app) showOutcome(call agent.Call) {
	if call.Failed {
		a.say("  %s failed: %s", call.Tool, call.Reason())
	}
}
