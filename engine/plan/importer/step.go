package importer

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"perflab/engine/plan"
)

type step struct {
	name, method, origin, target string
	headers                      []header
	basicAuth                    string
	body, bodyFile               string
	parts                        []part
	follow                       bool
	status                       string
	takes                        []*take
	think                        time.Duration
}

// header with removed set is one that must not be sent, though perflab would by default.
type header struct {
	name, value string
	removed     bool
}

type part struct{ name, value, file, filename, contentType string }

func splitURL(raw string) (origin, target string) {
	start := 0
	if i := strings.Index(raw, "://"); i >= 0 && !strings.ContainsAny(raw[:i], "/?#") {
		start = i + len("://")
	}
	if i := strings.IndexAny(raw[start:], "/?"); i >= 0 {
		return raw[:start+i], raw[start+i:]
	}
	return raw, ""
}

// locate sets a step's URL, and moves its user info to where a plan has that.
func (d *draft) locate(s *step, raw string) {
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	s.origin, s.target = splitURL(raw)
	scheme, authority, found := strings.Cut(s.origin, "://")
	if !found {
		if scheme, authority = "http", s.origin; d.isMarker(authority) {
			return // the variable may hold the scheme too
		}
	}
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		info, err := url.PathUnescape(authority[:at])
		if err != nil {
			info = authority[:at]
		}
		if !strings.Contains(info, ":") {
			info += ":"
		}
		s.basicAuth, authority = cmp.Or(s.basicAuth, info), authority[at+1:]
	}
	s.origin = strings.ToLower(scheme) + "://" + authority
}

// full counts a request for which there is no room.
func (d *draft) full() bool {
	if len(d.steps) == maxSteps {
		d.surplus++
	}
	return d.surplus > 0
}

// add keeps a step if a plan can send it.
func (d *draft) add(s *step) bool {
	_, badURL := plan.ParseURL(d.spell(s.origin+s.target, func(*reference) string { return "1" }))
	texts := s.target + s.basicAuth + s.body + s.bodyFile + fmt.Sprint(s.parts)
	switch {
	case badURL != nil:
		d.notef("Left out: a request whose URL is malformed, or neither http nor https.")
	case !httpguts.ValidHeaderFieldName(s.method) || strings.EqualFold(s.method, http.MethodConnect) || d.refers(s.method):
		d.notef("Left out: a request whose method cannot be tested.")
	case len(s.body) > maxBody || !utf8.ValidString(texts):
		d.notef("Left out: a request whose body is binary or over 1 MiB. Save the body as a file, and write a step with body_file.")
	default:
		d.mergeHeaders(s)
		d.mergeParts(s)
		d.steps = append(d.steps, s)
		return true
	}
	return false
}

func (d *draft) mergeHeaders(s *step) {
	const most = 200
	all := s.headers
	s.headers = nil
	for _, h := range all {
		switch earlier := s.header(h.name); {
		case strings.EqualFold(h.name, "Content-Length"):
		case !httpguts.ValidHeaderFieldName(h.name) || d.refers(h.name) || !httpguts.ValidHeaderFieldValue(h.value) || !utf8.ValidString(h.value) || len(s.headers) == most:
			d.notef("Left out: a header that is malformed, or past the first %d.", most)
		case earlier == nil:
			s.headers = append(s.headers, h)
		case earlier.removed:
			*earlier = h
		case h.removed:
		case strings.EqualFold(h.name, "Cookie"):
			earlier.value += "; " + h.value
		default:
			earlier.value += ", " + h.value
			d.notef("The values of the repeated header %s are sent on one line.", h.name)
		}
	}
}

func (d *draft) mergeParts(s *step) {
	seen := map[string]bool{}
	s.parts = slices.DeleteFunc(s.parts, func(p part) bool {
		again := seen[p.name]
		if seen[p.name] = true; again {
			d.notef("Left out: a second part named %s, since a plan has each name once.", p.name)
		}
		return again
	})
}

func (s *step) header(name string) *header {
	if i := slices.IndexFunc(s.headers, func(h header) bool { return strings.EqualFold(h.name, name) }); i >= 0 {
		return &s.headers[i]
	}
	return nil
}

// byDefault adds a header unless the step has a say on it.
func (s *step) byDefault(name, value string) {
	if s.header(name) == nil {
		s.headers = append(s.headers, header{name: name, value: value, removed: value == ""})
	}
}

func (s *step) drop(name string) {
	s.headers = slices.DeleteFunc(s.headers, func(h header) bool { return strings.EqualFold(h.name, name) })
}
