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
	// name is that of the tool, as it was called. unbound says that the call did not fit its schema.
	name    string
	unbound bool
	// allowed are the hosts that the person has allowed for this call.
	allowed []string
	// test is shared with the identical calls. announce, which only the first has, tells them its id.
	test     *test
	announce func()
}

func newCall(ctx context.Context, s *Server, request protocol.CallToolRequest) *call {
	c := &call{ctx: ctx, server: s, lab: s.lab, request: request, started: time.Now(), name: request.Params.Name}
	if meta := request.Params.Meta; meta != nil {
		if name, ok := meta.AdditionalFields[misnamed].(string); ok {
			c.name = result.Clip(name, 60)
		}
	}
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
	return engine.Caller{Name: "agent:" + c.client, Agent: true, Roots: c.roots(), CanAsk: c.canElicit(), Allowed: c.allowed}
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

// await answers with a result that this call has started or joined. Cancelling the last call that waits for it stops it.
func (c *call) await(r result.Result, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	if c.announce != nil {
		c.test.id = r.ID
		c.announce()
	}
	r, err = c.wait(r.ID, c.server.options.Patience)
	if alone := c.test == nil || c.server.repeats.leave(c.test); alone && err == nil && errors.Is(c.ctx.Err(), context.Canceled) {
		r, err = c.lab.Stop(r.ID)
	}
	if err == nil && r.Status == result.Failed && r.Error != nil {
		r.Error = &result.Error{Code: r.Error.Code, Message: r.Error.Message, Fix: c.bluntness(string(r.Error.Code), false) + r.Error.Fix}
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

func inToolWords(r result.Result, repairs []string) result.Result {
	if r.Error != nil {
		r.Error = &result.Error{Code: r.Error.Code, Message: r.Error.Message, Fix: respell(r.Error.Fix)}
	}
	r.Findings, r.Notes = respelled(r.Findings), slices.Concat(repairs, respellAll(r.Notes))
	r.NextStep = report.NextStep(r, vocabulary)
	return r.Bounded()
}

// answer presents a result.
func (c *call) answer(r result.Result, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	r = inToolWords(r, c.repairs)
	a := answerOf(report.Text(r), r)
	a.failed, a.outcome, a.resultID = r.Status == result.Failed, string(r.Status), r.ID
	return a, nil
}
