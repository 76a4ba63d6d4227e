// Package agent answers a question by letting a model call tools. It knows the server only through MCP.
package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// Model decides what to do next. It keeps no state, so one serves many conversations.
type Model interface {
	// Next gives a turn with calls to make, or one without any, whose text is the answer.
	Next(ctx context.Context, c *Conversation) (Turn, error)
	fmt.Stringer
}

// NewModel gives the built-in parser for "", and otherwise the model of that name at OPENAI_BASE_URL.
func NewModel(name string) (Model, error) {
	if name == "" {
		return parser{}, nil
	}
	return newChat(name, os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY"))
}

// Conversation is all that a model gets to see.
type Conversation struct {
	// Instructions and Tools are the server's.
	Instructions string `json:"-"`
	Tools        []Tool `json:"-"`
	Question     string `json:"question"`
	Turns        []Turn `json:"turns"`
}

// Tool is one that the server lists.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
	// ReadOnly is the server's word that the tool changes nothing, and so sends no load.
	ReadOnly bool
}

// Turn is one reply of the model.
type Turn struct {
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// Tokens is what the reply cost, in and out, where the model says so.
	Tokens int `json:"tokens,omitempty"`
	// Asks says that the text is no answer but a question, for what the person has left out.
	Asks bool `json:"asks,omitempty"`
	// GaveUp says that the text is no answer but the reason why there is none.
	GaveUp bool `json:"gave_up,omitempty"`
}

// Call is a use of a tool. The model gives the first three fields, and the server the others.
type Call struct {
	ID        string          `json:"-"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`

	Text       string          `json:"-"`
	Structured json.RawMessage `json:"result,omitempty"`
	Failed     bool            `json:"failed,omitempty"`
}

// Brief is the call in one line.
func (call Call) Brief() string {
	return call.Tool + " " + result.Clip(string(call.masked().Arguments), 500)
}

func (call Call) masked() Call {
	text := mask.Prose(string(call.Arguments))
	if call.Arguments = json.RawMessage(text); !json.Valid(call.Arguments) {
		call.Arguments = result.JSON(text)
	}
	return call
}

// Masked is a copy without the credentials that the person or the model wrote. The server has masked its own part.
func (c *Conversation) Masked() *Conversation {
	shown := *c
	shown.Question, shown.Turns = mask.Prose(c.Question), slices.Clone(c.Turns)
	for i, turn := range c.Turns {
		shown.Turns[i].Calls = nil
		for _, call := range turn.Calls {
			shown.Turns[i].Calls = append(shown.Turns[i].Calls, call.masked())
		}
	}
	return &shown
}

// Reason says in one line why the call failed.
func (call Call) Reason() string {
	first, _, _ := strings.Cut(call.Text, "\n")
	return result.Clip(strings.TrimPrefix(first, "Error: "), 300)
}

// Announcing gives each call to Announce when the model decides on it, since its answer may take 45 s.
type Announcing struct {
	Model
	Announce func(Call)
}

// Next is that of the model.
func (m Announcing) Next(ctx context.Context, c *Conversation) (Turn, error) {
	turn, err := m.Model.Next(ctx, c)
	for _, call := range turn.Calls {
		m.Announce(call)
	}
	return turn, err
}

// Calls gives those of all turns, in order.
func (c *Conversation) Calls() (calls []Call) {
	for _, turn := range c.Turns {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

// Answer is the text of the last turn.
func (c *Conversation) Answer() string {
	if len(c.Turns) == 0 {
		return ""
	}
	return c.Turns[len(c.Turns)-1].Text
}
