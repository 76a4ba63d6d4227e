package plan

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"perflab/analysis/mask"
	"perflab/analysis/result"
	"perflab/engine/wire"
)

// sampleBody is how much of each response is kept in case it becomes a sample.
const sampleBody = 512

// Step is one request of a plan, and what makes its reply a success.
type Step struct {
	// Name is empty for a single URL.
	Name            string
	Part            result.Part
	Message         wire.Message
	Checks          Checks
	FollowRedirects bool

	// These fill in the parts of Message that change. Header has one for each of its fields, or is nil.
	target, body Template
	header       []Template
	references   []*reference

	sets  []assignment
	Takes []Take
	// Think is the least and the most of the pause after the step.
	Think [2]time.Duration

	// A step that is no part of the load is sent once, or else PerUser. A Login is sent again once it has run out.
	PerUser, Login bool
	Expires        time.Duration
}

type assignment struct {
	slot  int
	value Template
}

// Changes reports whether the request differs from one time to the next.
func (s *Step) Changes() bool { return len(s.references) > 0 }

// Ready reports whether v has every value that the step takes from earlier ones.
func (s *Step) Ready(v *Values) bool {
	return !slices.ContainsFunc(s.references, func(r *reference) bool {
		return r.slot >= 0 && !v.Slots[r.slot].Known && !slices.ContainsFunc(s.sets, func(a assignment) bool { return a.slot == r.slot })
	})
}

// Fill writes v into m, which is a copy of Message with headers and a body of its own. It returns buffer for use the next time.
func (s *Step) Fill(m *wire.Message, v *Values, buffer []byte) []byte {
	for _, a := range s.sets {
		buffer = a.value.Append(buffer[:0], v)
		slot := &v.Slots[a.slot]
		slot.Text, slot.Known, slot.Bare = append(slot.Text[:0], buffer...), true, v.bare && len(a.value) == 2 && a.value[0].text+a.value[1].text == ""
	}
	if s.target != nil {
		buffer = s.target.Append(buffer[:0], v)
		m.Target = string(buffer)
	}
	for i, t := range s.header {
		if t == nil {
			continue
		}
		// A token stays the same for long, and then takes no new string.
		if buffer = t.Append(buffer[:0], v); string(buffer) != m.Header[i].Value {
			m.Header[i].Value = string(buffer)
		}
	}
	if s.body != nil {
		m.Body = s.body.Append(m.Body[:0], v)
	}
	return buffer
}

// OwnMessage gives a copy for Fill.
func (s *Step) OwnMessage() wire.Message {
	m := s.Message
	if m.Header = slices.Clone(m.Header); s.body != nil {
		m.Body = nil
	}
	return m
}

// draft is a request on its way to become a Step.
type draft struct {
	result.Request
	*marks
	// raw stands in for a body of text, and typed says that the body was written as a structure.
	raw   []byte
	typed bool
}

// texts points to those that may hold references, by the key that a plan has them under.
func (d *draft) texts(each func(key string, text *string)) {
	each("url", &d.URL)
	each("body", &d.Body)
	each("basic_auth", &d.BasicAuth)
	all := func(key string, list *[]string) {
		*list = slices.Clone(*list)
		for i := range *list {
			each(key, &(*list)[i])
		}
	}
	all("headers", &d.Headers)
	all("expect", &d.ExpectBody)
	all("expect", &d.ExpectJSON)
}

