package mcp

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/result"
)

// effect says what a tool does to the world.
type effect int

const (
	readsResults effect = iota
	// readsLogs reaches other systems, and changes nothing.
	readsLogs
	stopsTest
	// records attaches to a program, or sets one up to record itself.
	records
	// sendsLoad is destructive: the requests may be POSTs or DELETEs.
	sendsLoad
)

// tool declares one tool whose arguments are the fields of A. It owns the schema, the repair
// of arguments, retries, the form of errors and the activity record, so that run only has to call the Lab.
type tool[A any] struct {
	name  string
	title string
	// description says when to use the tool, when not to, and what to call next.
	description string
	effect      effect
	// after names the tools that make the result which this one reads.
	after []string
	run   func(c *call, args A) (answer, error)
}

type declaration interface{ addTo(s *Server) }

// signature is what one tool needs to know of another, to suggest a call of it.
type signature struct {
	name       string
	parameters parameters
	after      []string
}

// answer is complete in either of its forms, because some clients show the model only one.
type answer struct {
	text       string
	structured json.RawMessage
	failed     bool
	// These go into the activity record.
	outcome, resultID string
}

func answerOf[T any](text string, structured T) answer {
	const maxText = 9500
	if len(text) > maxText {
		// The end holds the next step.
		text = strings.ToValidUTF8(text[:maxText-1500]+"\n[…]\n"+text[len(text)-1400:], "")
	}
	return answer{text: text, structured: result.JSON(structured), outcome: "ok"}
}

func (t tool[A]) addTo(s *Server) {
	own := &signature{t.name, parametersOf(reflect.TypeFor[A]()), t.after}
	s.tools[t.name] = own
	description := t.description
	if t.name == runLoadTestName {
		description += s.demoHint()
	}
	declared := protocol.NewToolWithRawSchema(t.name, description, own.parameters.schema(s.tools[runLoadTestName].parameters))
	declared.Annotations = protocol.ToolAnnotation{Title: t.title, ReadOnlyHint: new(t.effect <= readsLogs), OpenWorldHint: new(t.effect >= records || t.effect == readsLogs)}
	if t.effect > readsLogs { // the protocol gives these two no meaning for a tool that only reads
		declared.Annotations.DestructiveHint, declared.Annotations.IdempotentHint = new(t.effect == sendsLoad), new(t.effect == stopsTest)
	}
	s.mcp.AddTool(declared, func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		c, meant := newCall(ctx, s, request), own
		var a answer
		var err error
		if c.name == t.name {
			a, err = t.answer(c, own)
		} else {
			meant, err = c.toolMeant()
		}
		if err != nil {
			if problem := result.AsError(err); len(problem.Hosts) > 0 {
				return askApproval(problem), nil
			}
			a = c.answerError(meant, err)
		}
		// The call has done its work, whether or not the record of it can be written.
		_ = s.lab.RecordActivity(result.Activity{
			Time: c.started.UTC(), Client: c.client, Tool: c.name, Arguments: meant.parameters.describe(request.Params),
			Outcome: a.outcome, ResultID: a.resultID, Duration: result.Seconds(result.Round(time.Since(c.started).Seconds())),
		})
		// A Go error would become a protocol error, which the model never sees.
		return &protocol.CallToolResult{
			Content: []protocol.Content{protocol.NewTextContent(a.text)}, StructuredContent: a.structured, IsError: a.failed,
		}, nil
	})
}

func (t tool[A]) answer(c *call, own *signature) (a answer, err error) {
	var args A
	if c.repairs, err = own.parameters.bind(c.request.Params, reflect.ValueOf(&args).Elem()); err != nil {
		c.unbound = true
		return a, err
	}
	if c.allowed, err = c.approved(); err != nil {
		return a, err
	}
	if t.effect < records {
		return t.run(c, args)
	}
	var joined bool
	c.test, joined = c.server.repeats.join(c.ctx, fingerprintOf([]string{c.client, t.name, string(result.JSON(args))}), func(id string) bool {
		r, err := c.lab.Result(id)
		return err == nil && r.Status.Active()
	})
	if joined {
		c.repairs = append(c.repairs, "The same call has already started "+c.test.id+", so this one has joined it.")
		return c.await(c.lab.Result(c.test.id))
	}
	c.announce = sync.OnceFunc(func() { close(c.test.known) })
	defer c.announce()
	return t.run(c, args)
}
