package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// These bound a model that goes round in circles. The longest test that an agent may run by default takes 14 calls to wait for.
const (
	maxTurns = 30
	maxCalls = 60
)

// Ask lets the model call tools until it answers. watch, if not nil, gets each call once it has been answered.
// The conversation comes back with an error too, as far as it got; tests that it left running are then stopped.
func (c *Client) Ask(ctx context.Context, model Model, question string, watch func(Call)) (*Conversation, error) {
	conversation := &Conversation{Instructions: c.instructions, Tools: c.tools, Question: question, Turns: []Turn{}}
	err := c.converse(ctx, model, conversation, watch)
	if err != nil {
		c.stopTests(ctx, conversation)
	}
	return conversation, err
}

func (c *Client) converse(ctx context.Context, model Model, conversation *Conversation, watch func(Call)) error {
	for calls := 0; len(conversation.Turns) < maxTurns; {
		turn, err := model.Next(ctx, conversation)
		if ctx.Err() != nil {
			return interrupted()
		} else if err != nil {
			return err
		}
		if calls+len(turn.Calls) > maxCalls {
			break
		}
		// Calls that a model makes at once are served in order: two tests would only queue.
		asked := turn.Calls
		turn.Calls = nil
		for _, call := range asked {
			if calls++; call.ID == "" {
				call.ID = fmt.Sprintf("call%05d", calls)
			}
			call, err = c.call(ctx, call)
			if turn.Calls = append(turn.Calls, call); err != nil {
				break
			} else if watch != nil {
				watch(call)
			}
		}
		if conversation.Turns = append(conversation.Turns, turn); err != nil || len(asked) == 0 {
			return err
		}
	}
	return result.Errorf(result.CodeAborted, "%s came to no answer within %d turns and %d calls", model, maxTurns, maxCalls).
		WithFix("Ask for one thing at a time, or try another model.")
}

// stopTests ends what the conversation has started and not seen end. A test that it only looked at is someone else's.
func (c *Client) stopTests(ctx context.Context, conversation *Conversation) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	running := map[string]bool{}
	for _, call := range conversation.Calls() {
		id := gjson.GetBytes(call.Structured, "result_id").String()
		if tool, listed := conversation.tool(call.Tool); running[id] || listed && !tool.ReadOnly {
			running[id] = call.active()
		}
	}
	for id, active := range running {
		if active {
			arguments, _ := json.Marshal(map[string]string{"result_id": id}) // strings always encode
			c.Call(ctx, Call{Tool: "stop_test", Arguments: arguments})
		}
	}
}

// active reports whether the call gave a result that has not ended.
func (call Call) active() bool {
	return result.Status(gjson.GetBytes(call.Structured, "status").String()).Active()
}

func (c *Conversation) tool(name string) (Tool, bool) {
	for _, t := range c.Tools {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}
