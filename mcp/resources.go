package mcp

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

const (
	resultsURI = "perflab://results"
	reportsURI = "perflab://reports"
	jsonType   = "application/json"
	textType   = "text/markdown"
)

func (s *Server) addResources() {
	s.mcp.AddResource(protocol.NewResource(resultsURI, "results", protocol.WithResourceDescription("The newest results"), protocol.WithMIMEType(jsonType)),
		reading(jsonType, func(string) (string, error) {
			list, err := s.lab.List(engine.Filter{})
			list.NextStep = report.NextStepOfList(list, 0, vocabulary)
			return string(result.JSON(list)), err
		}))
	s.mcp.AddResourceTemplate(
		protocol.NewResourceTemplate(resultsURI+"/{id}", "result", protocol.WithTemplateDescription("A result, by its id, its name or latest"), protocol.WithTemplateMIMEType(jsonType)),
		reading(jsonType, func(ref string) (string, error) {
			r, err := s.lab.Result(ref)
			return string(result.JSON(inToolWords(r, nil))), err
		}))
	s.mcp.AddResourceTemplate(
		protocol.NewResourceTemplate(reportsURI+"/{id}", "report", protocol.WithTemplateDescription("A result, written up for people"), protocol.WithTemplateMIMEType(textType)),
		reading(textType, func(ref string) (string, error) {
			r, err := s.lab.Report([]string{ref}, "")
			return r.Content, err
		}))
}

// reading gives read the last part of the resource's address.
func reading(mimeType string, read func(ref string) (string, error)) func(context.Context, protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
	return func(_ context.Context, request protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		ref, _ := url.PathUnescape(path.Base(request.Params.URI)) // one that is malformed is empty, and names nothing
		text, err := read(ref)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", protocol.ErrResourceNotFound, err)
		}
		return []protocol.ResourceContents{protocol.TextResourceContents{URI: request.Params.URI, MIMEType: mimeType, Text: text}}, nil
	}
}

// listReports adds those of the newest results, so that a person can pick one in their client.
func (s *Server) listReports(_ context.Context, _ any, _ *protocol.ListResourcesRequest, listed *protocol.ListResourcesResult) {
	list, _ := s.lab.List(engine.Filter{}) // without it, the templates still serve
	for _, r := range list.Results {
		listed.Resources = append(listed.Resources, protocol.NewResource(reportsURI+"/"+r.ID, string(r.Kind)+" "+r.ID,
			protocol.WithResourceDescription(report.Safe(result.Clip(report.Title(r), 100))), protocol.WithMIMEType(textType)))
	}
}

// completer offers the ids of results, and the names of services.
type completer struct{ lab *engine.Lab }

func (c completer) CompleteResourceArgument(_ context.Context, _ string, typed protocol.CompleteArgument, _ protocol.CompleteContext) (*protocol.Completion, error) {
	list, err := c.lab.List(engine.Filter{Limit: 100})
	return completion(list.Results, func(r result.Summary) string { return r.ID }, typed.Value), err
}

func (c completer) CompletePromptArgument(_ context.Context, _ string, typed protocol.CompleteArgument, _ protocol.CompleteContext) (*protocol.Completion, error) {
	var list result.Services
	if typed.Name == "service" {
		list, _ = c.lab.Services(engine.Caller{Agent: true}) // faulty settings leave nothing to offer
	}
	return completion(list.Services, func(s result.Service) string { return s.Name }, typed.Value), nil
}

func completion[T any](items []T, name func(T) string, typed string) *protocol.Completion {
	const most = 100
	offered := &protocol.Completion{Values: []string{}}
	for _, item := range items {
		if strings.HasPrefix(strings.ToLower(name(item)), strings.ToLower(typed)) && len(offered.Values) < most {
			offered.Values = append(offered.Values, name(item))
		}
	}
	return offered
}