// step reports each mistake under the key that a plan has it under, and goes on.
func (c *compiler) step(d draft, fail func(key string, err error)) Step {
	check := func(key string, err error) bool {
		for _, cause := range causes(err) {
			problem := *result.AsError(cause)
			problem.Message = d.unmark(c.secrets.Text(problem.Message))
			if bad, ok := errors.AsType[*badReferenceError](cause); ok && c.scope != nil {
				fail(key, &badReferenceError{text: bad.text, cause: &problem})
			} else {
				fail(key, &problem)
			}
		}
		return err == nil
	}
	d.Method = methodOf(d.Method, d.Body != "" || d.BodyFile != "" || d.raw != nil)
	if !httpguts.ValidHeaderFieldName(d.Method) || d.Method == http.MethodConnect {
		check("method", result.Invalidf("%q is not an HTTP method that can be tested", result.Clip(d.Method, 40)).WithFix("Set --method to one such as GET, POST, PUT or DELETE."))
	}
	unmarked := d
	d.texts(func(key string, text *string) {
		marked, err := c.mark(d.marks, *text)
		if *text = marked; !check(key, err) {
			*text = anyReference().ReplaceAllString(marked, "0") // so that it is reported once
		}
	})
	d.findSecrets()

	location, err := c.location(d.URL)
	if check("url", err) && strings.Contains(location.Origin.String(), d.prefix) {
		check("url", result.Invalidf("the host of a URL cannot change from one request to the next").WithFix("Write the host out, or take it from the environment."))
	}
	body := d.raw
	if body == nil {
		body, err = c.body(d.Request)
		check("body", err)
	}
	header, err := c.header(d.Request, location, body)
	check("headers", err)
	if slices.ContainsFunc(header, func(f wire.Field) bool { return strings.Contains(f.Name, d.prefix) }) {
		check("headers", result.Invalidf("the name of a header cannot change from one request to the next").WithFix(headerFix))
	}
	checks, err := c.checks(d, unmarked.Request)
	check("expect", err)

	s := Step{Checks: checks, FollowRedirects: d.FollowRedirects, references: d.references}
	s.Message = wire.Message{Origin: location.Origin, Method: d.Method, Target: location.Target, Header: header, Body: body, Keep: sampleBody}
	if checks.ReadBody() {
		s.Message.Keep = MaxCheckedBody
	}
	if s.Changes() {
		d.cut(&s)
	}
	check("headers", s.checkFraming())
	return s
}

// checkFraming refuses a length that the bytes on the wire may not have. A server would read the rest as a request of its own.
func (s *Step) checkFraming() error {
	has := func(name string) bool {
		return slices.ContainsFunc(s.Message.Header, func(f wire.Field) bool { return f.Is(name) })
	}
	if has("content-length") && (s.body != nil || has("transfer-encoding")) {
		return result.Invalidf("a body that changes or is chunked cannot have a fixed Content-Length").WithFix("Leave the header out: it is added for you.")
	}
	return nil
}

func methodOf(given string, hasBody bool) string {
	if given = strings.ToUpper(strings.TrimSpace(given)); given == "" && hasBody {
		return http.MethodPost
	}
	return cmp.Or(given, http.MethodGet)
}

// findSecrets takes a reference for a credential if it stands where one would be masked.
func (d *draft) findSecrets() {
	if len(d.references) == 0 {
		return
	}
	var before, after strings.Builder
	masked := draft{Request: (&compiler{secrets: &mask.Masker{}}).storable(d.Request)}
	d.texts(func(_ string, text *string) { before.WriteString(*text) })
	masked.texts(func(_ string, text *string) { after.WriteString(*text) })
	for i, r := range d.references {
		r.secret = r.secret || strings.Contains(before.String(), d.marker(i)) && !strings.Contains(after.String(), d.marker(i))
	}
}

func (d *draft) cut(s *Step) {
	var contentType string
	s.header = make([]Template, len(s.Message.Header))
	for i, f := range s.Message.Header {
		if s.header[i] = d.template(f.Value, anywhere(inHeader)); f.Is("content-type") {
			contentType = f.Value
		}
		encoded, isBasic := strings.CutPrefix(f.Value, "Basic ")
		pair, _ := base64.StdEncoding.DecodeString(encoded)
		if inner := d.template(string(pair), anywhere(asIs)); isBasic && inner != nil {
			s.header[i] = Template{{escape: asIs, value: func(out []byte, v *Values) ([]byte, bool) {
				own := *v
				own.scratch = nil
				return append(out, wire.BasicCredentials(string(inner.Append(nil, &own)))...), false
			}}}
		}
	}
	s.target = d.template(s.Message.Target, placeInTarget)
	s.body = d.template(string(s.Message.Body), placeInBody(contentType, s.Message.Body, d.typed))
}

func (c *compiler) body(req result.Request) ([]byte, error) {
	if req.BodyFile == "" {
		body, err := c.expand(req.Body, bodyEscaper(req.Body))
		return []byte(body), err
	}
	if req.Body != "" {
		return nil, result.Invalidf("a body was given both as text and as a file").WithFix("Give --body or --body-file, not both.")
	}
	return c.fileToSend(req.BodyFile)
}

func (c *compiler) fileToSend(path string) ([]byte, error) {
	body, err := c.world.ReadFile(path)
	// A server that echoes a body shows its start, so credentials further in cannot reach a sample.
	c.secrets.Fields(string(body[:min(len(body), 64<<10)]))
	return body, err
}
