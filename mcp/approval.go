package mcp

import (
	"encoding/json"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

// The client shows the question to its person and repeats the call with the answer. The model has no hand in either.

const approvalID = "allow_hosts"

// canElicit reports whether the client offers to show a form.
func (c *call) canElicit() bool {
	var offered *protocol.ElicitationCapability
	if info := server.RequestProtocolInfoFromContext(c.ctx); info != nil && info.ClientCapabilities != nil {
		offered = info.ClientCapabilities.Elicitation
	} else if session, ok := server.ClientSessionFromContext(c.ctx).(server.SessionWithClientInfo); ok {
		offered = session.GetClientCapabilities().Elicitation
	}
	return offered != nil && (offered.Form != nil || offered.URL == nil)
}

func askApproval(problem *result.Error) *protocol.CallToolResult {
	return server.NewInputRequestBuilder(strings.Join(problem.Hosts, " ")).Elicit(approvalID, protocol.ElicitationParams{
		Message: report.Safe("The agent wants perflab to send traffic to " + result.Join(problem.Hosts) + ": " + problem.Message +
			". Allow it only if that server is yours to test. The answer holds for this one test."),
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{"allow":{"type":"boolean","title":"Allow this test","default":false}},"required":["allow"]}`),
	}).ToolResult()
}

// approved gives the hosts that the person has allowed for this call, and an error if they refused.
func (c *call) approved() ([]string, error) {
	params := c.request.Params
	reply := server.ElicitationResponse(params.InputResponses, approvalID)
	if reply == nil {
		return nil, nil
	}
	hosts := strings.Fields(params.RequestState)
	var form struct{ Allow bool }
	if _ = json.Unmarshal(result.JSON(reply.Content), &form); reply.Action != protocol.ElicitationResponseActionAccept || !form.Allow { // anything else is a no
		return nil, result.Errorf(result.CodeForbidden, "%s was not allowed: the person said no", result.Join(hosts)).WithFix("Do not try that host again by yourself.")
	}
	return hosts, nil
}
