// Package plan turns a request as it was asked into what is sent: validated,
// expanded and with its credentials known. A URL is a plan of one step.
package plan

import (
	"cmp"
	"slices"
	"strings"

	"perflab/analysis/gate"
	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/wire"
)

// World is what a request may draw on. A guard stands behind it.
type World interface {
	// Getenv fails for a name that is unset or not the caller's to read.
	Getenv(name string) (string, error)
	ReadFile(path string) ([]byte, error)
	// OriginHeaders gives the headers that the settings add for an origin, already expanded.
	OriginHeaders(origin wire.Origin) ([]wire.Field, error)
}

// Plan is ready to be sent.
type Plan struct {
	// Name is empty for a single URL.
	Name string
	// Steps has those of the load, and then those that set up and tear down, each in the order in which they are sent.
	Steps     []Step
	Scenarios []Scenario
	// Slots names the values that steps hand on.
	Slots  []string
	Tables []*Table
	// Cookies says that each user keeps those that it is given.
	Cookies bool

	// Load is what the plan asks for. StepThresholds hold whatever overrides that.
	Load           LoadRequest
	StepThresholds []string

	Options wire.Options
	// HostExpanded says that a ${NAME} stood in a URL's host.
	HostExpanded bool
	// Stored is the request as it may be kept and shown.
	Stored  result.Request
	Secrets *mask.Masker
	// RateCap, unless zero, is the most requests a second of the set-up and the tear-down.
	RateCap float64
	// Bundle is set for a plan that workers are to send.
	Bundle *Bundle
}

// Target names the plan in a list.
func (p *Plan) Target() string {
	if p.Name != "" {
		return result.Clip("PLAN "+p.Name+" at "+p.Stored.URL, 300)
	}
	return result.Clip(p.Stored.Method+" "+p.Stored.URL, 300)
}

// Fixed reports whether the plan is one request that never changes.
func (p *Plan) Fixed() bool { return p.Name == "" && !p.Steps[0].Changes() }

// CheckConditions also refuses one that names a step which the load does not have.
func (p *Plan) CheckConditions(texts []string) error {
	conditions, err := gate.ParseAll(texts)
	for _, c := range conditions {
		steps := slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Part != "" })
		if c.Step != "" && !slices.ContainsFunc(steps, func(s Step) bool { return s.Name == c.Step }) {
			problem := result.Invalidf("the condition %q names no step of the load", result.Clip(c.String(), 80)).WithFix("Write it as STEP: p99<200ms, with the name of a step of the plan.")
			if near, found := closest(c.Step, steps, func(s Step) []string { return single(s.Name) }); found {
				problem.Message += "; the nearest is " + near.Name
			}
			return problem
		}
	}
	return err
}

// compiler holds what the parts of one plan share.
type compiler struct {
	world   World
	secrets *mask.Masker
	scope   *scope
	// dir is where the paths in a plan start.
	dir string
	// literalSecrets says that a credential is written out in the plan.
	literalSecrets bool
}

// Compile checks req and resolves all that it refers to. It touches no network.
func Compile(req result.Request, world World) (*Plan, error) {
	c := &compiler{world: world, secrets: &mask.Masker{}}
	if req.Planned() {
		return c.script(req)
	}
	req.URL, req.Method = withScheme(req.URL), methodOf(req.Method, req.Body != "" || req.BodyFile != "")
	p := &Plan{Stored: c.storable(req), Secrets: c.secrets, HostExpanded: hostIsExpanded(req.URL), Scenarios: []Scenario{{Share: 1, Steps: []int{0}}}}
	var first error
	p.Steps = []Step{c.step(draft{Request: req, marks: newMarks()}, func(_ string, err error) { first = cmp.Or(first, err) })}
	if first != nil {
		return nil, first
	}
	var err error
	if p.Options, err = c.options(req); err != nil {
		problem := *result.AsError(err)
		problem.Message = c.secrets.Text(problem.Message)
		return nil, &problem
	}
	return p, nil
}

func hostIsExpanded(url string) bool {
	_, authority, _ := splitURL(url)
	return strings.Contains(authority[strings.LastIndex(authority, "@")+1:], "${")
}

// storable masks the credentials that were typed into req, and learns them.
func (c *compiler) storable(req result.Request) result.Request {
	req.Masked = nil
	apply := func(field string, value *string, masked func(string) string) {
		if safe := masked(*value); safe != *value {
			*value = safe
			if !slices.Contains(req.Masked, field) {
				req.Masked = append(req.Masked, field)
			}
		}
	}
	req.Headers, req.ExpectBody, req.ExpectJSON = slices.Clone(req.Headers), slices.Clone(req.ExpectBody), slices.Clone(req.ExpectJSON)
	apply("url", &req.URL, c.secrets.Typed)
	apply("body", &req.Body, c.secrets.Typed)
	apply("basic_auth", &req.BasicAuth, c.secrets.Value)
	apply("proxy", &req.Proxy, func(proxy string) string {
		if masked := c.secrets.Fields(withScheme(proxy)); masked != withScheme(proxy) {
			return masked
		}
		return proxy
	})
	for i := range req.Headers {
		apply("headers", &req.Headers[i], c.storableHeader)
	}
	// A credential may stand a second time under a harmless name.
	apply("url", &req.URL, c.maskEchoesInTarget)
	apply("body", &req.Body, c.secrets.Echoes)
	for i := range req.Headers {
		apply("headers", &req.Headers[i], c.secrets.Echoes)
	}
	for i := range req.ExpectBody {
		apply("expect_body", &req.ExpectBody[i], c.secrets.Echoes)
	}
	for i := range req.ExpectJSON {
		apply("expect_json", &req.ExpectJSON[i], c.secrets.Text)
	}
	return req
}

// maskEchoesInTarget spares the host, which a password such as "test" would otherwise garble.
func (c *compiler) maskEchoesInTarget(url string) string {
	_, _, target := splitURL(url)
	return strings.TrimSuffix(url, target) + c.secrets.Echoes(target)
}

func (c *compiler) storableHeader(line string) string {
	name, value, found := strings.Cut(line, ":")
	if !found {
		// A malformed line is only ever shown in an error, and its second word may be a credential.
		if name, value, found = strings.Cut(line, " "); found && mask.Sensitive(name) {
			return name + " " + c.secrets.Value(value)
		}
		return line
	}
	value = strings.TrimSpace(value)
	safe := c.secrets.Fields(value)
	if mask.Sensitive(name) {
		safe = c.secrets.Value(value)
	}
	if safe == value {
		return line
	}
	return name + ": " + safe
}
