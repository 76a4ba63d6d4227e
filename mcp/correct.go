package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"perflab/analysis/names"
	"perflab/analysis/result"
)

// nextCall is the call that an error recommends. A value that only the model knows stands in angle brackets.
type nextCall struct {
	Tool      string                     `json:"tool"`
	Arguments map[string]json.RawMessage `json:"arguments"`
}

// asBefore stands for a value that may hold a credential, or is long.
const asBefore = "<as before>"

func (n *nextCall) String() string { return n.Tool + "(" + string(result.JSON(n.Arguments)) + ")" }

func (p parameter) placeholder() json.RawMessage {
	if values := p.schema().Enum; len(values) > 0 {
		return result.JSON("<one of " + result.Join(values) + ">")
	}
	return result.JSON("<" + p.name + ">")
}

// correction works out the call that should follow a failed one. It goes by the words of the fix, so that the two cannot disagree.
type correction struct {
	*call
	tool    *signature
	problem *result.Error
}

func (c correction) suggest() *nextCall {
	if first := c.skippedStep(); first != nil {
		return first
	}
	same := c.callOf(c.tool)
	if _, inline := same.Arguments["plan"]; inline && len(c.problem.Mistakes) > 0 {
		same.Arguments["plan"] = result.JSON("<plan>")
	}
	if c.unbound || len(c.problem.Mistakes) > 0 {
		return same
	}
	// Later sentences are alternatives, or for a person.
	advice, _, _ := strings.Cut(c.problem.Fix, ". ")
	blamed, isBlamed := c.blamed()
	if isBlamed && len(c.problem.Nearest) > 0 {
		same.Arguments[blamed.name] = result.JSON(c.problem.Nearest[0])
		return same
	}
	var next *nextCall
	for _, word := range spelled().FindAllString(advice, -1) {
		name, value, _ := strings.Cut(spellings[word], "=")
		name, _, _ = strings.Cut(name, "(")
		if other := c.server.tools[name]; other != nil && next == nil && other != c.tool {
			next = c.callOf(other)
		} else if next == nil {
			if p, known := c.tool.parameters.named(name); known {
				c.amend(same, p, advice)
				return same
			}
		} else if _, known := c.server.tools[next.Tool].parameters.named(name); known && value != "" {
			next.Arguments[name] = json.RawMessage(value)
		}
	}
	switch {
	case next != nil:
		return next
	case isBlamed && c.problem.Code != result.CodeForbidden:
		c.amend(same, blamed, advice)
		return same
	default:
		return nil
	}
}

// blamed finds the argument whose value the message quotes, or that is empty.
func (c correction) blamed() (parameter, bool) {
	for key, value := range flattened(argumentsOf(c.request.Params)) {
		if p, known := c.tool.parameters.named(key.Str); known && slices.ContainsFunc(textsOf(value), func(text string) bool {
			text = strings.TrimSpace(text)
			return len(text) > 2 && strings.Contains(c.problem.Message, text) || text == "" && strings.Contains(c.problem.Message, "empty")
		}) {
			return p, true
		}
	}
	return parameter{}, false
}

// amend sets an argument to the limit that it broke, or drops it if the fix says so. Any other value is an example, or left to the model.
func (c correction) amend(next *nextCall, p parameter, advice string) {
	_, given := next.Arguments[p.name]
	switch {
	case c.problem.Limit > 0:
		next.Arguments[p.name] = result.JSON(c.problem.Limit)
	case given && (strings.HasPrefix(advice, "Drop") || strings.Contains(advice, "without")):
		delete(next.Arguments, p.name)
	case p.example() != nil:
		next.Arguments[p.name] = p.example()
	default:
		next.Arguments[p.name] = p.placeholder()
	}
}

