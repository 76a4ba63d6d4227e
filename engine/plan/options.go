package plan

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"perflab/analysis/result"
	"perflab/engine/wire"
)

const maxStreams = 1000

// options reads the parts of req that say how to reach the server.
func (c *compiler) options(req result.Request) (wire.Options, error) {
	o := wire.Options{HTTP2: req.HTTP2, Streams: max(req.Streams, 1), NewConnections: req.NewConnections, UnixSocket: req.UnixSocket}
	switch {
	case req.Streams < 0 || req.Streams > maxStreams:
		return o, result.Invalidf("%d streams for each connection is out of range", req.Streams).WithFix("Set --streams from 1 to 1000.")
	case req.Streams > 1 && (!req.HTTP2 || req.NewConnections):
		return o, result.Invalidf("only lasting HTTP/2 connections carry several streams").
			WithFix("Use --streams with --http2 and without --new-connections.")
	case req.Proxy != "" && (req.UnixSocket != "" || len(req.Resolve) > 0):
		return o, result.Invalidf("a proxy finds the server by itself").WithFix("Use --proxy without --unix-socket and --resolve.")
	}
	var err error
	if o.TLS, err = c.tlsConfig(req); err != nil {
		return o, err
	}
	if o.Resolve, err = parseResolve(req.Resolve); err != nil {
		return o, err
	}
	o.Proxy, err = c.proxy(req.Proxy)
	return o, err
}

func (c *compiler) tlsConfig(req result.Request) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: req.Insecure} //nolint:gosec // only when asked for, as with curl -k
	if req.CACert != "" {
		authorities, err := c.world.ReadFile(req.CACert)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(result.Text(authorities)) {
			return nil, result.Invalidf("%s holds no PEM certificate", req.CACert).
				WithFix("Give --cacert a file with a BEGIN CERTIFICATE line. `openssl x509 -inform der` converts a binary one.")
		}
	}
	if req.Cert == "" {
		if req.Key != "" {
			return nil, result.Invalidf("a private key was given without its certificate").WithFix("Add --cert.")
		}
		return config, nil
	}
	certificate, err := c.world.ReadFile(req.Cert)
	if err != nil {
		return nil, err
	}
	key, err := c.world.ReadFile(cmp.Or(req.Key, req.Cert))
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(result.Text(certificate), result.Text(key))
	if err != nil {
		return nil, result.Invalidf("the client certificate %s cannot be used: %v", req.Cert, err).
			WithFix("Give --cert a PEM certificate, and --key its unencrypted PEM key unless the same file holds both.")
	}
	// Like curl, offer it even to a server whose list of authorities does not name its issuer.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

// parseResolve reads curl's HOST:PORT:ADDRESS[,ADDRESS].
func parseResolve(entries []string) (map[string][]netip.Addr, error) {
	resolve := map[string][]netip.Addr{}
	for _, entry := range entries {
		bad := result.Invalidf("%q is not HOST:PORT:ADDRESS", entry).WithFix("Write it like --resolve example.com:443:127.0.0.1.")
		parts := strings.SplitN(entry, ":", 3)
		if len(parts) < 3 || !validPort(parts[1]) {
			return nil, bad
		}
		// An entry that is spelt otherwise than the origin would match nothing, and the load would go to the real host.
		host, err := normalHost(parts[0])
		if err != nil || host == "" {
			return nil, bad
		}
		key := net.JoinHostPort(host, strings.TrimLeft(parts[1], "0"))
		for text := range strings.SplitSeq(parts[2], ",") {
			addr, err := netip.ParseAddr(strings.Trim(text, "[] "))
			if err != nil {
				return nil, bad
			}
			resolve[key] = append(resolve[key], addr)
		}
	}
	return resolve, nil
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// proxy returns a URL that always has a port, or nil for no proxy.
func (c *compiler) proxy(template string) (*url.URL, error) {
	raw, err := c.expand(template, urlEscaper(template))
	if raw == "" || err != nil {
		return nil, err
	}
	proxy, err := url.Parse(withScheme(raw))
	if err == nil && proxy.Port() == "" {
		proxy.Host = net.JoinHostPort(proxy.Hostname(), defaultPorts[proxy.Scheme])
	}
	if err != nil || proxy.Hostname() == "" || defaultPorts[proxy.Scheme] == "" || !validPort(proxy.Port()) {
		return nil, result.Invalidf("the proxy's URL is malformed").
			WithFix("Write it like --proxy http://localhost:3128. The schemes are http, https and socks5.")
	}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		c.basicCredentials(proxy.User.Username() + ":" + password)
	}
	return proxy, nil
}
