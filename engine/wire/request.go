package wire

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http2/hpack"
)

// Origin is where connections go.
type Origin struct {
	TLS  bool
	Host string
	Port uint16
}

// Address is the origin as host:port.
func (o Origin) Address() string { return net.JoinHostPort(o.Host, strconv.Itoa(int(o.Port))) }

// Scheme is "http" or "https".
func (o Origin) Scheme() string {
	if o.TLS {
		return "https"
	}
	return "http"
}

// Authority is the origin as a Host header names it.
func (o Origin) Authority() string {
	if o.TLS {
		return strings.TrimSuffix(o.Address(), ":443")
	}
	return strings.TrimSuffix(o.Address(), ":80")
}

func (o Origin) String() string { return o.Scheme() + "://" + o.Authority() }

// Field is one request header.
type Field struct{ Name, Value string }

// Is reports whether the field has this lower-case name.
func (f Field) Is(name string) bool { return is(f.Name, name) }

// Message is a valid request before it is encoded. Host and Content-Length are
// added unless Header has them.
type Message struct {
	Origin Origin
	Method string
	// Target is the path and query, escaped.
	Target string
	Header []Field
	Body   []byte
	// Keep is how many bytes of the response body to hold on to.
	Keep int
}

func (m *Message) value(name string) (string, bool) {
	if i := slices.IndexFunc(m.Header, func(f Field) bool { return f.Is(name) }); i >= 0 {
		return m.Header[i].Value, true
	}
	return "", false
}

func (m *Message) host() string {
	if host, ok := m.value("host"); ok {
		return host
	}
	return m.Origin.Authority()
}

// contentLength is the header to add, if any. Servers answer 411 to a POST without one.
func (m *Message) contentLength() (string, bool) {
	_, given := m.value("content-length")
	expected := len(m.Body) > 0 || m.Method == http.MethodPost || m.Method == http.MethodPut || m.Method == http.MethodPatch
	return strconv.Itoa(len(m.Body)), expected && !given
}

// Request is a Message encoded once, for any number of sends by any user.
type Request struct {
	Message
	http1      []byte
	http2      []hpack.HeaderField
	bodiless   bool // the reply has no body whatever its headers say
	idempotent bool
	closes     bool // the connection ends with the reply
	simple     bool // it fits the lane
	// knownHead is the start of a recent reply.
	knownHead atomic.Pointer[knownHead]
}

// Prepare encodes m for the client's connections.
func (c *Client) Prepare(m Message) *Request {
	connection, _ := m.value("connection")
	req := &Request{Message: m, bodiless: m.Method == http.MethodHead, closes: c.NewConnections || is(connection, "close")}
	switch m.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		req.idempotent = true
	}
	req.http1 = c.encodeHTTP1(&m)
	req.simple = !m.Origin.TLS && !req.closes && len(req.http1) <= smallRequest
	if c.HTTP2 {
		req.http2 = fieldsHTTP2(&m)
	}
	return req
}

func (c *Client) encodeHTTP1(m *Message) []byte {
	target, header := m.Target, slices.Clone(m.Header)
	if c.forwards(m.Origin) {
		target = m.Origin.String() + target
		if credentials := c.proxyCredentials(); credentials != "" {
			header = append(header, Field{"Proxy-Authorization", credentials})
		}
	}
	encoding, _ := m.value("transfer-encoding")
	chunked := is(encoding, "chunked")
	if length, add := m.contentLength(); add && !chunked {
		header = append(header, Field{"Content-Length", length})
	}
	if _, given := m.value("connection"); c.NewConnections && !given {
		header = append(header, Field{"Connection", "close"})
	}

	out := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n", m.Method, target, m.host())
	for _, f := range header {
		if !f.Is("host") {
			out = fmt.Appendf(out, "%s: %s\r\n", f.Name, f.Value)
		}
	}
	out = append(out, "\r\n"...)
	if !chunked {
		return append(out, m.Body...)
	}
	if len(m.Body) > 0 {
		out = fmt.Appendf(out, "%x\r\n%s\r\n", len(m.Body), m.Body)
	}
	return append(out, "0\r\n\r\n"...)
}

func fieldsHTTP2(m *Message) []hpack.HeaderField {
	fields := []hpack.HeaderField{
		{Name: ":method", Value: m.Method}, {Name: ":scheme", Value: m.Origin.Scheme()},
		{Name: ":authority", Value: m.host()}, {Name: ":path", Value: m.Target},
	}
	for _, f := range m.Header {
		switch name := strings.ToLower(f.Name); name {
		case "host", "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade":
			// RFC 9113, section 8.2.2 forbids them.
		default:
			fields = append(fields, hpack.HeaderField{Name: name, Value: f.Value})
		}
	}
	if length, add := m.contentLength(); add {
		fields = append(fields, hpack.HeaderField{Name: "content-length", Value: length})
	}
	return fields
}