// callOf carries over what a tool can take of the failed call, and of the result that it named.
func (c correction) callOf(tool *signature) *nextCall {
	next := &nextCall{Tool: tool.name, Arguments: map[string]json.RawMessage{}}
	var required []json.RawMessage
	needed := slices.DeleteFunc(slices.Clone(tool.parameters), func(p parameter) bool { return !p.required() })
	for key, value := range flattened(argumentsOf(c.request.Params)) {
		own, isOwn := c.tool.parameters.named(key.Str)
		if isOwn && (own.required() || own.name == "target") {
			required = append(required, own.echo(value))
		}
		if pair := unwrap(value).Array(); !isOwn && len(pair) == 2 && len(needed) == 2 {
			required = []json.RawMessage{needed[0].echo(pair[0]), needed[1].echo(pair[1])}
			continue
		}
		p, known := tool.parameters.named(key.Str)
		if !known && tool == c.tool {
			p, known = tool.parameters.nearest(key.Str)
		}
		if _, taken := next.Arguments[p.name]; known && !taken && value.Type != gjson.Null && (tool == c.tool || !p.option()) {
			next.Arguments[p.name] = p.echo(value)
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(tool.parameters), func(p parameter) bool {
		return !p.needed(func(name string) bool { return next.Arguments[name] != nil }) && (p.name != "target" || tool == c.tool)
	})
	for i, p := range wanted {
		if _, given := next.Arguments[p.name]; given {
			continue
		}
		if next.Arguments[p.name] = p.placeholder(); len(wanted) == 2 && len(required) == 2 {
			next.Arguments[p.name] = required[i] // the two sides of a comparison
		} else if p.name == "path" && len(required) == 1 {
			next.Arguments[p.name] = required[0]
		} else if known := c.known(p); known != "" {
			next.Arguments[p.name] = result.JSON(known)
		} else if p.example() != nil {
			next.Arguments[p.name] = p.example()
		}
	}
	return next
}

var (
	resultID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[a-z][0-9][a-z0-9]{4}\b`) })
	processID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(pid (\d+)\)$`) })
)

// known gives a value for p from the result that the error or the call names.
func (c correction) known(p parameter) string {
	refs := append(resultID().FindAllString(c.problem.Message, 3), argumentsOf(c.request.Params).Get("result_id").Str)
	if p.name == "result_id" {
		refs = append(refs, "latest")
	}
	for _, ref := range refs {
		r, err := c.lab.Result(ref)
		switch pid := processID().FindStringSubmatch(r.Target); {
		case err != nil:
		case p.name == "result_id":
			return r.ID
		case p.name == "target" && pid != nil:
			return pid[1]
		case p.name == "target" && r.Server != nil && r.Server.PID != 0:
			return strconv.Itoa(r.Server.PID)
		case (p.name == "target" || p.name == "url") && r.Request != nil && len(r.Request.Masked) == 0:
			return r.Request.URL
		}
	}
	return ""
}

// skippedStep sends a call that brings what a result is made from, in place of a result, to the tool that makes one.
func (c correction) skippedStep() *nextCall {
	for key, value := range flattened(argumentsOf(c.request.Params)) {
		name, text := key.Str, textOf(value)
		if p, known := c.tool.parameters.named(name); known && (!strings.HasSuffix(p.name, "_id") || c.problem.Code != result.CodeNotFound) {
			continue
		} else if known {
			name = kindOfValue(text)
		}
		for _, first := range c.tool.after {
			if p, known := c.server.tools[first].parameters.named(name); known && !p.option() && p.schema().Type == "string" {
				c.problem.Fix = fmt.Sprintf("%s reads a result that exists. Call %s first, and then pass its result_id.", c.tool.name, first)
				return &nextCall{first, map[string]json.RawMessage{p.name: p.echo(value)}}
			}
		}
	}
	return nil
}

// kindOfValue names the argument that a text which is no id would fit.
func kindOfValue(text string) string {
	switch {
	case strings.Contains(text, "://") || strings.HasPrefix(text, "localhost") || strings.HasPrefix(text, "127."):
		return "url"
	case strings.ContainsAny(text, `./\`):
		return "path"
	case text != "" && strings.Trim(text, "0123456789") == "":
		return "pid"
	default:
		return ""
	}
}

// nearest is for a suggestion only. It takes a name that differs in a few letters, or that shares a word with only one.
func (all parameters) nearest(name string) (parameter, bool) {
	best := names.Nearest(name, all, parameter.allNames, 1)
	if len(best) > 0 && slices.ContainsFunc(best[0].allNames(), func(known string) bool { return names.Distance(name, known) <= 0.34 }) {
		return best[0], true
	}
	sharing := slices.DeleteFunc(slices.Clone(all), func(p parameter) bool {
		return p.option() || !slices.ContainsFunc(strings.Split(p.name, "_"), func(word string) bool {
			return len(word) > 2 && strings.Contains(strings.ToLower(name), strings.TrimSuffix(word, "s"))
		})
	})
	if len(sharing) == 1 {
		return sharing[0], true
	}
	return parameter{}, false
}
