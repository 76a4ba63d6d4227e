package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// call is one use of a tool.
type call struct {
	ctx     context.Context
	server  *Server
	lab     *engine.Lab
	request protocol.CallToolRequest
	client  string
	started time.Time
	// repairs say how the arguments were read, where that is not how they were written.
	repairs []string
}

func newCall(ctx context.Context, s *Server, request protocol.CallToolRequest) *call {
	c := &call{ctx: ctx, server: s, lab: s.lab, request: request, started: time.Now()}
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		c.client = info.ClientInfo.Name
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		c.client = session.GetClientInfo().Name
	}
	c.client = result.Clip(cmp.Or(c.client, "unnamed"), 40)
	return c
}

// caller is always an agent, whatever name the client gives itself.
func (c *call) caller() engine.Caller {
	return engine.Caller{Name: "agent:" + c.client, Agent: true, Roots: c.roots()}
}

// roots asks the client for its folders, if it offers them. Protocol 2026-07-28 has no such request.
func (c *call) roots() []string {
	const patience = 500 * time.Millisecond
	session, ok := server.ClientSessionFromContext(c.ctx).(server.SessionWithClientInfo)
	if !ok || server.IsModernRequest(c.ctx) || session.GetClientCapabilities().Roots == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	listed, err := c.server.mcp.RequestRoots(ctx, protocol.ListRootsRequest{})
	if err != nil {
		return nil
	}
	var roots []string
	for _, root := range listed.Roots {
		if location, err := url.Parse(root.URI); err == nil && location.Scheme == "file" {
			path := location.Path
			if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
				path = drive
			}
			roots = append(roots, filepath.FromSlash(path))
		}
	}
	return roots
}

// await answers with a result that this call has started. Cancelling the call stops it.
func (c *call) await(r result.Result, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	if r, err = c.wait(r.ID, c.server.options.Patience); err == nil && errors.Is(c.ctx.Err(), context.Canceled) {
		r, err = c.lab.Stop(r.ID)
	}
	return c.answer(r, err)
}

// wait gives a result until patience after the call began, and reports its progress meanwhile.
func (c *call) wait(ref string, patience time.Duration) (result.Result, error) {
	ctx, cancel := context.WithDeadline(c.ctx, c.started.Add(min(patience, c.server.options.Patience)))
	defer cancel()
	meta := c.request.Params.Meta
	if meta == nil || meta.ProgressToken == nil {
		return c.lab.Wait(ctx, ref, nil)
	}
	var lastSent time.Time
	var percent float64
	return c.lab.Wait(ctx, ref, func(r result.Result) {
		if time.Since(lastSent) < time.Second/2 {
			return
		}
		// The protocol wants each notification to be further on than the last, also in the queue.
		lastSent, percent = time.Now(), max(99*r.Progress, percent+0.001)
		_ = c.server.mcp.SendNotificationToClient(ctx, string(protocol.MethodNotificationProgress), map[string]any{
			"progressToken": meta.ProgressToken, "progress": percent, "total": 100, "message": r.ID + " " + report.ProgressLine(r),
		}) // a client that has gone needs none
	})
}

// withRepairs is for answers that have no notes to hold them.
func (c *call) withRepairs(nextStep string) string {
	return strings.Join(append([]string{nextStep}, c.repairs...), " ")
}

// answer presents a result in the words of the tools.
func (c *call) answer(r result.Result, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	if r.Error != nil {
		r.Error = &result.Error{Code: r.Error.Code, Message: r.Error.Message, Fix: respell(r.Error.Fix)}
	}
	r.Findings, r.Notes = respelled(r.Findings), slices.Concat(c.repairs, respellAll(r.Notes))
	r.NextStep = report.NextStep(r, vocabulary)
	r = r.Bounded()

	a := answerOf(report.Text(r), r)
	a.failed, a.outcome, a.resultID = r.Status == result.Failed, string(r.Status), r.ID
	return a, nil
}
