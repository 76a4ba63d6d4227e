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

// needsLength reports whether to add a Content-Length. Servers answer 411 to a POST without one.
func (m *Message) needsLength() bool {
	_, given := m.value("content-length")
	return !given && (len(m.Body) > 0 || m.Method == http.MethodPost || m.Method == http.MethodPut || m.Method == http.MethodPatch)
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
	changes    bool // Renew encodes it again
	authority  string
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
	req.authority = m.Origin.Authority()
	c.encode(req)
	return req
}

// Renew encodes req again, into the same buffers, after its Target, its Body or its headers have changed. Only one user may hold it.
func (c *Client) Renew(req *Request) {
	req.changes = true
	c.encode(req)
}

func (c *Client) encode(req *Request) {
	host, given := req.value("host")
	if !given {
		host = req.authority
	}
	req.http1 = c.appendHTTP1(req.http1[:0], &req.Message, host, req.changes)
	req.simple = !req.Origin.TLS && !req.closes && len(req.http1) <= smallRequest
	if c.HTTP2 {
		req.http2 = appendHTTP2(req.http2[:0], &req.Message, host)
	}
}

func appendField(out []byte, name, value string) []byte {
	return append(append(append(append(out, name...), ": "...), value...), "\r\n"...)
}

func (c *Client) appendHTTP1(out []byte, m *Message, host string, joinCookies bool) []byte {
	out = append(append(out, m.Method...), ' ')
	if c.forwards(m.Origin) {
		out = append(out, m.Origin.String()...)
	}
	out = appendField(append(append(out, m.Target...), " HTTP/1.1\r\n"...), "Host", host)
	cookies := 0
	for _, f := range m.Header {
		switch isCookie := f.Is("cookie"); {
		case isCookie && cookies > 0 && joinCookies: // servers read only one such line
			out, cookies = slices.Insert(out, cookies, []byte("; "+f.Value)...), cookies+len("; ")+len(f.Value)
		case !f.Is("host"):
			if out = appendField(out, f.Name, f.Value); isCookie {
				cookies = len(out) - len("\r\n")
			}
		}
	}
	if c.forwards(m.Origin) && c.proxyCredentials() != "" {
		out = appendField(out, "Proxy-Authorization", c.proxyCredentials())
	}
	encoding, _ := m.value("transfer-encoding")
	chunked := is(encoding, "chunked")
	if m.needsLength() && !chunked {
		out = append(strconv.AppendInt(append(out, "Content-Length: "...), int64(len(m.Body)), 10), "\r\n"...)
	}
	if _, given := m.value("connection"); c.NewConnections && !given {
		out = appendField(out, "Connection", "close")
	}
	if out = append(out, "\r\n"...); !chunked {
		return append(out, m.Body...)
	}
	if len(m.Body) > 0 {
		out = fmt.Appendf(out, "%x\r\n%s\r\n", len(m.Body), m.Body)
	}
	return append(out, "0\r\n\r\n"...)
}

func appendHTTP2(fields []hpack.HeaderField, m *Message, host string) []hpack.HeaderField {
	fields = append(fields,
		hpack.HeaderField{Name: ":method", Value: m.Method}, hpack.HeaderField{Name: ":scheme", Value: m.Origin.Scheme()},
		hpack.HeaderField{Name: ":authority", Value: host}, hpack.HeaderField{Name: ":path", Value: m.Target})
	for _, f := range m.Header {
		switch name := strings.ToLower(f.Name); name {
		case "host", "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade":
			// RFC 9113, section 8.2.2 forbids them.
		default:
			fields = append(fields, hpack.HeaderField{Name: name, Value: f.Value})
		}
	}
	if m.needsLength() {
		fields = append(fields, hpack.HeaderField{Name: "content-length", Value: strconv.Itoa(len(m.Body))})
	}
	return fields
}
