package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/result"
)

// Client is a session with one server.
type Client struct {
	session      *client.Client
	instructions string
	tools        []Tool
}

// silent keeps the library's log out of the answer. What matters comes back as an error.
func silent() *slog.Logger { return slog.New(slog.DiscardHandler) }

func connect(ctx context.Context, wire transport.Interface) (_ *Client, err error) {
	// Later protocols have no sessions, so a cancellation over HTTP could reach another client's call.
	session := client.NewClient(wire, client.WithProtocolVersion("2025-11-25"))
	defer func() {
		if err != nil {
			_ = session.Close() // the first error is the one that tells
		}
	}()
	// The session outlives a cancellation, so that it can still stop its tests.
	if err := session.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	var hello protocol.InitializeRequest
	hello.Params.ClientInfo = protocol.Implementation{Name: "perflab-ask", Version: "1"}
	welcome, err := session.Initialize(ctx, hello)
	if err != nil {
		return nil, err
	}
	listed, err := session.ListTools(ctx, protocol.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	c := &Client{session: session, instructions: welcome.Instructions}
	for _, t := range listed.Tools {
		schema, err := json.Marshal(t.InputSchema)
		if err != nil {
			return nil, err
		}
		c.tools = append(c.tools, Tool{Name: t.Name, Description: t.Description, Schema: schema, ReadOnly: t.Annotations.ReadOnlyHint != nil && *t.Annotations.ReadOnlyHint})
	}
	return c, nil
}

// Close ends the session. A child stops its tests and exits.
func (c *Client) Close() error { return c.session.Close() }

// Call gives call back with the server's answer. Whatever goes wrong makes it a failed one, with the reason as its text.
func (c *Client) Call(ctx context.Context, call Call) Call {
	call, _ = c.call(ctx, call) // the call holds the error too
	return call
}

// call returns an error as well if there is no use in going on.
func (c *Client) call(ctx context.Context, call Call) (Call, error) {
	written := bytes.TrimSpace(call.Arguments)
	if len(written) == 0 || string(written) == "null" {
		written = []byte("{}")
	}
	if call.Arguments = written; !json.Valid(written) {
		// Kept as a string, so that the conversation can still be encoded.
		call.Arguments, _ = json.Marshal(string(written))
		return call.failing(result.Invalidf("the arguments are not JSON").WithFix("Call " + call.Tool + " again with one JSON object as its arguments.")), nil
	}
	var request protocol.CallToolRequest
	request.Params.Name, request.Params.Arguments = call.Tool, call.Arguments
	// A tool that is not listed is called all the same: the server may know what was meant.
	reply, err := c.session.CallTool(ctx, request)
	if _, broken := errors.AsType[*transport.Error](err); broken {
		problem := result.Errorf(result.CodeUnreachable, "I could not finish investigating: the perflab server stopped answering during %s", call.Tool).
			WithFix("Check that it still runs, and ask again. What it has measured is kept: see `perflab list`.")
		if ctx.Err() != nil {
			problem = interrupted()
		}
		return call.failing(problem), problem
	} else if err != nil {
		return call.failing(c.refusal(call.Tool, err)), nil
	}
	var texts []string
	for _, content := range reply.Content {
		if text, ok := protocol.AsTextContent(content); ok {
			texts = append(texts, text.Text)
		}
	}
	call.Text, call.Structured, call.Failed = strings.Join(texts, "\n"), reply.RawStructuredContent, reply.IsError
	return call, nil
}

// refusal words a protocol error for the model.
func (c *Client) refusal(tool string, err error) *result.Error {
	var names []string
	for _, t := range c.tools {
		names = append(names, t.Name)
	}
	if !slices.Contains(names, tool) {
		return result.Errorf(result.CodeNotFound, "there is no tool %q", result.Clip(tool, 60)).WithFix("Call one of " + strings.Join(names, ", ") + ".")
	}
	return result.Errorf(result.CodeRejected, "the server refused the call: %v", err).WithFix("Check the arguments against the tool's schema.")
}

func (call Call) failing(problem *result.Error) Call {
	call.Structured, _ = json.Marshal(problem) // it holds only strings
	call.Text, call.Failed = "Error: "+problem.Message+"\nFix: "+problem.Fix, true
	return call
}

func interrupted() *result.Error {
	return result.Errorf(result.CodeAborted, "stopped before there was an answer").WithFix("A test that was running keeps what it has measured: see `perflab list`.")
}
