// Package plan turns a request as it was asked into what is sent: validated,
// expanded and with its credentials known. A URL is a plan of one step.
package plan

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/wire"
)

// sampleBody is how much of each response is kept in case it becomes a sample.
const sampleBody = 512

// World is what a request may draw on. A guard stands behind it.
type World interface {
	// Getenv fails for a name that is unset or not the caller's to read.
	Getenv(name string) (string, error)
	ReadFile(path string) ([]byte, error)
	// OriginHeaders gives the headers that the settings add for an origin, already expanded.
	OriginHeaders(origin wire.Origin) ([]wire.Field, error)
}

// Step is one request of a plan, and what makes its reply a success.
type Step struct {
	Message wire.Message
	Checks  Checks
}

// Plan is ready to be sent.
type Plan struct {
	Steps           []Step
	Options         wire.Options
	FollowRedirects bool
	// HostExpanded says that a ${NAME} stood in the URL's host.
	HostExpanded bool
	// Stored is the request as it may be kept and shown.
	Stored  result.Request
	Secrets *mask.Masker
}

// Target names the plan in a list.
func (p *Plan) Target() string {
	return result.Clip(p.Stored.Method+" "+p.Stored.URL, 300)
}

// compiler holds what the parts of one request share.
type compiler struct {
	world   World
	secrets *mask.Masker
}

// Compile checks req and resolves all that it refers to. It touches no network.
func Compile(req result.Request, world World) (*Plan, error) {
	c := &compiler{world: world, secrets: &mask.Masker{}}
	req.URL = withScheme(req.URL)
	req.Method = strings.ToUpper(strings.TrimSpace(req.Method))
	if req.Method == "" && (req.Body != "" || req.BodyFile != "") {
		req.Method = http.MethodPost
	}
	req.Method = cmp.Or(req.Method, http.MethodGet)

	p := &Plan{Stored: c.storable(req), Secrets: c.secrets, FollowRedirects: req.FollowRedirects}
	_, authority, _ := splitURL(req.URL)
	p.HostExpanded = strings.Contains(authority[strings.LastIndex(authority, "@")+1:], "${")
	step, err := c.step(req)
	if err == nil {
		p.Steps = []Step{step}
		p.Options, err = c.options(req)
	}
	if err != nil {
		problem := *result.AsError(err)
		problem.Message = c.secrets.Text(problem.Message)
		return nil, &problem
	}
	return p, nil
}

func (c *compiler) step(req result.Request) (Step, error) {
	if !httpguts.ValidHeaderFieldName(req.Method) || req.Method == http.MethodConnect {
		return Step{}, result.Invalidf("%q is not an HTTP method that can be tested", result.Clip(req.Method, 40)).
			WithFix("Set --method to one such as GET, POST, PUT or DELETE.")
	}
	location, err := c.location(req.URL)
	if err != nil {
		return Step{}, err
	}
	body, err := c.body(req)
	if err != nil {
		return Step{}, err
	}
	header, err := c.header(req, location, body)
	if err != nil {
		return Step{}, err
	}
	checks, err := c.checks(req)
	if err != nil {
		return Step{}, err
	}
	message := wire.Message{Origin: location.Origin, Method: req.Method, Target: location.Target, Header: header, Body: body, Keep: sampleBody}
	if checks.ReadBody() {
		message.Keep = MaxCheckedBody
	}
	return Step{Message: message, Checks: checks}, nil
}

func (c *compiler) body(req result.Request) ([]byte, error) {
	if req.BodyFile == "" {
		body, err := c.expand(req.Body, bodyEscaper(req.Body))
		return []byte(body), err
	}
	if req.Body != "" {
		return nil, result.Invalidf("a body was given both as text and as a file").WithFix("Give --body or --body-file, not both.")
	}
	body, err := c.world.ReadFile(req.BodyFile)
	// A server that echoes a body shows its start, so credentials further in cannot reach a sample.
	c.secrets.Fields(string(body[:min(len(body), 64<<10)]))
	return body, err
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
	apply("url", &req.URL, c.secrets.Fields)
	apply("body", &req.Body, c.secrets.Fields)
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
