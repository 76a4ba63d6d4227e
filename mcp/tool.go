package mcp

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/report"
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

// tool declares one tool whose arguments are the fields of A. It owns the
// schema, the repair of arguments, the form of errors and the activity record,
// so that run only has to call the Lab.
type tool[A any] struct {
	name        string
	title       string
	description string
	effect      effect
	run         func(c *call, args A) (answer, error)
}

type declaration interface{ addTo(s *Server) }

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
	encoded, _ := json.Marshal(structured) // the types of package result always encode
	return answer{text: text, structured: encoded, outcome: "ok"}
}

func (t tool[A]) addTo(s *Server) {
	parameters := parametersOf(reflect.TypeFor[A]())
	description := t.description
	if t.name == runLoadTestName {
		description += s.demoHint()
	}
	declared := protocol.NewToolWithRawSchema(t.name, description, parameters.schema(t.name == runLoadTestName))
	declared.Annotations = protocol.ToolAnnotation{
		Title: t.title, ReadOnlyHint: new(t.effect <= readsLogs), IdempotentHint: new(t.effect < records),
		DestructiveHint: new(t.effect == sendsLoad), OpenWorldHint: new(t.effect >= records || t.effect == readsLogs),
	}
	s.mcp.AddTool(declared, func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		started := time.Now()
		c := newCall(ctx, s, request)
		var args A
		var a answer
		var err error
		if c.repairs, err = parameters.bind(request.Params, reflect.ValueOf(&args).Elem()); err == nil {
			a, err = t.run(c, args)
		}
		if err != nil {
			a = answerError(err)
		}
		// The call has done its work, whether or not the record of it can be written.
		_ = s.lab.RecordActivity(result.Activity{
			Time: started.UTC(), Client: c.client, Tool: t.name, Arguments: parameters.describe(request.Params),
			Outcome: a.outcome, ResultID: a.resultID, Duration: result.Seconds(result.Round(time.Since(started).Seconds())),
		})
		// A Go error would become a protocol error, which the model never sees.
		return &protocol.CallToolResult{
			Content: []protocol.Content{protocol.NewTextContent(a.text)}, StructuredContent: a.structured, IsError: a.failed,
		}, nil
	})
}

func answerError(err error) answer {
	problem := *result.AsError(err)
	problem.Message, problem.Fix = result.Clip(problem.Message, 1000), respell(problem.Fix)
	a := answerOf("Error: "+report.Safe(problem.Message)+"\nFix: "+problem.Fix, problem)
	a.failed, a.outcome = true, string(problem.Code)
	return a
}
