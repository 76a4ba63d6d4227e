package wire

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/proxy"

	"perflab/analysis/result"
)

// forwards reports whether requests to origin are handed to an HTTP proxy as
// they are. All others go through a tunnel.
func (c *Client) forwards(origin Origin) bool {
	return c.Proxy != nil && strings.HasPrefix(c.Proxy.Scheme, "http") && !origin.TLS && !c.HTTP2
}

// BasicCredentials is the value of an Authorization header for "user:password".
func BasicCredentials(pair string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

func (c *Client) proxyCredentials() string {
	if c.Proxy.User == nil {
		return ""
	}
	password, _ := c.Proxy.User.Password()
	return BasicCredentials(c.Proxy.User.Username() + ":" + password)
}

func (c *Client) reachByProxy(ctx context.Context, origin Origin, x *Exchange) (net.Conn, error) {
	port, _ := strconv.ParseUint(c.Proxy.Port(), 10, 16) // the plan has checked it
	conn, err := c.dial(ctx, Origin{Host: c.Proxy.Hostname(), Port: uint16(port)}, x)
	start := Now()
	if err == nil && c.Proxy.Scheme == "https" {
		conn, err = c.handshake(ctx, conn, c.Proxy.Hostname(), nil)
	}
	if err == nil && !c.forwards(origin) {
		err = c.tunnel(ctx, conn, origin)
	}
	if err != nil && classify(err, false).Shortage() {
		return nil, err // a limit of this machine is not the proxy's fault
	} else if err != nil {
		return nil, failf(result.FailProxy, "proxy %s: %w", c.Proxy.Host, err)
	}
	x.Connect += Now() - start
	return conn, nil
}

// tunnel asks the proxy at the far end of conn for a way to origin, or closes conn.
func (c *Client) tunnel(ctx context.Context, conn net.Conn, origin Origin) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	ask := c.askSOCKS
	if strings.HasPrefix(c.Proxy.Scheme, "http") {
		ask = c.askCONNECT
	}
	err := ask(conn, origin)
	if err != nil {
		_ = conn.Close()
	}
	return err
}

func (c *Client) askCONNECT(conn net.Conn, origin Origin) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: origin.Address()}, Host: origin.Address(), Header: http.Header{}}
	if credentials := c.proxyCredentials(); credentials != "" {
		req.Header.Set("Proxy-Authorization", credentials)
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered CONNECT with status %d", reply.StatusCode)
	}
	return nil
}

// byteByByte keeps a buffered reader from taking what the server behind the tunnel says first.
type byteByByte struct{ conn net.Conn }

func (r byteByByte) Read(p []byte) (int, error) { return r.conn.Read(p[:min(len(p), 1)]) }

func (c *Client) askSOCKS(conn net.Conn, origin Origin) error {
	dialer, err := proxy.FromURL(c.Proxy, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", origin.Address())
	}
	return err
}

// dialled hands the SOCKS client the connection that already leads to the proxy.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }
