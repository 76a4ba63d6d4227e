package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// defaultMinutes is how far back logs are read when the question gives no time.
const defaultMinutes = 15

const role = `You answer questions about the speed and the failures of services, by calling tools.
Answer in plain words, in the language of the question, and only from what the tools return. Quote the figures and names that matter.
If a question about logs gives no time range, read the last %d minutes and say so. If it names no service, list the services and ask which one is meant.
Send load only to what the person has named. The time is %s.

`

// chat is a model behind the OpenAI chat completions API.
type chat struct {
	name string
	api  *openai.Client
	door *retrier
}

func newChat(name, baseURL, key string) (Model, error) {
	key = strings.TrimSpace(key)
	config := openai.DefaultConfig(key)
	config.BaseURL = strings.TrimRight(cmp.Or(strings.TrimSpace(baseURL), config.BaseURL), "/")
	location, err := url.Parse(config.BaseURL)
	if err != nil || location.Host == "" || location.Scheme != "http" && location.Scheme != "https" {
		return nil, result.Invalidf("OPENAI_BASE_URL is not an HTTP URL").WithFix("Write it like http://localhost:11434/v1.")
	}
	if key == "" && location.Host == "api.openai.com" { // a local server needs none
		return nil, result.Invalidf("the model %q needs an API key, and OPENAI_API_KEY is not set", name).
			WithFix("Set it, or set OPENAI_BASE_URL to a server that needs none, or leave out --model to use the built-in parser.")
	}
	// A local model may take minutes to load and to think.
	door := &retrier{model: name, host: location.Host, key: key, client: &http.Client{Timeout: 10 * time.Minute}, sleep: sleep}
	config.HTTPClient = door
	return &chat{name: name, api: openai.NewClientWithConfig(config), door: door}, nil
}

func (m *chat) String() string { return m.name }

func (m *chat) Next(ctx context.Context, c *Conversation) (Turn, error) {
	request := openai.ChatCompletionRequest{Model: m.name, Messages: messagesOf(c)}
	for _, t := range c.Tools {
		request.Tools = append(request.Tools, openai.Tool{
			Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema},
		})
	}
	reply, err := m.api.CreateChatCompletion(ctx, request)
	if problem := result.AsError(err); err != nil && problem.Code != result.CodeInternal {
		return Turn{}, problem
	} else if err != nil {
		return Turn{}, m.door.problem(result.CodeRejected, "Check that the model is one for chat.", "the exchange with "+m.name+" failed", err.Error())
	}
	if len(reply.Choices) == 0 {
		return Turn{}, m.door.problem(result.CodeRejected, checkBaseURL, m.door.host+" answered without a message", "")
	}
	choice := reply.Choices[0]
	var secrets mask.Masker
	secrets.Learn(m.door.key)
	turn := Turn{
		Text:   secrets.Echoes(strings.TrimSpace(cmp.Or(choice.Message.Content, choice.Message.Refusal))),
		Tokens: max(reply.Usage.TotalTokens, reply.Usage.PromptTokens+reply.Usage.CompletionTokens),
	}
	for _, call := range choice.Message.ToolCalls {
		turn.Calls = append(turn.Calls, Call{ID: call.ID, Tool: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)})
	}
	if len(turn.Calls) == 0 && turn.Text == "" {
		return Turn{}, m.door.problem(result.CodeRejected, "Ask again, or try another model.", m.name+" gave neither an answer nor a call", string(choice.FinishReason))
	} else if len(turn.Calls) == 0 && choice.FinishReason == openai.FinishReasonLength {
		turn.Text += "\n[The model reached its length limit here.]"
	}
	return turn, nil
}

func messagesOf(c *Conversation) []openai.ChatCompletionMessage {
	messages := []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: fmt.Sprintf(role, defaultMinutes, time.Now().Format(time.RFC3339)) + c.Instructions},
		{Role: openai.ChatMessageRoleUser, Content: c.Question},
	}
	for _, turn := range c.Turns {
		said := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: turn.Text}
		var replies []openai.ChatCompletionMessage
		for _, call := range turn.Calls {
			arguments := string(call.Arguments)
			if !strings.HasPrefix(arguments, "{") { // some servers refuse a history whose arguments are no object
				arguments = "{}"
			}
			said.ToolCalls = append(said.ToolCalls, openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Tool, Arguments: arguments}})
			replies = append(replies, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: cmp.Or(call.Text, string(call.Structured), "Done.")})
		}
		messages = append(append(messages, said), replies...)
	}
	return messages
}
