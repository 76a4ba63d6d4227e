package agent

import "context"

// parser is the model that needs no key or network.
type parser struct{}

func (parser) String() string { return "built-in parser" }

func (parser) Next(context.Context, *Conversation) (Turn, error) {
	return Turn{Text: "I did not understand the question.", GaveUp: true}, nil
}
