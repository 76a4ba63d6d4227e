package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"sync"

	"perflab/analysis/result"
)

// Network is a client's only way to the world.
type Network struct {
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial gets the host's name beside the address, so that a guard can judge both.
	Dial func(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error)
}

// System is the machine's own network.
func System() Network {
	// Keep-alive probes would cost four system calls for each connection, and timeouts find dead peers sooner.
	dialer := &net.Dialer{KeepAlive: -1}
	return Network{
		Lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Dial: func(ctx context.Context, _ string, addr netip.AddrPort) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", addr.String())
		},
	}
}

// Options say how to reach servers.
type Options struct {
	// Wanted is what the Header of each Exchange will want.
	Wanted []string
	TLS    *tls.Config
	HTTP2  bool
	// Streams is how many users share an HTTP/2 connection.
	Streams        int
	NewConnections bool
	// Resolve gives the addresses of a host:port in place of a lookup.
	Resolve    map[string][]netip.Addr
	UnixSocket string
	Proxy      *url.URL
}

// Client makes connections. It is safe for concurrent use.
type Client struct {
	Options
	network Network
	rota    rota

	mu    sync.Mutex
	pools map[Origin]*h2pool
}

// NewClient returns a client that reaches servers through network only.
func NewClient(options Options, network Network) *Client {
	return &Client{Options: options, network: network, pools: map[Origin]*h2pool{}}
}

// Conn returns a new user's way to origin. Nothing is dialled yet.
func (c *Client) Conn(origin Origin) Conn {
	if !c.HTTP2 {
		return &h1conn{client: c, origin: origin}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	pool := c.pools[origin]
	if pool == nil || pool.users >= c.Streams {
		pool = &h2pool{client: c, origin: origin}
		c.pools[origin] = pool
	}
	pool.users++
	return newStream(pool)
}

// link is an open connection. conn is the socket itself, or TLS on top of it.
type link struct {
	conn   net.Conn
	socket *socket
	// protocol is what ALPN settled on, if anything.
	protocol string
}

// open connects to origin by x's deadline, and adds the time of each phase to x.
func (c *Client) open(ctx context.Context, origin Origin, protocols []string, x *Exchange) (link, error) {
	ctx, cancel := context.WithTimeout(ctx, x.Deadline-Now())
	defer cancel()
	conn, err := c.reach(ctx, origin, x)
	if err != nil {
		return link{}, err
	}
	s := newSocket(conn)
	l := link{conn: s, socket: s}
	if origin.TLS {
		start := Now()
		secured, err := c.handshake(ctx, s, origin.Host, protocols)
		if err != nil {
			return link{}, err
		}
		x.TLS += Now() - start
		l.conn, l.protocol = secured, secured.ConnectionState().NegotiatedProtocol
	}
	x.Connections++
	return l, nil
}

// handshake secures conn, or closes it.
func (c *Client) handshake(ctx context.Context, conn net.Conn, host string, protocols []string) (*tls.Conn, error) {
	config := c.TLS.Clone()
	if config == nil {
		config = &tls.Config{}
	}
	config.ServerName, config.NextProtos = host, protocols
	// Small first records help a browser render early; here they only cost system calls.
	config.DynamicRecordSizingDisabled = true
	secured := tls.Client(conn, config)

	// A handshake needs a deep stack. On a goroutine of its own, it does not leave one with every user.
	done := make(chan error, 1)
	go func() { done <- secured.HandshakeContext(ctx) }()
	err := <-done
	if err == nil {
		return secured, nil
	}
	_ = conn.Close()
	if cause := classify(err, false); cause == result.FailCertificate || cause == result.FailTimeout {
		return nil, err
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return nil, failf(result.FailHandshake, "the server does not speak TLS on this port")
	}
	return nil, &failure{result.FailHandshake, err}
}

// SpeaksTLS reports whether a TLS server listens at origin's address. It sends no request.
func (c *Client) SpeaksTLS(ctx context.Context, origin Origin) bool {
	origin.TLS = true
	conn, err := c.reach(ctx, origin, &Exchange{})
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	_, err = c.handshake(ctx, conn, origin.Host, nil)
	alert, _ := errors.AsType[*net.OpError](err)
	return err == nil || classify(err, false) == result.FailCertificate || alert != nil && alert.Op == "remote error"
}
